// MLIR lowers an assertion in a kernel for NVVM, but not for ROCDL.

#include "Transforms/Rewrites.h"

#include <mlir/Dialect/ControlFlow/IR/ControlFlowOps.h>
#include <mlir/Dialect/LLVMIR/LLVMDialect.h>
#include <mlir/Dialect/SCF/IR/SCF.h>

using namespace mlir;

namespace mgpu::transforms {

bool isAssertionInKernel(Operation *op) {
  return isa<cf::AssertOp>(op) && op->getParentOfType<gpu::GPUModuleOp>();
}

void replaceWithTrap(Operation *op) {
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  auto check = scf::IfOp::create(builder, cast<cf::AssertOp>(op).getArg(),
                                 /*withElseRegion=*/true);
  builder.setInsertionPointToStart(check.elseBlock());
  LLVM::Trap::create(builder);
  op->erase();
}

} // namespace mgpu::transforms
