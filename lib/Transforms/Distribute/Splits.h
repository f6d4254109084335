// Which loops of a function's linalg operations are split over the ranks.

#ifndef MGPU_TRANSFORMS_DISTRIBUTE_SPLITS_H
#define MGPU_TRANSFORMS_DISTRIBUTE_SPLITS_H

#include <llvm/ADT/MapVector.h>
#include <mlir/Dialect/Func/IR/FuncOps.h>
#include <mlir/Dialect/Linalg/IR/Linalg.h>
#include <mlir/Dialect/Shard/IR/ShardOps.h>

namespace mgpu::transforms::distribute {

/// For each dimension or loop, the axes of the grid that it is split along.
using Split = std::vector<llvm::SmallVector<int16_t>>;
/// In the function's order.
using Plan = llvm::MapVector<mlir::Operation *, Split>;

/// The annotations decide only how fast it is: any plan gives the same result.
Plan planSplits(mlir::func::FuncOp function, mlir::shard::GridOp grid);

Split splitOf(mlir::shard::ShardOp annotation);
/// The piece of an operand that loops which are split so touch.
Split splitOf(mlir::OpOperand &operand, const Split &loops);

struct Reduction {
  /// The operation of the body that takes the result so far.
  mlir::Operation *step;
  mlir::shard::ReductionKind kind;
};
/// None unless an all-reduce can join the results of several ranks.
std::optional<Reduction> reductionOf(mlir::linalg::LinalgOp op);

} // namespace mgpu::transforms::distribute

#endif
