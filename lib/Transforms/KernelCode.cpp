#include "Transforms/KernelCode.h"

#include <mlir/Dialect/NVGPU/IR/NVGPUDialect.h>

using namespace mlir;

namespace mgpu::transforms {

/// Adds what the members use, and what that uses. Launches' bodies count only
/// if `entersLaunches`.
static void addUsedSymbols(llvm::SetVector<Operation *> &code,
                           bool entersLaunches) {
  SymbolTableCollection symbols;
  for (size_t i = 0; i < code.size(); ++i) {
    Operation *member = code[i];
    member->walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (isa<gpu::GPUModuleOp, gpu::LaunchFuncOp>(op) ||
          (isa<gpu::LaunchOp>(op) && !entersLaunches))
        return WalkResult::skip();
      op->getAttrDictionary().walk([&](FlatSymbolRefAttr name) {
        if (Operation *used = symbols.lookupNearestSymbolFrom(op, name))
          code.insert(used);
      });
      return WalkResult::advance();
    });
  }
}

llvm::SetVector<Operation *> kernelCode(ModuleOp program) {
  llvm::SetVector<Operation *> code;
  program.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!isa<gpu::LaunchOp, gpu::GPUModuleOp>(op))
      return WalkResult::advance();
    code.insert(op);
    return WalkResult::skip();
  });
  addUsedSymbols(code, /*entersLaunches=*/true);
  return code;
}

llvm::SetVector<Operation *> withUsedSymbols(ArrayRef<Operation *> ops) {
  llvm::SetVector<Operation *> code(ops.begin(), ops.end());
  addUsedSymbols(code, /*entersLaunches=*/true);
  return code;
}

llvm::SetVector<Operation *> kernelHelpers(ModuleOp program) {
  llvm::SetVector<Operation *> helpers = kernelCode(program), host;
  // What outlining has copied.
  for (auto module : program.getOps<gpu::GPUModuleOp>())
    for (auto copy : module.getOps<FunctionOpInterface>())
      if (Operation *original = program.lookupSymbol(copy.getNameAttr());
          original && !isa<gpu::GPUFuncOp>(copy.getOperation()) &&
          original->getLoc() == copy.getLoc())
        helpers.insert(original);
  for (Operation &op : program.getOps())
    if (!helpers.contains(&op))
      host.insert(&op);
  addUsedSymbols(host, /*entersLaunches=*/false);
  helpers.remove_if([&](Operation *op) {
    return !isa<FunctionOpInterface>(op) || host.contains(op);
  });
  return helpers;
}

bool isKernelOperation(Operation *op) {
  using namespace gpu;
  StringRef dialect = op->getName().getDialectNamespace();
  if (dialect == "gpu")
    return !isa<AsyncOpInterface, HostRegisterOp, HostUnregisterOp,
                SetDefaultDeviceOp, GPUModuleOp, BinaryOp>(op);
  return llvm::is_contained({"nvvm", "rocdl", "nvgpu", "amdgpu"}, dialect) &&
         !isa<nvgpu::TmaCreateDescriptorOp, nvgpu::MBarrierCreateOp>(op);
}

AddressSpace addressSpaceOf(BaseMemRefType type) {
  Attribute space = type.getMemorySpace();
  if (auto number = dyn_cast_if_present<IntegerAttr>(space))
    return llvm::is_contained({Global, Workgroup, Private}, number.getInt())
               ? AddressSpace(number.getInt())
               : Generic;
  auto named = dyn_cast_if_present<gpu::AddressSpaceAttr>(space);
  return !named                                             ? Generic
         : named.getValue() == gpu::AddressSpace::Global    ? Global
         : named.getValue() == gpu::AddressSpace::Workgroup ? Workgroup
                                                            : Private;
}

} // namespace mgpu::transforms
