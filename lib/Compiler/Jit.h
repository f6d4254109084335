// A compiled program, loaded into this process.

#ifndef MGPU_COMPILER_JIT_H
#define MGPU_COMPILER_JIT_H

#include <llvm/ExecutionEngine/Orc/LLJIT.h>

namespace mgpu::compiler {

/// Each number and pointer of a signature, in the low bytes of a word. A memref
/// is those of its descriptor, and a complex number two.
using Words = std::vector<int64_t>;

class Jit {
public:
  /// Links the object with mgpu, MLIR's runner utilities and those libraries.
  Jit(llvm::StringRef object, llvm::ArrayRef<std::string> libraries);
  ~Jit();

  /// Runs the program's constructors.
  void start();
  /// Calls the entry function.
  Words call(const Words &arguments) const;

private:
  void loadLibraries(llvm::ArrayRef<std::string> libraries);

  std::unique_ptr<llvm::orc::LLJIT> jit;
  std::vector<void (*)()> libraryDestructors;
  void (*entry)(const int64_t *arguments, int64_t *results) = nullptr;
  void (*destroy)() = nullptr;
  size_t resultWords = 0;
};

} // namespace mgpu::compiler

#endif
