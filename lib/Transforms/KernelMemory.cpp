// Operations of the memref dialect that MLIR lowers only with the host in mind.

#include "Transforms/Builder.h"
#include "Transforms/KernelCode.h"
#include "Transforms/Rewrites.h"

#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/Dialect/SCF/IR/SCF.h>

using namespace mlir;

namespace mgpu::transforms {

static LogicalResult expandCopy(memref::CopyOp op) {
  auto type = dyn_cast<MemRefType>(op.getSource().getType());
  if (!type || !isa<MemRefType>(op.getTarget().getType()))
    return op.emitOpError("needs ranked memrefs in a kernel");
  Builder builder(op);
  SmallVector<Value> zeros(type.getRank(), builder.index(0)), sizes;
  SmallVector<Value> ones(type.getRank(), builder.index(1));
  for (int64_t axis = 0; axis < type.getRank(); ++axis)
    sizes.push_back(builder.createOrFold<memref::DimOp>(op.getSource(), axis));
  scf::buildLoopNest(
      builder, op.getLoc(), zeros, sizes, ones,
      [&](OpBuilder &body, Location place, ValueRange at) {
        memref::StoreOp::create(
            body, place,
            memref::LoadOp::create(body, place, op.getSource(), at),
            op.getTarget(), at);
      });
  op.erase();
  return success();
}

/// Then it may still be in use when the allocation runs again.
static bool mayOutliveItsBlock(Value memref) {
  return llvm::any_of(memref.getUsers(), [](Operation *user) {
    return (user->hasTrait<OpTrait::IsTerminator>() &&
            (!isa<scf::IfOp>(user->getParentOp()) ||
             llvm::any_of(user->getParentOp()->getResults(),
                          mayOutliveItsBlock))) ||
           (user->getNumRegions() == 0 &&
            llvm::any_of(user->getResults(), [](Value result) {
              return isa<BaseMemRefType>(result.getType()) &&
                     mayOutliveItsBlock(result);
            }));
  });
}

static bool runsOnce(Operation *op) {
  auto kernel = dyn_cast<gpu::GPUFuncOp>(op->getParentOp());
  return kernel && kernel.isKernel() && op->getBlock()->isEntryBlock();
}

/// Only the generic and the global space have a heap, and only the generic and
/// the private one a stack. All threads of a block get the same workgroup
/// memory.
static LogicalResult placeAllocation(Operation *op, bool isForAmd) {
  Value memref = op->getResult(0);
  auto type = cast<MemRefType>(memref.getType());
  AddressSpace space = addressSpaceOf(type);
  const bool isOnHeap = isa<memref::AllocOp>(op);
  auto alignment = op->getAttrOfType<IntegerAttr>("alignment");
  Builder builder(op);
  if (space == Global && !isOnHeap)
    return op->emitOpError("cannot put global memory on a thread's stack");
  if (space == Generic || space == Global) {
    if (isOnHeap && isForAmd)
      return op->emitOpError("needs a heap, which MLIR does not give an AMD "
                             "kernel; use memref.alloca");
    if (isForAmd) {
      // The stack is a space of its own there.
      builder.setInsertionPointAfter(op);
      Value generic = builder.make<memref::MemorySpaceCastOp>(type, memref);
      memref.replaceAllUsesExcept(generic, generic.getDefiningOp());
      memref.setType(MemRefType(MemRefType::Builder(type).setMemorySpace(
          builder.getAttr<gpu::AddressSpaceAttr>(gpu::AddressSpace::Private))));
    }
    return success();
  }
  if (space == Private && !isOnHeap)
    return success();
  if (!type.hasStaticShape() || !type.getLayout().isIdentity())
    return op->emitOpError("needs a static shape and no layout in this address "
                           "space; for a size from the launch, use "
                           "gpu.dynamic_shared_memory");
  if (!runsOnce(op) && mayOutliveItsBlock(memref))
    return op->emitOpError(
        "gives the same memory each time in this address space, so its result "
        "must not leave its block; allocate at the top of the kernel");
  if (space == Private) {
    builder.setInsertionPointToStart(
        &op->getParentOfType<FunctionOpInterface>().front());
    builder.replaceWith(builder.make<memref::AllocaOp>(type, alignment));
    return success();
  }
  OpBuilder detached(op->getContext());
  auto global = memref::GlobalOp::create(
      detached, op->getLoc(), "mgpu_workgroup",
      builder.getStringAttr("private"), type,
      /*initial_value=*/builder.getUnitAttr(), /*constant=*/false,
      alignment ? alignment : builder.getI64IntegerAttr(16));
  StringAttr name =
      SymbolTable(op->getParentOfType<gpu::GPUModuleOp>()).insert(global);
  builder.replaceWith(builder.make<memref::GetGlobalOp>(type, name));
  return success();
}

/// LLVM takes a large array with no alignment to have 16 bytes, and merges its
/// loads, but then declares it in PTX with that of one element.
static void alignArrays(Operation *op) {
  IntegerAttr alignment = OpBuilder(op).getI64IntegerAttr(16);
  auto isLarge = [](Type type) {
    auto memref = cast<MemRefType>(type);
    // A vector may need more.
    return memref.hasStaticShape() &&
           isa<IntegerType, IndexType, FloatType, ComplexType>(
               memref.getElementType()) &&
           memref.getNumElements() *
                   DataLayout().getTypeSize(memref.getElementType()) >
               16;
  };
  if (auto global = dyn_cast<memref::GlobalOp>(op);
      global && !global.getAlignment() && !global.isExternal() &&
      isLarge(global.getType()))
    global.setAlignmentAttr(alignment);
  if (auto kernel = dyn_cast<gpu::GPUFuncOp>(op))
    for (auto [index, array] :
         llvm::enumerate(kernel.getWorkgroupAttributions()))
      if (isLarge(array.getType()) &&
          !kernel.getWorkgroupAttributionAttr(index, "llvm.align"))
        kernel.setWorkgroupAttributionAttr(index, "llvm.align", alignment);
}

LogicalResult lowerKernelMemory(ModuleOp program, bool isForAmd) {
  bool isValid = true;
  program.walk([&](Operation *op) {
    if (!op->getParentOfType<gpu::GPUModuleOp>())
      return;
    alignArrays(op);
    auto isHeapless = [](Value memref) {
      AddressSpace space =
          addressSpaceOf(cast<BaseMemRefType>(memref.getType()));
      return space == Workgroup || space == Private;
    };
    if (auto copy = dyn_cast<memref::CopyOp>(op))
      isValid &= succeeded(expandCopy(copy));
    else if (isa<memref::AllocOp, memref::AllocaOp>(op))
      isValid &= succeeded(placeAllocation(op, isForAmd));
    // A prefetch is only a hint.
    else if (isa<memref::PrefetchOp>(op) ||
             (isa<memref::DeallocOp>(op) && isHeapless(op->getOperand(0))))
      op->erase();
  });
  return success(isValid);
}

} // namespace mgpu::transforms
