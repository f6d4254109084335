// All that decides what a source compiles to.

#ifndef MGPU_COMPILER_OPTIONS_H
#define MGPU_COMPILER_OPTIONS_H

#include <string>
#include <vector>

namespace mgpu::compiler {

/// The first two are for the JIT. A hosted program has no entry function: the
/// Python package calls any public one, and must survive its failures.
enum class Product { Jit, Hosted, Executable, Object, Library };

/// Compilation.cpp puts each field in the cache's key.
struct Options {
  /// "-" for standard input.
  std::string file = "-";
  Product product = Product::Jit;
  /// None for the device at hand.
  std::vector<std::string> chips;
  /// An executable's default for MGPU_SYNC.
  std::string sync;
  std::string batch = "on";
  std::string entry = "main";
  bool mayUseTf32 = false;
  /// Kernels carry their source lines.
  bool hasLines = false;
  /// For MGPU_CHECK, which needs the lines too.
  bool isChecked = false;
  std::string pipeline;
  /// Keeps the passes and their remarks, and so takes nothing from the cache.
  bool verbose = false;

  bool isFile() const {
    return product != Product::Jit && product != Product::Hosted;
  }
  bool hasEntry() const {
    return product == Product::Jit || product == Product::Executable;
  }
};

} // namespace mgpu::compiler

#endif
