// The parts of mgpu-legalize. Each leaves alone what does not need it. One that
// takes an operation may erase that, and no other. One that fails has said why.

#ifndef MGPU_TRANSFORMS_REWRITES_H
#define MGPU_TRANSFORMS_REWRITES_H

#include <mlir/Dialect/GPU/IR/GPUDialect.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/Dialect/Vector/IR/VectorOps.h>

namespace mgpu::transforms {

// Host code.

void mendTokens(mlir::Operation *op);
bool needsRuntimeCall(mlir::Operation *op);
/// The operation's tokens have been mended.
void replaceWithRuntimeCall(mlir::Operation *op);
/// In a loop, frees what is put on the stack just before the operation.
void giveStackBack(mlir::Operation *op);
/// Holds each launch to what its kernel's attributes promise.
mlir::LogicalResult checkLaunchSizes(mlir::ModuleOp program);

void checkAllocation(mlir::memref::AllocOp op);

// Any code.

/// Within one call of its function.
bool mayRepeat(mlir::Operation *op);
void lowerAssertion(mlir::Operation *op, bool isForAmd);
void mendAddressSpaces(mlir::ModuleOp program);
void expandArithmetic(mlir::ModuleOp program, bool isForAmd);
void expandAtomic(mlir::Operation *op, bool isForAmd);
void expandSoftmax(mlir::Operation *op);
mlir::LogicalResult expandVectors(mlir::ModuleOp program);
/// Erases the loads and stores of its result, and not the cast.
mlir::LogicalResult accessThroughCast(mlir::vector::TypeCastOp op);
/// True if LLVM's vectors of these lie otherwise in memory than a memref's
/// elements do.
bool isPackedInVectors(mlir::Type element);
void scalarizeAccess(mlir::Operation *op);
/// Canonicalization would fold one with a full mask into an invalid
/// vector.load.
void scalarizeStridedAccess(mlir::Operation *op);

// Kernels.

mlir::LogicalResult lowerKernelMemory(mlir::ModuleOp program, bool isForAmd);
void declareDynamicShared(mlir::gpu::DynamicSharedMemoryOp op);
mlir::LogicalResult lowerPrinting(mlir::Operation *op);
/// MLIR reaches a thread's own elements of a gpu.mma_matrix only for SPIR-V.
mlir::LogicalResult lowerFragmentAccess(mlir::Operation *op);
/// MLIR puts each 64 rows after the first in their place only if there are 128
/// columns.
void splitAccumulatorStore(mlir::Operation *op);
mlir::LogicalResult proveUniform(mlir::gpu::AllReduceOp op);
/// In MLIR's lowering, a second round overwrites what the first may still read.
void separateRounds(mlir::gpu::AllReduceOp op);
void expandSubgroupOp(mlir::Operation *op, bool isForAmd, bool hasRedux);

} // namespace mgpu::transforms

#endif
