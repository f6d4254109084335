// Frees host buffers where MLIR's deallocation cannot: that takes every memref
// which a call returns for a new one, and sparse storage is passed and resized.

#ifndef MGPU_TRANSFORMS_TEMPORARIES_H
#define MGPU_TRANSFORMS_TEMPORARIES_H

#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/IR/BuiltinOps.h>

namespace mgpu::transforms {

/// Frees each at the end of the innermost block that holds all its uses, unless
/// it is returned, or other code may free or keep it.
void freeTemporaries(
    mlir::ModuleOp program,
    llvm::function_ref<bool(mlir::memref::AllocOp)> isTemporary);

} // namespace mgpu::transforms

#endif
