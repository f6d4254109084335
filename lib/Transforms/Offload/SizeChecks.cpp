// Assertions for the dynamic sizes that an operation takes on trust. A kernel
// would otherwise read past the smaller operand.

#include "Transforms/Builder.h"
#include "Transforms/KernelCode.h"
#include "Transforms/Offload/Nest.h"
#include "Transforms/Offload/Steps.h"

#include <llvm/Support/FormatVariadic.h>
#include <mlir/Dialect/Arith/Utils/Utils.h>
#include <mlir/Dialect/ControlFlow/IR/ControlFlowOps.h>
#include <mlir/Dialect/Tensor/IR/Tensor.h>
#include <mlir/Interfaces/RuntimeVerifiableOpInterface.h>

using namespace mlir;

namespace mgpu::transforms::offload {
namespace {

using arith::CmpIPredicate;

std::string messageFor(const Twine &problem) {
  return ("the shapes do not fit: " + problem).str();
}

class Checker : public Builder {
public:
  using Builder::Builder;

  void check(linalg::LinalgOp op) {
    SmallVector<Value> trips;
    Value isEmpty = integer(0, getI1Type());
    for (Range range : op.createLoopRanges(*this, getLoc())) {
      trips.push_back(
          getValueOrCreateConstantIndexOp(*this, getLoc(), range.size));
      isEmpty = createOrFold<arith::OrIOp>(
          isEmpty, compare(CmpIPredicate::eq, trips.back(), index(0)));
    }
    for (OpOperand &operand : op->getOpOperands()) {
      const AffineMap map = op.getMatchingIndexingMap(&operand);
      for (auto [dimension, place] : llvm::enumerate(map.getResults())) {
        Value size = sizeOf(operand.get(), dimension);
        std::string name = llvm::formatv("dimension {0} of operand {1}",
                                         dimension, operand.getOperandNumber());
        if (auto loop = dyn_cast<AffineDimExpr>(place)) {
          require(compare(CmpIPredicate::eq, size, trips[loop.getPosition()]),
                  name + " differs from an earlier operand's");
        } else if (std::optional<Linear> linear =
                       linearOf(place, trips.size())) {
          Value last = index(linear->constant);
          for (auto [factor, count] : llvm::zip(linear->factors, trips))
            last = createOrFold<arith::AddIOp>(
                last, createOrFold<arith::MulIOp>(
                          createOrFold<arith::SubIOp>(count, index(1)),
                          index(std::max<int64_t>(factor, 0))));
          require(createOrFold<arith::OrIOp>(
                      isEmpty, compare(CmpIPredicate::slt, last, size)),
                  name + " is too short");
        }
      }
    }
  }

  void check(tensor::ConcatOp op) {
    for (Value input : op.getInputs())
      for (uint64_t i = 0; i < uint64_t(op.getRank()); ++i)
        if (i != op.getDim())
          require(compare(CmpIPredicate::eq, sizeOf(input, i),
                          sizeOf(op.getInputs()[0], i)),
                  "the operands differ in dimension " + Twine(i));
  }

  void checkReshape(Value source, ArrayRef<OpFoldResult> sizes) {
    auto countOf = [&](ArrayRef<OpFoldResult> all) {
      Value count = index(1);
      for (Value size : getValueOrCreateConstantIndexOp(*this, getLoc(), all))
        count = createOrFold<arith::MulIOp>(count, size);
      return count;
    };
    require(compare(CmpIPredicate::eq, countOf(sizes),
                    countOf(tensor::getMixedSizes(*this, getLoc(), source))),
            "the new shape has another number of elements");
  }

  void check(tensor::ReshapeOp op) {
    auto type = dyn_cast<RankedTensorType>(op.getType());
    if (!type || !op.getSource().getType().hasRank())
      return;
    SmallVector<OpFoldResult> sizes;
    for (int64_t i = 0; i < type.getRank(); ++i)
      sizes.push_back(
          type.isDynamicDim(i)
              ? getValueOrCreateCastToIndexLike(
                    *this, getLoc(), getIndexType(),
                    createOrFold<tensor::ExtractOp>(op.getShape(), index(i)))
              : index(type.getDimSize(i)));
    checkReshape(op.getSource(), sizes);
  }

private:
  Value sizeOf(Value shaped, size_t dimension) {
    return linalg::createOrFoldDimOp(*this, getLoc(), shaped,
                                     int64_t(dimension));
  }
  Value compare(CmpIPredicate predicate, Value left, Value right) {
    return createOrFold<arith::CmpIOp>(predicate, left, right);
  }
  void require(Value holds, const Twine &problem) {
    if (getConstantIntValue(holds).value_or(0) == 0)
      cf::AssertOp::create(*this, holds, messageFor(problem));
  }
};

} // namespace

void assertSizesFit(Operation *op) {
  auto isDynamic = [](Type type) {
    return isa<ShapedType>(type) && !cast<ShapedType>(type).hasStaticShape();
  };
  auto slice = dyn_cast<OffsetSizeAndStrideOpInterface>(op);
  if ((!hasType(op, isDynamic) && !(slice && !slice.getOffsets().empty())) ||
      isInKernel(op))
    return;
  Checker checker(op);
  if (auto structured = dyn_cast<linalg::LinalgOp>(op))
    checker.check(structured);
  else if (auto concat = dyn_cast<tensor::ConcatOp>(op))
    checker.check(concat);
  else if (auto reshape = dyn_cast<tensor::ReshapeOp>(op))
    checker.check(reshape);
  else if (auto expansion = dyn_cast<tensor::ExpandShapeOp>(op))
    checker.checkReshape(expansion.getSrc(), expansion.getMixedOutputShape());
  else if (auto known = dyn_cast<RuntimeVerifiableOpInterface>(op);
           known &&
           isa<tensor::CastOp, tensor::ExtractSliceOp, tensor::InsertSliceOp>(
               op))
    known.generateRuntimeVerification(
        checker, op->getLoc(),
        [](Operation *, StringRef problem) { return messageFor(problem); });
}

} // namespace mgpu::transforms::offload
