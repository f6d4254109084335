#include "Transforms/Rewrites.h"

#include <mlir/Dialect/LLVMIR/LLVMDialect.h>

using namespace mlir;

namespace mgpu::transforms {

static constexpr unsigned sharedSpace = 3;

static bool isDynamicShared(LLVM::GlobalOp global) {
  auto array = dyn_cast<LLVM::LLVMArrayType>(global.getType());
  return array && array.getNumElements() == 0 &&
         global.getAddrSpace() == sharedSpace;
}

/// MLIR declares dynamic shared memory as a static array of no size, which a
/// GPU may place before the kernel's other arrays, and so on top of them.
bool lacksDynamicShared(Operation *op) {
  auto module = op->getParentOfType<gpu::GPUModuleOp>();
  return isa<gpu::DynamicSharedMemoryOp>(op) &&
         (!module ||
          llvm::none_of(module.getOps<LLVM::GlobalOp>(), isDynamicShared));
}

/// The lowering uses a declaration that it finds, if it is aligned like its
/// own.
void declareDynamicShared(Operation *op) {
  auto module = op->getParentOfType<gpu::GPUModuleOp>();
  if (!module)
    return;
  auto builder =
      ImplicitLocOpBuilder::atBlockBegin(module.getLoc(), module.getBody());
  LLVM::GlobalOp::create(
      builder, LLVM::LLVMArrayType::get(builder.getI8Type(), 0),
      /*isConstant=*/false, LLVM::Linkage::External, "mgpu_dynamic_shared",
      /*value=*/Attribute(), /*alignment=*/16, sharedSpace);
}

} // namespace mgpu::transforms
