// The functions through which the CPU device runs a kernel. Each is built with
// a call of the kernel, which is then inlined.

#ifndef MGPU_BACKEND_CPU_JIT_ENTRIES_H
#define MGPU_BACKEND_CPU_JIT_ENTRIES_H

#include "Backend/Cpu/Abi.h"

#include <llvm/IR/Function.h>

namespace mgpu::backend::cpu::jit {

/// As CompiledKernel::runBlock. The loop is not marked parallel: LLVM would
/// then also reorder the accesses of one thread.
llvm::Function *buildBlockLoop(llvm::Function &kernel,
                               const CompiledKernel &code);

/// As CompiledKernel::startThread. Given a thread with no frame, it only sets
/// `value` and `result` to the frame's size and alignment.
llvm::Function *buildCoroutine(llvm::Function &kernel,
                               const CompiledKernel &code);
/// Turns each stop into a suspension.
void finishCoroutine(llvm::Function &entry);

} // namespace mgpu::backend::cpu::jit

#endif
