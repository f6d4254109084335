#include "Transforms/Distribute/Splits.h"

#include "Transforms/Contents.h"
#include "Transforms/Distribute/StandIns.h"

#include <llvm/ADT/TypeSwitch.h>
#include <mlir/Analysis/SliceAnalysis.h>
#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/IR/Iterators.h>

using namespace mlir;

namespace mgpu::transforms::distribute {

Split splitOf(shard::ShardOp annotation) {
  const shard::Sharding sharding(annotation.getSharding());
  Split split(annotation.getType().getRank());
  for (auto [axes, given] : llvm::zip(split, sharding.getSplitAxes()))
    axes.assign(given.asArrayRef());
  return split;
}

static ArrayRef<AffineExpr> indicesOf(OpOperand &operand) {
  return cast<linalg::LinalgOp>(operand.getOwner())
      .getMatchingIndexingMap(&operand)
      .getResults();
}

Split splitOf(OpOperand &operand, const Split &loops) {
  Split split(indicesOf(operand).size());
  for (auto [axes, index] : llvm::zip(split, indicesOf(operand)))
    if (auto loop = dyn_cast<AffineDimExpr>(index))
      axes = loops[loop.getPosition()];
  return split;
}

std::optional<Reduction> reductionOf(linalg::LinalgOp op) {
  using namespace arith;
  using Kind = shard::ReductionKind;
  SmallVector<Operation *> steps;
  if (op.getNumDpsInits() != 1 ||
      !matchReduction(op.getRegionOutputArgs(), 0, steps) || steps.size() != 1)
    return std::nullopt;
  const Type number = steps[0]->getResultTypes()[0];
  const Kind kind =
      llvm::TypeSwitch<Operation *, Kind>(steps[0])
          .Case<AddFOp, AddIOp>([](auto) { return Kind::Sum; })
          .Case<MulFOp, MulIOp>([](auto) { return Kind::Product; })
          .Case<MaximumFOp, MaxSIOp>([](auto) { return Kind::Max; })
          .Case<MinimumFOp, MinSIOp>([](auto) { return Kind::Min; })
          .Case([](AndIOp) { return Kind::BitwiseAnd; })
          .Case([](OrIOp) { return Kind::BitwiseOr; })
          .Case([](XOrIOp) { return Kind::BitwiseXor; })
          .Default([](Operation *) { return Kind::Generic; });
  if (kind == Kind::Generic || !number.isIntOrFloat() ||
      number.getIntOrFloatBitWidth() < (number.isFloat() ? 16 : 8))
    return std::nullopt;
  return Reduction{steps[0], kind};
}

/// Threads have no order, and other regions may be device code.
static bool isInProgramOrder(Operation *op) {
  Operation *parent = op->getParentOp();
  return isa<scf::ForOp>(parent)
             ? isInProgramOrder(parent)
             : isa<func::FuncOp>(parent) && op->getBlock()->isEntryBlock();
}

/// Each rank must be able to run it from 0, on one block of each operand.
static bool maySplit(linalg::LinalgOp op, unsigned loop, int64_t ranks) {
  bool isInAllResults = true, isInAnyResult = false;
  for (OpOperand &operand : op->getOpOperands()) {
    const ArrayRef<AffineExpr> indices = indicesOf(operand);
    const bool isPlain =
        llvm::is_contained(indices, getAffineDimExpr(loop, op.getContext()));
    if (llvm::count_if(indices, [&](AffineExpr index) {
          return index.isFunctionOfDim(loop);
        }) != int(isPlain))
      return false;
    for (auto [index, size] : llvm::zip(indices, op.getShape(&operand)))
      if (index.isFunctionOfDim(loop) &&
          ShapedType::isStaticShape({size, ranks}) && size % ranks != 0)
        return false;
    if (op.isDpsInit(&operand)) {
      isInAllResults &= isPlain;
      isInAnyResult |= isPlain;
    }
  }
  return (isInAllResults || (!isInAnyResult && reductionOf(op))) &&
         !holds(op, [&](Operation *inside) {
           auto index = dyn_cast<linalg::IndexOp>(inside);
           return index && index.getDim() == loop;
         });
}

/// Splits the operand's loops like that, where they and the axes are free.
static void adopt(Split &loops, OpOperand &operand, const Split &wanted,
                  shard::GridOp grid) {
  auto isTaken = [&](int16_t axis) {
    return llvm::any_of(loops, [&](ArrayRef<int16_t> axes) {
      return llvm::is_contained(axes, axis);
    });
  };
  for (auto [index, axes] : llvm::zip(indicesOf(operand), wanted))
    if (auto loop = dyn_cast<AffineDimExpr>(index);
        loop && loops[loop.getPosition()].empty() &&
        llvm::none_of(axes, isTaken) &&
        maySplit(cast<linalg::LinalgOp>(operand.getOwner()), loop.getPosition(),
                 shard::collectiveProcessGroupSize(axes, grid)))
      loops[loop.getPosition()] = axes;
}

Plan planSplits(func::FuncOp function, shard::GridOp grid) {
  Plan plan;
  // The init that stands for a result, if its operation is in the plan.
  auto initOf = [&](Value value) {
    auto op = value.getDefiningOp<linalg::LinalgOp>();
    return plan.contains(op) ? op.getTiedOpOperand(cast<OpResult>(value))
                             : nullptr;
  };
  // Forwards, an operation follows its operands, and the first has its way.
  function.walk([&](linalg::LinalgOp op) {
    if (!op.hasPureTensorSemantics() || !isMemoryEffectFree(op) ||
        !isInProgramOrder(op) ||
        hasType(op, [](Type type) { return isSparse(type) || !canMove(type); }))
      return;
    Split loops(op.getNumLoops());
    for (OpOperand &operand : op->getOpOperands())
      if (auto annotation = operand.get().getDefiningOp<shard::ShardOp>())
        adopt(loops, operand, splitOf(annotation), grid);
      else if (OpOperand *init = initOf(operand.get()))
        adopt(loops, operand, splitOf(*init, plan[init->getOwner()]), grid);
    plan[op] = loops;
  });
  // Backwards, it computes no more than its only user needs.
  auto request = [&](Value value, const Split &wanted) {
    if (OpOperand *init = initOf(value); init && value.hasOneUse())
      adopt(plan[init->getOwner()], *init, wanted, grid);
  };
  function.walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (auto annotation = dyn_cast<shard::ShardOp>(op))
      request(annotation.getSrc(), splitOf(annotation));
    else if (plan.contains(op))
      for (OpOperand &operand : op->getOpOperands())
        request(operand.get(), splitOf(operand, plan[op]));
  });
  plan.remove_if([](const auto &one) {
    return llvm::all_of(one.second,
                        [](ArrayRef<int16_t> axes) { return axes.empty(); });
  });
  return plan;
}

} // namespace mgpu::transforms::distribute
