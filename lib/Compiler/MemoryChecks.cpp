#include "Compiler/MemoryChecks.h"

#include "Compiler/Uses.h"

#include <mlir/Dialect/GPU/IR/GPUDialect.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>

using namespace mlir;

namespace mgpu::compiler {

using transforms::offload::findAmongMemRefs;
using transforms::offload::Origins;

static bool accesses(Operation *op, Value memref) {
  return isa<BaseMemRefType>(memref.getType()) &&
         (hasEffect<MemoryEffects::Read>(op, memref) ||
          hasEffect<MemoryEffects::Write>(op, memref));
}

/// Whether a launch's kernel reads or writes it, whichever way it branches.
static bool isUsedByKernel(Operation *launch, Value memref) {
  auto isAlwaysUsed = [](Value used, Region &body) {
    return llvm::any_of(used.getUsers(), [&](Operation *user) {
      return user->getBlock() == &body.front() && accesses(user, used);
    });
  };
  auto call = dyn_cast<gpu::LaunchFuncOp>(launch);
  if (!call)
    return isAlwaysUsed(memref, launch->getRegion(0));
  auto kernel = SymbolTable::lookupNearestSymbolFrom<gpu::GPUFuncOp>(
      call, call.getKernel());
  if (!kernel)
    return false;
  for (auto [given, taken] :
       llvm::zip(call.getKernelOperands(), kernel.getArguments()))
    if (given == memref && isAlwaysUsed(taken, kernel.getBody()))
      return true;
  return false;
}

/// By a synchronous free that every way to the operation has passed.
static bool isFreedBefore(Operation *op, Value memref) {
  return llvm::any_of(memref.getUsers(), [&](Operation *user) {
    auto free = dyn_cast<gpu::DeallocOp>(user);
    Operation *later = user->getBlock()->findAncestorOpInBlock(*op);
    return free && !free.getAsyncToken() && later &&
           user->isBeforeInBlock(later);
  });
}

std::string problemWithMemory(Operation *op, Origins &origins) {
  if (isa<gpu::LaunchOp, gpu::LaunchFuncOp>(op))
    return findAmongMemRefs(op,
                            [&](Value memref) {
                              return isFreedBefore(op, memref) &&
                                             isUsedByKernel(op, memref)
                                         ? memref
                                         : nullptr;
                            })
               ? "uses a block that gpu.dealloc has freed; free it after the "
                 "launch"
               : "";
  if (auto free = dyn_cast<memref::DeallocOp>(op))
    return origins.onlyOnDevice(free.getMemref()) ||
                   free.getMemref().getDefiningOp<gpu::AllocOp>()
               ? "frees device memory; what gpu.alloc gave needs gpu.dealloc"
               : "";
  if (isa<memref::PrefetchOp>(op) ||
      !llvm::is_contained({"affine", "memref", "vector"},
                          op->getName().getDialectNamespace()) ||
      llvm::none_of(op->getOperands(), [&](Value memref) {
        return accesses(op, memref) && origins.onlyOnDevice(memref);
      }))
    return "";
  // As MLIR's mapping leaves a loop whose body holds an assertion.
  const bool loops =
      isa<memref::CopyOp>(op) || op->getParentOfType<LoopLikeOpInterface>();
  return std::string(loops ? "loops over" : "touches") +
         " device memory in host code, which cannot reach that; put it in a "
         "kernel, copy with gpu.memcpy, or allocate with host_shared";
}

bool checkReach(Operation *launch, Origins &origins, const Target &target) {
  // Any code that gets its address may register it.
  auto isUnregistered = [&](Value root) {
    return isa_and_present<memref::AllocOp, memref::AllocaOp>(
               root.getDefiningOp()) &&
           origins.onHost(root) && !usesOf(root).escapesOnHost;
  };
  Value found = findAmongMemRefs(launch, [&](Value memref) {
    const llvm::SetVector<Value> roots = origins.of(memref);
    return !roots.empty() && llvm::all_of(roots, isUnregistered) &&
                   isUsedByKernel(launch, memref)
               ? roots.front()
               : nullptr;
  });
  if (!found)
    return true;
  const bool refuses = target.backend == Backend::Cpu;
  InFlightDiagnostic report =
      refuses ? launch->emitError() : launch->emitWarning();
  report
      << "the kernel uses host memory that is not registered, which most GPUs "
         "cannot reach; give it to gpu.host_register, or use gpu.alloc";
  report.attachNote(found.getLoc()) << "it is allocated here";
  return !refuses;
}

} // namespace mgpu::compiler
