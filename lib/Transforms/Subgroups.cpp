// Subgroup operations, and the types in them, that MLIR does not lower.

#include "Transforms/Builder.h"
#include "Transforms/Rewrites.h"

#include <mlir/Dialect/GPU/Utils/GPUUtils.h>
#include <mlir/Dialect/LLVMIR/NVVMDialect.h>
#include <mlir/Dialect/LLVMIR/ROCDLDialect.h>
#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/Dialect/Vector/IR/VectorOps.h>

using namespace mlir;

namespace mgpu::transforms {
namespace {

/// MLIR's lowering of gpu.all_reduce takes only these two.
unsigned widthToShuffle(Type type) {
  return type.getIntOrFloatBitWidth() <= 32 ? 32 : 64;
}

class SubgroupBuilder : public Builder {
public:
  SubgroupBuilder(Operation *op, bool isForAmd)
      : Builder(op), isForAmd(isForAmd), mostLanes(isForAmd ? 64 : 32) {}

  Value subgroupSize() {
    return isForAmd ? make<gpu::SubgroupSizeOp>(/*upper_bound=*/nullptr)
                    : index(mostLanes);
  }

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
    Value present = presentLanes(op.getUniform());
    Value lane = laneId(present.getType());
    auto lanes = [&](uint64_t bits) {
      return resize(integer(int64_t(bits), getI64Type()), mostLanes);
    };
    uint64_t stride = op.getClusterStride();
    uint64_t end = std::min<uint64_t>(
        op.getClusterSize().value_or(mostLanes) * stride, mostLanes);
    Value sum = op.getValue();
    for (uint64_t half = 1, step = stride; step < end;
         half |= half << step, step *= 2) {
      Value first = make<arith::AndIOp>(make<arith::XOrIOp>(lane, lanes(step)),
                                        lanes(~(step - stride)));
      Value others =
          make<arith::AndIOp>(present, make<arith::ShLIOp>(lanes(half), first));
      Value combined = vector::makeArithReduction(
          *this, getLoc(), gpu::convertReductionKind(op.getOp()), sum,
          readLane(sum, firstOf(others), present));
      sum = make<arith::SelectOp>(
          make<arith::CmpIOp>(arith::CmpIPredicate::ne, others, lanes(0)),
          combined, sum);
    }
    return sum;
  }

  Value broadcast(gpu::SubgroupBroadcastOp op) {
    Value present = presentLanes(/*isUniform=*/false);
    return readLane(op.getSrc(),
                    op.getLane() ? Value(op.getLane()) : firstOf(present),
                    present);
  }

  /// Gives the value, and whether it is valid.
  SmallVector<Value> shuffle(Value value, Value offset, Value width,
                             gpu::ShuffleMode mode) {
    Value isValid;
    Value result = moveWords(value, [&](Value piece) {
      auto step = gpu::ShuffleOp::create(*this, piece, offset, width, mode);
      isValid = step.getValid();
      return step.getShuffleResult();
    });
    return {result, isValid};
  }

  /// Only the first `width` lanes may run a shuffle.
  SmallVector<Value> rotate(gpu::RotateOp op) {
    Value lane = laneId(getI32Type());
    Value width = word(op.getWidth());
    Value takesPart =
        make<arith::CmpIOp>(arith::CmpIPredicate::ult, lane, width);
    auto branch = scf::IfOp::create(
        *this, takesPart,
        [&](OpBuilder &, Location) {
          Value source = make<arith::RemUIOp>(
              make<arith::AddIOp>(lane, word(op.getOffset())), width);
          scf::YieldOp::create(*this, shuffle(op.getValue(), source, width,
                                              gpu::ShuffleMode::IDX)[0]);
        },
        [&](OpBuilder &, Location) {
          scf::YieldOp::create(*this, op.getValue());
        });
    return {branch.getResult(0), takesPart};
  }

  Value reduceWidened(gpu::AllReduceOp op) {
    using enum gpu::AllReduceOperation;
    if (!op.getOp())
      return reduceBits(op);
    Type type = op.getType();
    bool isFloat = isa<FloatType>(type);
    Value wide = isFloat ? make<arith::ExtFOp>(getF32Type(), op.getValue())
                         : resize(op.getValue(), widthToShuffle(type),
                                  op.getOp() == MINSI || op.getOp() == MAXSI);
    Value result =
        make<gpu::AllReduceOp>(wide, op.getOpAttr(), op.getUniform());
    return isFloat ? make<arith::TruncFOp>(type, result)
                   : resize(result, type.getIntOrFloatBitWidth());
  }

private:
  /// The program's own reduction must see its own type.
  Value reduceBits(gpu::AllReduceOp op) {
    const unsigned width = widthToShuffle(op.getType());
    auto widen = [&](Value value) { return resize(bitsOf(value), width); };
    auto narrow = [&](Value bits) {
      return bitcast(resize(bits, op.getType().getIntOrFloatBitWidth()),
                     op.getType());
    };
    auto wide = gpu::AllReduceOp::create(*this, widen(op.getValue()),
                                         /*op=*/nullptr, op.getUniform());
    wide.getBody().takeBody(op.getBody());
    setInsertionPointToStart(&wide.getBody().front());
    for (BlockArgument argument : wide.getBody().getArguments()) {
      auto uses = llvm::to_vector(llvm::make_pointer_range(argument.getUses()));
      argument.setType(getIntegerType(width));
      Value own = narrow(argument);
      for (OpOperand *use : uses)
        use->set(own);
    }
    wide.walk([&](gpu::YieldOp yield) {
      setInsertionPoint(yield);
      yield->setOperand(0, widen(yield->getOperand(0)));
    });
    setInsertionPointAfter(wide);
    return narrow(wide);
  }

  Value laneId(Type type) {
    return bitcast(make<gpu::LaneIdOp>(/*upper_bound=*/nullptr), type);
  }

  Value firstOf(Value lanes) {
    return resize(
        make<LLVM::CountTrailingZerosOp>(lanes, /*isZeroPoison=*/false), 32);
  }

  Value presentLanes(bool isUniform) {
    if (isForAmd)
      return make<ROCDL::BallotOp>(getI64Type(), integer(1, getI1Type()));
    if (isUniform)
      return make<NVVM::VoteSyncOp>(getI32Type(), word(~0U),
                                    integer(1, getI1Type()),
                                    NVVM::VoteSyncKind::ballot);
    return make<LLVM::CallIntrinsicOp>(
        getI32Type(), getStringAttr("llvm.nvvm.activemask"), ValueRange());
  }

  /// Lanes exchange 32 bits at a time.
  Value moveWords(Value value, function_ref<Value(Value)> move) {
    SmallVector<Value> elements = elementsOf(value);
    for (Value &element : elements) {
      Value bits = bitsOf(element);
      unsigned width = bits.getType().getIntOrFloatBitWidth();
      Value result = integer(0, bits.getType());
      for (unsigned low = 0; low < width; low += 32) {
        Value shift = integer(low, bits.getType());
        Value piece = move(resize(make<arith::ShRUIOp>(bits, shift), 32));
        result = make<arith::OrIOp>(
            result, make<arith::ShLIOp>(resize(piece, width), shift));
      }
      element = bitcast(result, element.getType());
    }
    return fromElements(elements, value.getType());
  }

  Value readLane(Value value, Value source, Value present) {
    if (isForAmd)
      return shuffle(value, source, word(mostLanes), gpu::ShuffleMode::IDX)[0];
    return moveWords(value, [&](Value piece) {
      return make<NVVM::ShflOp>(getI32Type(), present, piece, source,
                                word(mostLanes - 1), NVVM::ShflKind::idx,
                                UnitAttr());
    });
  }

  const bool isForAmd;
  /// An AMD subgroup may have half as many.
  const uint32_t mostLanes;
};

bool isOneRedux(gpu::SubgroupReduceOp op) {
  using enum gpu::AllReduceOperation;
  return op.getUniform() && !op.getClusterSize() &&
         op.getType().isInteger(32) &&
         llvm::is_contained({ADD, MINSI, MAXSI, AND, OR, XOR}, op.getOp());
}

/// Gives nothing for an operation that lowers as it is.
SmallVector<Value> expand(SubgroupBuilder &builder, Operation *op,
                          bool isForAmd, bool hasRedux) {

  if (auto reduce = dyn_cast<gpu::AllReduceOp>(op);
      reduce && reduce.getType().getIntOrFloatBitWidth() <
                    widthToShuffle(reduce.getType()))
    return {builder.reduceWidened(reduce)};
  if (auto shuffle = dyn_cast<gpu::ShuffleOp>(op)) {
    Type type = shuffle.getValue().getType();
    if (!type.isSignlessInteger(32) && !type.isF32())
      return builder.shuffle(shuffle.getValue(), shuffle.getOffset(),
                             shuffle.getWidth(), shuffle.getMode());
  }
  if (auto rotate = dyn_cast<gpu::RotateOp>(op))
    return builder.rotate(rotate);
  if (isa<gpu::SubgroupIdOp>(op))
    return {builder.make<arith::DivUIOp>(builder.threadIndex(),
                                         builder.subgroupSize())};
  if (isa<gpu::NumSubgroupsOp>(op))
    return {builder.make<arith::CeilDivUIOp>(builder.threadCount(),
                                             builder.subgroupSize())};
  if (isa<gpu::SubgroupSizeOp>(op) && !isForAmd)
    return {builder.subgroupSize()};
  if (auto reduce = dyn_cast<gpu::SubgroupReduceOp>(op);
      reduce && !(hasRedux && isOneRedux(reduce)))
    return {builder.reduce(reduce)};
  if (auto broadcast = dyn_cast<gpu::SubgroupBroadcastOp>(op);
      broadcast && !isa<BaseMemRefType>(broadcast.getType()) &&
      isa<IntegerType, IndexType, FloatType, ComplexType>(
          getElementTypeOrSelf(broadcast.getType())))
    return {builder.broadcast(broadcast)};
  return {};
}

} // namespace

void expandSubgroupOp(Operation *op, bool isForAmd, bool hasRedux) {
  SubgroupBuilder builder(op, isForAmd);
  if (SmallVector<Value> results = expand(builder, op, isForAmd, hasRedux);
      !results.empty())
    builder.replaceWith(results);
}

} // namespace mgpu::transforms
