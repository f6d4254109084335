// For MGPU_CHECK: follows the bytes that nothing wrote from a load to where the
// code computes with them. Moving them is no fault.

#ifndef MGPU_BACKEND_CPU_JIT_UNWRITTEN_H
#define MGPU_BACKEND_CPU_JIT_UNWRITTEN_H

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/IRBuilder.h>

namespace mgpu::backend::cpu::jit {

/// A value's marks are integers of its shape, and not 0 in such bytes.
llvm::Type *typeOfMarks(llvm::Type *type, const llvm::DataLayout &layout);

/// `marks` has those of the loads, and gets those of the values that they are
/// moved into. Gives each other use of such a value, except as that of a store.
std::vector<llvm::Use *>
followMarks(llvm::MapVector<llvm::Value *, llvm::Value *> &marks);

llvm::Value *isAnyMarked(llvm::IRBuilder<> &builder, llvm::Value *marks);

} // namespace mgpu::backend::cpu::jit

#endif
