#include "Compiler/Uses.h"

#include "Transforms/HostMemory.h"
#include "Transforms/KernelCode.h"

#include <mlir/Dialect/Bufferization/Transforms/BufferViewFlowAnalysis.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>

#include <map>

using namespace mlir;

namespace mgpu::compiler {
namespace {

class UseFinder {
public:
  /// `isInKernel` is for a host function that a kernel calls.
  void follow(Value memref, bool isInKernel) {
    if (!isa<BaseMemRefType>(memref.getType()) ||
        !seen.insert({memref, isInKernel}).second)
      return;
    Operation *function =
        memref.getParentRegion()->getParentOfType<FunctionOpInterface>();
    for (Value alias :
         flows.try_emplace(function, function).first->second.resolve(memref))
      follow(alias, isInKernel);
    for (OpOperand &use : memref.getUses())
      note(use, isInKernel || transforms::isInKernel(use.getOwner()));
  }

  Uses found;

private:
  void escape(bool isOnHost) {
    found.escapes = found.isOnDevice = true;
    found.escapesOnHost |= isOnHost;
  }

  /// False if the program does not hold the callee's body.
  bool enter(Operation *callee, OperandRange arguments, OpOperand &use,
             bool isInKernel) {
    auto function = dyn_cast_if_present<FunctionOpInterface>(callee);
    if (!function || function.isExternal() ||
        function.getNumArguments() != arguments.size())
      return false;
    Value parameter = function.getArgument(use.getOperandNumber() -
                                           arguments.getBeginOperandIndex());
    follow(parameter, isInKernel);
    return isa<BaseMemRefType>(parameter.getType());
  }

  void note(OpOperand &use, bool isInKernel) {
    Operation *op = use.getOwner();
    if (!isa<memref::LoadOp>(op))
      for (Value result : op->getResults())
        follow(result, isInKernel);
    if (auto launch = dyn_cast<gpu::LaunchFuncOp>(op)) {
      found.isOnDevice = true;
      if (!enter(symbols.lookupNearestSymbolFrom(op, launch.getKernel()),
                 launch.getKernelOperands(), use, /*isInKernel=*/true))
        escape(/*isOnHost=*/false);
    } else if (auto call = dyn_cast<CallOpInterface>(op)) {
      if (!enter(call.resolveCallableInTable(&symbols), call.getArgOperands(),
                 use, isInKernel))
        escape(!isInKernel && !transforms::isMemRefCall(op));
    } else if (auto promise = dyn_cast<memref::AssumeAlignmentOp>(op)) {
      found.alignment =
          std::max<uint64_t>(found.alignment, promise.getAlignment());
    } else if (isa<gpu::HostRegisterOp, gpu::HostUnregisterOp>(op)) {
      found.isOnHost = found.isOnDevice = true;
    } else if (!onlyPassesOn(op)) {
      noteEffects(use, isInKernel);
    }
  }

  static bool onlyPassesOn(Operation *op) {
    if (isa<RegionBranchTerminatorOpInterface>(op))
      return isa<FunctionOpInterface>(op->getParentOp()) ||
             transforms::isSequentialControlFlow(op->getParentOp());
    return isa<memref::DimOp, memref::RankOp, memref::DeallocOp, gpu::DeallocOp,
               BranchOpInterface>(op) ||
           transforms::isSequentialControlFlow(op) ||
           (isMemoryEffectFree(op) &&
            llvm::any_of(op->getResultTypes(), llvm::IsaPred<BaseMemRefType>));
  }

  void noteEffects(OpOperand &use, bool isInKernel) {
    Operation *op = use.getOwner();
    const bool isOfRuntime = llvm::is_contained(
        {"gpu", "nvgpu"}, op->getName().getDialectNamespace());
    SmallVector<MemoryEffects::EffectInstance> effects;
    if (auto declared = dyn_cast<MemoryEffectOpInterface>(op))
      declared.getEffectsOnValue(use.get(), effects);
    if (effects.empty())
      return escape(!isInKernel && !isOfRuntime);
    for (const MemoryEffects::EffectInstance &effect : effects)
      found.isWritten |= isa<MemoryEffects::Write>(effect.getEffect());
    if (!isa<gpu::MemcpyOp>(op))
      (isInKernel || isOfRuntime ? found.isOnDevice : found.isOnHost) = true;
  }

  DenseSet<std::pair<Value, int>> seen;
  std::map<Operation *, BufferViewFlowAnalysis> flows;
  SymbolTableCollection symbols;
};

} // namespace

Uses usesOf(Value memref) {
  UseFinder finder;
  finder.follow(memref, /*isInKernel=*/false);
  return finder.found;
}

} // namespace mgpu::compiler
