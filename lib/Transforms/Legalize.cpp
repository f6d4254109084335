#include "Transforms/Legalize.h"

#include "Transforms/Rewrites.h"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/LLVMIR/NVVMDialect.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/Dialect/SCF/IR/SCF.h>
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
        .insert<arith::ArithDialect, memref::MemRefDialect, LLVM::LLVMDialect,
                NVVM::NVVMDialect, scf::SCFDialect, vector::VectorDialect>();
  }

  void runOnOperation() override {
    getOperation().walk([&](Operation *op) {
      if (hasWrongTokens(op) && (!isEarly || needsRuntimeCall(op)))
        mendTokens(op);
    });
    getOperation().walk([&](Operation *op) {
      if (needsRuntimeCall(op))
        replaceWithRuntimeCall(op);
      else if (leaksStack(op))
        giveStackBack(op);
      else if (isEarly)
        return;
      else if (lacksDynamicShared(op))
        declareDynamicShared(op);
      else if (!isForAmd && isUnloweredSubgroupOp(op, hasRedux))
        expandSubgroupOp(op);
      else if (isForAmd && isAssertionInKernel(op))
        replaceWithTrap(op);
      else if (isTransferInKernel(op))
        expandTransfer(op);
    });
  }

private:
  Option<bool> hasRedux{*this, "has-redux",
                        llvm::cl::desc("As for convert-gpu-to-nvvm")};
  Option<bool> isForAmd{
      *this, "rocdl",
      llvm::cl::desc("Rewrite kernels for ROCDL, not for NVVM")};
  Option<bool> isEarly{
      *this, "early",
      llvm::cl::desc(
          "Only the host code that other passes would silently get wrong")};
};

} // namespace

void registerPasses() { PassRegistration<LegalizePass>(); }

static bool anyOperation(Operation *root,
                         function_ref<bool(Operation *)> holds) {
  return root
      ->walk([&](Operation *op) {
        return holds(op) ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

bool needsEarlyLegalizing(Operation *root) {
  return anyOperation(root, [](Operation *op) {
    return needsRuntimeCall(op) || leaksStack(op);
  });
}

bool needsLegalizing(Operation *root, bool hasRedux) {
  return needsEarlyLegalizing(root) || anyOperation(root, [&](Operation *op) {
           return hasWrongTokens(op) || isTransferInKernel(op) ||
                  isUnloweredSubgroupOp(op, hasRedux) || lacksDynamicShared(op);
         });
}

} // namespace mgpu::transforms

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "mgpu", MGPU_VERSION,
          mgpu::transforms::registerPasses};
}
