// The pass mgpu-batch, which puts mgpuBatchBegin and mgpuBatchEnd around the
// largest stretches of host code that can be batched.

#include "Transforms/Batchability.h"
#include "Transforms/Builder.h"
#include "Transforms/KernelCode.h"
#include "Transforms/Passes.h"

#include <mlir/Analysis/CFGLoopInfo.h>
#include <mlir/Dialect/ControlFlow/IR/ControlFlowOps.h>
#include <mlir/IR/Dominance.h>
#include <mlir/Pass/Pass.h>

using namespace mlir;

namespace mgpu::transforms {
namespace {

constexpr const char *beginName = "mgpuBatchBegin", *endName = "mgpuBatchEnd";

/// One asynchronous operation has no wait to drop, and nothing to replay.
bool mayGain(ArrayRef<Operation *> work) {
  size_t queued = 0;
  for (Operation *op : work) {
    auto async = dyn_cast<gpu::AsyncOpInterface>(op);
    if (!async || !async.getAsyncToken())
      return true;
    queued += !isa<gpu::WaitOp>(op);
  }
  return queued > 1;
}

/// Marks the places first, since the calls would change the verdicts.
class Planner {
public:
  /// Where a call goes: before an operation, or else on the edge to its
  /// successor.
  struct Call {
    const char *name;
    Operation *place;
    std::optional<unsigned> successor;
  };

  Planner(ModuleOp program, bool isAsync) : verdicts(program) {
    SmallVector<FunctionOpInterface> functions;
    program.walk([&](FunctionOpInterface function) {
      if (!function.isExternal() && !isInKernel(function))
        functions.push_back(function);
    });
    // Any function may be the next to be called, with the work unfinished.
    mayReturnEarly =
        isAsync && (program->hasAttr(hostWaitsMark) ||
                    llvm::all_of(functions, [&](FunctionOpInterface function) {
                      return function.getName() == constantsDestructor ||
                             verdicts.ofBody(function).isBatchable();
                    }));
    for (FunctionOpInterface function : functions)
      plan(function);
  }

  SmallVector<Call> calls;
  /// Each operation that ends a batch, with what it is or does.
  llvm::SetVector<std::pair<Operation *, const char *>> causes;

private:
  void plan(FunctionOpInterface function) {
    Verdict verdict = verdicts.ofBody(function);
    // Then the batches of its callers hold it.
    if (verdict.isBatchable() && verdicts.memory.hasOnlyKnownCallers(function))
      return;
    Region &body = function.getFunctionBody();
    if (body.hasOneBlock() || !verdict.isBatchable() || !verdict.hasWork)
      return plan(body);
    calls.push_back({beginName, &body.front().front()});
    for (Block &block : body)
      if (block.hasNoSuccessors())
        endAtExit(&block.back(), block);
  }
  void plan(Region &region) {
    DenseSet<Block *> batched;
    if (!region.empty() && !region.hasOneBlock()) {
      DominanceInfo dominance;
      CFGLoopInfo loops(dominance.getDomTree(&region));
      for (CFGLoop *loop : loops)
        plan(*loop, batched);
    }
    for (Block &block : region)
      if (!batched.contains(&block))
        plan(block);
  }

  /// A loop that is made of branches.
  void plan(CFGLoop &loop, DenseSet<Block *> &batched) {
    Verdict verdict;
    for (Block *block : loop.blocks())
      verdict.add(verdicts.of(*block));
    if (!verdict.isBatchable() || !verdict.hasWork) {
      for (CFGLoop *inner : loop)
        plan(*inner, batched);
      return;
    }
    batched.insert_range(loop.blocks());
    for (BlockOperand &edge : loop.getHeader()->getUses())
      if (!loop.contains(edge.getOwner()->getBlock()))
        calls.push_back({beginName, edge.getOwner(), edge.getOperandNumber()});
    for (Block *block : loop.blocks())
      for (BlockOperand &edge : block->back().getBlockOperands())
        if (!loop.contains(edge.get())) {
          calls.push_back({endName, edge.getOwner(), edge.getOperandNumber()});
          causes.insert({edge.getOwner(), "leaves a loop of branches"});
        }
  }

  void plan(Block &block) {
    SmallVector<Operation *> work;
    for (Operation &op : block) {
      Verdict verdict = verdicts.of(&op);
      if (verdict.isBatchable()) {
        if (verdict.hasWork)
          work.push_back(&op);
        continue;
      }
      if (mayGain(work)) {
        calls.push_back({beginName, work.front()});
        calls.push_back({endName, work.back()->getNextNode()});
        causes.insert({verdict.obstacle, verdict.reason});
      }
      work.clear();
      for (Region &region : op.getRegions())
        plan(region);
    }
    if (mayGain(work)) {
      calls.push_back({beginName, work.front()});
      endAtExit(work.back()->getNextNode(), block);
    }
  }

  void endAtExit(Operation *place, Block &block) {
    Operation *parent = block.getParentOp();
    auto function = dyn_cast<FunctionOpInterface>(parent);
    bool returns = function && block.hasNoSuccessors();
    // A caller in the program counts on the wait.
    if (returns && mayReturnEarly && !verdicts.memory.hasUsers(function) &&
        verdicts.ofBody(function).isBatchable())
      return calls.push_back({"mgpuBatchEndAsync", place});
    calls.push_back({endName, place});
    if (Verdict around = function ? Verdict() : verdicts.of(parent);
        around.obstacle)
      causes.insert({around.obstacle, around.reason});
    else
      causes.insert({&block.back(), returns
                                        ? "returns to a caller that may look"
                                        : "leaves its block"});
  }

  Batchability verdicts;
  bool mayReturnEarly = false;
};

/// Puts a block on an edge, and gives that block's branch.
Operation *splitEdge(Operation *branch, unsigned successor) {
  Block *target = branch->getSuccessor(successor);
  OpBuilder builder(branch);
  Block *middle = builder.createBlock(
      target, target->getArgumentTypes(),
      SmallVector<Location>(target->getNumArguments(), branch->getLoc()));
  branch->setSuccessor(middle, successor);
  return cf::BranchOp::create(builder, branch->getLoc(), target,
                              middle->getArguments());
}

bool queuesWork(Operation *op) {
  auto call = dyn_cast<CallOpInterface>(op);
  auto callee =
      call ? dyn_cast<SymbolRefAttr>(call.getCallableForCallee()) : nullptr;
  return isa_and_present<gpu::GPUDialect>(op->getDialect()) ||
         (callee && callee.getLeafReference().getValue().starts_with("mgpu"));
}

/// Only the thread that starts a task knows if it is being captured.
void guardTasks(ModuleOp program) {
  program.walk([](Operation *task) {
    if (task->getName().getStringRef() == "async.execute" &&
        llvm::any_of(withUsedSymbols(task),
                     [](Operation *code) { return holds(code, queuesWork); }))
      Builder(task).call("mgpuGraphRefuseAsync", /*arguments=*/{});
  });
}

/// In a scope, the pushed stream orders a function's only launch, and a batch
/// would just add to its cost.
void leaveLoneLaunchesToScope(ModuleOp program) {
  SmallVector<Operation *> launches;
  Batchability verdicts(program);
  for (auto function : program.getOps<FunctionOpInterface>()) {
    if (!function.getFunctionBody().hasOneBlock() ||
        verdicts.memory.hasUsers(function) ||
        !verdicts.ofBody(function).isBatchable())
      continue;
    SmallVector<Operation *> work;
    for (Operation &op : function.front())
      if (verdicts.of(&op).hasWork)
        work.push_back(&op);
    if (work.size() == 1 && isa<gpu::LaunchOp, gpu::LaunchFuncOp>(work[0]) &&
        work[0]->getNumResults() == 0 &&
        llvm::none_of(
            work[0]->getOperandTypes(),
            llvm::IsaPred<gpu::AsyncTokenType, LLVM::LLVMPointerType>))
      launches.push_back(work[0]);
  }
  for (Operation *launch : launches) {
    Builder builder(launch);
    Type token = builder.getType<gpu::AsyncTokenType>();
    cast<gpu::AsyncOpInterface>(launch).addAsyncDependency(
        builder.make<gpu::WaitOp>(token, ValueRange()));
    Operation *async = builder.insert(Operation::create(
        launch->getLoc(), launch->getName(), token, launch->getOperands(),
        launch->getDiscardableAttrDictionary(), launch->getPropertiesStorage(),
        /*successors=*/{}, launch->getNumRegions()));
    for (auto [to, from] : llvm::zip(async->getRegions(), launch->getRegions()))
      to.takeBody(from);
    launch->erase();
  }
}

class BatchPass : public PassWrapper<BatchPass, OperationPass<ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(BatchPass)

  BatchPass() = default;
  BatchPass(const BatchPass &other) : PassWrapper(other) {}

  StringRef getArgument() const override { return "mgpu-batch"; }
  StringRef getDescription() const override {
    return "Let mgpu drop the waits of host code that cannot tell, and replay "
           "its work";
  }
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<cf::ControlFlowDialect, LLVM::LLVMDialect>();
  }

  void runOnOperation() override {
    if (isAsync && getOperation()->hasAttr(hostWaitsMark))
      leaveLoneLaunchesToScope(getOperation());
    Planner planner(getOperation(), isAsync);
    for (auto [op, reason] : planner.causes)
      if (hasRemarks)
        emitRemark(op->getLoc())
            << "a batch ends, since '" << op->getName() << "' " << reason;

    // Each split goes ahead of the last, and an edge may end a batch and then
    // begin one.
    for (bool begins : {true, false})
      for (auto [name, place, successor] : planner.calls)
        if ((name == beginName) == begins)
          Builder(successor ? splitEdge(place, *successor) : place)
              .call(name, /*arguments=*/{});
    guardTasks(getOperation());
  }

private:
  Option<bool> hasRemarks{*this, "remarks",
                          llvm::cl::desc("Say what ends each batch")};
  Option<bool> isAsync{
      *this, "async",
      llvm::cl::desc(
          "In a scope, leave a function's last wait to the pushed stream")};
};

} // namespace

void registerBatchPass() { PassRegistration<BatchPass>(); }

} // namespace mgpu::transforms
