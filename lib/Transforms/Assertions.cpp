// On the host, MLIR's assertion aborts and gives no line. In a kernel, it does
// not lower for ROCDL.

#include "Transforms/Builder.h"
#include "Transforms/KernelCode.h"
#include "Transforms/Rewrites.h"

#include <llvm/Support/FormatVariadic.h>
#include <mlir/Dialect/ControlFlow/IR/ControlFlowOps.h>
#include <mlir/Dialect/SCF/IR/SCF.h>

using namespace mlir;

namespace mgpu::transforms {

static Value addressOfMessage(Builder &builder, cf::AssertOp op) {
  std::string text = op.getMsg().str();
  if (auto place = op.getLoc()->findInstanceOf<FileLineColLoc>())
    text = llvm::formatv("{0}:{1}:{2}: {3}", place.getFilename().getValue(),
                         place.getLine(), place.getColumn(), text);
  return builder.text(text);
}

void checkAllocation(memref::AllocOp op) {
  // The system promises smaller amounts whether it has them or not.
  constexpr int64_t fewestElements = 1 << 26;
  if (isInKernel(op) || (op.getType().hasStaticShape() &&
                         op.getType().getNumElements() < fewestElements))
    return;
  Builder builder(op);
  builder.setInsertionPointAfter(op);
  Value address =
      builder.make<memref::ExtractAlignedPointerAsIndexOp>(op.getMemref());
  cf::AssertOp::create(builder,
                       builder.make<arith::CmpIOp>(arith::CmpIPredicate::ne,
                                                   address, builder.index(0)),
                       "the host has no memory for this allocation");
}

void lowerAssertion(Operation *op, bool isForAmd) {
  auto assertion = dyn_cast<cf::AssertOp>(op);
  if (!assertion || (isInKernel(op) && !isForAmd))
    return;
  Builder builder(op);
  auto check =
      scf::IfOp::create(builder, assertion.getArg(), /*withElseRegion=*/true);
  builder.setInsertionPointToStart(check.elseBlock());
  if (!isInKernel(op))
    builder.call("mgpuAssert",
                 {builder.word(0), addressOfMessage(builder, assertion)});
  // The host gets this far only if an error handler has returned.
  LLVM::Trap::create(builder);
  op->erase();
}

} // namespace mgpu::transforms
