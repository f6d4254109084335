// The command line.

#ifndef MGPU_RUN_OPTIONS_H
#define MGPU_RUN_OPTIONS_H

#include "Compiler/Link.h"
#include "Compiler/Options.h"

namespace mgpu::run {

struct Options : compiler::Options {
  compiler::Linkage linkage() const {
    return {output, product == compiler::Product::Library, sharedLibs};
  }

  std::string backend;
  /// The files, or for scalars the numbers, in the order of the signature.
  std::vector<std::string> inputs, results;
  int repeats = 0;
  std::vector<std::string> sharedLibs;
  std::string output;
};

/// Exits after --help or a usage error.
Options parseOptions(int argc, char **argv);

} // namespace mgpu::run

#endif
