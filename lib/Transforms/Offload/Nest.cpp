#include "Transforms/Offload/Nest.h"

#include <mlir/Analysis/FlatLinearValueConstraints.h>
#include <mlir/Analysis/SliceAnalysis.h>
#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/ControlFlow/IR/ControlFlowOps.h>
#include <mlir/Dialect/GPU/IR/GPUDialect.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/IR/Dominance.h>

using namespace mlir;

namespace mgpu::transforms::offload {

std::optional<Linear> linearOf(AffineExpr index, unsigned loopCount) {
  Linear linear;
  if (failed(getFlattenedAffineExpr(index, loopCount, /*numSymbols=*/0,
                                    &linear.factors)) ||
      linear.factors.size() != loopCount + 1)
    return std::nullopt;
  linear.constant = linear.factors.pop_back_val();
  return linear;
}

Value baseOf(Value memref) {
  while (isa_and_present<memref::SubViewOp, memref::ExpandShapeOp,
                         memref::CollapseShapeOp, memref::CastOp,
                         memref::TransposeOp>(memref.getDefiningOp()))
    memref = memref.getDefiningOp()->getOperand(0);
  return memref;
}

bool mayAlias(Value one, Value other) {
  // What exists before an allocation is no part of it.
  auto isNewerThan = [](Value newer, Value older) {
    auto alloc = newer.getDefiningOp<gpu::AllocOp>();
    return alloc && (older.getDefiningOp<gpu::AllocOp>() ||
                     DominanceInfo().properlyDominates(older, alloc));
  };
  one = baseOf(one);
  other = baseOf(other);
  return one == other || !(isNewerThan(one, other) || isNewerThan(other, one));
}

bool isBystander(Operation *op) {
  auto alloc = dyn_cast<gpu::AllocOp>(op);
  return alloc ? !alloc.getAsyncToken() && alloc.getAsyncDependencies().empty()
               : op->getNumRegions() == 0 &&
                     (isMemoryEffectFree(op) || isa<cf::AssertOp>(op)) &&
                     !op->hasTrait<OpTrait::IsTerminator>();
}

/// The least that a trip of the loop moves through the operand, as far as that
/// is known.
static int64_t strideOf(linalg::LinalgOp op, OpOperand &operand,
                        unsigned loop) {
  auto type = dyn_cast<MemRefType>(operand.get().getType());
  int64_t least = INT64_MAX;
  if (type && type.isStrided())
    for (auto [index, stride] :
         llvm::zip(op.getMatchingIndexingMap(&operand).getResults(),
                   type.getStridesAndOffset().first))
      if (index.isFunctionOfDim(loop) && ShapedType::isStatic(stride))
        least = std::min(least, std::abs(stride));
  return least;
}

static void sortByStride(Loops &loops, linalg::LinalgOp op,
                         OpOperand &operand) {
  std::ranges::sort(loops, {}, [&](unsigned loop) {
    return std::pair(-strideOf(op, operand, loop), loop);
  });
}

static Operation *findCombiner(linalg::LinalgOp op) {
  SmallVector<Operation *> combiners;
  if (op.getNumDpsInits() != 1 ||
      !matchReduction(op.getRegionOutputArgs(), 0, combiners) ||
      combiners.size() != 1)
    return nullptr;
  Type type = combiners[0]->getResult(0).getType();
  return type.isSignlessIntOrFloat() && type.getIntOrFloatBitWidth() <= 64 &&
                 arith::getNeutralElement(combiners[0])
             ? combiners[0]
             : nullptr;
}

Nest::Nest(linalg::LinalgOp given)
    : op(given), sizes(op.getStaticLoopRanges()) {
  const SmallVector<utils::IteratorType> kinds = op.getIteratorTypesArray();
  for (unsigned loop = 0; loop < sizes.size(); ++loop) {
    // Points that write the same element must not run at once.
    bool isParallel = kinds[loop] == utils::IteratorType::parallel,
         movesOutput = false;
    for (OpOperand &output : op.getDpsInitsMutable()) {
      AffineMap map = op.getMatchingIndexingMap(&output);
      isParallel &= llvm::is_contained(map.getResults(),
                                       getAffineDimExpr(loop, op.getContext()));
      movesOutput |= map.isFunctionOfDim(loop);
    }
    if (sizes[loop] == 1)
      continue;
    (isParallel ? parallel : reduced).push_back(loop);
    isPlain &= isParallel || !movesOutput;
  }
  if (op.getNumDpsInits() != 0)
    sortByStride(parallel, op, *op.getDpsInitOperand(0));
  auto countOf = [&](const Loops &loops) -> std::optional<int64_t> {
    auto trips =
        llvm::map_to_vector(loops, [&](unsigned loop) { return sizes[loop]; });
    return ShapedType::isStaticShape(trips)
               ? std::optional(llvm::product_of(trips))
               : std::nullopt;
  };
  points = countOf(parallel);
  steps = countOf(reduced);
  op.getBlock()->walk([&](Operation *step) {
    isPlain &= step->hasTrait<OpTrait::HasRecursiveMemoryEffects>() ||
               isMemoryEffectFree(step) ||
               isa<memref::LoadOp, cf::AssertOp>(step);
  });
  combiner = isPlain && !reduced.empty() ? findCombiner(op) : nullptr;
  if (!combiner || op.getNumDpsInputs() == 0)
    return;
  sortByStride(reduced, op, *op.getDpsInputOperand(0));
  for (OpOperand *input : op.getDpsInputOperands())
    readsAlongSteps &=
        !op.getMatchingIndexingMap(input).isFunctionOfDim(reduced.back()) ||
        strideOf(op, *input, reduced.back()) == 1;
}

std::optional<size_t> Nest::loopsOfRows(int64_t rows) const {
  size_t count = 0;
  int64_t made = 1;
  while (made < rows && count < parallel.size())
    made *= sizes[parallel[count++]];
  return made == rows ? std::optional(count) : std::nullopt;
}

std::optional<Linear> Nest::placeInRow(OpOperand &operand, int64_t rows) const {
  auto type = dyn_cast<MemRefType>(operand.get().getType());
  auto alloc = baseOf(operand.get()).getDefiningOp<gpu::AllocOp>();
  if (!points || !steps || !alloc || !alloc.getType().hasStaticShape() ||
      !alloc.getType().getLayout().isIdentity() || !type.isStrided() ||
      rows == 0 || alloc.getType().getNumElements() % rows != 0)
    return std::nullopt;
  const auto [strides, offset] = type.getStridesAndOffset();
  if (!ShapedType::isStaticShape(strides) || ShapedType::isDynamic(offset))
    return std::nullopt;
  AffineExpr address = getAffineConstantExpr(offset, op.getContext());
  for (auto [index, stride] :
       llvm::zip(op.getMatchingIndexingMap(&operand).getResults(), strides))
    address = address + index * stride;
  std::optional<Linear> place = linearOf(address, sizes.size());
  std::optional<size_t> outer = loopsOfRows(rows);
  if (!place || !outer)
    return std::nullopt;
  const int64_t share = alloc.getType().getNumElements() / rows;
  int64_t expected = share;
  for (unsigned loop : llvm::reverse(ArrayRef(parallel).take_front(*outer))) {
    if (std::exchange(place->factors[loop], 0) != expected)
      return std::nullopt;
    expected *= sizes[loop];
  }
  int64_t lowest = place->constant, highest = lowest;
  for (auto [factor, size] : llvm::zip(place->factors, sizes))
    (factor < 0 ? lowest : highest) += factor * (size - 1);
  return lowest >= 0 && highest < share ? place : std::nullopt;
}

} // namespace mgpu::transforms::offload
