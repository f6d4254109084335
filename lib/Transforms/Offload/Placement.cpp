// A tensor's buffer is on the device unless the host touches it. Then it is the
// host's, or if both do, host_shared.

#include "Transforms/Builder.h"
#include "Transforms/Distribute/StandIns.h"
#include "Transforms/KernelCode.h"
#include "Transforms/Offload/Steps.h"

#include <mlir/Dialect/Bufferization/IR/Bufferization.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>

using namespace mlir;

namespace mgpu::transforms::offload {

enum Users { Nobody = 0, Host = 1, Device = 2 };

static Users whoUses(Operation *op, Origins &origins) {
  if (isInKernel(op) || isa<gpu::LaunchFuncOp>(op) || distribute::isStandIn(op))
    return Device;
  if (auto structured = isa<linalg::LinalgOp>(op)
                            ? op
                            : op->getParentOfType<linalg::LinalgOp>())
    return findAmongMemRefs(
               structured, [&](Value memref) { return origins.onHost(memref); })
               ? Host
               : Device;
  if (auto call = dyn_cast<CallOpInterface>(op)) {
    auto callee =
        dyn_cast_if_present<FunctionOpInterface>(call.resolveCallable());
    return callee && !callee.isExternal() ? Nobody : Host;
  }
  if (auto copy = dyn_cast<memref::CopyOp>(op))
    return isa<MemRefType>(copy.getSource().getType()) &&
                   isa<MemRefType>(copy.getTarget().getType())
               ? Nobody
               : Host;
  return isa<memref::DeallocOp, RegionBranchOpInterface>(op) ||
                 isMemoryEffectFree(op) ||
                 isa_and_present<gpu::GPUDialect>(op->getDialect())
             ? Nobody
             : Host;
}

static bool isOwn(Value root) {
  return root.getDefiningOp() && root.getDefiningOp()->hasAttr(ownMark);
}

LogicalResult placeBuffers(ModuleOp program) {
  Origins origins(program);
  llvm::MapVector<Operation *, int> users;
  SmallVector<memref::DeallocOp> frees;
  WalkResult result = program.walk([&](Operation *op) -> WalkResult {
    for (Value memref : op->getOperands()) {
      if (!isa<BaseMemRefType>(memref.getType()))
        continue;
      auto view = dyn_cast<ViewLikeOpInterface>(op);
      const Users who = view && view.getViewSource() == memref
                            ? Nobody
                            : whoUses(op, origins);
      const llvm::SetVector<Value> roots = origins.of(memref);
      if (isa<memref::DeallocOp>(op) && llvm::any_of(roots, isOwn))
        frees.push_back(cast<memref::DeallocOp>(op));
      for (Value root : roots) {
        if (isOwn(root))
          users[root.getDefiningOp()] |= who;
        else if (who == Host && hasMark(root, deviceMark))
          return op->emitOpError("runs on the host, but may use a tensor that "
                                 "is on the device; copy that with "
                                 "bufferization.alloc_tensor first");
      }
    }
    return WalkResult::advance();
  });
  if (result.wasInterrupted())
    return failure();
  for (memref::DeallocOp free : frees) {
    Builder builder(free);
    gpu::DeallocOp::create(builder, Type(), ValueRange(), free.getMemref());
    free.erase();
  }
  for (auto [op, who] : users) {
    auto alloc = cast<gpu::AllocOp>(op);
    Builder builder(alloc);
    // Any other is freed as device memory is.
    if (who == Host &&
        op->hasAttr(bufferization::BufferizationDialect::kManualDeallocation)) {
      auto onHost = memref::AllocOp::create(builder, alloc.getType(),
                                            alloc.getDynamicSizes());
      onHost->setDiscardableAttrs(op->getDiscardableAttrDictionary());
      builder.replaceWith(onHost.getMemref());
    } else if (who & Host) {
      alloc.setHostShared(true);
      op->setAttr(sharedMark, builder.getUnitAttr());
    }
  }
  return success();
}

void lowerCopies(ModuleOp program) {
  Origins origins(program);
  const llvm::SetVector<Operation *> inKernels = kernelCode(program);
  program.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (inKernels.contains(op) || isa<linalg::LinalgOp>(op))
      return WalkResult::skip();
    auto copy = dyn_cast<memref::CopyOp>(op);
    if (!copy ||
        !llvm::all_of(op->getOperandTypes(), llvm::IsaPred<MemRefType>))
      return WalkResult::advance();
    Value from = copy.getSource(), to = copy.getTarget();
    const int onDevice =
        bool(origins.onDevice(from)) + bool(origins.onDevice(to));
    if (onDevice == 0)
      return WalkResult::advance();
    Builder builder(op);
    // A kernel can be fused with its neighbours.
    if (onDevice == 2 && !origins.onHost(from) && !origins.onHost(to))
      linalg::CopyOp::create(builder, from, to);
    else
      gpu::MemcpyOp::create(builder, Type(), ValueRange(), to, from);
    op->erase();
    return WalkResult::skip();
  });
}

} // namespace mgpu::transforms::offload
