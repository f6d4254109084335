#include "Transforms/HostMemory.h"

#include "Transforms/Distribute/StandIns.h"
#include "Transforms/KernelCode.h"

#include <mlir/Dialect/Affine/IR/AffineOps.h>
#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/Bufferization/Transforms/BufferViewFlowAnalysis.h>
#include <mlir/Dialect/LLVMIR/LLVMDialect.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/Dialect/SCF/IR/SCF.h>

using namespace mlir;

namespace mgpu::transforms {

bool isMemRef(Value value) { return isa<BaseMemRefType>(value.getType()); }

bool isSequentialControlFlow(Operation *op) {
  return isa<scf::ForOp, scf::WhileOp, scf::IfOp, scf::IndexSwitchOp,
             scf::ExecuteRegionOp, affine::AffineForOp, affine::AffineIfOp,
             memref::AllocaScopeOp>(op);
}

bool isMemRefCall(Operation *op) {
  auto call = dyn_cast<CallOpInterface>(op);
  auto name =
      call ? dyn_cast<SymbolRefAttr>(call.getCallableForCallee()) : nullptr;
  if (!name)
    return false;
  // Builder::call may have added the prefix.
  const StringRef function = name.getRootReference().getValue().ltrim('\1');
  return distribute::isStandIn(op) ||
         llvm::is_contained(
             {"mgpuMemRefCopy", "mgpuMemRefCopyBatch", "mgpuMemRefFill",
              "mgpuMemRefGather", "mgpuMemRefScatter", "mgpuMemRefReduce",
              "mgpuMemRefScatterReduce", "mgpuDenseMatMul", "mgpuDenseConv2D",
              "mgpuCommAllReduce", "mgpuCommReduceScatter", "mgpuCommAllGather",
              "mgpuCommAllToAll", "mgpuCommBroadcast", "mgpuCommSend",
              "mgpuCommReceive", "mgpuCommGroupBegin", "mgpuCommGroupEnd"},
             function);
}

/// True if the linker may put another body in its place.
static bool isReplaceable(FunctionOpInterface function) {
  auto linkage = function->getAttrOfType<LLVM::LinkageAttr>(
      isa<LLVM::LLVMFuncOp>(function) ? "linkage" : "llvm.linkage");
  return linkage &&
         llvm::is_contained({LLVM::Linkage::Weak, LLVM::Linkage::Linkonce},
                            linkage.getLinkage());
}

FunctionOpInterface knownCallee(Operation *op, SymbolTableCollection &symbols) {
  auto call = dyn_cast<CallOpInterface>(op);
  if (!call || !isa<SymbolRefAttr>(call.getCallableForCallee()) ||
      op->hasSuccessors())
    return nullptr;
  auto callee = dyn_cast_if_present<FunctionOpInterface>(
      call.resolveCallableInTable(&symbols));
  return callee && !callee.isExternal() && !isReplaceable(callee) ? callee
                                                                  : nullptr;
}

bool HostMemory::hasOnlyKnownCallers(FunctionOpInterface function) {
  return function.isPrivate() && hasUsers(function) &&
         !function->hasAttr("llvm.emit_c_interface") &&
         llvm::all_of(users.getUsers(function), [&](Operation *user) {
           return calleeOf(user) == function;
         });
}

void HostMemory::link(Value one, Value other) {
  if (isMemRef(one) && isMemRef(other))
    buffers.unionSets(one.getAsOpaquePointer(), other.getAsOpaquePointer());
}

bool HostMemory::letsEscape(OpOperand &use) {
  Operation *op = use.getOwner();
  if (isInKernel(op) ||
      llvm::is_contained({"gpu", "nvgpu", "async"},
                         op->getName().getDialectNamespace()) ||
      llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>))
    return true;
  if (isa<CallOpInterface>(op))
    return !calleeOf(op);
  if (isa<RegionBranchTerminatorOpInterface>(op))
    return !isSequentialControlFlow(op->getParentOp());
  if (isa<ViewLikeOpInterface>(op))
    return llvm::none_of(op->getResults(), isMemRef);
  if (op->getNumRegions() != 0 && isa<RegionBranchOpInterface>(op))
    return !isSequentialControlFlow(op);
  if (isa<BranchOpInterface, arith::SelectOp, memref::DimOp, memref::RankOp>(
          op))
    return false;
  // What neither reads, writes nor frees the memory may keep its address.
  auto effects = dyn_cast<MemoryEffectOpInterface>(op);
  SmallVector<MemoryEffects::EffectInstance> onIt;
  if (effects)
    effects.getEffectsOnValue(use.get(), onIt);
  return onIt.empty();
}

bool HostMemory::isPrivateOrigin(Value origin) {
  if (auto argument = dyn_cast<BlockArgument>(origin)) {
    auto function =
        dyn_cast<FunctionOpInterface>(argument.getOwner()->getParentOp());
    return function && argument.getOwner()->isEntryBlock() &&
           hasOnlyKnownCallers(function);
  }
  if (auto address = origin.getDefiningOp<memref::GetGlobalOp>()) {
    auto global = symbols.lookupNearestSymbolFrom<memref::GlobalOp>(
        address, address.getNameAttr());
    return global.isPrivate() && !inKernels.contains(global);
  }
  return isa<memref::AllocOp, memref::AllocaOp, memref::ReallocOp>(
      origin.getDefiningOp());
}

/// True if the flow analysis knows all that can reach a memref that is not an
/// origin.
static bool isFollowed(Value memref) {
  Operation *owner = memref.getDefiningOp();
  if (!owner)
    owner = memref.getParentBlock()->getParentOp();
  else if (owner->getNumRegions() == 0)
    return !isa<memref::LoadOp>(owner) &&
           llvm::any_of(owner->getOperands(), isMemRef);
  return isa<FunctionOpInterface>(owner) || isSequentialControlFlow(owner);
}

HostMemory::HostMemory(ModuleOp program)
    : users(symbols, program), inKernels(kernelCode(program)) {
  BufferViewFlowAnalysis flow(program);
  for (const auto &[source, aliases] : flow)
    for (Value alias : aliases)
      link(source, alias);

  // That analysis stays within a function, and within views that it knows.
  DenseMap<Attribute, Value> globals;
  SmallVector<Value> all;
  program.walk([&](Operation *op) {
    if (FunctionOpInterface callee = calleeOf(op))
      for (auto [given, taken] :
           llvm::zip(cast<CallOpInterface>(op).getArgOperands(),
                     callee.getArguments()))
        link(given, taken);
    if (auto address = dyn_cast<memref::GetGlobalOp>(op))
      link(globals.try_emplace(address.getNameAttr(), address).first->second,
           address);
    for (Value result : llvm::make_filter_range(op->getResults(), isMemRef)) {
      all.push_back(result);
      // A memref that another holds is no part of that.
      if (op->getNumRegions() == 0 && !isa<memref::LoadOp>(op))
        for (Value operand : op->getOperands())
          link(operand, result);
    }
    for (Region &region : op->getRegions())
      for (Block &block : region)
        llvm::append_range(
            all, llvm::make_filter_range(block.getArguments(), isMemRef));
  });

  for (Value memref : all) {
    void *leader = buffers.getOrInsertLeaderValue(memref.getAsOpaquePointer());
    if (!(flow.mayBeTerminalBuffer(memref) ? isPrivateOrigin(memref)
                                           : isFollowed(memref)) ||
        llvm::any_of(memref.getUses(),
                     [&](OpOperand &use) { return letsEscape(use); }))
      escaped.insert(leader);
  }
}

bool HostMemory::isPrivate(Value memory) const {
  if (isMemRef(memory))
    return !escaped.contains(
        buffers.getLeaderValue(memory.getAsOpaquePointer()));
  // As the descriptors of a memref operation are.
  return memory.getDefiningOp<LLVM::AllocaOp>() &&
         llvm::all_of(memory.getUsers(), [&](Operation *user) {
           auto store = dyn_cast<LLVM::StoreOp>(user);
           return !isInKernel(user) &&
                  (isa<LLVM::LoadOp>(user) ||
                   (store && store.getValue() != memory) || isMemRefCall(user));
         });
}

} // namespace mgpu::transforms
