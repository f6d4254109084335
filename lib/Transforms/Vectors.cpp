// convert-gpu-to-nvvm lowers only the vector operations that LLVM has, and
// convert-vector-to-llvm does not know the gpu dialect's address spaces. So
// MLIR's patterns bring the others down to those first.

#include "Transforms/Builder.h"
#include "Transforms/KernelCode.h"
#include "Transforms/Rewrites.h"

#include <mlir/Conversion/VectorToSCF/VectorToSCF.h>
#include <mlir/Dialect/Arith/Utils/Utils.h>
#include <mlir/Dialect/Utils/IndexingUtils.h>
#include <mlir/Dialect/Vector/Transforms/LoweringPatterns.h>
#include <mlir/Dialect/Vector/Transforms/VectorRewritePatterns.h>

using namespace mlir;
using namespace mlir::vector;

namespace mgpu::transforms {

/// LLVM holds the outer dimensions as arrays, which take only constant indices.
/// So this tries each value of the first such index.
template <typename Op>
static LogicalResult selectRow(Op op, PatternRewriter &rewriter) {
  ArrayRef<int64_t> shape =
      cast<VectorType>(op->getOperand(std::is_same_v<Op, InsertOp>).getType())
          .getShape();
  SmallVector<OpFoldResult> position = op.getMixedPosition();
  auto *found = llvm::find_if(position, llvm::IsaPred<Value>);
  const size_t axis = found - position.begin();
  if (found == position.end() || axis + 1 == shape.size())
    return failure();
  ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
  Value wanted = cast<Value>(*found), result;
  for (int64_t row = 0; row < shape[axis]; ++row) {
    *found = builder.getI64IntegerAttr(row);
    Value one;
    if constexpr (std::is_same_v<Op, InsertOp>)
      one = Op::create(builder, op.getValueToStore(), op.getDest(), position);
    else
      one = Op::create(builder, op.getSource(), position);
    Value isIt =
        arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, wanted,
                              arith::ConstantIndexOp::create(builder, row));
    result = result ? arith::SelectOp::create(builder, isIt, one, result) : one;
  }
  rewriter.replaceOp(op, result);
  return success();
}

/// MLIR's patterns take other kinds than sums only in a matrix product.
static void expandContraction(ContractionOp op) {
  if (op.getKind() == CombiningKind::ADD || isa<MaskOp>(op->getParentOp()))
    return;
  Builder builder(op);
  SmallVector<int64_t> bounds;
  op.getIterationBounds(bounds);
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  auto elements = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return builder.elementsOf(operand);
  });
  Type type = getElementTypeOrSelf(op.getType());
  for (int64_t i = 0; i < computeProduct(bounds); ++i) {
    SmallVector<int64_t> point = delinearize(i, computeStrides(bounds));
    auto at = [&](size_t operand) -> Value & {
      return elements[operand]
                     [linearize(maps[operand].compose(point),
                                computeStrides(maps[operand].compose(bounds)))];
    };
    auto factor = [&](size_t operand) {
      return convertScalarToDtype(builder, op.getLoc(), at(operand), type,
                                  /*isUnsignedCast=*/false);
    };
    Value product = makeArithReduction(builder, op.getLoc(), CombiningKind::MUL,
                                       factor(0), factor(1));
    at(2) =
        makeArithReduction(builder, op.getLoc(), op.getKind(), product, at(2));
  }
  builder.replaceWith(builder.fromElements(elements[2], op.getType()));
}

static RewritePatternSet loweringPatterns(MLIRContext *context) {
  RewritePatternSet patterns(context);
  patterns.add(selectRow<ExtractOp>).add(selectRow<InsertOp>);
  populateVectorBitCastLoweringPatterns(patterns);
  populateVectorBroadcastLoweringPatterns(patterns);
  populateVectorContractLoweringPatterns(patterns,
                                         VectorContractLowering::OuterProduct);
  populateVectorFromElementsUnrollPatterns(patterns);
  populateVectorInsertExtractStridedSliceTransforms(patterns);
  populateVectorInterleaveLoweringPatterns(patterns);
  populateVectorMaskLoweringPatternsForSideEffectingOps(patterns);
  populateVectorMaskMaterializationPatterns(patterns,
                                            /*force32BitVectorIndices=*/false);
  populateVectorMaskOpLoweringPatterns(patterns);
  populateVectorMultiReductionLoweringPatterns(
      patterns, VectorMultiReductionLowering::InnerReduction);
  populateVectorRankReducingFMAPattern(patterns);
  populateVectorScanLoweringPatterns(patterns);
  populateVectorShapeCastLoweringPatterns(patterns);
  populateVectorShuffleLoweringPatterns(patterns);
  populateVectorStepLoweringPatterns(patterns);
  populateVectorToElementsUnrollPatterns(patterns);
  populateVectorTransferLoweringPatterns(patterns, /*maxTransferRank=*/1);
  populateVectorTransferPermutationMapLoweringPatterns(patterns);
  populateVectorTransposeLoweringPatterns(patterns,
                                          VectorTransposeLowering::EltWise);
  // Loops would keep the vectors in memory.
  populateVectorToSCFConversionPatterns(
      patterns, VectorTransferToSCFOptions().enableFullUnroll());
  MaskOp::getCanonicalizationPatterns(patterns, context);
  return patterns;
}

static bool lowersOnHost(Operation *op) {
  auto transfer = dyn_cast<VectorTransferOpInterface>(op);
  return !isa<MaskOp, MultiDimReductionOp, ScanOp>(op) &&
         !isa<MaskOp>(op->getParentOp()) &&
         !(transfer &&
           isPackedInVectors(transfer.getShapedType().getElementType()));
}

LogicalResult expandVectors(ModuleOp program) {
  bool isValid = true;
  SmallVector<TypeCastOp> casts;
  program.walk([&](TypeCastOp op) { casts.push_back(op); });
  for (TypeCastOp op : casts)
    isValid &= succeeded(accessThroughCast(op));
  program.walk(expandContraction);
  program.walk(scalarizeAccess);
  auto isChosen = [](Operation *op) {
    return isa_and_present<VectorDialect>(op->getDialect()) &&
           (isInKernel(op) || !lowersOnHost(op));
  };
  applyTo(program, isChosen, loweringPatterns(program.getContext()));
  // Transfers have become accesses.
  program.walk(scalarizeAccess);
  return success(isValid);
}

} // namespace mgpu::transforms
