// The parts of mgpu-legalize. Each pair says whether an operation needs a
// rewrite, and does it. A rewrite may erase its operation, and no other.

#ifndef MGPU_TRANSFORMS_REWRITES_H
#define MGPU_TRANSFORMS_REWRITES_H

#include <mlir/Dialect/GPU/IR/GPUDialect.h>

namespace mgpu::transforms {

bool hasWrongTokens(mlir::Operation *op);
void mendTokens(mlir::Operation *op);

/// The operation's tokens have been mended.
bool needsRuntimeCall(mlir::Operation *op);
void replaceWithRuntimeCall(mlir::Operation *op);

bool leaksStack(mlir::Operation *op);
/// In a loop, frees what is put on the stack just before the operation.
void giveStackBack(mlir::Operation *op);

bool lacksDynamicShared(mlir::Operation *op);
void declareDynamicShared(mlir::Operation *op);

bool isUnloweredSubgroupOp(mlir::Operation *op, bool hasRedux);
void expandSubgroupOp(mlir::Operation *op);

bool isAssertionInKernel(mlir::Operation *op);
void replaceWithTrap(mlir::Operation *op);

bool isTransferInKernel(mlir::Operation *op);
void expandTransfer(mlir::Operation *op);

} // namespace mgpu::transforms

#endif
