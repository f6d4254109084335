// A kernel's pointers keep the values that the host knows them by. Each access
// goes through a translated twin, as Arena.h describes.

#ifndef MGPU_BACKEND_CPU_JIT_POINTERS_H
#define MGPU_BACKEND_CPU_JIT_POINTERS_H

#include <llvm/IR/Function.h>

namespace mgpu::backend::cpu::jit {

class Pointers {
public:
  struct Twin {
    llvm::Value *pointer;
    /// The translated pointer that it is an offset from.
    llvm::Value *root;
  };

  explicit Pointers(llvm::Function &function) : function(function) {}

  /// Only a root is translated, so that loops still vectorise.
  Twin twinOf(llvm::Value *pointer);

private:
  llvm::Value *translate(llvm::Value *root);

  llvm::Function &function;
  llvm::DenseMap<llvm::Value *, Twin> twins;
};

} // namespace mgpu::backend::cpu::jit

#endif
