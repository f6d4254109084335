// Frees host buffers where MLIR's deallocation cannot: that takes every memref
// which a call returns for a new one, and sparse storage is passed and resized.

#ifndef MGPU_TRANSFORMS_TEMPORARIES_H
#define MGPU_TRANSFORMS_TEMPORARIES_H

#include <mlir/IR/BuiltinOps.h>

namespace mgpu::transforms {

/// Frees each memref.alloc that is not marked for manual deallocation, in its
/// function or in a caller, unless other code may free or keep it.
void freeTemporaries(mlir::ModuleOp program);

} // namespace mgpu::transforms

#endif
