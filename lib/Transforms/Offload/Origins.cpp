#include "Transforms/Offload/Origins.h"

#include <mlir/Analysis/SliceWalk.h>
#include <mlir/Dialect/Async/IR/Async.h>
#include <mlir/Dialect/Bufferization/IR/Bufferization.h>
#include <mlir/Dialect/GPU/IR/GPUDialect.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/Transforms/RegionUtils.h>

using namespace mlir;

namespace mgpu::transforms::offload {

Origins::Origins(ModuleOp program) : users(symbols, program) {
  program.walk([&](gpu::HostRegisterOp op) {
    for (Value root : of(op.getValue()))
      registered.insert(ownerOf(root));
  });
}

static bool isParameter(Value value) {
  return isa<BlockArgument>(value) && value.getParentBlock()->isEntryBlock() &&
         isa<FunctionOpInterface>(value.getParentBlock()->getParentOp());
}

bool hasMark(Value root, StringRef mark) {
  if (!isParameter(root))
    return root.getDefiningOp() && root.getDefiningOp()->hasAttr(mark);
  return bool(cast<FunctionOpInterface>(root.getParentBlock()->getParentOp())
                  .getArgAttr(cast<BlockArgument>(root).getArgNumber(), mark));
}

SmallVector<Value> flowsInto(Value value) {
  Block *block = value.getParentBlock();
  auto owner = dyn_cast_if_present<RegionBranchOpInterface>(
      isa<OpResult>(value)    ? value.getDefiningOp()
      : block->isEntryBlock() ? block->getParentOp()
                              : nullptr);
  if (!owner)
    return getControlFlowPredecessors(value).value_or(SmallVector<Value>());
  // That function counts a loop's index among the values that it carries.
  RegionBranchInverseSuccessorMapping operands;
  owner.getSuccessorInputOperandMapping(operands);
  return llvm::map_to_vector(operands[value],
                             [](OpOperand *operand) { return operand->get(); });
}

Value findAmongMemRefs(Operation *op, function_ref<Value(Value)> find) {
  llvm::SetVector<Value> used(op->operand_begin(), op->operand_end());
  getUsedValuesDefinedAbove(op->getRegions(), used);
  for (Value value : used)
    if (Value found =
            isa<BaseMemRefType>(value.getType()) ? find(value) : nullptr)
      return found;
  return nullptr;
}

static Value argumentFor(Value parameter, CallOpInterface call) {
  return call.getArgOperands()[cast<BlockArgument>(parameter).getArgNumber()];
}

/// What each return of the callee gives for a call's result.
static SmallVector<Value> returnedAs(OpResult result, Operation *callee) {
  SmallVector<Value> returned;
  if (auto function = dyn_cast_if_present<FunctionOpInterface>(callee))
    for (Block &block : function.getFunctionBody())
      if (block.back().hasTrait<OpTrait::ReturnLike>())
        returned.push_back(block.back().getOperand(result.getResultNumber()));
  return returned;
}

llvm::SetVector<Value> Origins::rootsOf(Value memref) {
  // The empty entry ends a recursion.
  if (auto [known, isNew] = knownRoots.try_emplace(memref); !isNew)
    return known->second;
  llvm::SetVector<Value> roots;
  walkSlice(memref, [&](Value value) {
    SmallVector<Value> sources;
    Operation *op = value.getDefiningOp();
    if (isParameter(value) || hasMark(value, deviceMark) ||
        isa_and_present<gpu::AllocOp, memref::AllocOp, memref::AllocaOp,
                        memref::GetGlobalOp, bufferization::ToBufferOp>(op)) {
      roots.insert(value);
    } else if (auto view = dyn_cast_if_present<ViewLikeOpInterface>(op)) {
      sources.push_back(view.getViewSource());
    } else if (auto await = dyn_cast_if_present<async::AwaitOp>(op)) {
      sources.push_back(await.getOperand());
    } else if (auto task = dyn_cast_if_present<async::ExecuteOp>(op)) {
      // Its first result is its token.
      sources.push_back(task.getBody()->getTerminator()->getOperand(
          cast<OpResult>(value).getResultNumber() - 1));
    } else if (auto outer = dyn_cast<async::ExecuteOp>(
                   value.getParentBlock()->getParentOp());
               outer && !op) {
      sources.push_back(
          outer.getBodyOperands()[cast<BlockArgument>(value).getArgNumber()]);
    } else if (auto call = dyn_cast_if_present<CallOpInterface>(op)) {
      for (Value returned : returnedAs(cast<OpResult>(value),
                                       call.resolveCallableInTable(&symbols)))
        for (Value root : rootsOf(returned))
          sources.push_back(isParameter(root) ? argumentFor(root, call) : root);
    } else {
      sources = flowsInto(value);
    }
    return WalkContinuation::advanceTo(sources);
  });
  return knownRoots[memref] = roots;
}

llvm::SetVector<Value> Origins::of(Value memref) {
  llvm::SetVector<Value> roots = rootsOf(memref);
  for (size_t i = 0; i < roots.size(); ++i)
    if (Value root = roots[i]; isParameter(root))
      for (Operation *user :
           users.getUsers(root.getParentBlock()->getParentOp()))
        if (auto call = dyn_cast<CallOpInterface>(user))
          roots.insert_range(rootsOf(argumentFor(root, call)));
  return roots;
}

Operation *Origins::ownerOf(Value root) {
  auto address = root.getDefiningOp<memref::GetGlobalOp>();
  return address
             ? symbols.lookupNearestSymbolFrom(address, address.getNameAttr())
             : root.getDefiningOp();
}

static bool isOnDevice(Value root) {
  auto alloc = root.getDefiningOp<gpu::AllocOp>();
  return (alloc && !alloc.getHostShared()) || hasMark(root, deviceMark);
}

Value Origins::onDevice(Value memref) {
  for (Value root : of(memref))
    if (isOnDevice(root))
      return root;
  return nullptr;
}

Value Origins::onlyOnDevice(Value memref) {
  return llvm::all_of(
             of(memref),
             [](Value root) { return isParameter(root) || isOnDevice(root); })
             ? onDevice(memref)
             : nullptr;
}

Value Origins::onHost(Value memref) {
  for (Value root : of(memref))
    if (isa_and_present<memref::AllocOp, memref::AllocaOp, memref::GetGlobalOp>(
            root.getDefiningOp()) &&
        !registered.contains(ownerOf(root)))
      return root;
  return nullptr;
}

} // namespace mgpu::transforms::offload
