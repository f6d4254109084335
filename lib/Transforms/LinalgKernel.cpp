// A point is one value of all the parallel loops. A thread computes a point, or
// for a long reduction a block does.

#include "Transforms/LinalgKernel.h"

#include "Transforms/Builder.h"

#include <mlir/Analysis/SliceAnalysis.h>
#include <mlir/Dialect/Affine/IR/AffineOps.h>
#include <mlir/Dialect/Affine/Utils.h>
#include <mlir/Dialect/Arith/Utils/Utils.h>
#include <mlir/Dialect/GPU/IR/GPUDialect.h>
#include <mlir/Dialect/GPU/Utils/GPUUtils.h>
#include <mlir/Dialect/Linalg/IR/Linalg.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/IR/IRMapping.h>

using namespace mlir;

namespace mgpu::transforms {
namespace {

constexpr int64_t blockSize = 256;
/// With this many points a GPU is busy, and a block for each gains nothing.
constexpr int64_t manyPoints = 16384;
constexpr int64_t shortestSharedReduction = 64;

using Loops = SmallVector<unsigned>;
using Values = SmallVector<Value>;

/// The loop that moves fastest through the operand's memory comes last.
void sortByStride(Loops &loops, linalg::LinalgOp op, OpOperand &operand) {
  auto type = dyn_cast<MemRefType>(operand.get().getType());
  SmallVector<int64_t> strides;
  int64_t offset = 0;
  if (!type || failed(type.getStridesAndOffset(strides, offset)))
    return;
  auto strideOf = [&](unsigned loop) {
    int64_t least = INT64_MAX;
    for (auto [index, stride] :
         llvm::zip(op.getMatchingIndexingMap(&operand).getResults(), strides))
      if (index.isFunctionOfDim(loop) && ShapedType::isStatic(stride))
        least = std::min(least, std::abs(stride));
    return least;
  };
  std::ranges::sort(loops, {}, [&](unsigned loop) {
    return std::pair(-strideOf(loop), loop);
  });
}

class KernelBuilder {
public:
  explicit KernelBuilder(linalg::LinalgOp op)
      : op(op), builder(op), at(op.getNumLoops()) {
    op.getParallelDims(parallel);
    op.getReductionDims(reduced);
    // Points that write the same element must not run at once.
    for (OpOperand &output : op.getDpsInitsMutable())
      llvm::erase_if(parallel, [&](unsigned loop) {
        AffineMap map = op.getMatchingIndexingMap(&output);
        if (llvm::is_contained(map.getResults(),
                               builder.getAffineDimExpr(loop)))
          return false;
        reduced.push_back(loop);
        return true;
      });
    llvm::sort(reduced);
    for (Range range : op.createLoopRanges(builder, op.getLoc()))
      sizes.push_back(
          getValueOrCreateConstantIndexOp(builder, op.getLoc(), range.size));
    if (op.getNumDpsInits() != 0)
      sortByStride(parallel, op, *op.getDpsInitOperand(0));
  }

  void build(StringRef name) {
    Value points = countOf(parallel), steps = countOf(reduced);
    Operation *combiner = combinerToShare(points, steps);
    Value threads = builder.index(blockSize), one = builder.index(1);
    Value blocks =
        combiner ? points
                 : builder.createOrFold<arith::CeilDivUIOp>(points, threads);
    // A grid cannot be empty.
    enterIf(arith::CmpIPredicate::ne,
            builder.createOrFold<arith::MulIOp>(points, steps),
            builder.index(0));
    auto launch =
        gpu::LaunchOp::create(builder, blocks, one, one, threads, one, one);
    launch.setFunction(name);
    launch.setModule(name);
    builder.setInsertionPointToStart(&launch.getBody().front());
    builder.setInsertionPoint(gpu::TerminatorOp::create(builder));
    Value block = launch.getBlockIds().x, thread = launch.getThreadIds().x;
    if (combiner) {
      place(parallel, block);
      reduceInBlock(combiner, thread, steps);
    } else {
      Value point = builder.make<arith::AddIOp>(
          builder.make<arith::MulIOp>(block, threads), thread);
      enterIf(arith::CmpIPredicate::ult, point, points);
      place(parallel, point);
      reduceInThread();
    }
    // Or else they would be arguments, and the divisions real ones.
    std::ignore = sinkOperationsIntoLaunchOp(launch, [](Operation *outside) {
      return isa<arith::ConstantOp>(outside);
    });
  }

private:
  Value countOf(const Loops &loops) {
    Value count = builder.index(1);
    for (unsigned loop : loops)
      count = builder.createOrFold<arith::MulIOp>(count, sizes[loop]);
    return count;
  }

  void enterIf(arith::CmpIPredicate predicate, Value left, Value right) {
    auto branch = scf::IfOp::create(
        builder, builder.make<arith::CmpIOp>(predicate, left, right));
    builder.setInsertionPointToStart(branch.thenBlock());
  }

  /// Sets the loops' indices from their number in row-major order.
  void place(const Loops &loops, Value number) {
    for (unsigned loop : llvm::reverse(loops)) {
      at[loop] = loop == loops.front()
                     ? number
                     : builder.make<arith::RemUIOp>(number, sizes[loop]);
      number = builder.make<arith::DivUIOp>(number, sizes[loop]);
    }
  }

  Values indicesOf(OpOperand &operand) {
    Values indices;
    for (AffineExpr index : op.getMatchingIndexingMap(&operand).getResults())
      indices.push_back(affine::expandAffineExpr(builder, op.getLoc(), index,
                                                 at, /*symbolValues=*/{}));
    return indices;
  }

  Value load(OpOperand &operand) {
    if (op.isScalar(&operand))
      return operand.get();
    return builder.make<memref::LoadOp>(operand.get(), indicesOf(operand));
  }

  Values loadOutputs() {
    return llvm::map_to_vector(op.getDpsInitsMutable(),
                               [&](OpOperand &output) { return load(output); });
  }

  void storeOutputs(ValueRange values) {
    for (auto [output, value] : llvm::zip(op.getDpsInitsMutable(), values))
      memref::StoreOp::create(builder, value, output.get(), indicesOf(output));
  }

  /// The body at the present indices.
  Values compute(ValueRange outputs) {
    IRMapping values;
    for (OpOperand *input : op.getDpsInputOperands())
      values.map(op.getMatchingBlockArgument(input), load(*input));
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

  /// True if a point has one element of each output, for registers to hold.
  bool hasFixedOutputs() {
    return llvm::none_of(op.getDpsInitsMutable(), [&](OpOperand &output) {
      return llvm::any_of(reduced, [&](unsigned loop) {
        return op.getMatchingIndexingMap(&output).isFunctionOfDim(loop);
      });
    });
  }

  void reduceInThread() {
    const bool isFixed = hasFixedOutputs();
    Values starts(reduced.size(), builder.index(0)),
        strides(reduced.size(), builder.index(1)),
        ends = llvm::map_to_vector(reduced,
                                   [&](unsigned loop) { return sizes[loop]; });
    auto body = [&](OpBuilder &, Location, ValueRange indices,
                    ValueRange soFar) -> scf::ValueVector {
      for (auto [loop, index] : llvm::zip(reduced, indices))
        at[loop] = index;
      if (isFixed)
        return compute(soFar);
      storeOutputs(compute(loadOutputs()));
      return {};
    };
    Values results =
        scf::buildLoopNest(builder, op.getLoc(), starts, ends, strides,
                           isFixed ? loadOutputs() : Values(), body)
            .results;
    storeOutputs(results);
  }

  bool bodyMayWrite() {
    return llvm::any_of(
        op.getBlock()->without_terminator(), [](Operation &step) {
          return !isMemoryEffectFree(&step) && !isa<memref::LoadOp>(step);
        });
  }

  /// The operation that folds a step into the output, if a block should share
  /// the steps and may take them in any order.
  Operation *combinerToShare(Value points, Value steps) {
    SmallVector<Operation *> combiners;
    if (getConstantIntValue(points).value_or(0) >= manyPoints ||
        getConstantIntValue(steps).value_or(INT64_MAX) <
            shortestSharedReduction ||
        op.getNumDpsInits() != 1 || !hasFixedOutputs() || bodyMayWrite() ||
        !matchReduction(op.getRegionOutputArgs(), 0, combiners) ||
        combiners.size() != 1)
      return nullptr;
    Operation *combiner = combiners[0];
    Type type = combiner->getResult(0).getType();
    return type.isSignlessIntOrFloat() && type.getIntOrFloatBitWidth() <= 64 &&
                   arith::getNeutralElement(combiner)
               ? combiner
               : nullptr;
  }

  Value combine(Operation *combiner, Value left, Value right) {
    Operation *copy = builder.clone(*combiner);
    copy->setOperands({left, right});
    return copy->getResult(0);
  }

  void reduceInBlock(Operation *combiner, Value thread, Value steps) {
    if (op.getNumDpsInputs() != 0)
      sortByStride(reduced, op, *op.getDpsInputOperand(0));
    Value neutral = builder.make<arith::ConstantOp>(
        arith::getNeutralElement(combiner).value_or(nullptr));
    Value part = builder.make<scf::ForOp>(
        thread, steps, builder.index(blockSize), neutral,
        [&](OpBuilder &, Location, Value step, ValueRange soFar) {
          place(reduced, step);
          scf::YieldOp::create(builder, compute(soFar));
        });
    auto total = gpu::AllReduceOp::create(builder, part, /*op=*/nullptr,
                                          /*uniform=*/true);
    Block *body = builder.createBlock(&total.getBody(), {},
                                      {part.getType(), part.getType()},
                                      {op.getLoc(), op.getLoc()});
    gpu::YieldOp::create(
        builder, combine(combiner, body->getArgument(0), body->getArgument(1)));
    builder.setInsertionPointAfter(total);
    enterIf(arith::CmpIPredicate::eq, thread, builder.index(0));
    storeOutputs(combine(combiner, loadOutputs()[0], total));
  }

  linalg::LinalgOp op;
  Builder builder;
  Loops parallel, reduced;
  /// For each loop, its trips and its index where the builder stands.
  Values sizes, at;
};

} // namespace

void replaceWithKernel(linalg::LinalgOp op, StringRef name) {
  KernelBuilder(op).build(name);
  op.erase();
}

} // namespace mgpu::transforms
