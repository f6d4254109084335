// The pass mgpu-distribute, which lowers the shard and mpi dialects to the
// runtime's communication.

#include "Transforms/Distribute/Steps.h"
#include "Transforms/KernelCode.h"
#include "Transforms/Passes.h"

#include <mlir/Dialect/Bufferization/IR/Bufferization.h>
#include <mlir/Dialect/ControlFlow/IR/ControlFlow.h>
#include <mlir/Dialect/LLVMIR/LLVMDialect.h>
#include <mlir/Dialect/Shard/IR/ShardOps.h>
#include <mlir/Pass/Pass.h>
#include <mlir/Pass/PassManager.h>

using namespace mlir;

namespace mgpu::transforms::distribute {
namespace {

class DistributePass
    : public PassWrapper<DistributePass, OperationPass<ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(DistributePass)

  StringRef getArgument() const override { return "mgpu-distribute"; }
  StringRef getDescription() const override {
    return "Lower the shard and mpi dialects to mgpu's communication";
  }
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<bufferization::BufferizationDialect, cf::ControlFlowDialect,
                    func::FuncDialect, gpu::GPUDialect, linalg::LinalgDialect,
                    LLVM::LLVMDialect>();
    offload::addDialectsOfLowerToLinalg(registry);
    OpPassManager passes;
    std::ignore = parsePassPipeline("convert-shard-to-mpi", passes);
    passes.getDependentDialects(registry);
  }

  void runOnOperation() override {
    if (failed(lower(getOperation())))
      signalPassFailure();
  }

private:
  LogicalResult lower(ModuleOp program) {
    auto run = [&](StringRef text, Operation *op) {
      OpPassManager passes(op->getName().getStringRef());
      return success(succeeded(parsePassPipeline(text, passes)) &&
                     succeeded(runPipeline(passes, op)));
    };
    for (Operation *code : kernelCode(program))
      if (holds(code, [](Operation *op) {
            return isDistributed(op) &&
                   failed(op->emitOpError(
                       "is in a kernel, but runs only in host code"));
          }))
        return failure();
    SmallVector<func::FuncOp> annotated;
    program.walk([&](func::FuncOp function) {
      if (holds(function, llvm::IsaPred<shard::ShardOp>))
        annotated.push_back(function);
    });
    if (failed(checkGrids(program)) ||
        !llvm::all_of(annotated, isAlikeOnAllRanks))
      return failure();
    const llvm::SetVector<Operation *> concurrent = concurrentCode(program);
    for (func::FuncOp function : annotated)
      if (failed(partition(function, !concurrent.contains(function), run)))
        return failure();
    auto isStray = [](Operation *op) {
      return isa<shard::ShardOp>(op) &&
             failed(op->emitOpError("must be in a func.func"));
    };
    if (holds(program, isStray) || failed(lowerShard(program)))
      return failure();
    if (holds(program,
              llvm::IsaPred<shard::ShardingOp, shard::GetShardingOp>) &&
        failed(run("convert-shard-to-mpi", program)))
      return failure();
    program.walk([](shard::GridOp grid) { grid.erase(); });
    return lowerMpi(program);
  }
};

} // namespace
} // namespace mgpu::transforms::distribute

void mgpu::transforms::registerDistributePass() {
  PassRegistration<distribute::DistributePass>();
}
