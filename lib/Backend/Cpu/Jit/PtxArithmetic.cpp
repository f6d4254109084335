#include "Backend/Cpu/Jit/Ptx.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>

using namespace llvm;

namespace mgpu::backend::cpu::jit {

namespace {

class PtxArithmetic {
public:
  PtxArithmetic(PtxRegisters &registers, const PtxInstruction &ptx)
      : registers(registers), builder(registers.builder), ptx(ptx),
        name(ptx.words[0]) {
    for (StringRef word : drop_begin(ptx.words))
      (typeNamed(word) ? types : modifiers).push_back(word);
  }

  bool lower() {
    if (types.empty())
      return false;
    type = typeNamed(types.back());
    isSigned = types.back()[0] == 's';
    if (name == "mov" && ptx.operand(0).size() > 1)
      return unpack();
    Value *result = name == "mov"   ? pack()
                    : name == "cvt" ? convert()
                    : name == "selp"
                        ? builder.CreateSelect(input(2, builder.getInt1Ty()),
                                               input(0), input(1))
                    : name == "setp"       ? compare()
                    : name == "activemask" ? registers.lower(name, {}, word)
                    : type->isIntegerTy()  ? computeInteger()
                                           : computeFloat();
    // A modifier or an operand that went unread would change the result.
    if (!result || !modifiers.empty() ||
        ptx.operands.size() != 1 + inputCount || ptx.operand(0).size() != 1)
      return false;
    registers.write(ptx.operand(0)[0], result, types[0][0] == 's');
    return true;
  }

private:
  Type *typeNamed(StringRef word) const {
    if (word == "pred")
      return builder.getInt1Ty();
    if (is_contained({"b", "s", "u"}, word.take_front()) &&
        is_contained({"8", "16", "32", "64"}, word.substr(1)))
      return builder.getIntNTy(std::stoi(word.substr(1).str()));
    const bool isPair = word.consume_back("x2");
    Type *element = StringSwitch<Type *>(word)
                        .Case("f16", builder.getHalfTy())
                        .Case("bf16", builder.getBFloatTy())
                        .Cases({"f32", "tf32"}, builder.getFloatTy())
                        .Case("f64", builder.getDoubleTy())
                        .Cases({"e4m3", "e5m2"}, builder.getInt8Ty())
                        .Default(nullptr);
    return element && isPair ? FixedVectorType::get(element, 2) : element;
  }

  bool take(StringRef modifier) {
    const size_t before = modifiers.size();
    erase(modifiers, modifier);
    return modifiers.size() != before;
  }

  /// Leaves them to an intrinsic.
  std::string takeAll() {
    const std::string all = modifiers.empty() ? "" : "." + join(modifiers, ".");
    modifiers.clear();
    return all;
  }

  Value *input(size_t index, Type *other = nullptr) {
    inputCount = std::max(inputCount, index + 1);
    if (ptx.operand(1 + index).size() != 1)
      throw UnsupportedPtx();
    return registers.read(ptx.operand(1 + index)[0], other ? other : type);
  }

  Type *partsOf(size_t count) const {
    const unsigned bits = type->getPrimitiveSizeInBits();
    if (bits % (8 * count) != 0)
      throw UnsupportedPtx();
    return FixedVectorType::get(builder.getIntNTy(bits / count), count);
  }

  Value *pack() {
    const ArrayRef<StringRef> names = ptx.operand(1);
    if (names.size() == 1)
      return input(0);
    Value *all = PoisonValue::get(partsOf(names.size()));
    for (auto [index, part] : enumerate(names))
      all = builder.CreateInsertElement(
          all, registers.read(part, all->getType()->getScalarType()), index);
    inputCount = 1;
    return all;
  }

  bool unpack() {
    Value *all =
        builder.CreateBitCast(input(0), partsOf(ptx.operand(0).size()));
    for (auto [index, part] : enumerate(ptx.operand(0)))
      registers.write(part, builder.CreateExtractElement(all, index));
    return modifiers.empty();
  }

  Value *compare() {
    if (modifiers.empty() || type->isVectorTy())
      return nullptr;
    // As LLVM spells it.
    StringRef given = StringSwitch<StringRef>(modifiers[0])
                          .Case("lo", "lt")
                          .Case("ls", "le")
                          .Case("hi", "gt")
                          .Case("hs", "ge")
                          .Case("num", "rd")
                          .Case("nan", "nou")
                          .Default(modifiers[0]);
    take(modifiers[0]);
    const bool isInteger = type->isIntegerTy(),
               isUnordered = given.consume_back("u");
    const std::string spelt = (!isInteger ? (isUnordered ? "u" : "o")
                               : given == "eq" || given == "ne" ? ""
                               : isSigned                       ? "s"
                                                                : "u") +
                              given.str();
    for (CmpInst::Predicate predicate :
         isInteger ? CmpInst::ICmpPredicates() : CmpInst::FCmpPredicates()) {
      if (CmpInst::getPredicateName(predicate) != spelt)
        continue;
      Value *result = builder.CreateCmp(predicate, input(0), input(1));
      for (auto [word, opcode] : {std::pair("and", Instruction::And),
                                  {"or", Instruction::Or},
                                  {"xor", Instruction::Xor}})
        if (take(word))
          result = builder.CreateBinOp(opcode, result,
                                       input(2, builder.getInt1Ty()));
      return result;
    }
    return nullptr;
  }

  Value *convert() {
    if (types.size() != 2)
      return nullptr;
    Type *to = typeNamed(types[0]);
    Value *a = input(0);
    if (to->isVectorTy())
      return type->isVectorTy()
                 ? registers.lower(types[1] + ".to." + types[0] + takeAll(), a,
                                   to)
             : type->isFloatTy()
                 ? registers.lower("ff.to." + types[0] + takeAll(),
                                   {a, input(1)}, to)
                 : nullptr;
    if (type->isFloatTy() && (to->is16bitFPTy() || types[0] == "tf32"))
      return registers.lower("f2" + types[0] + takeAll(), a, to);
    if (type->is16bitFPTy())
      a = builder.CreateFPExt(a, type = builder.getFloatTy());
    if (type->isVectorTy() || to->is16bitFPTy())
      return nullptr;
    const StringRef integer =
        (to->isIntegerTy() ? types[0] : types[1])[0] == 's' ? "i" : "ui";
    if (type->isIntegerTy() && to->isIntegerTy()) {
      a = builder.CreateIntCast(a, builder.getInt128Ty(), isSigned);
      const unsigned bits = to->getIntegerBitWidth() - (integer == "i");
      if (take("sat"))
        a = builder.CreateBinaryIntrinsic(
            Intrinsic::smax,
            builder.CreateBinaryIntrinsic(
                Intrinsic::smin, a,
                builder.getInt(APInt::getLowBitsSet(128, bits))),
            builder.getInt(
                APInt::getBitsSetFrom(128, integer == "i" ? bits : 128)));
      return builder.CreateTrunc(a, to);
    }
    if (type->isIntegerTy())
      return registers.lower(
          integer + "2f" + takeAll(),
          builder.CreateIntCast(a, builder.getInt64Ty(), isSigned), to);
    for (auto [word, whole] : {std::pair("rni", "round"),
                               {"rzi", "trunc"},
                               {"rmi", "floor"},
                               {"rpi", "ceil"}})
      if (take(word))
        a = registers.lower(Twine(whole) + (ptx.has("ftz") ? ".ftz" : ""), a,
                            type);
    if (to->isIntegerTy())
      return registers.lower("f2" + integer + takeAll(), a, to);
    return to == type || to->isDoubleTy()
               ? builder.CreateFPExt(
                     registers.lower("move" + takeAll(), a, type), to)
               : registers.lower("d2f" + takeAll(), a, to);
  }

  Value *computeFloat() {
    const size_t count =
        StringSwitch<size_t>(name)
            .Cases({"fma", "mad"}, 3)
            .Cases({"add", "sub", "mul", "div", "min", "max"}, 2)
            .Cases({"abs", "neg", "rcp", "sqrt", "rsqrt", "sin", "cos", "tanh",
                    "ex2", "lg2"},
                   1)
            .Default(0);
    SmallVector<Value *> operands;
    for (size_t i = 0; i < count; ++i)
      operands.push_back(input(i));
    const std::string same =
        name == "mad" ? "fma"
                      : (is_contained({"abs", "min", "max"}, name) ? "f" : "") +
                            name.str();
    return count == 0 ? nullptr
                      : registers.lower(same + takeAll(), operands, type);
  }

  /// With the carry that the instruction takes or gives.
  Value *add(Value *a, Value *b, bool subtracts) {
    if (types.back() == "s32" && take("sat"))
      return builder.CreateBinaryIntrinsic(
          subtracts ? Intrinsic::ssub_sat : Intrinsic::sadd_sat, a, b);
    const unsigned bits = a->getType()->getIntegerBitWidth();
    Type *wide = builder.getIntNTy(bits + 1);
    b = builder.CreateZExt(b, wide);
    if (name.ends_with("c"))
      b = builder.CreateAdd(b, registers.read(ptxCarry, wide));
    Value *sum =
        builder.CreateBinOp(subtracts ? Instruction::Sub : Instruction::Add,
                            builder.CreateZExt(a, wide), b);
    if (take("cc"))
      registers.write(ptxCarry, builder.CreateLShr(sum, bits));
    return builder.CreateTrunc(sum, a->getType());
  }

  Value *multiply() {
    const unsigned bits = type->getIntegerBitWidth(),
                   used = name.ends_with("24") ? 24 : bits;
    auto widen = [&](Value *value) {
      return builder.CreateIntCast(
          builder.CreateZExtOrTrunc(value, builder.getIntNTy(used)),
          builder.getIntNTy(2 * bits), isSigned);
    };
    Value *product = builder.CreateMul(widen(input(0)), widen(input(1)));
    if (!take("wide"))
      product = builder.CreateTrunc(
          builder.CreateLShr(product,
                             take("lo") || !take("hi") ? 0 : 2 * used - bits),
          type);
    return name.starts_with("mad")
               ? add(product, input(2, product->getType()), /*subtracts=*/false)
               : product;
  }

  /// Unlike LLVM's, by any count.
  Value *shift(Value *value, Value *count, bool isLeft,
               bool keepsSign = false) {
    count =
        builder.CreateZExt(builder.CreateBinaryIntrinsic(Intrinsic::umin, count,
                                                         builder.getInt32(64)),
                           builder.getInt128Ty());
    value = builder.CreateIntCast(value, count->getType(), keepsSign);
    return builder.CreateTrunc(isLeft ? builder.CreateShl(value, count)
                                      : builder.CreateAShr(value, count),
                               type);
  }

  /// bfe and bfi.
  Value *moveField() {
    const size_t first = name == "bfi" ? 2 : 1;
    Value *start = builder.CreateAnd(input(first, word), 255),
          *length = builder.CreateAnd(input(first + 1, word), 255);
    Value *high =
              shift(Constant::getAllOnesValue(type), length, /*isLeft=*/true),
          *low = builder.CreateNot(high);
    if (name == "bfi")
      return builder.CreateOr(
          shift(builder.CreateAnd(input(0), low), start, /*isLeft=*/true),
          builder.CreateAnd(
              input(1), builder.CreateNot(shift(low, start, /*isLeft=*/true))));
    Value *field = builder.CreateAnd(
        shift(input(0), start, /*isLeft=*/false, isSigned), low);
    Value *isNegative =
        builder.CreateICmpUGT(field, builder.CreateLShr(low, 1));
    return isSigned ? builder.CreateSelect(isNegative,
                                           builder.CreateOr(field, high), field)
                    : field;
  }

  Value *lookUpBits() {
    Value *result = builder.getInt32(0);
    for (unsigned row = 0; row < 8; ++row) {
      Value *bits = builder.CreateNeg(
          builder.CreateAnd(builder.CreateLShr(input(3, word), row), 1));
      for (unsigned i = 0; i < 3; ++i)
        bits = builder.CreateAnd(bits, row & 4 >> i
                                           ? input(i, word)
                                           : builder.CreateNot(input(i, word)));
      result = builder.CreateOr(result, bits);
    }
    return result;
  }

  Value *computeInteger() {
    using Op = Instruction;
    if (const Op::BinaryOps opcode =
            StringSwitch<Op::BinaryOps>(name)
                .Case("and", Op::And)
                .Case("or", Op::Or)
                .Case("xor", Op::Xor)
                .Case("div", isSigned ? Op::SDiv : Op::UDiv)
                .Case("rem", isSigned ? Op::SRem : Op::URem)
                .Default(Op::BinaryOpsEnd);
        opcode != Op::BinaryOpsEnd)
      return builder.CreateBinOp(opcode, input(0), input(1));
    if (is_contained({"add", "addc", "sub", "subc"}, name))
      return add(input(0), input(1), name.starts_with("sub"));
    if (is_contained({"mul", "mad", "madc", "mul24", "mad24"}, name))
      return multiply();
    if (name == "min" || name == "max")
      return builder.CreateBinaryIntrinsic(
          name == "min" ? (isSigned ? Intrinsic::smin : Intrinsic::umin)
                        : (isSigned ? Intrinsic::smax : Intrinsic::umax),
          input(0), input(1));
    if (name == "abs" || name == "clz")
      return builder.CreateBinaryIntrinsic(name == "abs" ? Intrinsic::abs
                                                         : Intrinsic::ctlz,
                                           input(0), builder.getFalse());
    if (name == "popc" || name == "brev")
      return builder.CreateUnaryIntrinsic(
          name == "popc" ? Intrinsic::ctpop : Intrinsic::bitreverse, input(0));
    if (name == "neg" || name == "not" || name == "cnot")
      return name == "neg" ? builder.CreateNeg(input(0))
             : name == "not"
                 ? builder.CreateNot(input(0))
                 : builder.CreateZExt(builder.CreateIsNull(input(0)), type);
    if (name == "shl" || name == "shr")
      return shift(input(0), input(1, word), name == "shl", isSigned);
    if (name == "bfe" || name == "bfi")
      return moveField();
    if (name == "sad")
      return registers.lower(isSigned ? "sad.i" : "sad.ui",
                             {input(0), input(1), input(2)}, type);
    if (name == "bfind")
      return registers.lower(isSigned ? "flo.s" : "flo.u",
                             {input(0), builder.getInt1(take("shiftamt"))},
                             word);
    if (type != word)
      return nullptr;
    if (name == "shf") {
      const bool isLeft = take("l") || !take("r");
      return registers.lower((isLeft ? "fshl" : "fshr") + takeAll(),
                             {input(1), input(0), input(2)}, word);
    }
    if (name == "prmt")
      return registers.lower(name + takeAll(), {input(0), input(1), input(2)},
                             word);
    if (name == "dp4a")
      return registers.lower("idp4a." + types[0].take_front() + "." +
                                 types.back().take_front(),
                             {input(0), input(1), input(2)}, word);
    return name == "lop3" ? lookUpBits() : nullptr;
  }

  PtxRegisters &registers;
  Builder &builder;
  const PtxInstruction &ptx;
  const StringRef name;
  SmallVector<StringRef> types, modifiers;
  /// Of the inputs.
  Type *type = nullptr;
  Type *const word = builder.getInt32Ty();
  bool isSigned = false;
  size_t inputCount = 0;
};

} // namespace

bool lowerPtxArithmetic(PtxRegisters &registers,
                        const PtxInstruction &instruction) {
  return PtxArithmetic(registers, instruction).lower();
}

} // namespace mgpu::backend::cpu::jit
