#include "Backend/Cpu/Jit/Calls.h"

#include <llvm/ADT/StringSwitch.h>

using namespace llvm;

namespace mgpu::backend::cpu::jit {

static Value *joinWords(Builder &builder, Value *low, Value *high) {
  Type *wide = builder.getInt64Ty();
  return builder.CreateOr(
      builder.CreateZExt(low, wide),
      builder.CreateShl(builder.CreateZExt(high, wide), 32));
}

/// Each nibble of the selector picks one of eight bytes, or its sign.
static Value *permuteBytes(Builder &builder, const Operation &op) {
  Value *bytes =
      joinWords(builder, op.operands[0],
                op.operands.size() == 3 ? op.operands[1] : builder.getInt32(0));
  Value *selector = op.operands.back();
  // A mode has four selectors to choose from.
  if (const uint64_t four = StringSwitch<uint64_t>(op.name.rsplit('.').second)
                                .Case("f4e", 0x6543'5432'4321'3210)
                                .Case("b4e", 0x0123'7012'6701'5670)
                                .Case("rc8", 0x3333'2222'1111'0000)
                                .Case("ecl", 0x3333'3222'3211'3210)
                                .Case("ecr", 0x3210'2210'1110'0000)
                                .Case("rc16", 0x3232'1010'3232'1010)
                                .Default(0))
    selector = builder.CreateLShr(
        builder.getInt64(four),
        builder.CreateZExt(builder.CreateShl(builder.CreateAnd(selector, 3), 4),
                           builder.getInt64Ty()));
  Value *result = builder.getInt32(0);
  for (uint64_t i = 0; i < 4; ++i) {
    Value *nibble = builder.CreateLShr(selector, 4 * i);
    Value *shift = builder.CreateShl(builder.CreateAnd(nibble, 7), 3);
    Value *byte = builder.CreateTrunc(
        builder.CreateLShr(bytes, builder.CreateZExt(shift, bytes->getType())),
        builder.getInt8Ty());
    byte = builder.CreateSelect(
        builder.CreateIsNotNull(builder.CreateAnd(nibble, 8)),
        builder.CreateAShr(byte, 7), byte);
    result = builder.CreateOr(
        result, builder.CreateShl(builder.CreateZExt(byte, op.type), 8 * i));
  }
  return result;
}

/// idp4a.s.u(a, b, sum), or idp2a.s.u(a, b, isHigh, sum).
static Value *addDotProduct(Builder &builder, const Operation &op) {
  const unsigned count = op.name[3] - '0';
  auto partOf = [&](Value *word, unsigned bits, unsigned index, char sign) {
    return builder.CreateIntCast(
        builder.CreateTrunc(builder.CreateLShr(word, uint64_t{bits} * index),
                            builder.getIntNTy(bits)),
        op.type, sign == 's');
  };
  Value *b = op.operands[1], *sum = op.operands.back();
  if (count == 2)
    b = builder.CreateSelect(op.operands[2], builder.CreateLShr(b, 16), b);
  for (unsigned i = 0; i < count; ++i)
    sum = builder.CreateAdd(
        sum,
        builder.CreateMul(partOf(op.operands[0], 32 / count, i, op.name[6]),
                          partOf(b, 8, i, op.name[8])));
  return sum;
}

Value *lowerIntegerIntrinsic(Builder &builder, const Operation &op) {
  if (op.operands.empty())
    return nullptr;
  const StringRef name = op.name.split('.').first;
  const bool isSigned = !op.name.contains(".u");
  Value *a = op.operands[0],
        *b = op.operands.size() > 1 ? op.operands[1] : nullptr;
  const unsigned bits = a->getType()->getScalarSizeInBits();
  auto widen = [&](Value *value) {
    return builder.CreateIntCast(value, builder.getIntNTy(2 * bits), isSigned);
  };
  // Gives a count of bits that is at most that of `a`, in twice as many.
  auto limit = [&](Value *count) {
    count = op.has("wrap")
                ? builder.CreateAnd(count, bits - 1)
                : builder.CreateBinaryIntrinsic(Intrinsic::umin, count,
                                                builder.getIntN(bits, bits));
    return builder.CreateZExt(count, builder.getIntNTy(2 * bits));
  };
  if (name == "mulhi")
    return builder.CreateTrunc(
        builder.CreateLShr(builder.CreateMul(widen(a), widen(b)), bits),
        op.type);
  if (name == "mul24") {
    auto low = [&](Value *value) {
      return builder.CreateIntCast(
          builder.CreateTrunc(value, builder.getIntNTy(24)), op.type, isSigned);
    };
    return builder.CreateMul(low(a), low(b));
  }
  if (name == "sad") {
    auto pick = [&](Intrinsic::ID ifSigned, Intrinsic::ID otherwise) {
      return builder.CreateBinaryIntrinsic(isSigned ? ifSigned : otherwise, a,
                                           b);
    };
    return builder.CreateAdd(
        op.operands[2],
        builder.CreateSub(pick(Intrinsic::smax, Intrinsic::umax),
                          pick(Intrinsic::smin, Intrinsic::umin)));
  }
  if (name == "fshl" || name == "fshr") {
    Value *both =
        builder.CreateOr(builder.CreateShl(widen(a), bits),
                         builder.CreateZExt(b, builder.getIntNTy(2 * bits)));
    Value *count = limit(op.operands[2]);
    return builder.CreateTrunc(
        name == "fshl"
            ? builder.CreateLShr(builder.CreateShl(both, count), bits)
            : builder.CreateLShr(both, count),
        op.type);
  }
  if (name == "bmsk") {
    Value *one = builder.getInt64(1);
    return builder.CreateTrunc(
        builder.CreateShl(
            builder.CreateSub(builder.CreateShl(one, limit(b)), one), limit(a)),
        op.type);
  }
  if (name == "sext" || name == "zext") {
    Value *unused = builder.CreateSub(builder.getInt64(63), limit(b));
    Value *top = builder.CreateShl(builder.CreateShl(widen(a), unused), 1);
    Value *kept = name == "sext"
                      ? builder.CreateAShr(builder.CreateAShr(top, unused), 1)
                      : builder.CreateLShr(builder.CreateLShr(top, unused), 1);
    return builder.CreateTrunc(kept, op.type);
  }
  if (name == "flo") {
    if (isSigned)
      a = builder.CreateXor(a, builder.CreateAShr(a, bits - 1));
    Value *zeros = builder.CreateZExtOrTrunc(
        builder.CreateBinaryIntrinsic(Intrinsic::ctlz, a, builder.getFalse()),
        op.type);
    return builder.CreateSelect(
        builder.CreateIsNull(a), builder.getInt32(~0U),
        builder.CreateSelect(
            b, zeros, builder.CreateSub(builder.getInt32(bits - 1), zeros)));
  }
  if (op.name == "d2i.lo" || op.name == "d2i.hi")
    return builder.CreateTrunc(
        builder.CreateLShr(builder.CreateBitCast(a, builder.getInt64Ty()),
                           op.has("hi") ? 32 : 0),
        op.type);
  if (name == "lohi")
    return builder.CreateBitCast(joinWords(builder, a, b), op.type);
  if (name == "idp4a" || name == "idp2a")
    return addDotProduct(builder, op);
  return name == "prmt" ? permuteBytes(builder, op) : nullptr;
}

} // namespace mgpu::backend::cpu::jit
