// Subgroup operations, and the narrow types, that MLIR does not lower to NVVM.

#include "Transforms/Rewrites.h"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/GPU/Utils/GPUUtils.h>
#include <mlir/Dialect/LLVMIR/NVVMDialect.h>
#include <mlir/Dialect/Vector/IR/VectorOps.h>

using namespace mlir;

namespace mgpu::transforms {
namespace {

constexpr uint32_t subgroupSize = 32;

bool isNarrow(Type type) {
  return type.isIntOrFloat() && type.getIntOrFloatBitWidth() < 32;
}

class SubgroupBuilder : public ImplicitLocOpBuilder {
public:
  explicit SubgroupBuilder(Operation *op)
      : ImplicitLocOpBuilder(op->getLoc(), op) {}

  Value index(int64_t value) { return make<arith::ConstantIndexOp>(value); }

  Value threadCount() {
    return make<arith::MulIOp>(
        make<arith::MulIOp>(make<gpu::BlockDimOp>(gpu::Dimension::x),
                            make<gpu::BlockDimOp>(gpu::Dimension::y)),
        make<gpu::BlockDimOp>(gpu::Dimension::z));
  }

  Value threadIndex() {
    Value linear = make<gpu::ThreadIdOp>(gpu::Dimension::z);
    for (auto axis : {gpu::Dimension::y, gpu::Dimension::x})
      linear = make<arith::AddIOp>(
          make<arith::MulIOp>(linear, make<gpu::BlockDimOp>(axis)),
          make<gpu::ThreadIdOp>(axis));
    return linear;
  }

  /// A butterfly, in which each step reads any present lane of the other half.
  Value reduce(gpu::SubgroupReduceOp op) {
    Value present =
        op.getUniform()
            ? make<NVVM::VoteSyncOp>(getI32Type(), word(~0U),
                                     make<arith::ConstantIntOp>(1, /*width=*/1),
                                     NVVM::VoteSyncKind::ballot)
            : make<LLVM::CallIntrinsicOp>(getI32Type(),
                                          getStringAttr("llvm.nvvm.activemask"),
                                          ValueRange());
    Value lane = make<NVVM::LaneIdOp>(getI32Type());
    uint32_t stride = op.getClusterStride();
    uint32_t end = std::min(op.getClusterSize().value_or(subgroupSize) * stride,
                            subgroupSize);
    Value sum = op.getValue();
    for (uint32_t half = 1, step = stride; step < end;
         half |= half << step, step *= 2) {
      Value first = make<arith::AndIOp>(make<arith::XOrIOp>(lane, word(step)),
                                        word(~(step - stride)));
      Value others =
          make<arith::AndIOp>(present, make<arith::ShLIOp>(word(half), first));
      Value source =
          make<LLVM::CountTrailingZerosOp>(others, /*isZeroPoison=*/false);
      Value combined = vector::makeArithReduction(
          *this, getLoc(), gpu::convertReductionKind(op.getOp()), sum,
          readLane(sum, source, present));
      sum = make<arith::SelectOp>(
          make<arith::CmpIOp>(arith::CmpIPredicate::ne, others, word(0)),
          combined, sum);
    }
    return sum;
  }

  void widen(gpu::ShuffleOp op) {
    Type type = op.getValue().getType();
    op.getValueMutable().assign(resize(bitsOf(op.getValue()), 32));
    op.getShuffleResult().setType(getI32Type());
    replaceLaterUses(op.getShuffleResult(), [&](Value wide) {
      return bitcast(resize(wide, type.getIntOrFloatBitWidth()), type);
    });
  }

  void widen(gpu::AllReduceOp op) {
    Type type = op.getType();
    using enum gpu::AllReduceOperation;
    bool isFloat = isa<FloatType>(type);
    Value wide = isFloat ? make<arith::ExtFOp>(getF32Type(), op.getValue())
                 : op.getOp() == MINSI || op.getOp() == MAXSI
                     ? make<arith::ExtSIOp>(getI32Type(), op.getValue())
                     : resize(op.getValue(), 32);
    op.getValueMutable().assign(wide);
    op.getResult().setType(wide.getType());
    replaceLaterUses(op.getResult(), [&](Value result) {
      return isFloat ? make<arith::TruncFOp>(type, result)
                     : resize(result, type.getIntOrFloatBitWidth());
    });
  }

  template <typename Op, typename... Arguments>
  Value make(Arguments &&...arguments) {
    return Op::create(*this, std::forward<Arguments>(arguments)...)
        ->getResult(0);
  }

private:
  Value word(uint32_t value) {
    return make<arith::ConstantIntOp>(int32_t(value), /*width=*/32);
  }

  Value bitcast(Value value, Type type) {
    return value.getType() == type ? value
                                   : make<arith::BitcastOp>(type, value);
  }

  Value bitsOf(Value value) {
    return bitcast(value,
                   getIntegerType(value.getType().getIntOrFloatBitWidth()));
  }

  Value resize(Value bits, unsigned width) {
    unsigned old = bits.getType().getIntOrFloatBitWidth();
    return old == width  ? bits
           : old < width ? make<arith::ExtUIOp>(getIntegerType(width), bits)
                         : make<arith::TruncIOp>(getIntegerType(width), bits);
  }

  Value readLane(Value value, Value source, Value present) {
    if (auto type = dyn_cast<VectorType>(value.getType())) {
      SmallVector<Value> elements;
      for (int64_t i = 0; i < type.getNumElements(); ++i)
        elements.push_back(
            readLane(make<vector::ExtractOp>(value, i), source, present));
      return make<vector::FromElementsOp>(type, elements);
    }
    Value bits = bitsOf(value);
    unsigned width = value.getType().getIntOrFloatBitWidth();
    Value result = make<arith::ConstantIntOp>(0, width);
    for (unsigned low = 0; low < width; low += 32) {
      Value shift = make<arith::ConstantIntOp>(low, width);
      Value piece = make<NVVM::ShflOp>(
          getI32Type(), present, resize(make<arith::ShRUIOp>(bits, shift), 32),
          source, word(subgroupSize - 1), NVVM::ShflKind::idx, UnitAttr());
      result = make<arith::OrIOp>(
          result, make<arith::ShLIOp>(resize(piece, width), shift));
    }
    return bitcast(result, value.getType());
  }

  void replaceLaterUses(Value result, function_ref<Value(Value)> convert) {
    auto uses = llvm::to_vector(llvm::make_pointer_range(result.getUses()));
    setInsertionPointAfterValue(result);
    Value converted = convert(result);
    for (OpOperand *use : uses)
      use->set(converted);
  }
};

} // namespace

bool isUnloweredSubgroupOp(Operation *op, bool hasRedux) {
  using enum gpu::AllReduceOperation;
  if (auto reduce = dyn_cast<gpu::SubgroupReduceOp>(op))
    return !(
        hasRedux && reduce.getUniform() && !reduce.getClusterSize() &&
        reduce.getType().isInteger(32) &&
        llvm::is_contained({ADD, MINSI, MAXSI, AND, OR, XOR}, reduce.getOp()));
  if (auto reduce = dyn_cast<gpu::AllReduceOp>(op))
    return reduce.getOp() && isNarrow(reduce.getType());
  if (auto shuffle = dyn_cast<gpu::ShuffleOp>(op))
    return isNarrow(shuffle.getValue().getType());
  return isa<gpu::SubgroupIdOp, gpu::SubgroupSizeOp, gpu::NumSubgroupsOp>(op);
}

void expandSubgroupOp(Operation *op) {
  SubgroupBuilder builder(op);
  if (auto reduce = dyn_cast<gpu::AllReduceOp>(op))
    return builder.widen(reduce);
  if (auto shuffle = dyn_cast<gpu::ShuffleOp>(op))
    return builder.widen(shuffle);
  Value result = builder.index(subgroupSize);
  if (auto reduce = dyn_cast<gpu::SubgroupReduceOp>(op))
    result = builder.reduce(reduce);
  else if (isa<gpu::SubgroupIdOp>(op))
    result = builder.make<arith::DivUIOp>(builder.threadIndex(), result);
  else if (isa<gpu::NumSubgroupsOp>(op))
    result = builder.make<arith::CeilDivUIOp>(builder.threadCount(), result);
  op->getResult(0).replaceAllUsesWith(result);
  op->erase();
}

} // namespace mgpu::transforms
