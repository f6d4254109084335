#include "Backend/Cpu/Jit/PendingProducts.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace mgpu::backend::cpu::jit {

static constexpr StringLiteral pendingName = "mgpu.pending",
                               chainedMark = "mgpu.chained";

Value *markAsPending(Builder &builder, Value *result, Value *group) {
  return builder.callExternal(pendingName, result->getType(), {result, group});
}

void markAsChained(StoreInst &store) {
  store.setMetadata(chainedMark, MDNode::get(store.getContext(), {}));
}

void requireProduct(Builder &builder, Site site, Value *group) {
  builder.callDevice("async.requireProduct", builder.getVoidTy(),
                     {builder.wordOf(site), group});
}

namespace {

bool isPendingMark(const Value *value) {
  const auto *call = dyn_cast<CallInst>(value);
  return call && call->getCalledOperand()->getName() == pendingName;
}

/// Each field of an aggregate has a group of its own.
Type *typeOfGroups(Type *type) {
  if (auto *array = dyn_cast<ArrayType>(type))
    return ArrayType::get(typeOfGroups(array->getElementType()),
                          array->getNumElements());
  if (type->isStructTy())
    return StructType::get(type->getContext(),
                           map_to_vector(type->subtypes(), typeOfGroups));
  return Type::getInt32Ty(type->getContext());
}

bool passesOn(const Instruction &user) {
  return !user.isTerminator() && !user.mayWriteToMemory() &&
         !user.getType()->isVoidTy() &&
         !(isa<CallBase>(user) && user.getType()->isAggregateType());
}

/// On a GPU, a function is inlined and a private variable is registers.
bool isFinalUse(const Instruction &user) {
  if (const auto *store = dyn_cast<StoreInst>(&user)) {
    const auto *variable =
        dyn_cast<AllocaInst>(getUnderlyingObject(store->getPointerOperand()));
    return !variable || (variable->hasMetadata(operandsMark) &&
                         !store->hasMetadata(chainedMark));
  }
  const auto *call = dyn_cast<CallBase>(&user);
  return call ? call->getCalledFunction() &&
                    call->getCalledFunction()->isDeclaration()
              : !isa<ReturnInst>(user);
}

class Groups {
public:
  Value *of(Value *value) const {
    Value *known = all.lookup(value);
    return known ? known
                 : Constant::getNullValue(typeOfGroups(value->getType()));
  }

  /// The latest of its operands', aggregates aside.
  Value *latestIn(Builder &builder, Instruction &user) const {
    Value *latest = builder.getInt32(0);
    for (Value *operand : user.operand_values())
      if (all.contains(operand) && !operand->getType()->isAggregateType())
        latest =
            builder.CreateBinaryIntrinsic(Intrinsic::umax, latest, of(operand));
    return latest;
  }

  void add(Instruction &value) {
    Builder builder(&value);
    Type *type = typeOfGroups(value.getType());
    Value *group = nullptr;
    if (isPendingMark(&value))
      group = value.getOperand(1);
    else if (isa<PHINode>(value))
      group = builder.CreatePHI(type, value.getNumOperands());
    else if (auto *insert = dyn_cast<InsertValueInst>(&value))
      group = builder.CreateInsertValue(of(value.getOperand(0)),
                                        of(value.getOperand(1)),
                                        insert->getIndices());
    else if (auto *extract = dyn_cast<ExtractValueInst>(&value))
      group = builder.CreateExtractValue(of(value.getOperand(0)),
                                         extract->getIndices());
    else if (isa<SelectInst>(value) &&
             value.getOperand(0)->getType()->isIntegerTy())
      group = builder.CreateSelect(value.getOperand(0), of(value.getOperand(1)),
                                   of(value.getOperand(2)));
    else
      group = type->isAggregateType() ? Constant::getNullValue(type)
                                      : latestIn(builder, value);
    all[&value] = group;
  }

private:
  DenseMap<Value *, Value *> all;
};

} // namespace

void guardPendingProducts(Function &function, Sites &sites) {
  if (!function.getParent()->getFunction(pendingName))
    return;
  removeUnreachableBlocks(function);
  SetVector<Instruction *> pending, uses;
  pending.insert_range(make_filter_range(
      make_pointer_range(instructions(function)), isPendingMark));
  for (size_t i = 0; i < pending.size(); ++i)
    for (User *user : pending[i]->users())
      (passesOn(*cast<Instruction>(user)) ? pending : uses)
          .insert(cast<Instruction>(user));
  Groups groups;
  for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&function))
    for (Instruction &instruction : *block)
      if (pending.contains(&instruction))
        groups.add(instruction);
  for (Instruction *value : pending)
    if (auto *merge = dyn_cast<PHINode>(value))
      for (auto [incoming, block] :
           zip(merge->incoming_values(), merge->blocks()))
        cast<PHINode>(groups.of(merge))
            ->addIncoming(groups.of(incoming), block);
  for (Instruction *user : uses)
    if (Builder builder(user); isFinalUse(*user))
      requireProduct(builder, sites.of(*user), groups.latestIn(builder, *user));
  for (Instruction *value : pending) {
    if (!isPendingMark(value))
      continue;
    value->replaceAllUsesWith(value->getOperand(0));
    value->eraseFromParent();
  }
}

} // namespace mgpu::backend::cpu::jit
