// The command line.

#ifndef MGPU_RUN_OPTIONS_H
#define MGPU_RUN_OPTIONS_H

#include <string>
#include <vector>

namespace mgpu::run {

struct Options {
  /// "-" for standard input.
  std::string file = "-";
  std::string backend;
  std::string chip;
  std::string sync;
  std::string batch = "on";
  std::string entry = "main";
  /// The files, or for scalars the numbers, in the order of the signature.
  std::vector<std::string> inputs, results;
  int repeats = 0;
  bool mayUseTf32 = false;
  std::string pipeline;
  std::vector<std::string> sharedLibs;
  std::string output;
  bool objectOnly = false;
  bool verbose = false;
};

/// Exits after --help or a usage error.
Options parseOptions(int argc, char **argv);

} // namespace mgpu::run

#endif
