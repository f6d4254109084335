#include "Transforms/Offload/NestBuilder.h"

#include <mlir/Dialect/Affine/IR/AffineOps.h>
#include <mlir/Dialect/Affine/Utils.h>
#include <mlir/Dialect/Arith/Utils/Utils.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/Dialect/UB/IR/UBOps.h>
#include <mlir/IR/IRMapping.h>

using namespace mlir;

namespace mgpu::transforms::offload {

NestBuilder::NestBuilder(Builder &builder, const Nest &nest,
                         const Places &places)
    : nest(nest), builder(builder), places(places), op(nest.op),
      at(nest.sizes.size(), builder.index(0)) {
  for (Range range : op.createLoopRanges(builder, op.getLoc()))
    sizes.push_back(
        getValueOrCreateConstantIndexOp(builder, op.getLoc(), range.size));
}

Value NestBuilder::countOf(ArrayRef<unsigned> loops) {
  Value count = builder.index(1);
  for (unsigned loop : loops)
    count = builder.createOrFold<arith::MulIOp>(count, sizes[loop]);
  return count;
}

void NestBuilder::place(ArrayRef<unsigned> loops, Value number) {
  for (unsigned loop : llvm::reverse(loops)) {
    at[loop] = loop == loops.front()
                   ? number
                   : builder.make<arith::RemUIOp>(number, sizes[loop]);
    number = builder.make<arith::DivUIOp>(number, sizes[loop]);
  }
}

std::pair<Value, Values> NestBuilder::locate(OpOperand &operand) {
  auto expand = [&](AffineExpr index) {
    return affine::expandAffineExpr(builder, op.getLoc(), index, at,
                                    /*symbolValues=*/{});
  };
  Value share = places.inWorkgroup.lookup(baseOf(operand.get()));
  if (!share)
    return {operand.get(),
            llvm::map_to_vector(
                op.getMatchingIndexingMap(&operand).getResults(), expand)};
  const Linear place = nest.placeInRow(operand, places.rows).value_or(Linear());
  AffineExpr index = builder.getAffineConstantExpr(place.constant);
  for (auto [loop, factor] : llvm::enumerate(place.factors))
    index = index + builder.getAffineDimExpr(loop) * factor;
  return {share, {expand(index)}};
}

Value NestBuilder::load(OpOperand &operand) {
  if (op.isScalar(&operand))
    return operand.get();
  if (Value held = places.inRegisters.lookup(baseOf(operand.get())))
    return held;
  // Or else the kernel would need a buffer that only gives a shape.
  if (!op.payloadUsesValueFromOperand(&operand))
    return builder.make<ub::PoisonOp>(getElementTypeOrSelf(operand.get()));
  auto [memref, indices] = locate(operand);
  return builder.make<memref::LoadOp>(memref, indices);
}

Values NestBuilder::loadOutputs() {
  return llvm::map_to_vector(op.getDpsInitsMutable(),
                             [&](OpOperand &output) { return load(output); });
}

void NestBuilder::store(OpOperand &output, Value value) {
  auto [memref, indices] = locate(output);
  memref::StoreOp::create(builder, value, memref, indices);
}

Values NestBuilder::compute(ValueRange outputs) {
  IRMapping values;
  for (OpOperand *input : op.getDpsInputOperands())
    values.map(op.getMatchingBlockArgument(input), load(*input));
  if (!op.getRegionOutputArgs().empty())
    values.map(op.getRegionOutputArgs(), outputs);
  for (Operation &step : op.getBlock()->without_terminator())
    builder.clone(step, values);
  op->walk([&](linalg::IndexOp index) {
    if (index->getParentOfType<linalg::LinalgOp>() != op)
      return;
    Value copy = values.lookup(index.getResult());
    copy.replaceAllUsesWith(at[index.getDim()]);
    copy.getDefiningOp()->erase();
    values.map(index.getResult(), at[index.getDim()]);
  });
  return llvm::map_to_vector(
      op.getBlock()->getTerminator()->getOperands(),
      [&](Value yielded) { return values.lookupOrDefault(yielded); });
}

Values NestBuilder::takeAllSteps() {
  const Loops &reduced = nest.reduced;
  Values starts(reduced.size(), builder.index(0)),
      strides(reduced.size(), builder.index(1)),
      ends = llvm::map_to_vector(reduced,
                                 [&](unsigned loop) { return sizes[loop]; });
  auto body = [&](OpBuilder &, Location, ValueRange indices,
                  ValueRange soFar) -> scf::ValueVector {
    for (auto [loop, index] : llvm::zip(reduced, indices))
      at[loop] = index;
    if (nest.isPlain)
      return compute(soFar);
    for (auto [output, value] :
         llvm::zip(op.getDpsInitsMutable(), compute(loadOutputs())))
      store(output, value);
    return {};
  };
  return scf::buildLoopNest(builder, op.getLoc(), starts, ends, strides,
                            nest.isPlain ? loadOutputs() : Values(), body)
      .results;
}

Value NestBuilder::takeStepsOf(Value lane, int64_t lanes) {
  // A loop whose trips are the same for all lanes is unrolled.
  const bool isEven = nest.steps && *nest.steps % lanes == 0;
  return builder.make<scf::ForOp>(
      isEven ? builder.index(0) : lane, countOf(nest.reduced),
      builder.index(lanes), neutral(),
      [&](OpBuilder &, Location, Value step, ValueRange soFar) {
        place(nest.reduced,
              isEven ? builder.make<arith::AddIOp>(step, lane) : step);
        scf::YieldOp::create(builder, compute(soFar));
      });
}

Value NestBuilder::neutral() { return builder.neutralOf(nest.combiner); }

Value NestBuilder::combine(Value left, Value right) {
  Operation *copy = builder.clone(*nest.combiner);
  copy->setOperands({left, right});
  return copy->getResult(0);
}

} // namespace mgpu::transforms::offload
