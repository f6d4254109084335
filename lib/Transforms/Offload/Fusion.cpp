// Tells MLIR's elementwise fusion where it pays.

#include "Transforms/Offload/Product.h"
#include "Transforms/Offload/Steps.h"

#include <mlir/Dialect/Linalg/Transforms/Transforms.h>
#include <mlir/Dialect/MemRef/Transforms/Transforms.h>
#include <mlir/IR/Iterators.h>
#include <mlir/Transforms/GreedyPatternRewriteDriver.h>
#include <mlir/Transforms/RegionUtils.h>

using namespace mlir;

namespace mgpu::transforms::offload {

/// A transposition or a broadcast.
static bool onlyMoves(linalg::GenericOp op) {
  return op.getNumDpsInputs() == 1 && op.getNumResults() == 1 &&
         llvm::hasSingleElement(*op.getBody()) &&
         op.getBody()->back().getOperand(0) == op.getBody()->getArgument(0) &&
         isTensor(op.getInputs()[0].getType()) &&
         op.getIndexingMapsArray()[1].isPermutation() &&
         op.getIndexingMapsArray()[0].isProjectedPermutation(
             /*allowZeroInResults=*/true);
}

static bool isProductOperand(OpOperand *operand) {
  return Product::of(cast<linalg::LinalgOp>(operand->getOwner())).has_value();
}

/// A broadcast only along the batch, since the sum must stay in both sources.
static bool foldsIntoProduct(OpOperand *operand) {
  auto producer = operand->get().getDefiningOp<linalg::GenericOp>();
  auto consumer = cast<linalg::LinalgOp>(operand->getOwner());
  std::optional<Product> product = Product::of(consumer);
  if (!producer || !product || !product->windows.empty() ||
      !onlyMoves(producer))
    return false;
  AffineMap read =
      producer.getIndexingMapsArray()[0]
          .compose(inversePermutation(producer.getIndexingMapsArray()[1]))
          .compose(consumer.getMatchingIndexingMap(operand));
  return llvm::all_of(product->loops[Product::Summed], [&](unsigned loop) {
    return read.isFunctionOfDim(loop);
  });
}

static bool paysToFuse(OpOperand *operand) {
  auto producer = operand->get().getDefiningOp<linalg::GenericOp>();
  auto consumer = cast<linalg::LinalgOp>(operand->getOwner());
  // One with an assertion would stay, and run twice.
  if (!producer || isProductOperand(operand) || !isMemoryEffectFree(producer) ||
      producer->getBlock() != consumer->getBlock())
    return false;
  size_t words = 0;
  for (Operation *op : {producer.getOperation(), consumer.getOperation()}) {
    llvm::SetVector<Value> used(op->operand_begin(), op->operand_end());
    getUsedValuesDefinedAbove(op->getRegions(), used);
    for (Value value : used)
      words += value.getDefiningOp<arith::ConstantOp>()
                   ? 0
                   : argumentWordsOf(value.getType());
  }
  if (words > mostArgumentWords)
    return false;
  const bool isReadOnce =
      consumer.getMatchingIndexingMap(operand).isPermutation();
  // A transposition would make each step of a reduction read out of order.
  if (onlyMoves(producer))
    return isReadOnce || !producer.getIndexingMapsArray()[0].isPermutation();
  if (auto name = dyn_cast<NameLoc>(producer.getLoc());
      name && name.getName() == "pad")
    return true;
  return isReadOnce && llvm::all_of(producer->getUsers(), [&](Operation *user) {
           return user == consumer;
         });
}

static void fuse(func::FuncOp function,
                 const linalg::ControlFusionFn &control) {
  RewritePatternSet patterns(function.getContext());
  linalg::populateElementwiseOpsFusionPatterns(patterns, control);
  memref::populateResolveRankedShapedTypeResultDimsPatterns(patterns);
  tensor::DimOp::getCanonicalizationPatterns(patterns, function.getContext());
  std::ignore =
      applyPatternsGreedily(function, std::move(patterns),
                            GreedyRewriteConfig().setUseTopDownTraversal());
}

void foldViewsIntoProducts(func::FuncOp function) {
  fuse(function, foldsIntoProduct);
}

/// Copies an empty tensor, a fill or a padding to just before its user.
static void recomputeFor(OpOperand &operand) {
  Operation *producer = operand.get().getDefiningOp();
  if (!isa_and_present<tensor::EmptyOp, linalg::FillOp>(producer) &&
      !(producer && producer->hasAttr(paddingMark)))
    return;
  Operation *copy = OpBuilder(operand.getOwner()).clone(*producer);
  operand.set(copy->getResult(0));
  if (auto writer = dyn_cast<DestinationStyleOpInterface>(copy))
    recomputeFor(*writer.getDpsInitOperand(0));
}

void fuseElementwise(func::FuncOp function) {
  fuse(function, paysToFuse);
  // So that each result has a buffer of its own, which a kernel can do without.
  function.walk([](DestinationStyleOpInterface op) {
    for (OpOperand &output : op.getDpsInitsMutable())
      recomputeFor(output);
    for (OpOperand *input : op.getDpsInputOperands())
      recomputeFor(*input);
  });
  function.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (hasTensors(op) && isOpTriviallyDead(op))
      op->erase();
  });
}

} // namespace mgpu::transforms::offload
