// MLIR's partition is silently wrong for much that it takes. So this lets only
// the splits through that it gets right.

#include "Transforms/Distribute/Steps.h"

#include <mlir/Analysis/SliceAnalysis.h>
#include <mlir/Dialect/Linalg/Utils/Utils.h>

using namespace mlir;

namespace mgpu::transforms::distribute {

Value makeSharding(ImplicitLocOpBuilder &builder, FlatSymbolRefAttr grid,
                   const Split &split) {
  return shard::ShardingOp::create(
      builder, grid, llvm::map_to_vector(split, [&](ArrayRef<int16_t> axes) {
        return builder.getDenseI16ArrayAttr(axes);
      }));
}

bool hasOwnSizes(const shard::Sharding &sharding) {
  return !sharding.getStaticHaloSizes().empty() ||
         !sharding.getStaticShardedDimsOffsets().empty();
}

static Split splitOf(shard::ShardOp annotation) {
  const shard::Sharding sharding(annotation.getSharding());
  Split split(std::max<size_t>(annotation.getType().getRank(), 1));
  for (auto [axes, given] : llvm::zip(split, sharding.getSplitAxes()))
    axes.assign(given.asArrayRef());
  return split;
}

static LogicalResult checkSizes(shard::ShardOp annotation) {
  const shard::Sharding sharding(annotation.getSharding());
  auto grid = SymbolTable::lookupNearestSymbolFrom<shard::GridOp>(
      annotation, sharding.getGridAttr());
  for (auto [size, axes] :
       llvm::zip(annotation.getType().getShape(), splitOf(annotation)))
    if (const int64_t ranks =
            shard::collectiveProcessGroupSize(axes, grid.getShape());
        !hasOwnSizes(sharding) && ShapedType::isStatic(size) &&
        size % ranks != 0)
      return annotation.emitOpError("cannot split a size of ")
             << size << " evenly among " << ranks << " ranks";
  return success();
}

static LogicalResult checkLoops(linalg::LinalgOp op) {
  llvm::SmallDenseSet<uint64_t> splitLoops;
  for (OpOperand &operand : op->getOpOperands())
    if (auto annotation = operand.get().getDefiningOp<shard::ShardOp>())
      for (auto [expression, axes] :
           llvm::zip(op.getMatchingIndexingMap(&operand).getResults(),
                     splitOf(annotation)))
        if (auto loop = dyn_cast<AffineDimExpr>(expression);
            loop && !axes.empty())
          splitLoops.insert(loop.getPosition());
  for (auto index : op.getBlock()->getOps<linalg::IndexOp>())
    if (splitLoops.contains(index.getDim()))
      return index.emitOpError("would count from 0 on each rank, since its "
                               "loop is split; pass the indices as a tensor");
  if (llvm::none_of(splitLoops, [&](uint64_t loop) {
        return linalg::isReductionIterator(op.getIteratorTypesArray()[loop]);
      }))
    return success();
  using namespace arith;
  SmallVector<Operation *> steps;
  if (op.getNumDpsInits() == 1 &&
      matchReduction(op.getRegionOutputArgs(), 0, steps) && steps.size() == 1 &&
      isa<AddFOp, AddIOp, MulFOp, MulIOp, MaximumFOp, MinimumFOp, MaxSIOp,
          MinSIOp, AndIOp, OrIOp, XOrIOp>(steps[0]))
    return success();
  return op->emitOpError(
      "has a reduction that cannot be split over the ranks; that takes one "
      "result, and one of "
      "add, mul, maximumf, minimumf, maxsi, minsi, and, or and xor");
}

/// MLIR changes only one axis of the grid at a time, and overlooks the others.
static void reshardInSteps(shard::ShardOp target) {
  auto source = target.getSrc().getDefiningOp<shard::ShardOp>();
  if (!source || hasOwnSizes(source.getSharding()) ||
      hasOwnSizes(target.getSharding()))
    return;
  Split now = splitOf(source);
  const Split wanted = splitOf(target);
  SmallVector<Split> steps;
  SmallVector<int16_t> gathered, sliced;
  for (auto [axes, goal] : llvm::zip(now, wanted))
    while (ArrayRef(goal).take_front(axes.size()) != ArrayRef(axes)) {
      gathered.push_back(axes.pop_back_val());
      steps.push_back(now);
    }
  for (auto [axes, goal] : llvm::zip(now, wanted))
    while (axes.size() < goal.size()) {
      axes.push_back(sliced.emplace_back(goal[axes.size()]));
      steps.push_back(now);
    }
  // It makes one all-to-all of moving an axis that a dimension has to itself.
  if (steps.empty() || (gathered.size() == 1 && gathered == sliced &&
                        llvm::is_contained(wanted, sliced) &&
                        llvm::is_contained(splitOf(source), gathered)))
    return;
  ImplicitLocOpBuilder builder(target.getLoc(), target);
  for (const Split &step : llvm::drop_end(steps))
    target.getSrcMutable().assign(shard::ShardOp::create(
        builder, target.getSrc(),
        makeSharding(builder,
                     shard::Sharding(target.getSharding()).getGridAttr(), step),
        /*annotate_for_users=*/true));
}

LogicalResult prepareSplits(func::FuncOp function) {
  for (auto structured : function.getOps<linalg::LinalgOp>())
    if (failed(checkLoops(structured)))
      return failure();
  for (auto annotation : llvm::to_vector(function.getOps<shard::ShardOp>())) {
    if (failed(checkSizes(annotation)))
      return failure();
    reshardInSteps(annotation);
  }
  return success();
}

} // namespace mgpu::transforms::distribute
