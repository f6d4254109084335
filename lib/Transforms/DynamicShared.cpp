#include "Transforms/KernelCode.h"
#include "Transforms/Rewrites.h"

#include <mlir/Dialect/LLVMIR/LLVMDialect.h>

using namespace mlir;

namespace mgpu::transforms {

static bool isDynamicShared(LLVM::GlobalOp global) {
  auto array = dyn_cast<LLVM::LLVMArrayType>(global.getType());
  return array && array.getNumElements() == 0 &&
         global.getAddrSpace() == Workgroup;
}

/// MLIR declares dynamic shared memory as a static array of no size, which a
/// GPU may place before the kernel's other arrays, and so on top of them.
/// The lowering uses a declaration that it finds, if it is aligned like its
/// own.
void declareDynamicShared(gpu::DynamicSharedMemoryOp op) {
  auto module = op->getParentOfType<gpu::GPUModuleOp>();
  if (!module || llvm::any_of(module.getOps<LLVM::GlobalOp>(), isDynamicShared))
    return;
  auto builder =
      ImplicitLocOpBuilder::atBlockBegin(module.getLoc(), module.getBody());
  LLVM::GlobalOp::create(
      builder, LLVM::LLVMArrayType::get(builder.getI8Type(), 0),
      /*isConstant=*/false, LLVM::Linkage::External, "mgpu_dynamic_shared",
      /*value=*/Attribute(), /*alignment=*/16, Workgroup);
}

} // namespace mgpu::transforms
