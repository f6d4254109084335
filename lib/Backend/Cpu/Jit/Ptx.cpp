#include "Backend/Cpu/Jit/Ptx.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/Support/Regex.h>

using namespace llvm;

namespace mgpu::backend::cpu::jit {

template <typename Thing>
static Thing requirePtx(Thing thing) {
  if (!thing)
    throw UnsupportedPtx();
  return thing;
}

ArrayRef<StringRef> PtxInstruction::operand(size_t index) const {
  requirePtx(index < operands.size() && !operands[index].empty());
  return operands[index];
}

AllocaInst *PtxRegisters::declare(StringRef name, unsigned bits) {
  IRBuilder<> entry(
      &builder.GetInsertBlock()->getParent()->getEntryBlock().front());
  AllocaInst *variable = variables.emplace_back(
      entry.CreateAlloca(entry.getIntNTy(requirePtx(bits))));
  builder.CreateStore(builder.getIntN(bits, 0), variable);
  return all[name] = variable;
}

void PtxRegisters::leaveScope() {
  requirePtx(!outer.empty());
  all = std::move(outer.back());
  outer.pop_back();
}

Value *PtxRegisters::lower(const Twine &name, ArrayRef<Value *> operands,
                           Type *type) {
  return requirePtx(
      lowerIntrinsic(builder, {name.str(), to_vector_of<Value *>(operands),
                               type, call.call, call.sites}));
}

Value *PtxRegisters::readBits(StringRef name, Type *type) {
  if (AllocaInst *variable = all.lookup(name))
    return builder.CreateLoad(variable->getAllocatedType(), variable);
  if (name.consume_front("!"))
    return builder.CreateIsNull(read(name));
  if (name == "%is_explicit_cluster")
    return lower(name.drop_front(), {}, builder.getInt1Ty());
  if (name.consume_front("%")) {
    std::string dotted = name.str();
    if (!name.ends_with("_size"))
      replace(dotted, '_', '.');
    return lower("read.ptx.sreg." + dotted, {},
                 builder.getIntNTy(
                     name == "clock64" || name == "globaltimer" ? 64 : 32));
  }
  if (name == "WARP_SZ")
    return builder.getInt32(warpSize);
  uint64_t bits = 0;
  double number = 0;
  if (const bool isSingle = name.consume_front_insensitive("0f");
      isSingle || name.consume_front_insensitive("0d")) {
    requirePtx(to_integer(name, bits, 16));
    number = isSingle ? std::bit_cast<float>(uint32_t(bits))
                      : std::bit_cast<double>(bits);
    if (!type || type->getPrimitiveSizeInBits() == (isSingle ? 32 : 64))
      return builder.getIntN(isSingle ? 32 : 64, bits);
  } else if (!type || !type->isFloatingPointTy()) {
    const bool isNegative = name.consume_front("-");
    requirePtx(to_integer(name.rtrim('U'), bits));
    return builder.getInt64(isNegative ? -bits : bits);
  } else {
    requirePtx(to_float(name, number));
  }
  requirePtx(type->isFloatingPointTy());
  return builder.getInt(cast<ConstantFP>(ConstantFP::get(type, number))
                            ->getValue()
                            .bitcastToAPInt());
}

Value *PtxRegisters::read(StringRef name, Type *type) {
  Value *bits = readBits(name, type);
  if (!type)
    return bits;
  if (type->isIntegerTy(1))
    return builder.CreateIsNotNull(bits);
  return builder.CreateBitCast(
      builder.CreateZExtOrTrunc(
          bits, builder.getIntNTy(type->getPrimitiveSizeInBits())),
      type);
}

void PtxRegisters::write(StringRef name, Value *value, bool isSigned) {
  if (name == "_")
    return;
  AllocaInst *variable = requirePtx(all.lookup(name));
  value = builder.CreateBitCast(
      value, builder.getIntNTy(requirePtx(
                 value->getType()->getPrimitiveSizeInBits().getFixedValue())));
  builder.CreateStore(
      builder.CreateIntCast(value, variable->getAllocatedType(), isSigned),
      variable);
}

namespace {

PtxInstruction parsePtx(StringRef text) {
  PtxInstruction parsed{text.take_until(
      [](char c) { return isSpace(c) || StringRef("$%{[").contains(c); })};
  parsed.opcode.split(parsed.words, '.');
  text = text.drop_front(parsed.opcode.size()).trim();
  while (!text.empty()) {
    int depth = 0;
    const StringRef operand = text.take_until([&](char c) {
      depth += int(c == '{' || c == '[') - int(c == '}' || c == ']');
      return c == ',' && depth == 0;
    });
    SplitString(operand, parsed.operands.emplace_back(), "{}[],| \t\r\n");
    text = text.substr(operand.size() + 1);
  }
  return parsed;
}

class PtxLowering {
public:
  PtxLowering(Builder &builder, const Operation &call,
              std::vector<AllocaInst *> &variables)
      : builder(builder), call(call), registers(builder, call, variables) {}

  Value *run() {
    const auto *code = cast<InlineAsm>(call.call.getCalledOperand());
    std::string text = code->getAsmString().str();
    // Comments and ${:uid} go, and ${0} is $0.
    static const Regex spelling(
        R"(\$\{([0-9]+)\}|\$\{:uid\}|/\*([^*]|\*+[^*/])*\*+/|//[[:print:][:blank:]]*)");
    for (SmallVector<StringRef> parts; spelling.match(text, &parts);)
      text = spelling.sub(parts[1].empty() ? "" : "$\\1", text);
    StringRef statement = text;
    try {
      bindOperands(*code);
      registers.declare(ptxCarry, /*bits=*/1);
      for (StringRef next : split(text, ';'))
        lowerStatement(statement = next);
      for (const auto &[name, block] : labels)
        requirePtx(!isa<UnreachableInst>(block->getTerminator()));
    } catch (UnsupportedPtx &refusal) {
      statement = statement.trim(" \t\r\n{}");
      refusal.statement = statement.empty() ? StringRef(text).trim().str()
                                            : statement.str() + ";";
      throw;
    }
    return readResults();
  }

private:
  unsigned bitsOf(Type *type) const {
    return type->isPointerTy() ? 64
                               : type->getPrimitiveSizeInBits().getFixedValue();
  }
  static std::string nameOf(size_t operand) {
    return "$" + std::to_string(operand);
  }

  void bindOperands(const InlineAsm &code) {
    const InlineAsm::ConstraintInfoVector constraints = code.ParseConstraints();
    const ArrayRef<Type *> results =
        call.type->isStructTy() ? call.type->subtypes() : ArrayRef(call.type);
    Value *const *input = call.operands.begin();
    for (auto [index, constraint] : enumerate(constraints)) {
      requirePtx(!constraint.isIndirect);
      if (constraint.Type == InlineAsm::isOutput)
        registers.declare(nameOf(index), bitsOf(results[index]));
      if (constraint.Type != InlineAsm::isInput)
        continue;
      Value *value = *input++;
      if (value->getType()->isPointerTy())
        value = builder.CreatePtrToInt(value, builder.getInt64Ty());
      // A constant stands in the text, and so keeps its sign at any width.
      const bool isNumber =
          constraint.Codes[0] == "n" && !value->getType()->isIntegerTy(1);
      registers.declare(nameOf(index),
                        isNumber ? 64 : bitsOf(value->getType()));
      registers.write(nameOf(index), value, isNumber);
      if (isDigit(constraint.Codes[0][0]))
        registers.write("$" + constraint.Codes[0], value);
    }
  }

  Value *readResults() {
    auto read = [&](size_t index, Type *type) {
      return type->isPointerTy()
                 ? builder.CreateIntToPtr(registers.read(nameOf(index)), type)
                 : registers.read(nameOf(index), type);
    };
    if (!call.type->isStructTy())
      return call.type->isVoidTy() ? builder.getTrue() : read(0, call.type);
    Value *all = PoisonValue::get(call.type);
    for (auto [index, type] : enumerate(call.type->subtypes()))
      all = builder.CreateInsertValue(all, read(index, type), index);
    return all;
  }

  /// Sends the code so far to the label. Gives that one, and what follows.
  std::pair<BasicBlock *, BasicBlock *> jumpTo(StringRef name) {
    Instruction *next = &*builder.GetInsertPoint();
    BasicBlock *&label = labels[name], *before = next->getParent();
    if (!label)
      IRBuilder<>(label = BasicBlock::Create(builder.getContext(), "",
                                             before->getParent()))
          .CreateUnreachable();
    BasicBlock *after = before->splitBasicBlock(next);
    before->getTerminator()->setSuccessor(0, label);
    builder.SetInsertPoint(next);
    return {label, after};
  }

  void leaveScope() {
    registers.leaveScope();
    for (auto &label : make_early_inc_range(labels))
      if (depthOfLabels.lookup(label.getKey()) > registers.depth()) {
        depthOfLabels.erase(label.getKey());
        labels.erase(label.getKey());
      }
  }

  void lowerStatement(StringRef text) {
    static const Regex labelled("^([A-Za-z0-9_$]+) *:([^:].*)?$");
    for (text = text.ltrim(); text.starts_with("{") || text.starts_with("}");
         text = text.drop_front().ltrim())
      text[0] == '{' ? registers.enterScope() : leaveScope();
    if (SmallVector<StringRef> parts; labelled.match(text, &parts)) {
      auto [label, after] = jumpTo(parts[1]);
      requirePtx(isa<UnreachableInst>(label->getTerminator()));
      depthOfLabels[parts[1]] = registers.depth();
      ReplaceInstWithInst(label->getTerminator(), BranchInst::Create(after));
      return lowerStatement(parts[2]);
    }
    if (text.consume_front("@")) {
      const auto [predicate, rest] = getToken(text);
      return builder.doIf(registers.read(predicate, builder.getInt1Ty()),
                          [&, rest = rest] { lowerStatement(rest); });
    }
    if (text.consume_front(".reg"))
      declare(parsePtx(text.ltrim()));
    else if (!text.empty())
      lowerInstruction(parsePtx(text));
  }

  void declare(const PtxInstruction &declaration) {
    unsigned bits = 1;
    requirePtx(declaration.words.size() == 2);
    if (!declaration.has("pred"))
      requirePtx(to_integer(declaration.words[1].drop_until(isDigit).take_while(
                                isDigit),
                            bits) &&
                 bits <= 64);
    for (size_t i = 0; i < declaration.operands.size(); ++i) {
      const auto [name, range] = declaration.operand(i)[0].split('<');
      uint8_t count = 1;
      requirePtx(range.empty() || to_integer(range.drop_back(), count));
      for (int number = 0; number < count; ++number)
        registers.declare(name.str() +
                              (range.empty() ? "" : std::to_string(number)),
                          bits << declaration.opcode.ends_with("x2"));
    }
  }

  Value *pointerAt(StringRef name, bool isShared) {
    const auto [base, offset] = name.split('+');
    Value *address = registers.read(base, builder.getInt64Ty());
    if (!offset.empty())
      address = builder.CreateAdd(address,
                                  registers.read(offset, builder.getInt64Ty()));
    return builder.CreateIntToPtr(address,
                                  builder.getPtrTy(isShared ? sharedSpace : 0));
  }

  SmallVector<Value *> readAll(ArrayRef<StringRef> names, Type *type) {
    return map_to_vector(
        names, [&](StringRef name) { return registers.read(name, type); });
  }

  void lowerInstruction(const PtxInstruction &ptx) {
    const StringRef name = ptx.words[0];
    Type *word = builder.getInt32Ty();
    if (name == "bra")
      jumpTo(ptx.operand(0)[0]);
    else if (name == "mbarrier")
      lowerBarrier(ptx);
    else if (ptx.opcode.starts_with("cp.async.bulk.tensor."))
      lowerTensorCopy(ptx);
    else if (name == "mma" || ptx.has("mma_async"))
      lowerProduct(ptx);
    else if (ptx.opcode == "bar.arrive")
      registers.lower("barrier.cta.arrive.count",
                      {registers.read(ptx.operand(0)[0], word),
                       registers.read(ptx.operand(1)[0], word)},
                      builder.getVoidTy());
    else if (name == "wgmma" || name == "prefetch" ||
             ptx.opcode.starts_with("fence.proxy."))
      registers.lower(ptx.opcode,
                      readAll(ptx.has("wait_group")
                                  ? ptx.operand(0).take_front()
                                  : ArrayRef<StringRef>(),
                              word),
                      builder.getVoidTy());
    else
      requirePtx(lowerPtxArithmetic(registers, ptx));
  }

  void lowerBarrier(const PtxInstruction &ptx) {
    const bool tests = ptx.has("try_wait") || ptx.has("test_wait"),
               hasResult = tests || ptx.has("arrive");
    requirePtx(hasResult || ptx.has("init"));
    SmallVector<Value *> operands = {
        pointerAt(ptx.operand(hasResult)[0], ptx.opcode.contains(".shared"))};
    requirePtx(ptx.operand(hasResult).size() == 1);
    if (ptx.operands.size() > 1U + hasResult)
      operands.push_back(
          registers.read(ptx.operand(1 + hasResult)[0], builder.getInt32Ty()));
    std::string dotted = ptx.opcode.str();
    replace(dotted, '_', '.');
    Value *result = registers.lower(
        dotted, operands, tests ? builder.getInt1Ty() : builder.getInt64Ty());
    if (hasResult)
      registers.write(ptx.operand(0)[0], result);
  }

  void lowerTensorCopy(const PtxInstruction &ptx) {
    const bool isLoad = !ptx.has("bulk_group"),
               multicasts = ptx.has("multicast::cluster");
    const ArrayRef<StringRef> map = ptx.operand(isLoad);
    const std::string rank = std::to_string(map.size() - 1) + "d";
    requirePtx(
        ptx.has(rank) && map.size() <= 6 && !ptx.opcode.contains("im2col") &&
        !ptx.opcode.contains("tile::") && !ptx.opcode.contains("cta_group"));
    SmallVector<Value *> operands = {
        pointerAt(ptx.operand(!isLoad)[0], /*isShared=*/true)};
    if (isLoad)
      operands.push_back(pointerAt(ptx.operand(2)[0], /*isShared=*/true));
    operands.push_back(pointerAt(map[0], /*isShared=*/false));
    append_range(operands, readAll(map.drop_front(), builder.getInt32Ty()));
    operands.append({registers.read(multicasts ? ptx.operand(3)[0] : "0",
                                    builder.getInt16Ty()),
                     builder.getInt64(0), builder.getInt1(multicasts),
                     builder.getFalse(), builder.getInt32(0)});
    registers.lower(Twine("cp.async.bulk.tensor.") + (isLoad ? "g2s" : "s2g") +
                        ".tile." + rank,
                    operands, builder.getVoidTy());
  }

  void lowerProduct(const PtxInstruction &ptx) {
    SmallVector<Value *> operands;
    const ArrayRef<StringRef> results = ptx.operand(0);
    // Only wgmma adds to its results.
    for (size_t i = ptx.has("mma"); i < ptx.operands.size(); ++i)
      append_range(operands, readAll(ptx.operand(i), /*type=*/nullptr));
    const SmallVector<Type *> fields(results.size(),
                                     registers.read(results[0])->getType());
    Value *all = registers.lower(
        ptx.opcode.contains("sp::") ? (ptx.opcode + ".sp").str()
                                    : ptx.opcode.str(),
        operands, StructType::get(builder.getContext(), fields));
    for (auto [index, name] : enumerate(results))
      registers.write(name, builder.CreateExtractValue(all, index));
  }

  Builder &builder;
  const Operation &call;
  PtxRegisters registers;
  StringMap<BasicBlock *> labels;
  /// Of those that are defined.
  StringMap<size_t> depthOfLabels;
};

} // namespace

Value *lowerPtx(Builder &builder, const Operation &call,
                std::vector<AllocaInst *> &variables) {
  return PtxLowering(builder, call, variables).run();
}

} // namespace mgpu::backend::cpu::jit
