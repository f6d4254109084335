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

/// A tensor goes to device memory, and a memref to host_shared.
Words upload(const Array &array, mlir::Type type);
Array download(mlir::Type type, llvm::ArrayRef<int64_t> words);
/// Frees the block of a tensor or a memref.
void release(llvm::ArrayRef<int64_t> words);

} // namespace mgpu::run

#endif
