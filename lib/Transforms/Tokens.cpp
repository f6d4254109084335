#include "Transforms/Rewrites.h"

using namespace mlir;

namespace mgpu::transforms {

static bool isSharedAlloc(Operation *op) {
  auto alloc = dyn_cast<gpu::AllocOp>(op);
  return alloc && alloc.getHostShared();
}

static bool lowersWithoutToken(Operation *op) {
  return isa<gpu::LaunchOp, gpu::LaunchFuncOp>(op) || isSharedAlloc(op);
}

/// MLIR lowers an operation that takes one token and gives one. A launch may
/// instead have neither, and a host_shared allocation must.
static bool hasWrongTokens(Operation *op) {
  auto async = dyn_cast<gpu::AsyncOpInterface>(op);
  if (!async || isa<gpu::WaitOp>(op))
    return false;
  size_t taken = async.getAsyncDependencies().size();
  return async.getAsyncToken() ? taken != 1 || isSharedAlloc(op)
                               : taken != 0 || !lowersWithoutToken(op);
}

/// For the operations that record how their operands or results are grouped.
static void resizeGroup(Operation *op, StringRef attribute, size_t group,
                        size_t size) {
  if (auto old = op->getAttrOfType<DenseI32ArrayAttr>(attribute)) {
    SmallVector<int32_t> sizes(old.asArrayRef());
    sizes[group] = static_cast<int32_t>(size);
    op->setAttr(attribute, DenseI32ArrayAttr::get(op->getContext(), sizes));
  }
}

/// They are every operation's first group of operands.
static void setDependencies(gpu::AsyncOpInterface op, ValueRange tokens) {
  op->setOperands(0, op.getAsyncDependencies().size(), tokens);
  resizeGroup(op, "operandSegmentSizes", /*group=*/0, tokens.size());
}

static Operation *cloneWithResults(OpBuilder &builder, Operation *op,
                                   TypeRange types) {
  return builder.insert(Operation::create(
      op->getLoc(), op->getName(), types, op->getOperands(),
      op->getDiscardableAttrDictionary(), op->getPropertiesStorage()));
}

void mendTokens(Operation *given) {
  if (!hasWrongTokens(given))
    return;
  auto op = cast<gpu::AsyncOpInterface>(given);
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  SmallVector<Value> taken(op.getAsyncDependencies());
  if (!op.getAsyncToken() && lowersWithoutToken(op)) {
    gpu::WaitOp::create(builder, Type(), taken);
    return setDependencies(op, {});
  }

  Type tokenType = builder.getType<gpu::AsyncTokenType>();
  Value stream =
      taken.size() == 1
          ? taken[0]
          : gpu::WaitOp::create(builder, tokenType, taken).getAsyncToken();
  setDependencies(op, stream);
  SmallVector<Type> types(op->getResultTypes());
  if (isSharedAlloc(op)) {
    setDependencies(op, {});
    Value memory = cloneWithResults(builder, op, types[0])->getResult(0);
    op->replaceAllUsesWith(ValueRange{memory, stream});
    op->erase();
  } else if (!op.getAsyncToken()) {
    types.push_back(tokenType);
    resizeGroup(op, "resultSegmentSizes", /*group=*/1, /*size=*/1);
    ResultRange results = cloneWithResults(builder, op, types)->getResults();
    gpu::WaitOp::create(builder, Type(), results.back());
    op->replaceAllUsesWith(results.drop_back());
    op->erase();
  }
}

} // namespace mgpu::transforms
