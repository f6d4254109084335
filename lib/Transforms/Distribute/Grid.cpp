#include "Transforms/Distribute/Grid.h"

#include "Transforms/Distribute/Steps.h"

#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/xxhash.h>
#include <mlir/Dialect/ControlFlow/IR/ControlFlowOps.h>

using namespace mlir;

namespace mgpu::transforms::distribute {

/// Null if there is none.
static const char *problemWithGrid(Operation *op, ArrayRef<int64_t> shape) {
  if (llvm::count_if(shape, ShapedType::isDynamic) > 1 ||
      llvm::is_contained(shape, 0))
    return "needs a grid with no size of 0, and at most one that is dynamic";
  if (isa<shard::ShardingOp>(op) &&
      !llvm::all_of(op->getUsers(), llvm::IsaPred<shard::ShardOp>) &&
      ShapedType::isDynamicShape(shape))
    return "needs a grid whose sizes are all static";
  SmallVector<DenseI16ArrayAttr> split;
  if (auto one = op->getAttrOfType<DenseI16ArrayAttr>("split_axes"))
    split.push_back(one);
  else if (auto all = op->getAttrOfType<shard::GridAxesArrayAttr>("split_axes"))
    split.assign(all.getAxes());
  for (ArrayRef<int16_t> axes : split)
    if (llvm::any_of(axes, [&](size_t axis) { return axis >= shape.size(); }))
      return "names an axis that the grid lacks";
  if (isa<shard::NeighborsLinearIndicesOp>(op) &&
      op->getNumOperands() != shape.size())
    return "needs an index for each axis of the grid";
  auto update = dyn_cast<shard::UpdateHaloOp>(op);
  if (update &&
      std::ssize(split) > cast<ShapedType>(update.getType()).getRank())
    return "splits more dimensions than there are";
  if (update && !update.getStaticHaloSizes().empty() &&
      std::ssize(update.getStaticHaloSizes()) !=
          2 * llvm::count_if(
                  split, [](ArrayRef<int16_t> axes) { return !axes.empty(); }))
    return "needs two halo sizes for each dimension that is split";
  return nullptr;
}

LogicalResult checkGrids(ModuleOp program) {
  return failure(holds(program, [](Operation *op) {
    auto name = op->getAttrOfType<FlatSymbolRefAttr>("grid");
    auto grid =
        name ? SymbolTable::lookupNearestSymbolFrom<shard::GridOp>(op, name)
             : nullptr;
    const char *problem = grid ? problemWithGrid(op, grid.getShape()) : nullptr;
    return problem && failed(op->emitOpError(problem));
  }));
}

Grid::Grid(StandInBuilder &builder, shard::GridOp grid)
    : world(builder.world()),
      allAxes(llvm::to_vector(llvm::seq<int16_t>(grid.getRank()))),
      builder(builder), shape(grid.getShape()) {
  auto ask = [&](StringRef name) {
    return builder.make<arith::IndexCastOp>(
        builder.getIndexType(),
        builder.onHost(name, world, builder.getI32Type()));
  };
  rank = ask("mgpuCommRank");
  Value ranks = ask("mgpuCommSize");
  int64_t fixed = 1;
  for (int64_t size : llvm::make_filter_range(shape, ShapedType::isStatic))
    fixed *= size;
  for (int64_t size : shape)
    sizes.push_back(
        ShapedType::isStatic(size)
            ? builder.index(size)
            : builder.make<arith::DivUIOp>(ranks, builder.index(fixed)));
  cf::AssertOp::create(
      builder,
      builder.make<arith::CmpIOp>(arith::CmpIPredicate::eq, sizeOf(allAxes),
                                  ranks),
      llvm::formatv(
          "the grid @{0} needs {1}{2} ranks; give that number to mpirun -n",
          grid.getName(),
          ShapedType::isDynamicShape(shape) ? "a multiple of " : "", fixed)
          .str());
  coordinates.resize(sizes.size());
  Value left = rank;
  for (int16_t axis : llvm::reverse(allAxes)) {
    coordinates[axis] = builder.make<arith::RemUIOp>(left, sizes[axis]);
    left = builder.make<arith::DivUIOp>(left, sizes[axis]);
  }
}

Value Grid::sizeOf(Axes axes) {
  Value size = builder.index(1);
  for (int16_t axis : axes)
    size = builder.createOrFold<arith::MulIOp>(size, sizes[axis]);
  return size;
}

Value Grid::indexIn(Axes axes, ValueRange given) {
  Value index = builder.index(0);
  for (auto [number, axis] : llvm::enumerate(axes))
    index = builder.make<arith::AddIOp>(
        builder.make<arith::MulIOp>(index, sizes[axis]),
        given.empty() ? coordinates[axis] : given[number]);
  return index;
}

Value Grid::rankAt(Axes axes, Value index, ValueRange place) {
  SmallVector<Value> other =
      place.empty() ? coordinates : SmallVector<Value>(place);
  Value left = index;
  for (int16_t axis : llvm::reverse(axes)) {
    other[axis] = builder.make<arith::RemUIOp>(left, sizes[axis]);
    left = builder.make<arith::DivUIOp>(left, sizes[axis]);
  }
  return builder.make<arith::SelectOp>(
      builder.make<arith::CmpIOp>(arith::CmpIPredicate::ult, index,
                                  sizeOf(axes)),
      indexIn(allAxes, other), builder.index(-1));
}

Value Grid::commOf(Axes axes) {
  if (axes == Axes(allAxes))
    return world;
  const uint64_t name =
      llvm::xxh3_64bits(llvm::formatv("{0}: {1}", llvm::iterator_range(shape),
                                      llvm::iterator_range(axes))
                            .str());
  return builder.onStream(
      "mgpuMpiSplit",
      {builder.narrow(rankAt(axes, builder.index(0))),
       builder.narrow(indexIn(axes)),
       builder.integer(int64_t(name | 1), builder.getI64Type()), world},
      builder.getI64Type());
}

} // namespace mgpu::transforms::distribute
