#include "Transforms/CallBuilder.h"
#include "Transforms/Distribute/StandIns.h"
#include "Transforms/Rewrites.h"

#include <mlir/Conversion/LLVMCommon/TypeConverter.h>

#include <mlir/Dialect/MemRef/IR/MemRef.h>

using namespace mlir;

namespace mgpu::transforms {

static MemRefType typeOf(Value memref) {
  return cast<MemRefType>(memref.getType());
}

/// Later passes fold a cast into the operation.
static bool isPlain(Value memref) {
  auto cast = memref.getDefiningOp<memref::CastOp>();
  if (cast && isa<MemRefType>(cast.getSource().getType()) &&
      !isPlain(cast.getSource()))
    return false;
  return typeOf(memref).getLayout().isIdentity();
}

/// Any other has no descriptor, and MLIR says so.
static bool isLowerable(Value memref) {
  return typeOf(memref).isStrided() &&
         LLVMTypeConverter(memref.getContext())
             .convertType(typeOf(memref).getElementType());
}

bool needsRuntimeCall(Operation *op) {
  if (auto copy = dyn_cast<gpu::MemcpyOp>(op))
    return !(isPlain(copy.getDst()) && isPlain(copy.getSrc())) &&
           isLowerable(copy.getDst()) && isLowerable(copy.getSrc());
  if (auto fill = dyn_cast<gpu::MemsetOp>(op)) {
    Type type = fill.getValue().getType();
    unsigned bits = type.isIntOrFloat() ? type.getIntOrFloatBitWidth() : 0;
    return !(isPlain(fill.getDst()) && (bits == 16 || bits == 32)) &&
           isLowerable(fill.getDst());
  }
  if (distribute::isStandIn(op))
    return true;
  auto wait = dyn_cast<gpu::WaitOp>(op);
  return wait && wait->getNumOperands() == 0 && !wait.getAsyncToken();
}

void replaceWithRuntimeCall(Operation *op) {
  if (distribute::isStandIn(op))
    return distribute::replaceStandIn(op);
  if (isa<gpu::WaitOp>(op)) {
    Builder(op).call("mgpuDeviceSynchronize", /*arguments=*/{});
    return op->erase();
  }
  giveStackBack(op);
  CallBuilder builder(op);
  // Its one dependency comes first.
  Value stream = op->getOperand(0), destination = op->getOperand(1);
  bool isCopy = isa<gpu::MemcpyOp>(op);
  builder.addMemRef(destination);
  if (isCopy)
    builder.addMemRef(op->getOperand(2));
  else
    builder.addOnStack(op->getOperand(2));
  builder.arguments.push_back(
      builder.sizeOf(typeOf(destination).getElementType()));
  builder.replaceWith(
      builder.callOn(stream, isCopy ? "mgpuMemRefCopy" : "mgpuMemRefFill"));
}

} // namespace mgpu::transforms
