#include "Compiler/Merge.h"

#include "Transforms/Contents.h"

#include <mlir/Dialect/Vector/IR/VectorOps.h>

using namespace mlir;

namespace mgpu::compiler {

/// Null unless the module holds one kernel that any chip can run, and nothing
/// that concerns a module as a whole, as output does.
static gpu::GPUFuncOp loneKernelOf(gpu::GPUModuleOp module) {
  if (!llvm::hasSingleElement(*module.getBody()) || module.getTargetsAttr() ||
      module.getOffloadingHandlerAttr() ||
      !module->getDiscardableAttrDictionary().empty())
    return nullptr;
  auto kernel = dyn_cast<gpu::GPUFuncOp>(module.getBody()->front());
  const bool isPlain =
      kernel && kernel.isKernel() &&
      !transforms::holds(kernel, [](Operation *op) {
        StringRef name = op->getName().getStringRef();
        return isa<gpu::PrintfOp, vector::PrintOp, gpu::DynamicSharedMemoryOp>(
                   op) ||
               name.starts_with("nv") || name.starts_with("llvm.") ||
               name.starts_with("gpu.cluster") ||
               name.starts_with("gpu.subgroup_mma");
      });
  return isPlain ? kernel : nullptr;
}

void mergeModules(ModuleOp program) {
  constexpr size_t fewest = 64, groups = 16;
  llvm::MapVector<StringAttr, SmallVector<gpu::LaunchFuncOp>> launches;
  DenseSet<StringAttr> isNamedOtherwise;
  for (const SymbolTable::SymbolUse &use :
       SymbolTable::getSymbolUses(&program.getBodyRegion())
           .value_or(std::vector<SymbolTable::SymbolUse>()))
    if (auto launch = dyn_cast<gpu::LaunchFuncOp>(use.getUser()))
      launches[launch.getKernelModuleName()].push_back(launch);
    else
      isNamedOtherwise.insert(use.getSymbolRef().getRootReference());
  SmallVector<gpu::GPUModuleOp> modules;
  for (auto module : program.getOps<gpu::GPUModuleOp>())
    if (loneKernelOf(module) &&
        !isNamedOtherwise.contains(module.getNameAttr()))
      modules.push_back(module);
  if (modules.size() < fewest)
    return;
  const size_t size = llvm::divideCeil(modules.size(), groups);
  for (size_t first = 0; first < modules.size(); first += size) {
    gpu::GPUModuleOp whole = modules[first];
    SymbolTable kernels(whole);
    for (gpu::GPUModuleOp part :
         ArrayRef(modules).drop_front(first + 1).take_front(size - 1)) {
      gpu::GPUFuncOp kernel = loneKernelOf(part);
      kernel->remove();
      if (kernels.lookup(kernel.getNameAttr()))
        kernel.setName(part.getNameAttr());
      auto name = SymbolRefAttr::get(
          whole.getNameAttr(), FlatSymbolRefAttr::get(kernels.insert(kernel)));
      for (gpu::LaunchFuncOp launch : launches[part.getNameAttr()])
        launch.setKernelAttr(name);
      part.erase();
    }
  }
}

} // namespace mgpu::compiler
