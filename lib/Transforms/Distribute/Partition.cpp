// Has each rank compute its own shard of the linalg operations that are split.
// All else keeps its whole tensors, so it needs no knowledge of the ranks.
//
// MLIR 22's shard-partition is of no use here: it crashes on many functions,
// and is silently wrong for others, such as those that look a shard's elements
// up.

#include "Transforms/Builder.h"
#include "Transforms/Distribute/Splits.h"
#include "Transforms/Distribute/Steps.h"
#include "Transforms/HostMemory.h"
#include "Transforms/KernelCode.h"

#include <mlir/Dialect/Tensor/IR/Tensor.h>
#include <mlir/IR/Matchers.h>

using namespace mlir;

namespace mgpu::transforms::distribute {
namespace {

struct Shard {
  Value tensor;
  Split split;
};

class Partitioner {
public:
  explicit Partitioner(shard::GridOp grid) : grid(grid) {}

  /// Its users get gathered results, which die if they take shards instead.
  void split(linalg::LinalgOp op, const Split &loops) {
    Builder builder(op);
    SmallVector<Value> operands;
    for (OpOperand &operand : op->getOpOperands())
      operands.push_back(
          shardOf(builder, operand.get(), splitOf(operand, loops)));
    const SmallVector<Value> results = compute(builder, op, loops, operands);
    for (auto [old, tensor] : llvm::zip(op->getResults(), results)) {
      const Shard own{tensor, splitOf(*op.getTiedOpOperand(old), loops)};
      Value whole = builder.createOrFold<tensor::CastOp>(
          old.getType(), reshard(builder, own, Split(own.split.size())));
      old.replaceAllUsesWith(whole);
      shards[whole] = own;
    }
    op.erase();
  }

private:
  Value shardOf(Builder &builder, Value whole, const Split &wanted) {
    if (!isTensor(whole.getType()))
      return whole;
    // A gather along a dynamic axis loses the size, which some operations need.
    Type type = whole.getType();
    for (auto [dimension, axes] : llvm::enumerate(wanted))
      type = resized(type, dimension, axes, /*gathers=*/false);
    const Shard from =
        shards.lookup_or(whole, Shard{whole, Split(wanted.size())});
    return builder.createOrFold<tensor::CastOp>(type,
                                                reshard(builder, from, wanted));
  }

  SmallVector<Value> compute(Builder &builder, linalg::LinalgOp op,
                             const Split &loops, SmallVector<Value> operands) {
    const TypeRange types =
        ValueRange(operands).take_back(op->getNumResults()).getTypes();
    SmallVector<int16_t> reduced;
    const AffineMap written =
        op.getMatchingIndexingMap(op.getDpsInitOperand(0));
    for (auto [loop, axes] : llvm::enumerate(loops))
      if (!written.isFunctionOfDim(loop))
        reduced.append(axes);
    const std::optional<Reduction> reduction = reductionOf(op);
    if (reduced.empty() || !reduction)
      return clone(builder, op.getOperation(), types, operands)->getResults();
    // The init must count once, and not on each rank, unless it adds nothing.
    Value init = operands.back();
    auto fill = init.getDefiningOp<linalg::FillOp>();
    const bool addsNothing = reduction->kind == shard::ReductionKind::Sum &&
                             fill &&
                             matchPattern(fill.value(), m_PosZeroFloat());
    if (!addsNothing)
      operands.back() = builder.make<linalg::FillOp>(
          builder.neutralOf(reduction->step), init);
    llvm::sort(reduced);
    Value all = builder.make<shard::AllReduceOp>(
        clone(builder, op.getOperation(), types, operands)->getResult(0),
        grid.getName(), reduced, reduction->kind);
    if (addsNothing)
      return {all};
    return {builder.make<linalg::MapOp>(
        ValueRange{init, all}, all,
        [&](OpBuilder &body, Location place, ValueRange values) {
          linalg::YieldOp::create(body, place,
                                  clone(body, reduction->step,
                                        reduction->step->getResultTypes(),
                                        values.take_front(2))
                                      ->getResults());
        })};
  }

  /// The type of that tensor after a slice along those axes, or a gather.
  Type resized(Type type, size_t dimension, ArrayRef<int16_t> axes,
               bool gathers) {
    const int64_t ranks = shard::collectiveProcessGroupSize(axes, grid);
    SmallVector<int64_t> shape(cast<ShapedType>(type).getShape());
    shape[dimension] = gathers ? shard::gatherDimension(shape[dimension], ranks)
                       : ShapedType::isDynamicShape({shape[dimension], ranks})
                           ? ShapedType::kDynamic
                           : shape[dimension] / ranks;
    return cast<ShapedType>(type).clone(shape);
  }

  Value reshard(Builder &builder, const Shard &from, const Split &wanted) {
    // The axes that a dimension starts with in both can stay.
    SmallVector<std::pair<size_t, ArrayRef<int16_t>>> gathers, slices;
    for (auto [dimension, old, axes] : llvm::enumerate(from.split, wanted)) {
      const size_t kept = llvm::mismatch(old, axes).first - old.begin();
      if (kept < old.size())
        gathers.emplace_back(dimension, ArrayRef(old).drop_front(kept));
      if (kept < axes.size())
        slices.emplace_back(dimension, ArrayRef(axes).drop_front(kept));
    }
    Value tensor = from.tensor;
    if (gathers.size() == 1 && slices.size() == 1 &&
        gathers[0].second == slices[0].second) {
      const auto [joined, axes] = gathers[0];
      const size_t cut = slices[0].first;
      return builder.make<shard::AllToAllOp>(
          resized(resized(tensor.getType(), joined, axes, /*gathers=*/true),
                  cut, axes, /*gathers=*/false),
          grid.getName(), axes, tensor, APInt(64, cut), APInt(64, joined));
    }
    for (auto [dimension, axes] : gathers)
      tensor = builder.make<shard::AllGatherOp>(
          resized(tensor.getType(), dimension, axes, /*gathers=*/true),
          grid.getName(), axes, tensor, APInt(64, dimension));
    for (auto [dimension, axes] : slices)
      tensor = builder.make<shard::AllSliceOp>(
          resized(tensor.getType(), dimension, axes, /*gathers=*/false), tensor,
          grid.getName(), axes, int64_t(dimension));
    return tensor;
  }

  shard::GridOp grid;
  /// By the whole tensor that was gathered from it.
  DenseMap<Value, Shard> shards;
};

/// Sets `grid`, unless an earlier annotation has.
LogicalResult checkAnnotation(shard::ShardOp annotation, shard::GridOp &grid) {
  auto sharding = annotation.getSharding().getDefiningOp<shard::ShardingOp>();
  if (!sharding)
    return annotation.emitOpError("needs a shard.sharding of its function's");
  if (!sharding.getStaticHaloSizes().empty() ||
      !sharding.getStaticShardedDimsOffsets().empty())
    return annotation.emitOpError(
        "has halos or offsets, which only a rank's own shard can have; give "
        "shard-partition to --pipeline");
  auto named = SymbolTable::lookupNearestSymbolFrom<shard::GridOp>(
      annotation, sharding.getGridAttr());
  if (grid && grid != named)
    return annotation.emitOpError("names a second grid in its function");
  grid = named;
  const ArrayRef<int64_t> shape = annotation.getType().getShape();
  for (auto [dimension, axes] :
       llvm::enumerate(sharding.getSplitAxes().getAxes())) {
    if (axes.empty())
      continue;
    if (dimension >= shape.size())
      return annotation.emitOpError("splits more dimensions than there are");
    const int64_t size = shape[dimension],
                  ranks = shard::collectiveProcessGroupSize(axes.asArrayRef(),
                                                            grid);
    if (ShapedType::isStaticShape({size, ranks}) && size % ranks != 0)
      return annotation.emitOpError("cannot split a size of ")
             << size << " evenly among " << ranks << " ranks";
  }
  return success();
}

/// So that each user's is split as that user is.
void giveEachUserItsOwn(linalg::FillOp fill) {
  OpBuilder builder(fill);
  for (OpOperand &use : llvm::make_early_inc_range(fill->getUses()))
    use.set(builder.clone(*fill)->getResult(0));
}

void drop(shard::ShardOp annotation) {
  annotation.replaceAllUsesWith(annotation.getSrc());
  annotation.erase();
}

/// MLIR's canonicalizer merges a value's annotations, even across blocks.
void moveToSource(shard::ShardOp annotation) {
  OpBuilder builder(annotation);
  builder.setInsertionPointAfterValue(annotation.getSrc());
  Operation *sharding =
      builder.clone(*annotation.getSharding().getDefiningOp());
  annotation.getShardingMutable().assign(sharding->getResult(0));
  annotation->moveAfter(sharding);
}

} // namespace

bool isAlikeOnAllRanks(func::FuncOp function) {
  using namespace shard;
  return llvm::none_of(withUsedSymbols({function}), [&](Operation *code) {
    return holds(code, [&](Operation *op) {
      return isDistributed(op) &&
             !isa<GridOp, GridShapeOp, ShardOp, ShardingOp>(op) &&
             failed(op->emitOpError("is reached from @")
                    << function.getName()
                    << ", which has annotations, and so must compute the same "
                       "on all ranks; move it to the caller");
    });
  });
}

llvm::SetVector<Operation *> concurrentCode(ModuleOp program) {
  SmallVector<Operation *> roots;
  program.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<ModuleOp, func::FuncOp, LLVM::LLVMFuncOp, CallOpInterface>(op) ||
        isSequentialControlFlow(op))
      return WalkResult::advance();
    // Any other region may get threads, as may a function's address.
    roots.push_back(op);
    return WalkResult::skip();
  });
  return withUsedSymbols(roots);
}

LogicalResult partition(func::FuncOp function, bool maySplit,
                        offload::RunPasses run) {
  shard::GridOp grid;
  if (holds(function, [&](Operation *op) {
        auto annotation = dyn_cast<shard::ShardOp>(op);
        return annotation && failed(checkAnnotation(annotation, grid));
      }))
    return failure();
  // One number has nothing to split, and TOSA must see a constant zero point.
  function.walk([](shard::ShardOp annotation) {
    const bool isOneNumber =
        llvm::all_of(annotation.getType().getShape(),
                     [](int64_t size) { return size == 1; });
    isOneNumber ? drop(annotation) : moveToSource(annotation);
  });
  if (failed(offload::lowerToLinalg(function, run)))
    return failure();
  function.walk(giveEachUserItsOwn);
  const Plan plan = maySplit ? planSplits(function, grid) : Plan();
  function.walk(drop);
  Partitioner partitioner(grid);
  for (const auto &[op, loops] : plan)
    partitioner.split(cast<linalg::LinalgOp>(op), loops);
  return offload::canonicalize(function, run);
}

} // namespace mgpu::transforms::distribute
