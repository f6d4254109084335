// Makes the functions of an NVVM module fit for the host, one by one.

#ifndef MGPU_BACKEND_CPU_JIT_FUNCTIONS_H
#define MGPU_BACKEND_CPU_JIT_FUNCTIONS_H

#include "Backend/Cpu/Jit/Accesses.h"

#include <llvm/IR/Module.h>

namespace mgpu::backend::cpu::jit {

/// Gives every function and its callers the thread's parameters, and drops the
/// attributes that hold only on a GPU.
void addThreadParameters(llvm::Module &module);

/// Replaces the calls that only a GPU understands. Gives the first thing that
/// cannot be replaced, such as "the instruction nvvm.tex.1d", or nothing.
std::string lowerCalls(llvm::Function &function, Sites &sites);

/// Lets other threads run on each trip of a loop that may be waiting for one.
void markSpinLoops(llvm::Function &function);

/// Gives each variable of a fixed size one place, wherever it is declared, as a
/// coroutine needs.
void hoistAllocas(llvm::Function &function);

/// The host emits no instruction for a fence whose scope is one of NVVM's.
void widenFences(llvm::Function &function);

} // namespace mgpu::backend::cpu::jit

#endif
