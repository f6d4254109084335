#include "Backend/Cpu/Jit/Calls.h"
#include "Backend/Cpu/Jit/Rounding.h"

#include <llvm/ADT/StringSwitch.h>

#include <cfenv>

using namespace llvm;

namespace mgpu::backend::cpu::jit {
namespace {

/// An operation such as fma.rz.ftz.f. One that may be approximate is exact.
class MathLowering {
public:
  MathLowering(Builder &builder, const Operation &op)
      : builder(builder), op(op), type(op.type), operands(op.operands) {}

  Value *lower() {
    SmallVector<StringRef> words;
    op.name.split(words, '.');
    if (operands.empty() || !all_of(drop_begin(words), [&](StringRef word) {
          return readModifier(word);
        }))
      return nullptr;
    for (Value *&operand : operands)
      operand = flush(operand);
    Value *result = lowerConversion(words[0]);
    if (!result && type->isFPOrFPVectorTy())
      result = lowerArithmetic(words[0]);
    if (!result)
      return nullptr;
    if (op.has("relu"))
      result = builder.CreateMaximum(result, constant(0));
    return flush(op.has("sat") && type->isFPOrFPVectorTy() ? saturate(result)
                                                           : result);
  }

private:
  bool readModifier(StringRef word) {
    flushes |= word == "ftz";
    mode = StringSwitch<int>(word)
               .Case("rz", FE_TOWARDZERO)
               .Case("rm", FE_DOWNWARD)
               .Case("rp", FE_UPWARD)
               .Default(mode);
    return is_contained({"ftz",  "rz",    "rm",     "rp",    "rn",     "approx",
                         "full", "f",     "d",      "f16",   "f32",    "f64",
                         "bf16", "f16x2", "bf16x2", "v2f16", "v2bf16", "sat",
                         "relu", "nan",   "NaN"},
                        word);
  }

  Value *constant(double value) const { return ConstantFP::get(type, value); }

  Value *saturate(Value *value) {
    return builder.CreateSelect(builder.CreateFCmpOGT(value, constant(0)),
                                builder.CreateMinNum(value, constant(1)),
                                constant(0));
  }

  Value *flush(Value *value) {
    if (!flushes || !value->getType()->isFPOrFPVectorTy())
      return value;
    Value *zero =
        builder.CreateCopySign(ConstantFP::getZero(value->getType()), value);
    return builder.CreateSelect(builder.createIsFPClass(value, fcSubnormal),
                                zero, value);
  }

  /// Gives `nearest`, unless another rounding was asked for.
  Value *round(Value *nearest, Rounded operation, ArrayRef<Value *> inputs) {
    if (mode == FE_TONEAREST)
      return nearest;
    if (!type->isFloatTy() && !type->isDoubleTy())
      return nullptr;
    Type *wide = builder.getDoubleTy();
    SmallVector<Value *> arguments = {
        builder.getInt32(static_cast<uint32_t>(operation)),
        builder.getInt32(mode), builder.getInt32(type->isFloatTy())};
    for (size_t i = 0; i < 3; ++i)
      arguments.push_back(builder.CreateFPExt(inputs[i % inputs.size()], wide));
    return builder.CreateFPTrunc(
        builder.callExternal(roundedName, wide, arguments), type);
  }

  Value *lowerArithmetic(StringRef operation) {
    Value *a = operands.front();
    Value *b = operands.size() > 1 ? operands[1] : nullptr;
    auto root = [&] {
      return builder.CreateUnaryIntrinsic(Intrinsic::sqrt, a);
    };
    if (operation == "sub")
      b = builder.CreateFNeg(b);
    if (operation == "add" || operation == "sub")
      return round(builder.CreateFAdd(a, b), Rounded::Add, {a, b});
    if (operation == "mul")
      return round(builder.CreateFMul(a, b), Rounded::Multiply, operands);
    if (operation == "div")
      return round(builder.CreateFDiv(a, b), Rounded::Divide, operands);
    if (operation == "rcp")
      return round(builder.CreateFDiv(constant(1), a), Rounded::Divide,
                   {constant(1), a});
    if (operation == "sqrt")
      return round(root(), Rounded::Root, operands);
    if (operation == "rsqrt")
      return builder.CreateFDiv(constant(1), root());
    if (operation == "fma")
      return round(builder.CreateFMA(a, b, operands[2]), Rounded::Fma,
                   operands);
    if (operation == "saturate")
      return saturate(a);
    if (operation == "neg")
      return builder.CreateFNeg(a);
    const bool keepsNan = op.has("nan") || op.has("NaN");
    Intrinsic::ID same =
        StringSwitch<Intrinsic::ID>(operation)
            .Case("fabs", Intrinsic::fabs)
            .Case("floor", Intrinsic::floor)
            .Case("ceil", Intrinsic::ceil)
            .Case("trunc", Intrinsic::trunc)
            .Case("round", Intrinsic::roundeven)
            .Case("fmin", keepsNan ? Intrinsic::minimum : Intrinsic::minimumnum)
            .Case("fmax", keepsNan ? Intrinsic::maximum : Intrinsic::maximumnum)
            .Case("sin", Intrinsic::sin)
            .Case("cos", Intrinsic::cos)
            .Case("tanh", Intrinsic::tanh)
            .Case("ex2", Intrinsic::exp2)
            .Case("lg2", Intrinsic::log2)
            .Default(Intrinsic::not_intrinsic);
    return same ? builder.CreateIntrinsic(same, {type}, operands) : nullptr;
  }

  Value *lowerConversion(StringRef operation) {
    Value *a = operands.front();
    auto [from, to] = operation.split('2');
    auto isFloat = [](StringRef name) { return name == "f" || name == "d"; };
    auto isInteger = [](StringRef name) {
      return is_contained({"i", "ui", "ll", "ull"}, name);
    };
    if (isFloat(from) && isInteger(to))
      return toInteger(a, /*isSigned=*/to[0] != 'u');
    if (isInteger(from) && isFloat(to))
      return fromInteger(a, /*isSigned=*/from[0] != 'u');
    if (operation == "d2f")
      return round(builder.CreateFPTrunc(a, type), Rounded::Convert, a);
    if (operation == "move")
      return a;
    return nullptr;
  }

  Value *toInteger(Value *value, bool isSigned) {
    Value *whole =
        builder.CreateUnaryIntrinsic(mode == FE_TONEAREST ? Intrinsic::roundeven
                                     : mode == FE_DOWNWARD ? Intrinsic::floor
                                     : mode == FE_UPWARD   ? Intrinsic::ceil
                                                           : Intrinsic::trunc,
                                     value);
    Value *clamped = builder.CreateIntrinsic(isSigned ? Intrinsic::fptosi_sat
                                                      : Intrinsic::fptoui_sat,
                                             {type, value->getType()}, {whole});
    if (!type->isIntegerTy(64) && value->getType()->isFloatTy())
      return clamped;
    // Where either side has 64 bits, PTX turns NaN into the sign bit.
    APInt signBit = APInt::getSignMask(type->getIntegerBitWidth());
    return builder.CreateSelect(builder.CreateFCmpUNO(value, value),
                                builder.getInt(signBit), clamped);
  }

  Value *fromInteger(Value *value, bool isSigned) {
    auto convert = [&](Value *bits, Type *to) {
      return isSigned ? builder.CreateSIToFP(bits, to)
                      : builder.CreateUIToFP(bits, to);
    };
    // Each of these parts fits a double exactly, and their sum is rounded.
    Value *low = builder.CreateAnd(value, 0xffff);
    Type *wide = builder.getDoubleTy();
    return round(
        convert(value, type), Rounded::Add,
        {convert(builder.CreateSub(value, low), wide), convert(low, wide)});
  }

  Builder &builder;
  const Operation &op;
  Type *type;
  SmallVector<Value *> operands;
  int mode = FE_TONEAREST;
  bool flushes = false;
};

} // namespace

Value *lowerMathIntrinsic(Builder &builder, const Operation &op) {
  return MathLowering(builder, op).lower();
}

} // namespace mgpu::backend::cpu::jit
