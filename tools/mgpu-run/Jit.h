// A lowered program, loaded into this process.

#ifndef MGPU_RUN_JIT_H
#define MGPU_RUN_JIT_H

#include "Options.h"

#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <mlir/IR/BuiltinOps.h>

namespace mgpu::run {

/// Each number and pointer of a signature, in the low bytes of a word. A memref
/// is those of its descriptor, and a complex number two.
using Words = std::vector<int64_t>;

class Jit {
public:
  /// Runs the program's constructors.
  Jit(mlir::ModuleOp program, const Options &options);
  ~Jit();

  /// Calls the entry function.
  Words call(const Words &arguments) const;

private:
  void loadLibraries(const Options &options);

  std::unique_ptr<llvm::orc::LLJIT> jit;
  std::vector<void (*)()> libraryDestructors;
  void (*entry)(const int64_t *arguments, int64_t *results) = nullptr;
  size_t resultWords = 0;
};

} // namespace mgpu::run

#endif
