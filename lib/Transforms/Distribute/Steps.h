// The steps of mgpu-distribute, in their order. One that fails has said why.

#ifndef MGPU_TRANSFORMS_DISTRIBUTE_STEPS_H
#define MGPU_TRANSFORMS_DISTRIBUTE_STEPS_H

#include "Transforms/Offload/Steps.h"

namespace mgpu::transforms::distribute {

/// Checks what MLIR's verifier leaves out.
mlir::LogicalResult checkGrids(mlir::ModuleOp program);

/// Shards that ranks compute from different values would not fit together.
bool isAlikeOnAllRanks(mlir::func::FuncOp function);
/// What may run on several threads, whose collectives would meet each other's.
llvm::SetVector<mlir::Operation *> concurrentCode(mlir::ModuleOp program);
/// Leaves a function with sharding annotations as one rank's part of the work,
/// but with the signature that it has.
mlir::LogicalResult partition(mlir::func::FuncOp function, bool maySplit,
                              offload::RunPasses run);
/// Leaves only the operations on shardings.
mlir::LogicalResult lowerShard(mlir::ModuleOp program);
mlir::LogicalResult lowerMpi(mlir::ModuleOp program);

} // namespace mgpu::transforms::distribute

#endif
