#include "Backend/Cpu/Jit/Unwritten.h"

#include "Backend/Cpu/Jit/Calls.h"

#include <llvm/ADT/SmallVectorExtras.h>

using namespace llvm;

namespace mgpu::backend::cpu::jit {

Type *typeOfMarks(Type *type, const DataLayout &layout) {
  if (auto *array = dyn_cast<ArrayType>(type))
    return ArrayType::get(typeOfMarks(array->getElementType(), layout),
                          array->getNumElements());
  if (auto *record = dyn_cast<StructType>(type))
    return StructType::get(
        type->getContext(),
        map_to_vector(record->elements(),
                      [&](Type *field) { return typeOfMarks(field, layout); }),
        record->isPacked());
  return type->getWithNewType(Type::getIntNTy(
      type->getContext(), layout.getTypeSizeInBits(type->getScalarType())));
}

Value *isAnyMarked(IRBuilder<> &builder, Value *marks) {
  Type *type = marks->getType();
  if (!type->isAggregateType())
    return builder.CreateIsNotNull(
        type->isVectorTy() ? builder.CreateOrReduce(marks) : marks);
  Value *any = builder.getFalse();
  const uint64_t count = type->isArrayTy() ? type->getArrayNumElements()
                                           : type->getStructNumElements();
  for (unsigned i = 0; i < count; ++i)
    any = builder.CreateOr(
        any, isAnyMarked(builder, builder.CreateExtractValue(marks, i)));
  return any;
}

/// True if the user's marks are what it would give for its operands' marks.
static bool isMoved(const Use &use) {
  const User *user = use.getUser();
  const unsigned operand = use.getOperandNo();
  if (isa<SelectInst>(user))
    return operand != 0;
  if (isa<InsertElementInst>(user))
    return operand != 2;
  if (isa<ExtractElementInst>(user))
    return operand == 0;
  // LLVM takes a small vector apart with shifts.
  if (isa<LShrOperator>(user))
    return operand == 0 && isa<Constant>(user->getOperand(1));
  return isa<PHINode, BitCastInst, FreezeInst, TruncInst, ZExtInst,
             ShuffleVectorInst, InsertValueInst, ExtractValueInst>(user);
}

/// A store or a shuffle. The marks do not follow the latter.
static bool isSentAway(const Use &use) {
  const auto *call = dyn_cast<CallInst>(use.getUser());
  if (!call || call->getCalledOperand()->getName() != stopName)
    return isa<StoreInst>(use.getUser()) && use.getOperandNo() == 0;
  const auto stop =
      Stop(cast<ConstantInt>(call->getArgOperand(0))->getZExtValue());
  return stop >= Stop::ShuffleIndex && stop <= Stop::ShuffleXor &&
         use.getOperandNo() == call->arg_size() - 1;
}

std::vector<Use *> followMarks(MapVector<Value *, Value *> &marks) {
  std::vector<Use *> computing;
  const size_t loadCount = marks.size();
  for (size_t i = 0; i < marks.size(); ++i) {
    for (Use &use : marks.begin()[i].first->uses()) {
      auto *user = cast<Instruction>(use.getUser());
      if (!isMoved(use)) {
        if (!isSentAway(use))
          computing.push_back(&use);
      } else if (!marks.contains(user)) {
        marks[user] = nullptr;
      }
    }
  }
  for (auto &[value, twin] : drop_begin(marks, loadCount)) {
    auto *original = cast<Instruction>(value);
    Instruction *copy = original->clone();
    // A lane that it leaves open would have marks of any value.
    if (auto *shuffle = dyn_cast<ShuffleVectorInst>(copy)) {
      SmallVector<int> lanes(shuffle->getShuffleMask());
      replace(lanes, PoisonMaskElem, std::max(*max_element(lanes), 0));
      shuffle->setShuffleMask(lanes);
    }
    if (isa<FPMathOperator>(copy))
      copy->copyFastMathFlags(FastMathFlags());
    copy->dropPoisonGeneratingAnnotations();
    copy->dropUnknownNonDebugMetadata();
    copy->mutateType(
        typeOfMarks(original->getType(), original->getDataLayout()));
    copy->insertBefore(original->getIterator());
    twin = copy;
  }
  for (auto &[value, twin] : drop_begin(marks, loadCount))
    for (Use &operand : cast<Instruction>(twin)->operands())
      if (Value *known = marks.lookup(operand); known && isMoved(operand))
        operand.set(known);
      else if (isMoved(operand))
        operand.set(Constant::getNullValue(typeOfMarks(
            operand->getType(), cast<Instruction>(value)->getDataLayout())));
  return computing;
}

} // namespace mgpu::backend::cpu::jit
