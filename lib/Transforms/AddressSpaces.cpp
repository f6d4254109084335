// The host's lowering knows no name of an address space, and takes only generic
// pointers for the runtime. NVVM keeps private memory in the generic space, and
// so knows it only by name.

#include "Transforms/Builder.h"
#include "Transforms/KernelCode.h"
#include "Transforms/Rewrites.h"

#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/IR/AttrTypeSubElements.h>

using namespace mlir;

namespace mgpu::transforms {

static Type inSpace(BaseMemRefType type, Attribute space) {
  if (auto ranked = dyn_cast<MemRefType>(type))
    return MemRefType(MemRefType::Builder(ranked).setMemorySpace(space));
  return UnrankedMemRefType::get(type.getElementType(), space);
}

static bool isGlobal(Type type) {
  auto memref = dyn_cast<BaseMemRefType>(type);
  return memref && addressSpaceOf(memref) == Global;
}

static void passGenericPointers(Operation *op) {
  if (!isa<gpu::AsyncOpInterface, gpu::HostRegisterOp, gpu::HostUnregisterOp>(
          op) ||
      isa<gpu::LaunchOp, gpu::LaunchFuncOp>(op))
    return;
  Builder builder(op);
  for (OpOperand &operand : op->getOpOperands())
    if (Type type = operand.get().getType(); isGlobal(type))
      operand.set(builder.make<memref::MemorySpaceCastOp>(
          inSpace(cast<BaseMemRefType>(type), {}), operand.get()));
  if (auto alloc = dyn_cast<gpu::AllocOp>(op);
      alloc && isGlobal(alloc.getType())) {
    Value block = alloc.getMemref();
    builder.setInsertionPointAfter(op);
    Value global =
        builder.make<memref::MemorySpaceCastOp>(block.getType(), block);
    block.replaceAllUsesExcept(global, global.getDefiningOp());
    block.setType(inSpace(alloc.getType(), {}));
  }
}

void mendAddressSpaces(ModuleOp program) {
  mlir::Builder builder(program.getContext());
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](BaseMemRefType type) -> std::optional<Type> {
    if (addressSpaceOf(type) == Global)
      return inSpace(type, builder.getI64IntegerAttr(Global));
    if (addressSpaceOf(type) == Private)
      return inSpace(type, builder.getAttr<gpu::AddressSpaceAttr>(
                               gpu::AddressSpace::Private));
    return std::nullopt;
  });
  replacer.recursivelyReplaceElementsIn(program, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
  program.walk(passGenericPointers);
}

} // namespace mgpu::transforms
