#include "Transforms/Legalize.h"

#include "Transforms/Rewrites.h"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/Func/IR/FuncOps.h>
#include <mlir/Dialect/LLVMIR/NVVMDialect.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/Dialect/Vector/IR/VectorOps.h>
#include <mlir/Pass/Pass.h>
#include <mlir/Tools/Plugins/PassPlugin.h>

using namespace mlir;

namespace mgpu::transforms {
namespace {

class LegalizePass : public PassWrapper<LegalizePass, OperationPass<ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(LegalizePass)

  LegalizePass() = default;
  LegalizePass(const LegalizePass &other) : PassWrapper(other) {}

  StringRef getArgument() const override { return "mgpu-legalize"; }
  StringRef getDescription() const override {
    return "Rewrite gpu-dialect code that MLIR's own passes lower wrongly or "
           "not at all";
  }

  void getDependentDialects(DialectRegistry &registry) const override {
    registry
        .insert<arith::ArithDialect, func::FuncDialect, memref::MemRefDialect,
                LLVM::LLVMDialect, NVVM::NVVMDialect, vector::VectorDialect>();
  }

  void runOnOperation() override {
    getOperation().walk([](Operation *op) {
      if (hasWrongTokens(op))
        mendTokens(op);
    });
    getOperation().walk([&](Operation *op) {
      if (needsRuntimeCall(op))
        replaceWithRuntimeCall(op);
      else if (leaksStack(op))
        giveStackBack(op);
      else if (lacksDynamicShared(op))
        declareDynamicShared(op);
      else if (isUnloweredSubgroupOp(op, hasRedux))
        expandSubgroupOp(op);
      else if (isTransferInKernel(op))
        expandTransfer(op);
    });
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
        return hasWrongTokens(op) || needsRuntimeCall(op) || leaksStack(op) ||
                       isTransferInKernel(op) ||
                       isUnloweredSubgroupOp(op, hasRedux) ||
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
