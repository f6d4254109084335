// Gives tensors device buffers, and frees those.

#include "Transforms/Builder.h"
#include "Transforms/KernelCode.h"
#include "Transforms/Offload/Steps.h"

#include <mlir/Dialect/Async/IR/Async.h>
#include <mlir/Dialect/Bufferization/IR/Bufferization.h>
#include <mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h>
#include <mlir/Dialect/Bufferization/Transforms/OneShotModuleBufferize.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/IR/Iterators.h>

using namespace mlir;
using bufferization::BufferizationDialect;

namespace mgpu::transforms::offload {

static Value allocate(OpBuilder &builder, Location place, MemRefType type,
                      ValueRange sizes) {
  Operation *parent = builder.getInsertionBlock()->getParentOp();
  if (isa<gpu::LaunchOp>(parent) || isInKernel(parent))
    return memref::AllocaOp::create(builder, place, type, sizes);
  auto alloc = gpu::AllocOp::create(builder, place, type, Type(), ValueRange(),
                                    sizes, ValueRange());
  alloc->setAttr(ownMark, builder.getUnitAttr());
  return alloc.getMemref();
}

static LogicalResult freeFlowingBuffers(func::FuncOp function, RunPasses run);

LogicalResult bufferize(ModuleOp program, RunPasses run) {
  UnitAttr unit = UnitAttr::get(program.getContext());
  SmallVector<func::FuncOp> changed;
  for (auto function : program.getOps<func::FuncOp>()) {
    if (!holds(function, hasTensors))
      continue;
    function->setAttr(ownMark, unit);
    if (function.isExternal())
      continue;
    changed.push_back(function);
    for (BlockArgument argument : function.getArguments()) {
      if (!isTensor(argument.getType()))
        continue;
      function.setArgAttr(argument.getArgNumber(), deviceMark, unit);
      function.setArgAttr(argument.getArgNumber(),
                          BufferizationDialect::kWritableAttrName,
                          BoolAttr::get(program.getContext(), false));
    }
    // Its caller does not own such a result.
    if (llvm::any_of(function.getResultTypes(), llvm::IsaPred<BaseMemRefType>))
      function->removeAttr(ownMark);
  }
  bufferization::OneShotBufferizationOptions options;
  options.bufferizeFunctionBoundaries = true;
  options.allowReturnAllocsFromLoops = true;
  options.setFunctionBoundaryTypeConversion(
      bufferization::LayoutMapOption::IdentityLayoutMap);
  options.allocationFn = [](OpBuilder &builder, Location place, MemRefType type,
                            ValueRange sizes, unsigned) -> FailureOr<Value> {
    return allocate(builder, place, type, sizes);
  };
  bufferization::BufferizationState state;
  if (failed(bufferization::runOneShotModuleBufferize(program, options, state)))
    return failure();
  // The first round leaves copies of a view onto its twin.
  for (func::FuncOp function : changed)
    if (failed(run("canonicalize,cse,canonicalize", function)) ||
        failed(freeFlowingBuffers(function, run)))
      return failure();
  return holds(program, llvm::IsaPred<bufferization::DeallocOp>)
             ? run("bufferization-lower-deallocations", program)
             : success();
}

SmallVector<OpOperand *> usesThroughViews(Value memref) {
  SmallVector<OpOperand *> uses;
  for (SmallVector<Value> views{memref}; !views.empty();)
    for (OpOperand &use : views.pop_back_val().getUses()) {
      auto view = dyn_cast<ViewLikeOpInterface>(use.getOwner());
      if (!view || view.getViewSource() != use.get() ||
          !isa<BaseMemRefType>(view.getViewDest().getType()))
        uses.push_back(&use);
      else
        views.push_back(view.getViewDest());
    }
  return uses;
}

/// Who frees a buffer: a later step, MLIR's deallocation, or other code.
enum class Lifetime { Local, Flowing, Others };

static Lifetime lifetimeOf(gpu::AllocOp alloc) {
  Lifetime lifetime = Lifetime::Local;
  for (OpOperand *use : usesThroughViews(alloc.getMemref())) {
    Operation *user = use->getOwner();
    auto store = dyn_cast<memref::StoreOp>(user);
    if (isa<func::ReturnOp, memref::DeallocOp, gpu::DeallocOp,
            memref::ExtractAlignedPointerAsIndexOp>(user) ||
        (store && store.getValue() == use->get()))
      lifetime = Lifetime::Others;
    else if (!alloc->getBlock()->findAncestorOpInBlock(*user) ||
             user->hasTrait<OpTrait::IsTerminator>() ||
             llvm::any_of(user->getResultTypes(),
                          llvm::IsaPred<BaseMemRefType>) ||
             isa<RegionBranchOpInterface>(user))
      return Lifetime::Flowing;
  }
  return lifetime;
}

/// MLIR's deallocation takes each memref that a function returns for its
/// caller's to free.
static Operation *findUnownedResult(func::FuncOp function) {
  Operation *found =
      function->hasAttr(ownMark) ? nullptr : function.getOperation();
  function.walk([&](func::CallOp call) {
    if (llvm::any_of(call.getResultTypes(), llvm::IsaPred<BaseMemRefType>) &&
        !SymbolTable::lookupNearestSymbolFrom(call, call.getCalleeAttr())
             ->hasAttr(ownMark))
      found = call;
  });
  return found;
}

LogicalResult freeFlowingBuffers(func::FuncOp function, RunPasses run) {
  UnitAttr unit = UnitAttr::get(function.getContext());
  bool anyFlows = false;
  WalkResult result = function.walk([&](Operation *op) -> WalkResult {
    auto alloc = dyn_cast<gpu::AllocOp>(op);
    if (alloc && alloc->hasAttr(ownMark)) {
      for (OpOperand *use : usesThroughViews(alloc.getMemref()))
        if (use->getOwner()->getParentOfType<async::ExecuteOp>() !=
            op->getParentOfType<async::ExecuteOp>())
          return use->getOwner()->emitOpError(
              "uses a tensor from outside its async.execute, which could be "
              "freed first; pass a memref");
      Lifetime lifetime = lifetimeOf(alloc);
      anyFlows |= lifetime == Lifetime::Flowing;
      if (lifetime == Lifetime::Local)
        op->setAttr(BufferizationDialect::kManualDeallocation, unit);
    } else if ((hasEffect<MemoryEffects::Allocate>(op) ||
                hasEffect<MemoryEffects::Free>(op)) &&
               !isa<memref::AllocaOp>(op)) {
      op->setAttr(BufferizationDialect::kManualDeallocation, unit);
    } else if (auto call = dyn_cast<func::CallOp>(op)) {
      anyFlows |=
          llvm::any_of(call.getResultTypes(), llvm::IsaPred<BaseMemRefType>) &&
          SymbolTable::lookupNearestSymbolFrom(op, call.getCalleeAttr())
              ->hasAttr(ownMark);
    }
    return WalkResult::advance();
  });
  if (result.wasInterrupted() || !anyFlows)
    return failure(result.wasInterrupted());
  if (Operation *op = findUnownedResult(function))
    return op->emitOpError("returns a memref, in a function whose tensors pass "
                           "through loops, branches or calls; move those to a "
                           "function of their own");
  if (failed(run("ownership-based-buffer-deallocation,canonicalize,"
                 "buffer-deallocation-simplification",
                 function)))
    return failure();
  function.walk([](bufferization::CloneOp clone) {
    Builder builder(clone);
    auto type = cast<MemRefType>(clone.getType());
    SmallVector<Value> sizes;
    for (int64_t i = 0; i < type.getRank(); ++i)
      if (type.isDynamicDim(i))
        sizes.push_back(builder.make<memref::DimOp>(clone.getInput(), i));
    Value copy = allocate(
        builder, clone.getLoc(),
        MemRefType::get(type.getShape(), type.getElementType()), sizes);
    memref::CopyOp::create(builder, clone.getInput(), copy);
    builder.replaceWith(builder.createOrFold<memref::CastOp>(type, copy));
  });
  return success();
}

void freeLocalBuffers(ModuleOp program) {
  SmallVector<std::pair<Operation *, Operation *>> lastUsers;
  program.walk([&](Operation *alloc) {
    if (!isa<gpu::AllocOp, memref::AllocOp>(alloc) ||
        !alloc->hasAttr(ownMark) ||
        !alloc->hasAttr(BufferizationDialect::kManualDeallocation))
      return;
    Operation *last = alloc;
    for (OpOperand *use : usesThroughViews(alloc->getResult(0)))
      if (Operation *user =
              alloc->getBlock()->findAncestorOpInBlock(*use->getOwner());
          last->isBeforeInBlock(user))
        last = user;
    lastUsers.emplace_back(alloc, last);
  });
  for (auto [alloc, last] : lastUsers) {
    // Kernels hold its values, and it goes with its views.
    if (last == alloc)
      continue;
    Builder builder(alloc);
    builder.setInsertionPointAfter(last);
    if (isa<gpu::AllocOp>(alloc))
      gpu::DeallocOp::create(builder, Type(), ValueRange(),
                             alloc->getResult(0));
    else
      memref::DeallocOp::create(builder, alloc->getResult(0));
  }
  program.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (op->use_empty() &&
        (isa<ViewLikeOpInterface>(op)
             ? isMemoryEffectFree(op)
             : op->hasAttr(ownMark) && op->getNumResults() != 0))
      op->erase();
  });
}

} // namespace mgpu::transforms::offload
