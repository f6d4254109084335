#include "Transforms/Batchability.h"

#include "Transforms/KernelCode.h"

#include <mlir/Dialect/Affine/IR/AffineOps.h>
#include <mlir/Dialect/ControlFlow/IR/ControlFlowOps.h>
#include <mlir/Dialect/LLVMIR/LLVMDialect.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/Dialect/NVGPU/IR/NVGPUDialect.h>
#include <mlir/Dialect/SCF/IR/SCF.h>

using namespace mlir;

namespace mgpu::transforms {

static bool isWork(Operation *op) {
  return isa<gpu::AsyncOpInterface, gpu::SetDefaultDeviceOp,
             nvgpu::TmaCreateDescriptorOp>(op) ||
         isMemRefCall(op);
}

/// A batch belongs to a thread, and a later pass may give any other region
/// threads of its own.
static bool staysOnItsThread(Operation *op) {
  return isa<scf::ForOp, scf::WhileOp, scf::IfOp, scf::IndexSwitchOp,
             scf::ExecuteRegionOp, affine::AffineForOp, affine::AffineIfOp,
             memref::AllocaScopeOp>(op);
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
  if (isWork(op))
    return {.hasWork = true};
  if (FunctionOpInterface callee = memory.calleeOf(op))
    return ofBody(callee);
  Verdict verdict;
  if (const char *reason = whyNot(op))
    verdict = {.obstacle = op, .reason = reason};
  for (Region &region : op->getRegions())
    for (Block &block : region)
      verdict.add(of(block));
  if (verdict.hasWork && !staysOnItsThread(op))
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
