#include "Backend/Cpu/Jit/Pointers.h"

#include "Backend/Cpu/Jit/Calls.h"

#include <llvm/Analysis/ValueTracking.h>

using namespace llvm;

namespace mgpu::backend::cpu::jit {

Value *Pointers::translate(Value *root) {
  if (isa<AllocaInst>(root))
    return root;
  auto *definition = dyn_cast<Instruction>(root);
  Builder builder(
      definition ? definition->getNextNode()
                 : &*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  Type *bits = function.getDataLayout().getIntPtrType(builder.getContext());
  auto field = [&](size_t offset) {
    Value *value = builder.loadFromBlock(bits, offset);
    auto *lanes = dyn_cast<VectorType>(root->getType());
    return lanes ? builder.CreateVectorSplat(lanes->getElementCount(), value)
                 : value;
  };
  Value *span = field(offsetof(Block, aliasSpan));
  Value *isAlias = builder.CreateICmpULT(
      builder.CreateSub(builder.CreatePtrToInt(root, span->getType()),
                        field(offsetof(Block, aliasBegin))),
      span);
  return builder.CreatePtrAdd(
      root, builder.CreateSelect(isAlias, builder.CreateNeg(span),
                                 Constant::getNullValue(span->getType())));
}

Pointers::Twin Pointers::twinOf(Value *pointer) {
  if (auto known = twins.find(pointer); known != twins.end())
    return known->second;
  // Roots of all address spaces must meet in one phi.
  Type *generic = pointer->getType()->getWithNewType(
      PointerType::getUnqual(pointer->getContext()));
  auto asRoot = [&](Value *root, Instruction *before) {
    IRBuilder<> builder(before);
    if (auto *lanes = dyn_cast<VectorType>(generic);
        lanes && !root->getType()->isVectorTy())
      root = builder.CreateVectorSplat(lanes->getElementCount(), root);
    return builder.CreateAddrSpaceCast(root, generic);
  };
  auto *original = dyn_cast<Instruction>(pointer);
  auto copy = [&] {
    Instruction *twin = original->clone();
    twin->insertBefore(original->getIterator());
    return twin;
  };
  if (isa<GetElementPtrInst, AddrSpaceCastInst>(pointer)) {
    const Twin base = twinOf(original->getOperand(0));
    // A loop may have led back here.
    if (auto known = twins.find(pointer); known != twins.end())
      return known->second;
    Instruction *twin = copy();
    twin->setOperand(0, base.pointer);
    return twins[pointer] = {twin, asRoot(base.root, twin)};
  }
  if (auto *choice = dyn_cast<SelectInst>(pointer)) {
    const Twin one = twinOf(choice->getTrueValue()),
               other = twinOf(choice->getFalseValue());
    IRBuilder<> builder(choice);
    return twins[pointer] = {builder.CreateSelect(choice->getCondition(),
                                                  one.pointer, other.pointer),
                             builder.CreateSelect(choice->getCondition(),
                                                  one.root, other.root)};
  }
  if (auto *merge = dyn_cast<PHINode>(pointer)) {
    auto *twin = cast<PHINode>(copy());
    PHINode *root =
        IRBuilder<>(merge).CreatePHI(generic, merge->getNumIncomingValues());
    twins[pointer] = {twin, root};
    for (unsigned i = 0; i < merge->getNumIncomingValues(); ++i) {
      const Twin incoming = twinOf(merge->getIncomingValue(i));
      twin->setIncomingValue(i, incoming.pointer);
      root->addIncoming(incoming.root, merge->getIncomingBlock(i));
    }
    return {twin, root};
  }
  Value *variable =
      isa<Constant>(pointer) ? getUnderlyingObject(pointer) : nullptr;
  if (isa_and_present<GlobalValue>(variable))
    return twins[pointer] = {pointer,
                             ConstantExpr::getPointerBitCastOrAddrSpaceCast(
                                 cast<Constant>(variable), generic)};
  Value *twin = translate(pointer);
  return twins[pointer] = {
             twin, asRoot(twin, cast<Instruction>(twin)->getNextNode())};
}

} // namespace mgpu::backend::cpu::jit
