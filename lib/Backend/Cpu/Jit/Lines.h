// The source lines of kernels, for messages, gdb and perf.

#ifndef MGPU_BACKEND_CPU_JIT_LINES_H
#define MGPU_BACKEND_CPU_JIT_LINES_H

#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>
#include <llvm/IR/Instructions.h>

namespace mgpu::backend::cpu::jit {

/// As `file:line`; empty if it is not known.
std::string placeOf(const llvm::Function &function);
std::string placeOf(const llvm::Instruction &instruction);

/// Lets the lines of a kernel outlast its inlining at this call in its entry.
void keepLines(llvm::CallInst &call);

/// Tells gdb of the layer's code, and perf too if JITDUMPDIR is set.
void publishLines(llvm::orc::ObjectLinkingLayer &layer);

} // namespace mgpu::backend::cpu::jit

#endif
