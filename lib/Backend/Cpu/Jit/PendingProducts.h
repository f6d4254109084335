// The result of a wgmma may be used only after the wait for its group. LLVM
// moves arithmetic across that wait, so what counts is a store, a branch or a
// call.

#ifndef MGPU_BACKEND_CPU_JIT_PENDINGPRODUCTS_H
#define MGPU_BACKEND_CPU_JIT_PENDINGPRODUCTS_H

#include "Backend/Cpu/Jit/Calls.h"

namespace mgpu::backend::cpu::jit {

llvm::Value *markAsPending(Builder &builder, llvm::Value *result,
                           llvm::Value *group);
/// For the store of an operand of wgmma, which may itself be pending.
void markAsChained(llvm::StoreInst &store);
void requireProduct(Builder &builder, Site site, llvm::Value *group);

/// Takes the marks out, and puts requireProduct before each such use.
void guardPendingProducts(llvm::Function &function, Sites &sites);

} // namespace mgpu::backend::cpu::jit

#endif
