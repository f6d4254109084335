// Between arrays on the host and the words that stand for them in a call.

#ifndef MGPU_RUN_TRANSFERS_H
#define MGPU_RUN_TRANSFERS_H

#include "Array.h"
#include "Compiler/Jit.h"

namespace mgpu::run {

using compiler::Words;

/// Gives each type its words.
llvm::SmallVector<std::pair<mlir::Type, llvm::ArrayRef<int64_t>>>
split(llvm::ArrayRef<mlir::Type> types, llvm::ArrayRef<int64_t> words);

/// An array goes to host_shared or to device memory.
Words upload(const Array &array, mlir::Type type, bool isShared);
/// Copies the array to where it was uploaded, again.
void refill(llvm::ArrayRef<int64_t> words, const Array &array);
Array download(mlir::Type type, llvm::ArrayRef<int64_t> words);
/// Frees a tensor or a memref, which lies in a block of mgpu's or of malloc's.
void release(llvm::ArrayRef<int64_t> words);

} // namespace mgpu::run

#endif
