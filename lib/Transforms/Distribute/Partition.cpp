// MLIR's partition makes a function take and give shards, and leaves its
// callers as they are. So the function slices its arguments, and gathers its
// results.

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

/// MLIR splits only a constant whose elements are all alike. Any other becomes
/// a further argument for the while, whose value this gives.
SmallVector<TypedAttr> takeConstantsOut(func::FuncOp function) {
  SmallVector<TypedAttr> values;
  for (auto constant : llvm::to_vector(function.getOps<arith::ConstantOp>())) {
    if (!isTensor(constant.getType()) ||
        isa<SplatElementsAttr>(constant.getValue()) ||
        failed(function.insertArgument(function.getNumArguments(),
                                       constant.getType(), {},
                                       constant.getLoc())))
      continue;
    values.push_back(constant.getValue());
    constant.replaceAllUsesWith(function.getArguments().back());
    constant.erase();
  }
  return values;
}

/// MLIR needs each tensor argument to have one use, which is an annotation. One
/// that has several is given whole.
void annotateArguments(func::FuncOp function) {
  FlatSymbolRefAttr grid;
  function.walk([&](shard::ShardingOp one) { grid = one.getGridAttr(); });
  auto builder =
      ImplicitLocOpBuilder::atBlockBegin(function.getLoc(), &function.front());
  for (Value argument : function.getArguments()) {
    if (!isTensor(argument.getType()) || argument.hasOneUse())
      continue;
    auto whole = shard::ShardOp::create(builder, argument,
                                        makeSharding(builder, grid, {{}}));
    argument.replaceAllUsesExcept(whole, whole);
  }
}

/// Arguments first.
std::vector<Boundary> boundariesOf(func::FuncOp function) {
  std::vector<Boundary> boundaries;
  auto note = [&](Value value, Operation *neighbour) {
    boundaries.push_back({value.getType()});
    if (auto annotation = dyn_cast_if_present<shard::ShardOp>(neighbour))
      boundaries.back().sharding.emplace(annotation.getSharding());
  };
  for (Value argument : function.getArguments())
    note(argument, argument.use_empty() ? nullptr : *argument.user_begin());
  for (Value result : function.front().getTerminator()->getOperands())
    note(result, result.getDefiningOp());
  return boundaries;
}

void restoreBoundaries(func::FuncOp function, ArrayRef<Boundary> boundaries) {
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
                 boundaries.drop_front(function.getNumArguments())))
    if (boundary.sharding)
      result.set(convert(builder, result.get(), *boundary.sharding,
                         boundary.whole, /*gathers=*/true));
  function.setType(builder.getFunctionType(function.front().getArgumentTypes(),
                                           end->getOperandTypes()));
}

} // namespace

LogicalResult partition(func::FuncOp function, offload::RunPasses run) {
  // MLIR would split tosa.matmul's sums, and not add the parts.
  if (usesDialect(function, "tosa") &&
      failed(run("tosa-to-linalg-named", function)))
    return failure();
  // It would fail at a constant that nothing uses.
  for (Operation &op :
       llvm::make_early_inc_range(llvm::reverse(function.front())))
    if (isOpTriviallyDead(&op))
      op.erase();
  if (!holds(function, llvm::IsaPred<shard::ShardOp>))
    return success();
  const SmallVector<TypedAttr> constants = takeConstantsOut(function);
  if (failed(run("sharding-propagation", function)))
    return failure();
  annotateArguments(function);
  if (failed(prepareSplits(function)))
    return failure();
  const std::vector<Boundary> boundaries = boundariesOf(function);
  if (llvm::any_of(boundaries, [](const Boundary &one) {
        return one.sharding && hasOwnSizes(*one.sharding);
      }))
    return function.emitOpError("takes or returns a tensor with halos or "
                                "offsets, which only a rank's own shard "
                                "can have; give shard-partition to --pipeline");
  if (failed(run("shard-partition", function)))
    return failure();
  restoreBoundaries(function, boundaries);
  for (TypedAttr value : llvm::reverse(constants)) {
    auto builder = OpBuilder::atBlockBegin(&function.front());
    BlockArgument argument = function.getArguments().back();
    argument.replaceAllUsesWith(
        arith::ConstantOp::create(builder, argument.getLoc(), value));
    if (failed(function.eraseArgument(argument.getArgNumber())))
      return failure();
  }
  return success();
}

} // namespace mgpu::transforms::distribute
