#include "Transforms/Temporaries.h"

#include "Transforms/Builder.h"
#include "Transforms/KernelCode.h"
#include "Transforms/Offload/Origins.h"

#include <llvm/ADT/SCCIterator.h>
#include <mlir/Analysis/CallGraph.h>
#include <mlir/Dialect/Async/IR/Async.h>
#include <mlir/Dialect/Func/IR/FuncOps.h>
#include <mlir/Dialect/SCF/IR/SCF.h>

using namespace mlir;

namespace mgpu::transforms {

/// The function or the task whose code it is.
static Operation *threadOf(Operation *op) {
  do
    op = op->getParentOp();
  while (!isa<FunctionOpInterface, async::ExecuteOp>(op));
  return op;
}

/// The functions with a body that do not recur, whose results can be traced.
static DenseSet<Attribute> findTraceable(ModuleOp program) {
  const CallGraph graph(program);
  DenseSet<Attribute> names;
  for (auto scc = llvm::scc_begin(&graph); !scc.isAtEnd(); ++scc)
    if (!scc.hasCycle() && !scc->front()->isExternal())
      if (auto function = dyn_cast<func::FuncOp>(
              scc->front()->getCallableRegion()->getParentOp());
          function && function->getParentOp() == program)
        names.insert(function.getNameAttr());
  return names;
}

/// True if the buffer may be freed there, or be used in a way that has no
/// visible end.
static bool escapes(Operation *alloc, OpOperand &use,
                    const DenseSet<Attribute> &traceable) {
  Operation *user = use.getOwner(), *thread = threadOf(user);
  if (isInKernel(user) ||
      (isa<async::ExecuteOp>(thread) && thread != threadOf(alloc)))
    return true;
  if (auto store = dyn_cast<memref::StoreOp>(user))
    return store.getValue() == use.get();
  if (auto call = dyn_cast<func::CallOp>(user);
      call && traceable.contains(call.getCalleeAttr().getAttr()))
    return false;
  return isa<memref::DeallocOp, memref::ReallocOp,
             memref::ExtractAlignedPointerAsIndexOp, UnrealizedConversionCastOp,
             gpu::HostRegisterOp, gpu::LaunchFuncOp, async::YieldOp,
             async::CallOp, BranchOpInterface>(user) ||
         (llvm::any_of(user->getResultTypes(), llvm::IsaPred<BaseMemRefType>) &&
          !isa<ViewLikeOpInterface, RegionBranchOpInterface, arith::SelectOp>(
              user));
}

/// Widens the block to hold that use. Null if no one block does.
static Block *scopeWith(Block *scope, Operation *user) {
  if (user->hasTrait<OpTrait::IsTerminator>() && !isa<func::ReturnOp>(user))
    user = user->getParentOp();
  while (scope && !scope->findAncestorOpInBlock(*user))
    scope = isa<FunctionOpInterface, async::ExecuteOp>(scope->getParentOp())
                ? nullptr
                : scope->getParentOp()->getBlock();
  return scope;
}

static void freeAtEnd(memref::AllocOp alloc, Block &scope) {
  Builder builder(alloc);
  auto truth = [&](bool is) {
    return builder.integer(is, builder.getI1Type());
  };
  Value buffer = alloc, isOwned;
  if (alloc->getBlock() == &scope) {
    builder.setInsertionPoint(scope.getTerminator());
    isOwned = truth(true);
  } else {
    // It comes out of a branch, which may not have been taken.
    builder.setInsertionPointToStart(&threadOf(alloc)->getRegion(0).front());
    Value slot =
        builder.make<memref::AllocaOp>(MemRefType::get({}, alloc.getType()));
    Value isSet = builder.make<memref::AllocaOp>(
        MemRefType::get({}, builder.getI1Type()));
    builder.setInsertionPoint(scope.findAncestorOpInBlock(*alloc));
    memref::StoreOp::create(builder, truth(false), isSet);
    builder.setInsertionPointAfter(alloc);
    memref::StoreOp::create(builder, buffer, slot);
    memref::StoreOp::create(builder, truth(true), isSet);
    builder.setInsertionPoint(scope.getTerminator());
    buffer = builder.make<memref::LoadOp>(slot);
    isOwned = builder.make<memref::LoadOp>(isSet);
  }
  for (Value result : scope.getTerminator()->getOperands())
    if (isa<BaseMemRefType>(result.getType()))
      isOwned = builder.createOrFold<arith::AndIOp>(
          isOwned,
          builder.make<arith::CmpIOp>(
              arith::CmpIPredicate::ne,
              builder.make<memref::ExtractAlignedPointerAsIndexOp>(buffer),
              builder.make<memref::ExtractAlignedPointerAsIndexOp>(result)));
  builder.setInsertionPointToStart(
      scf::IfOp::create(builder, isOwned).thenBlock());
  memref::DeallocOp::create(builder, buffer);
}

void freeTemporaries(ModuleOp program,
                     function_ref<bool(memref::AllocOp)> isTemporary) {
  llvm::MapVector<Operation *, Block *> scopes;
  program.walk([&](memref::AllocOp alloc) {
    if (isTemporary(alloc) && !isInKernel(alloc))
      scopes[alloc] = alloc->getBlock();
  });
  const DenseSet<Attribute> traceable = findTraceable(program);
  offload::Origins origins(program);
  program.walk([&](Operation *user) {
    for (OpOperand &use : user->getOpOperands()) {
      if (!isa<BaseMemRefType>(use.get().getType()))
        continue;
      for (Value root : origins.of(use.get())) {
        auto *found = scopes.find(root.getDefiningOp());
        if (found == scopes.end())
          continue;
        auto &[alloc, scope] = *found;
        if (escapes(alloc, use, traceable))
          scope = nullptr;
        else if (threadOf(user) == threadOf(alloc))
          scope = scopeWith(scope, user);
      }
    }
  });
  for (auto [alloc, scope] : scopes)
    if (scope)
      freeAtEnd(cast<memref::AllocOp>(alloc), *scope);
}

} // namespace mgpu::transforms
