// A rank's place in a shard.grid, as values that are computed before an
// operation. The ranks of the world fill the grid in row-major order.

#ifndef MGPU_TRANSFORMS_DISTRIBUTE_GRID_H
#define MGPU_TRANSFORMS_DISTRIBUTE_GRID_H

#include "Transforms/Distribute/StandIns.h"

#include <mlir/Dialect/Shard/IR/ShardOps.h>

namespace mgpu::transforms::distribute {

class Grid {
public:
  using Axes = llvm::ArrayRef<int16_t>;

  /// At most one of its sizes is dynamic. The program fails unless it has as
  /// many ranks as places.
  Grid(StandInBuilder &builder, mlir::shard::GridOp grid);

  /// Of the group of ranks that differ only along those axes.
  mlir::Value sizeOf(Axes axes);
  mlir::Value commOf(Axes axes);
  /// Given a coordinate for each of the axes; or else this rank's.
  mlir::Value indexIn(Axes axes, mlir::ValueRange given = {});
  /// The rank in the world of that member of the group around a place, by
  /// default this rank's. -1 if the index is outside the group.
  mlir::Value rankAt(Axes axes, mlir::Value index, mlir::ValueRange place = {});

  mlir::Value world, rank;
  llvm::SmallVector<mlir::Value> sizes, coordinates;
  llvm::SmallVector<int16_t> allAxes;

private:
  StandInBuilder &builder;
  llvm::ArrayRef<int64_t> shape;
};

} // namespace mgpu::transforms::distribute

#endif
