// MLIR decomposes linalg.softmax only on tensors.

#include "Transforms/Builder.h"
#include "Transforms/Rewrites.h"

#include <mlir/Dialect/Linalg/IR/Linalg.h>
#include <mlir/Dialect/Math/IR/Math.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/Dialect/SCF/IR/SCF.h>

using namespace mlir;

namespace mgpu::transforms {

void expandSoftmax(Operation *given) {
  auto op = dyn_cast<linalg::SoftmaxOp>(given);
  if (!op || !op.hasPureBufferSemantics())
    return;
  Builder builder(op);
  const int64_t axis = op.getDimension();
  Type type = op.getInputOperandType().getElementType();
  Value zero = builder.index(0), one = builder.index(1);
  SmallVector<Value> at;
  Value length;
  for (int64_t i = 0; i < op.getInputOperandRank(); ++i) {
    Value size = builder.make<memref::DimOp>(op.getInput(), i);
    if (i == axis) {
      length = size;
      at.push_back(zero);
      continue;
    }
    auto loop = scf::ForOp::create(builder, zero, size, one);
    builder.setInsertionPointToStart(loop.getBody());
    at.push_back(loop.getInductionVar());
  }

  auto fold = [&](double first,
                  function_ref<Value(Value element, Value soFar)> step) {
    Value start =
        builder.make<arith::ConstantOp>(builder.getFloatAttr(type, first));
    return builder.make<scf::ForOp>(
        zero, length, one, start,
        [&](OpBuilder &, Location, Value index, ValueRange soFar) {
          at[axis] = index;
          scf::YieldOp::create(
              builder,
              step(builder.make<memref::LoadOp>(op.getInput(), at), soFar[0]));
        });
  };
  Value largest = fold(-HUGE_VAL, [&](Value element, Value soFar) {
    return builder.make<arith::MaximumFOp>(element, soFar);
  });
  auto weigh = [&](Value element) {
    return builder.make<math::ExpOp>(
        builder.make<arith::SubFOp>(element, largest));
  };
  Value total = fold(0, [&](Value element, Value soFar) {
    return builder.make<arith::AddFOp>(weigh(element), soFar);
  });
  fold(0, [&](Value element, Value unused) {
    memref::StoreOp::create(builder,
                            builder.make<arith::DivFOp>(weigh(element), total),
                            op.getOutput(), at);
    return unused;
  });
  op.erase();
}

} // namespace mgpu::transforms
