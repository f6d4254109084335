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

constexpr unsigned sharedSpace = 3;

bool isSharedAlloc(Operation *op) {
  auto alloc = dyn_cast<gpu::AllocOp>(op);
  return alloc && alloc.getHostShared();
}

bool lowersWithoutToken(Operation *op) {
  return isa<gpu::LaunchOp, gpu::LaunchFuncOp>(op) || isSharedAlloc(op);
}

/// MLIR lowers an operation that takes one token and gives one. A launch may
/// instead have neither, and a host_shared allocation must.
bool hasWrongTokens(Operation *op) {
  auto async = dyn_cast<gpu::AsyncOpInterface>(op);
  if (!async || isa<gpu::WaitOp>(op))
    return false;
  size_t taken = async.getAsyncDependencies().size();
  return async.getAsyncToken() ? taken != 1 || isSharedAlloc(op)
                               : taken != 0 || !lowersWithoutToken(op);
}

/// They are every operation's first group of operands.
void setDependencies(gpu::AsyncOpInterface op, ValueRange tokens) {
  op->setOperands(0, op.getAsyncDependencies().size(), tokens);
  StringRef name = "operandSegmentSizes";
  if (auto old = op->getAttrOfType<DenseI32ArrayAttr>(name)) {
    SmallVector<int32_t> sizes(old.asArrayRef());
    sizes[0] = static_cast<int32_t>(tokens.size());
    op->setAttr(name, DenseI32ArrayAttr::get(op.getContext(), sizes));
  }
}

Operation *cloneWithResults(OpBuilder &builder, Operation *op,
                            TypeRange types) {
  return builder.insert(Operation::create(
      op->getLoc(), op->getName(), types, op->getOperands(),
      op->getDiscardableAttrDictionary(), op->getPropertiesStorage()));
}

void mendTokens(gpu::AsyncOpInterface op) {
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
    ResultRange results = cloneWithResults(builder, op, types)->getResults();
    gpu::WaitOp::create(builder, Type(), results.back());
    op->replaceAllUsesWith(results.drop_back());
    op->erase();
  }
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

bool isDynamicShared(LLVM::GlobalOp global) {
  auto array = dyn_cast<LLVM::LLVMArrayType>(global.getType());
  return array && array.getNumElements() == 0 &&
         global.getAddrSpace() == sharedSpace;
}

/// MLIR declares dynamic shared memory as a static array of no size, which a
/// GPU may place before the kernel's other arrays, and so on top of them.
bool lacksDynamicShared(Operation *op) {
  auto module = op->getParentOfType<gpu::GPUModuleOp>();
  return isa<gpu::DynamicSharedMemoryOp>(op) &&
         (!module ||
          llvm::none_of(module.getOps<LLVM::GlobalOp>(), isDynamicShared));
}

/// The lowering uses a declaration that it finds, if it is aligned like its
/// own.
void declareDynamicShared(gpu::GPUModuleOp module) {
  auto builder =
      ImplicitLocOpBuilder::atBlockBegin(module.getLoc(), module.getBody());
  LLVM::GlobalOp::create(
      builder, LLVM::LLVMArrayType::get(builder.getI8Type(), 0),
      /*isConstant=*/false, LLVM::Linkage::External, "mgpu_dynamic_shared",
      /*value=*/Attribute(), /*alignment=*/16, sharedSpace);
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
      else if (hasWrongTokens(op))
        mendTokens(cast<gpu::AsyncOpInterface>(op));
      else if (auto module = op->getParentOfType<gpu::GPUModuleOp>();
               module && lacksDynamicShared(op))
        declareDynamicShared(module);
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
        return hasWrongTokens(op) || needsShuffles(op, hasRedux) ||
                       lacksDynamicShared(op)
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
