#include "Backend/Cpu/Jit/Functions.h"

#include "Backend/Cpu/Jit/Lines.h"
#include "Backend/Cpu/Jit/PendingProducts.h"
#include "Backend/Cpu/Jit/Ptx.h"

#include <llvm/ADT/SCCIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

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

Value *lowerIntrinsic(Builder &builder, const Operation &op) {
  for (auto *lower :
       {lowerThreadIntrinsic, lowerAsyncIntrinsic, lowerMatrixIntrinsic,
        lowerIntegerIntrinsic, lowerNarrowing})
    if (Value *result = lower(builder, op))
      return result;
  return lowerMathIntrinsic(builder, op);
}

static Value *lowerExternal(Builder &builder, Operation op) {
  StringRef &name = op.name;
  const ArrayRef<Value *> operands = op.operands;
  // Asked of the GPU's compiler; 0 selects libdevice's portable code.
  if (name == "__nvvm_reflect" || name == "llvm.nvvm.reflect")
    return builder.getInt32(0);
  if (name.consume_front("llvm.nvvm."))
    return lowerIntrinsic(builder, op);
  if (name.consume_front("__nv_"))
    return lowerLibdeviceCall(builder, op);
  if (name == "vprintf" && operands.size() == 2)
    return builder.callExternal("mgpu.print", op.type, operands);
  if (name == "__assertfail" && operands.size() >= 3)
    return builder.callDevice("failAssertion", op.type, operands.take_front(3));
  if ((name == "malloc" || name == "free") && operands.size() == 1)
    return builder.callDevice(name, op.type, operands);
  return nullptr;
}

/// Gives what it cannot replace, or nothing.
static std::string lowerCall(CallInst &call, Sites &sites,
                             std::vector<AllocaInst *> &ptxRegisters) {
  Builder builder(&call);
  StringRef name = call.getCalledOperand()->getName();
  const Operation op{name, to_vector_of<Value *>(call.args()), call.getType(),
                     call, sites};
  Value *result = nullptr;
  if (const auto *code = dyn_cast<InlineAsm>(call.getCalledOperand())) {
    // An empty one only keeps the compiler from moving memory accesses.
    if (code->getAsmString().trim().empty() && call.arg_empty() &&
        op.type->isVoidTy())
      return "";
    try {
      result = lowerPtx(builder, op, ptxRegisters);
    } catch (const UnsupportedPtx &refusal) {
      return "the inline PTX '" + refusal.statement.substr(0, 200) + "'";
    }
  } else {
    const auto *callee = dyn_cast<Function>(call.getCalledOperand());
    if (!callee || !callee->isDeclaration() ||
        (callee->isIntrinsic() && !callee->isTargetIntrinsic() &&
         !name.starts_with("llvm.nvvm.")))
      return "";
    result = lowerExternal(builder, op);
    if (!result)
      return name.consume_front("llvm.")
                 ? "the instruction " + name.str()
                 : "a call of '" + name.str() +
                       "', which the module does not define";
  }
  if (!op.type->isVoidTy())
    call.replaceAllUsesWith(result);
  call.eraseFromParent();
  return "";
}

std::string lowerCalls(Function &function, Sites &sites) {
  if (function.isVarArg())
    return "the variadic function '" + function.getName().str() + "'";
  std::vector<AllocaInst *> ptxRegisters;
  for (CallInst *call : callsIn(function))
    if (std::string refusal = lowerCall(*call, sites, ptxRegisters);
        !refusal.empty())
      return placeOf(*call).empty() ? refusal
                                    : refusal + " at " + placeOf(*call);
  if (!ptxRegisters.empty()) {
    DominatorTree dominators(function);
    PromoteMemToReg(ptxRegisters, dominators);
  }
  guardPendingProducts(function, sites);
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
