// The pass mgpu-sparsify, which takes a program with sparse tensors to memrefs.
// MLIR's sparsifier pipeline would go on to the llvm dialect, with no place to
// free what stands for tensors.

#include "Transforms/Passes.h"
#include "Transforms/Temporaries.h"

#include <mlir/Dialect/Bufferization/IR/Bufferization.h>
#include <mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h>
#include <mlir/Dialect/Func/IR/FuncOps.h>
#include <mlir/Dialect/Linalg/Passes.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/Dialect/SparseTensor/Transforms/Passes.h>
#include <mlir/Pass/PassManager.h>

using namespace mlir;

namespace mgpu::transforms {
namespace {

class SparsifyPass : public PassWrapper<SparsifyPass, OperationPass<ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(SparsifyPass)

  SparsifyPass() = default;
  SparsifyPass(const SparsifyPass &other) : PassWrapper(other) {}

  StringRef getArgument() const override { return "mgpu-sparsify"; }
  StringRef getDescription() const override {
    return "Take sparse and dense tensors to host memrefs, and free those";
  }
  void getDependentDialects(DialectRegistry &registry) const override {
    firstSteps().getDependentDialects(registry);
  }

  void runOnOperation() override {
    constexpr StringLiteral manual =
        bufferization::BufferizationDialect::kManualDeallocation;
    ModuleOp program = getOperation();
    program.walk([&](memref::AllocOp op) {
      op->setAttr(manual, UnitAttr::get(&getContext()));
    });
    OpPassManager passes = firstSteps();
    if (failed(runPipeline(passes, program)))
      return signalPassFailure();
    freeTemporaries(program);
    program.walk(
        [&](memref::AllocOp op) { op->removeDiscardableAttr(manual); });
  }

private:
  /// Those of the sparsifier. No textual pipeline can ask for its frees of
  /// sparse tensors.
  OpPassManager firstSteps() const {
    const SparsificationOptions options(SparseParallelizationStrategy::kNone,
                                        /*enableRT=*/false);
    OpPassManager passes(ModuleOp::getOperationName());
    passes.addNestedPass<func::FuncOp>(createLinalgGeneralizeNamedOpsPass());
    passes.addNestedPass<func::FuncOp>(createLinalgElementwiseOpFusionPass());
    passes.addPass(createSparsificationAndBufferizationPass(
        getBufferizationOptionsForSparsification(/*analysisOnly=*/false),
        options, /*createSparseDeallocs=*/true, options.enableRuntimeLibrary,
        /*enableBufferInitialization=*/false, /*vectorLength=*/0,
        /*enableVLAVectorization=*/false, /*enableSIMDIndex32=*/true,
        usesLibrary, options.sparseEmitStrategy,
        options.parallelizationStrategy));
    passes.addPass(createStorageSpecifierToLLVMPass());
    return passes;
  }

  Option<bool> usesLibrary{
      *this, "enable-gpu-libgen",
      llvm::cl::desc("Send products to the device, as the sparsifier does")};
};

} // namespace

void registerSparsifyPass() { PassRegistration<SparsifyPass>(); }

} // namespace mgpu::transforms
