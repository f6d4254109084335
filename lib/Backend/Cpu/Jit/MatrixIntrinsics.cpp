#include "Backend/Cpu/Jit/Calls.h"
#include "Backend/Cpu/Jit/PendingProducts.h"
#include "Backend/Cpu/Matrix/Fragments.h"

#include <llvm/ADT/StringExtras.h>

#include <cstring>

using namespace llvm;

namespace mgpu::backend::cpu::jit {

namespace {

SmallVector<Type *> fieldsOf(Type *type) {
  return type->isStructTy() ? to_vector_of<Type *>(type->subtypes())
                            : SmallVector<Type *>(!type->isVoidTy(), type);
}

uint64_t bytesOf(Type *type) { return type->getPrimitiveSizeInBits() / 8; }

class MatrixLowering {
public:
  MatrixLowering(Builder &builder, const Operation &op)
      : builder(builder), op(op), operands(op.operands) {
    // The device compares forms byte by byte.
    std::memset(&form, 0, sizeof form);
  }

  Value *lower() {
    readName();
    if (op.has("wgmma") && (op.has("commit_group") || op.has("wait_group"))) {
      form.kind = op.has("commit_group") ? Form::WgmmaCommit : Form::WgmmaWait;
      return run(/*registers=*/{}, operands);
    }
    if (op.has("ldmatrix") || op.has("stmatrix"))
      return op.has("m8n8") ? moveMatrices() : nullptr;
    if (types.empty() || form.k == 0 || op.name.contains("kind") ||
        op.has("block"))
      return nullptr;
    form.kind = op.has("wgmma")  ? Form::Wgmma
                : op.has("wmma") ? Form::Wmma
                                 : Form::Mma;
    if (op.has("load") || op.has("store"))
      return moveFragment();
    assignTypes();
    return form.kind == Form::Wgmma ? multiplyInWarpgroup() : multiply();
  }

private:
  void readName() {
    SmallVector<StringRef> layouts;
    for (StringRef word : split(op.name, '.')) {
      if (std::optional<Element> type = elementNamed(word))
        types.push_back(*type);
      else if (word == "row" || word == "col")
        layouts.push_back(word);
      else if (word.consume_front("m") && !word.consumeInteger(10, form.m) &&
               word.consume_front("n") && !word.consumeInteger(10, form.n) &&
               word.consume_front("k"))
        to_integer(word, form.k);
    }
    form.transposesA =
        op.has("trans") || (!layouts.empty() && layouts[0] == "col");
    form.transposesB = layouts.size() == 2 && layouts[1] == "row";
    form.isSparse = op.has("sp");
    form.saturates = op.has("satfinite");
    form.isXor = op.has("xor");
    form.rounding = op.has("rz")   ? Form::TowardZero
                    : op.has("rm") ? Form::Down
                    : op.has("rp") ? Form::Up
                                   : Form::Nearest;
    form.site = op.site();
  }

  /// PTX names the types of D, A, B and any C. An intrinsic leaves out what
  /// follows from the others.
  void assignTypes() {
    if (types.size() >= 3) {
      std::tie(form.d, form.a, form.b) = std::tie(types[0], types[1], types[2]);
      form.c = types[types.size() == 3 ? 0 : 3];
    } else if (types[0] == Element::F16 || types[0] == Element::F32) {
      form.a = form.b = Element::F16;
      std::tie(form.d, form.c) = std::tie(types.front(), types.back());
    } else {
      std::tie(form.a, form.b) = std::tie(types.front(), types.back());
      form.d = form.c = form.a == Element::F64 ? form.a
                        : isFloat(form.a)      ? Element::F32
                                               : Element::S32;
    }
  }

  /// Whether those are the bytes of the operands' fragments, and the results
  /// those of D's. Inline PTX may say anything.
  bool fits(ArrayRef<Value *> registers, StringRef names) const {
    const int depthBits = form.k * formatOf(form.a).bits >> form.isSparse;
    if (formatOf(form.a).bits != formatOf(form.b).bits ||
        formatOf(form.c).bits < 16 || formatOf(form.d).bits < 16 ||
        (form.kind == Form::Wgmma
             ? form.m != 64 || form.n % 8 != 0 || form.n - 1U >= 256 ||
                   depthBits != 256 || form.isSparse
             : form.kind == Form::Mma &&
                   (!is_contained({8, 16}, form.m) || form.n != 8 ||
                    !is_contained({64, 128, 256, 512, 1024}, depthBits) ||
                    (depthBits > 256 && form.a != Element::F64))))
      return false;
    int64_t given = 0, taken = fragmentOf(form, 'd').bytes;
    for (Value *one : registers)
      given += bytesOf(one->getType());
    for (char name : names)
      given -= fragmentOf(form, name).bytes;
    for (Type *field : fieldsOf(op.type))
      taken -= bytesOf(field);
    return given == 0 && taken == 0;
  }

  /// One for the function, as large as its largest Operands.
  void reserve(uint64_t registerBytes) {
    BasicBlock &entry = builder.GetInsertBlock()->getParent()->getEntryBlock();
    auto found = find_if(entry, [](const Instruction &one) {
      return one.hasMetadata(operandsMark);
    });
    if (found == entry.end()) {
      found = IRBuilder<>(&entry.front())
                  .CreateAlloca(builder.getInt8Ty(), builder.getInt64(0))
                  ->getIterator();
      found->setMetadata(operandsMark, MDNode::get(builder.getContext(), {}));
    }
    buffer = cast<AllocaInst>(found);
    buffer->setAlignment(Align(16));
    buffer->setOperand(
        0, builder.getInt64(std::max(
               cast<ConstantInt>(buffer->getArraySize())->getZExtValue(),
               sizeof(Operands) + registerBytes)));
  }

  Value *at(uint64_t offset) {
    return builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), buffer,
                                              offset);
  }

  /// Gives the stop's result.
  Value *run(ArrayRef<Value *> registers, ArrayRef<Value *> scalars = {}) {
    uint64_t bytes = 0;
    for (Value *one : registers)
      bytes += bytesOf(one->getType());
    // No result is more than 32 bytes longer than the operands.
    reserve(bytes + 32);
    Constant *text = ConstantDataArray::getString(
        builder.getContext(),
        StringRef(reinterpret_cast<char *>(&form), sizeof form),
        /*AddNull=*/false);
    auto *constant = new GlobalVariable(*builder.GetInsertBlock()->getModule(),
                                        text->getType(), /*isConstant=*/true,
                                        GlobalValue::PrivateLinkage, text);
    constant->setAlignment(Align::Of<Form>());
    builder.CreateStore(constant, buffer);
    for (auto [index, scalar] : enumerate(scalars))
      builder.CreateStore(
          builder.CreateZExt(scalar, builder.getInt64Ty()),
          at(offsetof(Operands, scalars) + index * sizeof(uint64_t)));
    for (uint64_t offset = sizeof(Operands); Value *one : registers) {
      StoreInst *store = builder.CreateAlignedStore(one, at(offset), Align(4));
      if (form.kind == Form::Wgmma)
        markAsChained(*store);
      offset += bytesOf(one->getType());
    }
    if (form.kind < Form::Wgmma)
      return builder.stop(Stop::WarpMatrix, builder.addressOf(buffer));
    // Group 0 is always finished, but the call makes the kernel one that has
    // Async.
    requireProduct(builder, form.site, builder.getInt32(0));
    return builder.stop(Stop::WarpgroupMatrix, builder.addressOf(buffer));
  }

  Value *makeResult(function_ref<Value *(Type *, unsigned)> fieldAt) {
    if (!op.type->isStructTy())
      return fieldAt(op.type, 0);
    Value *all = PoisonValue::get(op.type);
    for (auto [index, type] : enumerate(op.type->subtypes()))
      all = builder.CreateInsertValue(all, fieldAt(type, index), index);
    return all;
  }

  /// With a group, they are that one's of wgmma.
  Value *loadResult(Value *group = nullptr) {
    return makeResult([&](Type *type, unsigned index) {
      Value *loaded = builder.CreateAlignedLoad(
          type, at(sizeof(Operands) + index * bytesOf(type)), Align(4));
      return group ? markAsPending(builder, loaded, group) : loaded;
    });
  }

  Value *multiply() {
    const size_t scalarCount =
        std::min<size_t>(form.isSparse ? 2 : 0, operands.size());
    if (!fits(operands.drop_back(scalarCount), "abc"))
      return nullptr;
    run(operands.drop_back(scalarCount), operands.take_back(scalarCount));
    return loadResult();
  }

  /// The operands are those of PTX: D, A, B, and the scales and transpositions.
  Value *multiplyInWarpgroup() {
    const size_t sums = fieldsOf(op.type).size();
    if (operands.size() < sums + 3)
      return nullptr;
    form.hasAInRegisters = !operands[sums]->getType()->isIntegerTy(64);
    const ArrayRef<Value *> registers =
        operands.take_front(sums + (form.hasAInRegisters ? 4 : 0));
    SmallVector<Value *> scalars(form.hasAInRegisters, builder.getInt32(0));
    append_range(scalars, operands.drop_front(registers.size()));
    if (form.hasAInRegisters && scalars.size() == Operands::TransposesB)
      scalars.insert(scalars.end() - 1, builder.getInt32(0));
    if (scalars.size() > Operands::ScalarCount ||
        !fits(registers, form.hasAInRegisters ? "ca" : "c"))
      return nullptr;
    scalars.resize(Operands::ScalarCount, builder.getInt32(0));
    return loadResult(
        builder.CreateTrunc(run(registers, scalars), builder.getInt32Ty()));
  }

  /// A lane reads or writes only the row that it points to.
  Value *moveMatrices() {
    form.kind = op.has("ldmatrix") ? Form::LoadMatrix : Form::StoreMatrix;
    form.m = op.has("x4") ? 4 : op.has("x2") ? 2 : 1;
    Type *row = FixedVectorType::get(builder.getInt32Ty(), 4);
    builder.stop(Stop::WarpSync);
    reserve(bytesOf(row));
    if (form.kind == Form::StoreMatrix)
      run(operands.drop_front());
    builder.doIf(
        builder.CreateICmpULT(builder.lane(), builder.getInt32(8 * form.m)),
        [&] {
          Value *from = operands[0], *to = at(sizeof(Operands));
          if (form.kind == Form::StoreMatrix)
            std::swap(from, to);
          builder.CreateAlignedStore(
              builder.CreateAlignedLoad(row, from, Align(16)), to, Align(16));
        });
    if (form.kind == Form::StoreMatrix)
      return builder.stop(Stop::WarpSync);
    run(/*registers=*/{});
    return loadResult();
  }

  Value *pickOfLane(std::string_view bits) {
    Value *sum = builder.getInt64(0),
          *lane = builder.CreateZExt(builder.lane(), sum->getType());
    for (auto [index, bit] : enumerate(bits))
      if (isDigit(bit))
        sum = builder.CreateOr(
            sum, builder.CreateShl(
                     builder.CreateAnd(builder.CreateLShr(lane, bit - '0'), 1),
                     index));
    return sum;
  }

  /// wmma.load and wmma.store, for which each lane moves its own elements.
  Value *moveFragment() {
    form.a = form.b = form.c = form.d = types[0];
    const Fragment fragment = fragmentOf(form, op.has("a")   ? 'a'
                                               : op.has("b") ? 'b'
                                                             : 'c');
    const bool isByRows = op.has("row"), isStore = op.has("store");
    Value *stride =
        op.has("stride")
            ? builder.CreateSExt(operands.back(), builder.getInt64Ty())
            : builder.getInt64(isByRows ? fragment.columns : fragment.rows);
    const std::string_view outer = isByRows ? fragment.rowBits
                                            : fragment.columnBits,
                           inner = isByRows ? fragment.columnBits
                                            : fragment.rowBits;
    Value *first = builder.CreateAdd(
        builder.CreateMul(pickOfLane(outer), stride), pickOfLane(inner));
    // Elements of less than a byte move by the word.
    const unsigned bits = formatOf(fragment.type).bits,
                   unitBits = bits < 8 ? 32 : bits, perUnit = unitBits / bits;
    Type *unit = builder.getIntNTy(unitBits),
         *word = builder.getIntNTy(std::max(bits, 32U));
    auto pointerTo = [&](uint32_t place) {
      Value *index = builder.CreateAdd(
          builder.CreateAdd(
              first, builder.getInt64(Fragment::pick(inner, 'a', place))),
          builder.CreateMul(builder.getInt64(Fragment::pick(outer, 'a', place)),
                            stride));
      return builder.CreateGEP(unit, operands[0],
                               builder.CreateAShr(index, Log2_32(perUnit)));
    };
    auto *units = FixedVectorType::get(unit, bytesOf(word) / bytesOf(unit));
    const unsigned perWord = units->getNumElements();
    builder.stop(Stop::WarpSync);
    Value *result = nullptr;
    if (isStore)
      for (uint32_t place = 0; place < fragment.count; ++place)
        result = builder.CreateStore(
            builder.CreateExtractElement(
                builder.CreateBitCast(operands[1 + place / perWord], units),
                place % perWord),
            pointerTo(place));
    else
      result = makeResult([&](Type *type, unsigned index) {
        Value *all = PoisonValue::get(units);
        for (unsigned i = 0; i < perWord; ++i)
          all = builder.CreateInsertElement(
              all,
              builder.CreateLoad(unit, pointerTo((index * perWord + i) *
                                                 perUnit % fragment.count)),
              i);
        return builder.CreateBitCast(all, type);
      });
    builder.stop(Stop::WarpSync);
    return result;
  }

  Builder &builder;
  const Operation &op;
  const ArrayRef<Value *> operands;
  Form form;
  SmallVector<Element> types;
  AllocaInst *buffer = nullptr;
};

} // namespace

Value *lowerMatrixIntrinsic(Builder &builder, const Operation &op) {
  return is_contained({"mma", "wmma", "wgmma", "ldmatrix", "stmatrix"},
                      op.name.split('.').first)
             ? MatrixLowering(builder, op).lower()
             : nullptr;
}

} // namespace mgpu::backend::cpu::jit
