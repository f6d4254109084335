// Operations of the arith, math and complex dialects that have no instruction
// and no library function.

#include "Transforms/Builder.h"
#include "Transforms/Rewrites.h"

#include <mlir/Dialect/Arith/Transforms/Passes.h>
#include <mlir/Dialect/Complex/IR/Complex.h>
#include <mlir/Dialect/Math/IR/Math.h>
#include <mlir/Dialect/SCF/IR/SCF.h>

using namespace mlir;

namespace mgpu::transforms {

/// By squaring. A negative power rounds towards zero, as convert-math-to-funcs
/// has it; that pass does not reach into a gpu.module.
static Value raise(Builder &builder, Value base, Value power) {
  using enum arith::CmpIPredicate;
  Type type = base.getType();
  Value zero = builder.integer(0, type), one = builder.integer(1, type);
  auto isSet = [&](Value bits) {
    return builder.make<arith::CmpIOp>(ne, bits, zero);
  };
  auto loop = scf::WhileOp::create(
      builder, TypeRange{type, type, type}, ValueRange{one, base, power},
      [&](OpBuilder &, Location, ValueRange state) {
        scf::ConditionOp::create(builder, isSet(state[2]), state);
      },
      [&](OpBuilder &, Location, ValueRange state) {
        Value factor = builder.make<arith::SelectOp>(
            isSet(builder.make<arith::AndIOp>(state[2], one)), state[1], one);
        scf::YieldOp::create(
            builder, ValueRange{builder.make<arith::MulIOp>(state[0], factor),
                                builder.make<arith::MulIOp>(state[1], state[1]),
                                builder.make<arith::ShRUIOp>(state[2], one)});
      });
  Value vanishes = builder.make<arith::AndIOp>(
      builder.make<arith::CmpIOp>(slt, power, zero),
      builder.make<arith::CmpIOp>(ne, builder.make<math::AbsIOp>(base), one));
  return builder.make<arith::SelectOp>(vanishes, zero, loop.getResult(0));
}

/// libdevice takes only a power of 32 bits.
static Value raise(Builder &builder, math::FPowIOp op) {
  Value base = op.getLhs(), power = op.getRhs();
  if (power.getType().isIndex() ||
      power.getType().getIntOrFloatBitWidth() > 32) {
    // As a float, it may be rounded to an even number.
    Value magnitude = builder.make<math::PowFOp>(
        builder.make<math::AbsFOp>(base),
        builder.make<arith::SIToFPOp>(base.getType(), builder.bitsOf(power)));
    return builder.make<arith::SelectOp>(
        builder.resize(builder.bitsOf(power), 1),
        builder.make<math::CopySignOp>(magnitude, base), magnitude);
  }
  return builder.make<math::FPowIOp>(
      base, builder.resize(power, 32, /*isSigned=*/true));
}

/// A normal or an infinite number. Not every vendor's lowering has these.
static Value classify(Builder &builder, Value value, bool wantsNormal) {
  using enum arith::CmpFPredicate;
  auto type = cast<FloatType>(value.getType());
  const llvm::fltSemantics &format = type.getFloatSemantics();
  Value magnitude = builder.make<math::AbsFOp>(value);
  auto compare = [&](arith::CmpFPredicate predicate, const APFloat &bound) {
    return builder.make<arith::CmpFOp>(
        predicate, magnitude,
        builder.make<arith::ConstantFloatOp>(type, bound));
  };
  if (!wantsNormal)
    return compare(OGT, APFloat::getLargest(format));
  return builder.make<arith::AndIOp>(
      compare(OGE, APFloat::getSmallestNormalized(format)),
      compare(OLE, APFloat::getLargest(format)));
}

/// No lowering heeds the mode. So this rounds to the nearest number, and steps
/// to its neighbour where the mode wants that.
static Value round(Builder &builder, arith::TruncFOp op,
                   arith::RoundingMode mode) {
  using enum arith::CmpFPredicate;
  using enum arith::RoundingMode;
  Value exact = op.getIn();
  Value bits =
      builder.bitsOf(builder.make<arith::TruncFOp>(op.getType(), exact));
  Value one = builder.integer(1, bits.getType());
  Value larger = builder.make<arith::AddIOp>(bits, one);
  auto excessOf = [&](Value candidate) {
    Value wide = builder.make<arith::ExtFOp>(
        exact.getType(), builder.bitcast(candidate, op.getType()));
    return builder.make<arith::SubFOp>(builder.make<math::AbsFOp>(wide),
                                       builder.make<math::AbsFOp>(exact));
  };
  Value zero =
      builder.make<arith::ConstantOp>(builder.getFloatAttr(exact.getType(), 0));
  auto choose = [&](arith::CmpFPredicate predicate, Value tested, Value ifSo,
                    Value ifNot) {
    return builder.make<arith::SelectOp>(
        builder.make<arith::CmpFOp>(predicate, tested, zero), ifSo, ifNot);
  };
  Value excess = excessOf(bits);
  Value inward =
      choose(OGT, excess, builder.make<arith::SubIOp>(bits, one), bits);
  Value outward = choose(OLT, excess, larger, bits);
  if (mode == to_nearest_away)
    bits = choose(OEQ, builder.make<arith::AddFOp>(excess, excessOf(larger)),
                  outward, bits);
  else if (mode != to_nearest_even)
    bits = mode == toward_zero
               ? inward
               : choose(mode == upward ? OGT : OLT, exact, outward, inward);
  return builder.bitcast(bits, op.getType());
}

static std::optional<arith::RoundingMode> roundingOf(Operation *op) {
  auto narrow = dyn_cast<arith::TruncFOp>(op);
  return narrow && isa<Float16Type, BFloat16Type, Float32Type>(
                       getElementTypeOrSelf(narrow.getType()))
             ? narrow.getRoundingmode()
             : std::nullopt;
}

static void expand(Operation *op) {
  Builder builder(op);
  // MLIR's own expansion swaps the bounds.
  if (auto clamp = dyn_cast<math::ClampFOp>(op))
    return builder.replaceWith(builder.make<arith::MinimumFOp>(
        builder.make<arith::MaximumFOp>(clamp.getValue(), clamp.getMin()),
        clamp.getMax()));
  if (op->getNumResults() == 0 || isa<ShapedType>(op->getResult(0).getType()))
    return;
  if (std::optional<arith::RoundingMode> mode = roundingOf(op))
    return builder.replaceWith(
        round(builder, cast<arith::TruncFOp>(op), *mode));
  if (auto bitcast = dyn_cast<complex::BitcastOp>(op))
    return builder.replaceWith(
        builder.bitcast(bitcast.getOperand(), bitcast.getType()));
  if (isa<math::IsNormalOp, math::IsInfOp>(op))
    return builder.replaceWith(
        classify(builder, op->getOperand(0), isa<math::IsNormalOp>(op)));
  if (isa<math::IPowIOp>(op))
    return builder.replaceWith(
        raise(builder, op->getOperand(0), op->getOperand(1)));
  if (auto power = dyn_cast<math::FPowIOp>(op);
      power && !power.getRhs().getType().isInteger(32))
    return builder.replaceWith(raise(builder, power));
  if (auto add = dyn_cast<arith::AddUIExtendedOp>(op);
      add && add.getSum().getType().isIndex()) {
    Value sum = builder.make<arith::AddIOp>(add.getLhs(), add.getRhs());
    builder.replaceWith(
        {sum, builder.make<arith::CmpIOp>(arith::CmpIPredicate::ult, sum,
                                          add.getLhs())});
  }
}

/// Applies the operation to each element, where that is all that can lower.
static void scalarize(Operation *op) {
  auto type = op->getNumResults() == 0
                  ? VectorType()
                  : dyn_cast<VectorType>(op->getResult(0).getType());
  if (!type || type.isScalable() ||
      !OpTrait::hasElementwiseMappableTraits(op) ||
      !(isa<math::IPowIOp, math::FPowIOp, math::IsNormalOp, math::IsInfOp>(
            op) ||
        op->getNumResults() > 1 || roundingOf(op) ||
        (isa<math::MathDialect>(op->getDialect()) && type.getRank() > 1)))
    return;
  Builder builder(op);
  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return builder.elementsOf(operand);
  });
  SmallVector<SmallVector<Value>> elements(op->getNumResults());
  for (int64_t i = 0; i < type.getNumElements(); ++i) {
    Operation *scalar = builder.clone(*op);
    for (auto [operand, all] : llvm::zip(scalar->getOpOperands(), operands))
      operand.set(all[i]);
    for (auto [result, all] : llvm::zip(scalar->getResults(), elements)) {
      result.setType(getElementTypeOrSelf(result));
      all.push_back(result);
    }
  }
  SmallVector<Value> results;
  for (auto [result, all] : llvm::zip(op->getResults(), elements))
    results.push_back(builder.fromElements(all, result.getType()));
  builder.replaceWith(results);
}

/// Not the pass arith-expand, whose minimum and maximum confuse the two zeros.
static void applyMlirsExpansions(ModuleOp program) {
  auto isTiny = [](Type type) {
    return isa<Float4E2M1FNType, Float8E8M0FNUType>(getElementTypeOrSelf(type));
  };
  auto isChosen = [&](Operation *op) {
    return isa<arith::CeilDivSIOp, arith::CeilDivUIOp, arith::FloorDivSIOp,
               arith::ScalingExtFOp, arith::ScalingTruncFOp>(op) ||
           (isa<arith::ExtFOp, arith::TruncFOp>(op) &&
            (isTiny(op->getOperand(0).getType()) ||
             isTiny(op->getResult(0).getType())));
  };
  RewritePatternSet patterns(program.getContext());
  arith::populateCeilFloorDivExpandOpsPatterns(patterns);
  arith::populateExpandScalingExtTruncPatterns(patterns);
  arith::populateExpandF4E2M1Patterns(patterns);
  arith::populateExpandF8E8M0Patterns(patterns);
  applyTo(program, isChosen, std::move(patterns));
}

void expandArithmetic(ModuleOp program, bool isForAmd) {
  if (isForAmd)
    program.walk([](math::SincosOp op) {
      Builder builder(op);
      builder.replaceWith({builder.make<math::SinOp>(op.getOperand()),
                           builder.make<math::CosOp>(op.getOperand())});
    });
  applyMlirsExpansions(program);
  program.walk(scalarize);
  program.walk(expand);
}

} // namespace mgpu::transforms
