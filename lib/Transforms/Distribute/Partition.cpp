// MLIR's partition makes a function take and give shards, and leaves its
// callers as they are. So the function slices its arguments, and gathers its
// results.

#include "Transforms/Builder.h"
#include "Transforms/Distribute/Steps.h"

#include <mlir/Dialect/Shard/IR/ShardOps.h>
#include <mlir/Dialect/Tensor/IR/Tensor.h>

using namespace mlir;

namespace mgpu::transforms::distribute {
namespace {

/// How an argument or a result is spread.
struct Boundary {
  Type whole;
  std::optional<shard::Sharding> sharding;
};

bool hasOwnSizes(const shard::Sharding &sharding) {
  return !sharding.getStaticHaloSizes().empty() ||
         !sharding.getStaticShardedDimsOffsets().empty();
}

/// MLIR would drop the remainder.
bool splitsUnevenly(Operation *op) {
  auto annotation = dyn_cast<shard::ShardOp>(op);
  if (!annotation)
    return false;
  const shard::Sharding sharding(annotation.getSharding());
  auto grid = SymbolTable::lookupNearestSymbolFrom<shard::GridOp>(
      op, sharding.getGridAttr());
  for (auto [size, axes] :
       llvm::zip(annotation.getType().getShape(), sharding.getSplitAxes())) {
    const int64_t ranks =
        shard::collectiveProcessGroupSize(axes.asArrayRef(), grid.getShape());
    if (!hasOwnSizes(sharding) && ShapedType::isStatic(size) &&
        ShapedType::isStatic(ranks) && size % ranks != 0)
      return failed(op->emitOpError("cannot split a size of ")
                    << size << " evenly among " << ranks << " ranks");
  }
  return false;
}

/// MLIR would compare the ranks' parts as signed numbers.
bool comparesUnsigned(Operation *op) {
  auto reduce = dyn_cast<shard::AllReduceOp>(op);
  Operation *source = reduce ? reduce.getInput().getDefiningOp() : nullptr;
  return source &&
         llvm::is_contained(
             {shard::ReductionKind::Min, shard::ReductionKind::Max},
             reduce.getReduction()) &&
         holds(source, llvm::IsaPred<arith::MaxUIOp, arith::MinUIOp>) &&
         failed(source->emitOpError("cannot have an unsigned minimum or "
                                    "maximum split over the ranks"));
}

/// Slices a whole tensor, or gathers a shard, one dimension at a time.
Value convert(ImplicitLocOpBuilder &builder, Value tensor,
              const shard::Sharding &sharding, Type wanted, bool gathers) {
  for (auto [dimension, axes] : llvm::enumerate(sharding.getSplitAxes())) {
    if (axes.empty())
      continue;
    auto type = cast<RankedTensorType>(tensor.getType());
    SmallVector<int64_t> shape(type.getShape());
    shape[dimension] = cast<ShapedType>(wanted).getDimSize(dimension);
    type = type.clone(shape);
    const IntegerAttr axis = builder.getIndexAttr(int64_t(dimension));
    if (gathers)
      tensor = shard::AllGatherOp::create(builder, type, sharding.getGridAttr(),
                                          axes, tensor, axis);
    else
      tensor = shard::AllSliceOp::create(builder, type, sharding.getGridAttr(),
                                         axes, tensor, axis);
  }
  return builder.createOrFold<tensor::CastOp>(wanted, tensor);
}

} // namespace

LogicalResult partition(func::FuncOp function, offload::RunPasses run) {
  if (failed(run("sharding-propagation", function)) ||
      holds(function, splitsUnevenly))
    return failure();
  // Arguments first.
  std::vector<Boundary> boundaries;
  auto note = [&](Value value, Operation *neighbour) {
    auto annotation = dyn_cast_if_present<shard::ShardOp>(neighbour);
    boundaries.push_back({value.getType()});
    if (annotation)
      boundaries.back().sharding.emplace(annotation.getSharding());
  };
  for (Value argument : function.getArguments())
    note(argument, argument.use_empty() ? nullptr : *argument.user_begin());
  for (Value result : function.front().getTerminator()->getOperands())
    note(result, result.getDefiningOp());
  if (llvm::any_of(boundaries, [](const Boundary &one) {
        return one.sharding && hasOwnSizes(*one.sharding);
      }))
    return function.emitOpError("takes or returns a tensor with halos or "
                                "offsets, which only a rank's own shard "
                                "can have; give shard-partition to --pipeline");
  const FunctionType signature = function.getFunctionType();
  if (failed(run("shard-partition", function)) ||
      holds(function, comparesUnsigned))
    return failure();

  auto builder =
      ImplicitLocOpBuilder::atBlockBegin(function.getLoc(), &function.front());
  for (auto [argument, boundary] :
       llvm::zip(function.getArguments(), boundaries)) {
    if (!boundary.sharding)
      continue;
    const auto uses =
        llvm::to_vector(llvm::make_pointer_range(argument.getUses()));
    const Type part = argument.getType();
    argument.setType(boundary.whole);
    Value own =
        convert(builder, argument, *boundary.sharding, part, /*gathers=*/false);
    for (OpOperand *use : uses)
      use->set(own);
  }
  Operation *end = function.front().getTerminator();
  builder.setInsertionPoint(end);
  for (auto [result, boundary] :
       llvm::zip(end->getOpOperands(),
                 llvm::drop_begin(boundaries, function.getNumArguments())))
    if (boundary.sharding)
      result.set(convert(builder, result.get(), *boundary.sharding,
                         boundary.whole, /*gathers=*/true));
  function.setType(signature);
  return success();
}

} // namespace mgpu::transforms::distribute
