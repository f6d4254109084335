#include "Transforms/Rewrites.h"

#include <mlir/Dialect/LLVMIR/LLVMDialect.h>
#include <mlir/Interfaces/FunctionInterfaces.h>
#include <mlir/Interfaces/LoopLikeInterface.h>

using namespace mlir;

namespace mgpu::transforms {

bool mayRepeat(Operation *op) {
  // An operation such as scf.if lies in the blocks around it too.
  for (; !isa<FunctionOpInterface>(op) && op->getBlock();
       op = op->getParentOp())
    if (Block *block = op->getBlock();
        isa<LoopLikeOpInterface>(op->getParentOp()) ||
        block->isReachable(block))
      return true;
  return false;
}

/// A launch puts its arguments on the stack, and never takes them off.
void giveStackBack(Operation *op) {
  if (!mayRepeat(op) ||
      isa_and_present<LLVM::StackRestoreOp>(op->getNextNode()))
    return;
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  Value top = LLVM::StackSaveOp::create(
      builder, builder.getType<LLVM::LLVMPointerType>());
  builder.setInsertionPointAfter(op);
  LLVM::StackRestoreOp::create(builder, top);
}

} // namespace mgpu::transforms
