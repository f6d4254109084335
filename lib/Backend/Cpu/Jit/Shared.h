// Gives a module's workgroup variables their places in each block's memory.

#ifndef MGPU_BACKEND_CPU_JIT_SHARED_H
#define MGPU_BACKEND_CPU_JIT_SHARED_H

#include "Backend/Cpu/Abi.h"

#include <llvm/IR/Module.h>

namespace mgpu::backend::cpu::jit {

/// 0 for the dynamic part, which is declared with no size or no definition.
uint64_t staticBytes(const llvm::GlobalVariable &variable);

/// For each such variable, the kernels that use it.
using SharedUsers =
    llvm::DenseMap<llvm::GlobalVariable *, std::vector<CompiledKernel *>>;

/// Replaces their uses, and describes them in the kernels.
void placeSharedVariables(llvm::Module &module, const SharedUsers &users,
                          Checks checks);

} // namespace mgpu::backend::cpu::jit

#endif
