#include "Backend/Cpu/Jit/Functions.h"

#include "Backend/Cpu/Jit/Calls.h"
#include "Backend/Cpu/Jit/Lines.h"

#include <llvm/ADT/SCCIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace mgpu::backend::cpu::jit {

static SmallVector<CallInst *> callsIn(Function &function) {
  SmallVector<CallInst *> calls;
  for (Instruction &instruction : instructions(function))
    if (auto *call = dyn_cast<CallInst>(&instruction))
      calls.push_back(call);
  return calls;
}

static FunctionType *withThreadParameters(FunctionType *type) {
  SmallVector<Type *> parameters(type->params());
  parameters.push_back(PointerType::getUnqual(type->getContext()));
  parameters.append(3, Type::getInt32Ty(type->getContext()));
  return FunctionType::get(type->getReturnType(), parameters, type->isVarArg());
}

static void passThreadParameters(CallInst &call) {
  Builder builder(&call);
  SmallVector<Value *> arguments(call.args());
  for (unsigned i = 0; i < threadParameterCount; ++i)
    arguments.push_back(builder.threadParameter(i));
  CallInst *longer =
      builder.CreateCall(withThreadParameters(call.getFunctionType()),
                         call.getCalledOperand(), arguments);
  longer->setAttributes(
      call.getAttributes().removeFnAttributes(call.getContext()));
  call.replaceAllUsesWith(longer);
  call.eraseFromParent();
}

void addThreadParameters(Module &module) {
  SmallVector<Function *> defined;
  for (Function &function : module)
    if (!function.isDeclaration())
      defined.push_back(&function);
  for (Function *&function : defined) {
    Function *longer =
        Function::Create(withThreadParameters(function->getFunctionType()),
                         GlobalValue::InternalLinkage, "", module);
    longer->takeName(function);
    longer->setAttributes(
        function->getAttributes().removeFnAttributes(module.getContext()));
    longer->setDoesNotThrow();
    longer->setSubprogram(function->getSubprogram());
    longer->splice(longer->end(), function);
    for (auto [before, after] : zip(function->args(), longer->args()))
      before.replaceAllUsesWith(&after);
    function->replaceAllUsesWith(longer);
    std::exchange(function, longer)->eraseFromParent();
  }
  for (Function *function : defined) {
    for (CallInst *call : callsIn(*function)) {
      auto *callee = dyn_cast<Function>(call->getCalledOperand());
      if (!call->isInlineAsm() && !call->getFunctionType()->isVarArg() &&
          !(callee && callee->isDeclaration()))
        passThreadParameters(*call);
    }
  }
}

static Value *lowerExternal(Builder &builder, CallInst &call, StringRef name) {
  SmallVector<Value *> operands(call.args());
  // Asked of the GPU's compiler; 0 selects libdevice's portable code.
  if (name == "__nvvm_reflect" || name == "llvm.nvvm.reflect")
    return builder.getInt32(0);
  if (name.consume_front("llvm.nvvm.")) {
    Value *result = lowerThreadIntrinsic(builder, call, name);
    return result ? result : lowerMathIntrinsic(builder, call, name);
  }
  if (name.consume_front("__nv_"))
    return lowerLibdeviceCall(builder, call, name);
  if (name == "vprintf" && operands.size() == 2)
    return builder.callExternal("mgpu.print", call.getType(), operands);
  if (name == "__assertfail" && operands.size() >= 3)
    return builder.callDevice("failAssertion", call.getType(),
                              ArrayRef(operands).take_front(3));
  if ((name == "malloc" || name == "free") && operands.size() == 1)
    return builder.callDevice(name, call.getType(), operands);
  return nullptr;
}

static std::string describeExternal(StringRef name) {
  if (!name.consume_front("llvm.nvvm."))
    return "a call of '" + name.str() + "', which the module does not define";
  const char *family = name.contains("mma") || name.contains("matrix") ||
                               name.starts_with("tcgen05")
                           ? " (tensor cores)"
                       : name.contains("tensor")  ? " (tensor maps)"
                       : name.contains("cluster") ? " (clusters)"
                                                  : "";
  return "the instruction nvvm." + name.str() + family;
}

std::string lowerCalls(Function &function) {
  if (function.isVarArg())
    return "the variadic function '" + function.getName().str() + "'";
  for (CallInst *call : callsIn(function)) {
    Builder builder(call);
    auto placed = [&](const std::string &what) {
      const std::string place = placeOf(*call);
      return place.empty() ? what : what + " at " + place;
    };
    Value *result = nullptr;
    if (auto *code = dyn_cast<InlineAsm>(call->getCalledOperand())) {
      StringRef ptx = code->getAsmString();
      // An empty one only keeps the compiler from moving memory accesses.
      if (ptx.trim().empty() && call->arg_empty() &&
          call->getType()->isVoidTy())
        continue;
      result = lowerBarrierPtx(builder, *call, ptx);
      if (!result)
        result = lowerLibdevicePtx(builder, *call, ptx);
      if (!result)
        return placed("the inline PTX '" + ptx.trim().take_front(200).str() +
                      "'");
    } else {
      auto *callee = dyn_cast<Function>(call->getCalledOperand());
      if (!callee || !callee->isDeclaration() ||
          (callee->isIntrinsic() && !callee->isTargetIntrinsic() &&
           !callee->getName().starts_with("llvm.nvvm.")))
        continue;
      result = lowerExternal(builder, *call, callee->getName());
      if (!result)
        return placed(describeExternal(callee->getName()));
    }
    if (!call->getType()->isVoidTy())
      call->replaceAllUsesWith(result);
    call->eraseFromParent();
  }
  return "";
}

static bool mayPoll(const Instruction &instruction,
                    SmallPtrSetImpl<const Function *> &seen) {
  if (instruction.isAtomic() || instruction.isVolatile())
    return !instruction.use_empty() || isa<FenceInst>(instruction);
  const auto *call = dyn_cast<CallInst>(&instruction);
  const Function *callee = call ? call->getCalledFunction() : nullptr;
  return callee && seen.insert(callee).second &&
         any_of(instructions(*callee),
                [&](const Instruction &inner) { return mayPoll(inner, seen); });
}

void markSpinLoops(Function &function) {
  SmallPtrSet<const BasicBlock *, 8> polling;
  for (auto cycle = scc_begin(&function); !cycle.isAtEnd(); ++cycle) {
    SmallPtrSet<const Function *, 8> seen;
    auto polls = [&](const BasicBlock *block) {
      return any_of(*block,
                    [&](const Instruction &one) { return mayPoll(one, seen); });
    };
    if (cycle.hasCycle() && any_of(*cycle, polls))
      polling.insert_range(*cycle);
  }
  // On the way back, so that a compare-and-swap which succeeds never stops.
  SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> backEdges;
  FindFunctionBackedges(function, backEdges);
  for (auto [from, to] : backEdges) {
    if (!polling.contains(to))
      continue;
    auto *latch = const_cast<BasicBlock *>(from);
    auto *header = const_cast<BasicBlock *>(to);
    Builder builder(SplitEdge(latch, header)->getTerminator());
    builder.callExternal(spinName, builder.getVoidTy(), {});
  }
}

void widenFences(Function &function) {
  for (Instruction &instruction : instructions(function))
    if (auto *fence = dyn_cast<FenceInst>(&instruction))
      fence->setSyncScopeID(SyncScope::System);
}

void hoistAllocas(Function &function) {
  BasicBlock &entry = function.getEntryBlock();
  for (BasicBlock &block : drop_begin(function))
    for (Instruction &instruction : make_early_inc_range(block))
      if (auto *variable = dyn_cast<AllocaInst>(&instruction);
          variable && isa<ConstantInt>(variable->getArraySize()))
        variable->moveBefore(entry, entry.begin());
}

} // namespace mgpu::backend::cpu::jit
