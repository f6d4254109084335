// Gives large convolutions the sources with which a library is quick.

#include "Transforms/Builder.h"
#include "Transforms/Offload/Product.h"
#include "Transforms/Offload/Steps.h"

#include <mlir/Dialect/Tensor/IR/Tensor.h>

using namespace mlir;

namespace mgpu::transforms::offload {

/// The libraries give a convolution's result in the type of its sources.
static void widenSources(linalg::GenericOp op) {
  std::optional<Product> product = Product::of(op);
  if (!product || product->windows.empty() || !op.hasPureTensorSemantics())
    return;
  const Type wide = getElementTypeOrSelf(op.getOutputs()[0]);
  for (OpOperand *source : op.getDpsInputOperands()) {
    BlockArgument element = op.getMatchingBlockArgument(source);
    if (element.getType() == wide ||
        !llvm::all_of(element.getUsers(), [&](Operation *user) {
          return isa<arith::ExtFOp>(user) &&
                 user->getResult(0).getType() == wide;
        }))
      continue;
    Builder builder(op);
    Value empty = builder.make<tensor::EmptyOp>(
        tensor::getMixedSizes(builder, op.getLoc(), source->get()), wide);
    const int64_t rank = op.getRank(source);
    source->set(builder.make<linalg::GenericOp>(
        empty.getType(), source->get(), empty,
        SmallVector<AffineMap>(2, builder.getMultiDimIdentityMap(rank)),
        SmallVector<utils::IteratorType>(rank, utils::IteratorType::parallel),
        [&](OpBuilder &, Location, ValueRange narrow) {
          linalg::YieldOp::create(builder,
                                  builder.make<arith::ExtFOp>(wide, narrow[0]));
        }));
    element.setType(wide);
    for (Operation *widening : llvm::to_vector(element.getUsers()))
      Builder(widening).replaceWith(element);
  }
}

/// A convolution with few positions and long sums leaves most of a GPU idle,
/// since cuDNN does not split a sum. cuBLASLt does, given the patches as a
/// matrix.
static void gatherPatches(linalg::GenericOp op) {
  constexpr int64_t mostPositions = 1024, shortestSum = 512;
  std::optional<Product> product = Product::of(op);
  if (!product || product->windows.empty() ||
      !product->loops[Product::Batch].empty() || !op.hasPureTensorSemantics() ||
      op.hasDynamicShape())
    return;
  const AffineMap read = op.getIndexingMapsArray()[0],
                  written = op.getIndexingMapsArray()[2];
  SmallVector<int64_t> shape;
  SmallVector<AffineExpr> loops;
  int64_t positions = 1, sum = 1;
  for (auto [loop, size] : llvm::enumerate(op.getStaticLoopRanges())) {
    if (!read.isFunctionOfDim(loop))
      continue;
    (written.isFunctionOfDim(loop) ? positions : sum) *= size;
    shape.push_back(size);
    loops.push_back(getAffineDimExpr(loop, op.getContext()));
  }
  if (positions > mostPositions || sum < shortestSum)
    return;
  Builder builder(op);
  builder.setLoc(NameLoc::get(builder.getStringAttr("patches"), op.getLoc()));
  OpOperand *image = op.getDpsInputOperand(0);
  Value empty =
      builder.make<tensor::EmptyOp>(shape, getElementTypeOrSelf(image->get()));
  image->set(builder.make<linalg::GenericOp>(
      empty.getType(), image->get(), empty,
      ArrayRef{compressUnusedDims(read),
               builder.getMultiDimIdentityMap(shape.size())},
      SmallVector<utils::IteratorType>(shape.size(),
                                       utils::IteratorType::parallel),
      [&](OpBuilder &, Location, ValueRange elements) {
        linalg::YieldOp::create(builder, elements[0]);
      }));
  op.setIndexingMapsAttr(builder.getAffineMapArrayAttr(
      {AffineMap::get(read.getNumDims(), 0, loops, op.getContext()),
       op.getIndexingMapsArray()[1], written}));
}

void prepareConvolutions(func::FuncOp function) {
  function.walk(gatherPatches);
  function.walk(widenSources);
}

} // namespace mgpu::transforms::offload
