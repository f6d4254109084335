// A tensor never changes, so one copy serves all its uses on the other side.

#include "Transforms/Builder.h"
#include "Transforms/KernelCode.h"
#include "Transforms/Offload/Steps.h"

#include <mlir/Analysis/SliceWalk.h>
#include <mlir/Dialect/Bufferization/IR/Bufferization.h>
#include <mlir/Dialect/Tensor/IR/Tensor.h>
#include <mlir/Interfaces/VectorInterfaces.h>

using namespace mlir;

namespace mgpu::transforms::offload {

static bool callsOutside(Operation *op) {
  auto call = dyn_cast<func::CallOp>(op);
  return call && SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(
                     op, call.getCalleeAttr())
                     .isExternal();
}

static bool runsOnDevice(Operation *op) {
  return isa<linalg::LinalgOp>(op) || op->getParentOfType<linalg::LinalgOp>() ||
         op->getParentOfType<tensor::GenerateOp>() ||
         op->getParentOfType<tensor::PadOp>() || isInKernel(op) ||
         op->hasAttr(deviceMark);
}

bool isHostUse(OpOperand &use) {
  Operation *op = use.getOwner();
  if (runsOnDevice(op))
    return false;
  if (auto reshape = dyn_cast<tensor::ReshapeOp>(op))
    return &use == &reshape.getShapeMutable();
  if (auto cast = dyn_cast<tensor::CastOp>(op))
    return llvm::any_of(cast->getUses(), isHostUse);
  return isa<tensor::ExtractOp, tensor::InsertOp, VectorTransferOpInterface,
             bufferization::ToBufferOp>(op) ||
         callsOutside(op);
}

/// The host holds it in memory that is not the pass's to move.
static bool isForeign(Operation *op) {
  if (auto view = dyn_cast<bufferization::ToTensorOp>(op)) {
    Operation *source = view.getBuffer().getDefiningOp();
    return !source || !source->hasAttr(deviceMark);
  }
  return isa<arith::ConstantOp>(op) || callsOutside(op);
}

static bool isWrittenByHost(Operation *op) {
  return isa_and_present<tensor::InsertOp, tensor::FromElementsOp,
                         VectorTransferOpInterface>(op);
}

/// True if the host may have written it, element by element.
static bool mayComeFromHost(Value tensor) {
  return walkSlice(tensor,
                   [](Value value) {
                     Operation *op = value.getDefiningOp();
                     if (isWrittenByHost(op))
                       return WalkContinuation::interrupt();
                     if (isa_and_present<tensor::ExtractSliceOp, tensor::CastOp,
                                         tensor::ExpandShapeOp,
                                         tensor::CollapseShapeOp>(op))
                       return WalkContinuation::advanceTo(op->getOperand(0));
                     return WalkContinuation::advanceTo(flowsInto(value));
                   })
      .wasInterrupted();
}

static void copyFor(Value tensor, function_ref<bool(OpOperand &)> isChosen) {
  SmallVector<OpOperand *> uses = llvm::to_vector(llvm::make_pointer_range(
      llvm::make_filter_range(tensor.getUses(), isChosen)));
  if (uses.empty())
    return;
  OpBuilder builder(tensor.getContext());
  builder.setInsertionPointAfterValue(tensor);
  // As late as can be: torch-mlir fills a memref after it has made a tensor of
  // it.
  SmallVector<Operation *> users =
      llvm::map_to_vector(uses, [&](OpOperand *use) {
        return tensor.getParentBlock()->findAncestorOpInBlock(*use->getOwner());
      });
  if (!llvm::is_contained(users, nullptr))
    builder.setInsertionPoint(
        *llvm::min_element(users, std::mem_fn(&Operation::isBeforeInBlock)));
  Value copy = bufferization::AllocTensorOp::create(
      builder, tensor.getLoc(), cast<RankedTensorType>(tensor.getType()),
      ValueRange(), tensor);
  for (OpOperand *use : uses)
    use->set(copy);
}

/// True if its buffer will be a whole new block, which no other result has.
static bool isFresh(Value tensor) {
  Operation *op = tensor.getDefiningOp();
  auto mayShareBuffer = [](OpOperand &use) {
    auto reader = dyn_cast<linalg::LinalgOp>(use.getOwner());
    return !(reader && reader.isDpsInput(&use)) &&
           !isa<tensor::DimOp, tensor::ExtractOp>(use.getOwner());
  };
  if (!op || llvm::count_if(tensor.getUses(), mayShareBuffer) != 1)
    return false;
  if (isa<tensor::ExpandShapeOp, tensor::CollapseShapeOp, tensor::CastOp>(op))
    return isFresh(op->getOperand(0));
  if (auto writer = dyn_cast<DestinationStyleOpInterface>(op))
    return isFresh(writer.getTiedOpOperand(cast<OpResult>(tensor))->get());
  return isa<tensor::EmptyOp, bufferization::AllocTensorOp>(op);
}

void insertCopies(func::FuncOp function) {
  SmallVector<Value> tensors;
  function.walk([&](Block *block) {
    llvm::append_range(tensors, block->getArguments());
    for (Operation &op : *block)
      llvm::append_range(tensors, op.getResults());
  });
  for (Value tensor : tensors) {
    Operation *op = tensor.getDefiningOp();
    if (!isa<RankedTensorType>(tensor.getType()) ||
        isa_and_present<tensor::EmptyOp>(op))
      continue;
    // MLIR bufferizes only a view that nothing else is of, as its copies are.
    if (auto view = dyn_cast_if_present<bufferization::ToTensorOp>(op);
        view && !view.getRestrict()) {
      view.setRestrict(true);
      view.setWritable(false);
      copyFor(tensor, isHostUse);
    }
    if (op && isForeign(op))
      copyFor(tensor, [](OpOperand &use) {
        return !isHostUse(use) &&
               !isa<bufferization::AllocTensorOp>(use.getOwner());
      });
    else if (isWrittenByHost(op))
      copyFor(tensor,
              [](OpOperand &use) { return runsOnDevice(use.getOwner()); });
    else if (llvm::any_of(tensor.getUses(), isHostUse) &&
             !mayComeFromHost(tensor))
      copyFor(tensor, isHostUse);
  }
  // Such a function may write to it, and MLIR cannot copy a tensor with no
  // rank.
  function.walk([](func::CallOp call) {
    for (OpOperand &argument : call->getOpOperands()) {
      auto cast = argument.get().getDefiningOp<tensor::CastOp>();
      auto type = cast ? dyn_cast<RankedTensorType>(cast.getSource().getType())
                       : nullptr;
      if (!type || !callsOutside(call))
        continue;
      Builder builder(call);
      argument.set(builder.make<tensor::CastOp>(
          cast.getType(), builder.make<bufferization::AllocTensorOp>(
                              type, ValueRange(), cast.getSource())));
    }
  });
  function.walk([](func::ReturnOp op) {
    for (OpOperand &result : op->getOpOperands())
      if (isa<RankedTensorType>(result.get().getType()) &&
          !isFresh(result.get()))
        result.set(Builder(op).make<bufferization::AllocTensorOp>(
            cast<RankedTensorType>(result.get().getType()), ValueRange(),
            result.get()));
  });
}

} // namespace mgpu::transforms::offload
