#include "Transforms/Legalize.h"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/ControlFlow/IR/ControlFlowOps.h>
#include <mlir/Dialect/GPU/IR/GPUDialect.h>
#include <mlir/Dialect/GPU/Transforms/Passes.h>
#include <mlir/Dialect/LLVMIR/NVVMDialect.h>
#include <mlir/Dialect/Vector/IR/VectorOps.h>
#include <mlir/Pass/Pass.h>
#include <mlir/Tools/Plugins/PassPlugin.h>
#include <mlir/Transforms/GreedyPatternRewriteDriver.h>

using namespace mlir;

namespace mgpu::transforms {
namespace {

/// Launches and host_shared allocations are the only operations whose
/// synchronous form lowers.
bool lacksToken(Operation *op) {
  if (!isa<gpu::AsyncOpInterface>(op) ||
      isa<gpu::LaunchOp, gpu::LaunchFuncOp, gpu::WaitOp>(op))
    return false;
  auto alloc = dyn_cast<gpu::AllocOp>(op);
  return !cast<gpu::AsyncOpInterface>(op).getAsyncToken() &&
         !(alloc && alloc.getHostShared());
}

/// Runs the operation on a stream of its own, and waits for that.
void makeAsync(gpu::AsyncOpInterface op) {
  OpBuilder builder(op);
  Location place = op.getLoc();
  Type tokenType = builder.getType<gpu::AsyncTokenType>();
  if (op.getAsyncDependencies().empty())
    op.addAsyncDependency(
        gpu::WaitOp::create(builder, place, tokenType, ValueRange())
            .getAsyncToken());
  SmallVector<Type> types(op->getResultTypes());
  types.push_back(tokenType);
  Operation *async = builder.insert(Operation::create(
      place, op->getName(), types, op->getOperands(),
      op->getDiscardableAttrDictionary(), op->getPropertiesStorage()));
  gpu::WaitOp::create(builder, place, Type(), async->getResults().back());
  op->replaceAllUsesWith(async->getResults().drop_back());
  op->erase();
}

/// True for all but the reductions that are one instruction from sm_80 on.
bool needsShuffles(Operation *op, bool hasRedux) {
  auto reduce = dyn_cast<gpu::SubgroupReduceOp>(op);
  using enum gpu::AllReduceOperation;
  return reduce &&
         !(hasRedux && reduce.getUniform() && !reduce.getClusterSize() &&
           reduce.getType().isInteger(32) &&
           llvm::is_contained({ADD, MINSI, MAXSI, AND, OR, XOR},
                              reduce.getOp()));
}

/// Shuffles would read nonsense from a lane that takes no part.
void requireWholeSubgroup(gpu::SubgroupReduceOp reduce) {
  ImplicitLocOpBuilder builder(reduce.getLoc(), reduce);
  Value all = arith::ConstantIntOp::create(builder, -1, /*width=*/32);
  Value yes = arith::ConstantIntOp::create(builder, 1, /*width=*/1);
  Value present = NVVM::VoteSyncOp::create(builder, all.getType(), all, yes,
                                           NVVM::VoteSyncKind::ballot);
  cf::AssertOp::create(
      builder,
      arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, present, all),
      "this gpu.subgroup_reduce needs all 32 threads of its subgroup");
}

class LegalizePass : public PassWrapper<LegalizePass, OperationPass<ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(LegalizePass)

  LegalizePass() = default;
  LegalizePass(const LegalizePass &other) : PassWrapper(other) {}

  StringRef getArgument() const override { return "mgpu-legalize"; }
  StringRef getDescription() const override {
    return "Rewrite gpu-dialect code that MLIR's own passes cannot lower";
  }

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<arith::ArithDialect, cf::ControlFlowDialect,
                    NVVM::NVVMDialect, vector::VectorDialect>();
  }

  void runOnOperation() override {
    SmallVector<Operation *> reductions;
    getOperation().walk([&](Operation *op) {
      if (needsShuffles(op, hasRedux))
        reductions.push_back(op);
      else if (lacksToken(op))
        makeAsync(cast<gpu::AsyncOpInterface>(op));
    });

    RewritePatternSet patterns(&getContext());
    populateGpuBreakDownSubgroupReducePatterns(
        patterns, /*maxShuffleBitwidth=*/32, /*benefit=*/2);
    populateGpuLowerSubgroupReduceToShufflePatterns(
        patterns, /*subgroupSize=*/32, /*shuffleBitwidth=*/64);
    populateGpuLowerClusteredSubgroupReduceToShufflePatterns(
        patterns, /*subgroupSize=*/32, /*shuffleBitwidth=*/64);
    FrozenRewritePatternSet frozen(std::move(patterns));
    for (Operation *op : reductions) {
      requireWholeSubgroup(cast<gpu::SubgroupReduceOp>(op));
      if (failed(applyOpPatternsGreedily(
              op, frozen,
              GreedyRewriteConfig().setStrictness(
                  GreedyRewriteStrictness::ExistingAndNewOps))))
        return signalPassFailure();
    }
  }

private:
  Option<bool> hasRedux{*this, "has-redux",
                        llvm::cl::desc("As for convert-gpu-to-nvvm")};
};

} // namespace

void registerPasses() { PassRegistration<LegalizePass>(); }

bool needsLegalizing(Operation *root, bool hasRedux) {
  return root
      ->walk([&](Operation *op) {
        return lacksToken(op) || needsShuffles(op, hasRedux)
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

} // namespace mgpu::transforms

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "mgpu", MGPU_VERSION,
          mgpu::transforms::registerPasses};
}
