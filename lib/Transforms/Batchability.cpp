#include "Transforms/Batchability.h"

#include "Transforms/KernelCode.h"

#include <mlir/Dialect/ControlFlow/IR/ControlFlowOps.h>
#include <mlir/Dialect/LLVMIR/LLVMDialect.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/Dialect/NVGPU/IR/NVGPUDialect.h>

using namespace mlir;

namespace mgpu::transforms {

static bool isWork(Operation *op) {
  return isa<gpu::AsyncOpInterface, gpu::SetDefaultDeviceOp,
             nvgpu::TmaCreateDescriptorOp>(op) ||
         isMemRefCall(op);
}

/// True for what a memref operation returns, if only that had the new stream.
static bool isStreamOfOneCall(Value token) {
  auto sourceOf = [](Value value) {
    Operation *op = value.hasOneUse() ? value.getDefiningOp() : nullptr;
    return op && (isa<UnrealizedConversionCastOp>(op) || isMemRefCall(op)) &&
                   op->getNumOperands() != 0
               ? op->getOperands().back()
               : nullptr;
  };
  Block *block = token.getUses().begin()->getOwner()->getBlock();
  while (Value source = sourceOf(token))
    token = source;
  auto start = token.getDefiningOp<gpu::WaitOp>();
  return start && start->getBlock() == block && start->getNumOperands() == 0 &&
         token.hasOneUse();
}

/// A wait destroys its token's stream, and a batch hands that handle out again
/// at once. So nothing may use the stream after the wait.
static bool isLastUseOfStream(gpu::WaitOp wait, Value token) {
  auto root = token.getDefiningOp<gpu::AsyncOpInterface>();
  while (root && !isa<gpu::WaitOp>(root) &&
         root.getAsyncDependencies().size() == 1)
    root =
        root.getAsyncDependencies()[0].getDefiningOp<gpu::AsyncOpInterface>();
  Block *block = wait->getBlock();
  if (!root || root->getBlock() != block)
    return false;
  for (SmallVector<Value> tokens{root.getAsyncToken()}; !tokens.empty();)
    for (Operation *user : tokens.pop_back_val().getUsers()) {
      auto next = dyn_cast<gpu::AsyncOpInterface>(user);
      Value result = next ? next.getAsyncToken() : nullptr;
      // A fork takes its event where the token is defined.
      if (user == wait || (result && isa<gpu::WaitOp>(user)))
        continue;
      Operation *place = block->findAncestorOpInBlock(*user);
      if (!result || !place || !place->isBeforeInBlock(wait))
        return false;
      tokens.push_back(result);
    }
  return true;
}

const char *Batchability::whyNotWork(Operation *op) const {
  if (auto wait = dyn_cast<gpu::WaitOp>(op); wait && !wait.getAsyncToken())
    for (Value token : wait.getAsyncDependencies())
      if (!isLastUseOfStream(wait, token) && !isStreamOfOneCall(token))
        return "destroys a stream that may have a later user";
  // The host reads what each pointer but the stream points to.
  if (isMemRefCall(op) && op->getNumOperands() != 0)
    for (Value operand : op->getOperands().drop_back())
      if (isa<LLVM::LLVMPointerType>(operand.getType()) &&
          !memory.isPrivate(operand))
        return "reads a pattern or a descriptor that the device may touch";
  return nullptr;
}

bool Batchability::lendsStack(Operation *op) const {
  return isa<memref::AllocaOp, LLVM::AllocaOp>(op) && !isInKernel(op) &&
         !memory.isPrivate(op->getResult(0));
}

bool Batchability::lendsStack(FunctionOpInterface function) {
  auto [known, isNew] = lenders.try_emplace(function);
  if (isNew)
    known->second =
        holds(function, [&](Operation *op) { return lendsStack(op); });
  return known->second;
}

const char *Batchability::whyNot(Operation *op) {
  if (isa<CallOpInterface>(op))
    return "calls code that the pass cannot see into";
  if (isa<LLVM::InlineAsmOp>(op))
    return "is code that the pass cannot see into";
  if (llvm::any_of(op->getOperandTypes(), llvm::IsaPred<TensorType>))
    return "takes a tensor, whose memory is not known yet";
  if (isa<memref::AtomicRMWOp, memref::GenericAtomicRMWOp>(op))
    return "may signal another thread";
  if (lendsStack(op) ||
      (isa<LLVM::StackRestoreOp>(op) &&
       lendsStack(op->getParentOfType<FunctionOpInterface>())))
    return "manages stack memory that the device may touch";
  // A failed assertion ends the process.
  if (isa<cf::AssertOp, LLVM::StackSaveOp, LLVM::StackRestoreOp>(op))
    return nullptr;

  const char *unknown =
      "has effects that the pass cannot follow, such as output";
  auto declared = dyn_cast<MemoryEffectOpInterface>(op);
  if (!declared)
    return op->hasTrait<OpTrait::HasRecursiveMemoryEffects>() ? nullptr
                                                              : unknown;
  SmallVector<MemoryEffects::EffectInstance> effects;
  declared.getEffects(effects);
  for (const MemoryEffects::EffectInstance &effect : effects) {
    if (isa<MemoryEffects::Allocate>(effect.getEffect()))
      continue;
    if (!effect.getValue())
      return unknown;
    if (!memory.isPrivate(effect.getValue()))
      return "is a host access to memory that the device may touch";
  }
  return nullptr;
}

Verdict Batchability::of(Operation *op) {
  if (op->getName().getDialectNamespace() == "async")
    return {.obstacle = op, .reason = "is an async boundary"};
  if (FunctionOpInterface callee = memory.calleeOf(op))
    return ofBody(callee);
  if (isWork(op)) {
    const char *reason = whyNotWork(op);
    return {
        .hasWork = true, .obstacle = reason ? op : nullptr, .reason = reason};
  }
  Verdict verdict;
  if (const char *reason = whyNot(op))
    verdict = {.obstacle = op, .reason = reason};
  for (Region &region : op->getRegions())
    for (Block &block : region)
      verdict.add(of(block));
  // A batch belongs to a thread, and a later pass may give other regions
  // threads of their own.
  if (verdict.hasWork && !isSequentialControlFlow(op))
    verdict.add(
        {.obstacle = op, .reason = "may run its body on other threads"});
  return verdict;
}

Verdict Batchability::of(Block &block) {
  Verdict verdict;
  for (Operation &op : block)
    verdict.add(of(&op));
  return verdict;
}

Verdict Batchability::ofBody(FunctionOpInterface function) {
  auto [known, isNew] = functions.try_emplace(
      function, Verdict{.obstacle = function, .reason = "is recursive"});
  if (!isNew)
    return known->second;
  Verdict verdict;
  for (Block &block : function.getFunctionBody())
    verdict.add(of(block));
  return functions[function] = verdict;
}

} // namespace mgpu::transforms
