#include "Transforms/Passes.h"

#include "Transforms/KernelCode.h"
#include "Transforms/Rewrites.h"

#include <mlir/Dialect/Affine/IR/AffineOps.h>
#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/ControlFlow/IR/ControlFlow.h>
#include <mlir/Dialect/LLVMIR/NVVMDialect.h>
#include <mlir/Dialect/LLVMIR/ROCDLDialect.h>
#include <mlir/Dialect/Linalg/IR/LinalgInterfaces.h>
#include <mlir/Dialect/Math/IR/Math.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/Dialect/UB/IR/UBOps.h>
#include <mlir/Dialect/Vector/IR/VectorOps.h>
#include <mlir/Pass/Pass.h>

using namespace mlir;

namespace mgpu::transforms {
namespace {

/// Only if one cannot lower for the host, since others may call a public one.
void eraseHelpers(ModuleOp program) {
  llvm::SetVector<Operation *> helpers = kernelHelpers(program);
  if (llvm::any_of(helpers, [](Operation *helper) {
        return holds(helper, isKernelOperation);
      }))
    for (Operation *helper : helpers)
      helper->erase();
}

/// Later passes may map the loop or the linalg operation around it.
bool mayBecomeKernelCode(Operation *op) {
  return !isInKernel(op) && (op->getParentOfType<LoopLikeOpInterface>() ||
                             op->getParentOfType<linalg::LinalgOp>());
}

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
    registry.insert<affine::AffineDialect, arith::ArithDialect,
                    cf::ControlFlowDialect, gpu::GPUDialect, LLVM::LLVMDialect,
                    math::MathDialect, memref::MemRefDialect, NVVM::NVVMDialect,
                    ROCDL::ROCDLDialect, scf::SCFDialect, ub::UBDialect,
                    vector::VectorDialect>();
  }

  void runOnOperation() override {
    ModuleOp program = getOperation();
    if (failed(checkLaunchSizes(program)))
      return signalPassFailure();
    program.walk(scalarizeStridedAccess);
    program.walk(splitAccumulatorStore);
    if (!isEarly && failed(legalizeKernels(program)))
      return signalPassFailure();
    if (!isEarly)
      program.walk(checkAllocation);
    program.walk([&](Operation *op) {
      if (!isEarly || needsRuntimeCall(op))
        mendTokens(op);
    });
    program.walk([&](Operation *op) {
      if (needsRuntimeCall(op))
        replaceWithRuntimeCall(op);
      else if (isa<gpu::LaunchOp, gpu::LaunchFuncOp>(op))
        giveStackBack(op);
      else if (!isEarly || !mayBecomeKernelCode(op))
        lowerAssertion(op, isForAmd);
    });
  }

private:
  /// Later steps take up what earlier ones make.
  LogicalResult legalizeKernels(ModuleOp program) {
    // Outlining has copied them.
    if (!holds(program, llvm::IsaPred<gpu::LaunchOp>))
      eraseHelpers(program);
    program.walk(expandSoftmax);
    mendAddressSpaces(program);
    bool isValid = succeeded(lowerKernelMemory(program, isForAmd));
    program.walk(
        [&](Operation *op) { isValid &= succeeded(lowerPrinting(op)); });
    program.walk(
        [&](gpu::AllReduceOp op) { isValid &= succeeded(proveUniform(op)); });
    program.walk(
        [&](Operation *op) { isValid &= succeeded(lowerFragmentAccess(op)); });
    program.walk(separateRounds);
    program.walk(declareDynamicShared);
    program.walk([&](Operation *op) { expandAtomic(op, isForAmd); });
    program.walk(
        [&](Operation *op) { expandSubgroupOp(op, isForAmd, hasRedux); });
    expandArithmetic(program, isForAmd);
    return success(succeeded(expandVectors(program)) && isValid);
  }
  Option<bool> hasRedux{*this, "has-redux",
                        llvm::cl::desc("As for convert-gpu-to-nvvm")};
  Option<bool> isForAmd{
      *this, "rocdl",
      llvm::cl::desc("Rewrite kernels for ROCDL, not for NVVM")};
  Option<bool> isEarly{
      *this, "early",
      llvm::cl::desc(
          "Only the code that other passes would silently get wrong")};
};

} // namespace

void registerLegalizePass() { PassRegistration<LegalizePass>(); }

} // namespace mgpu::transforms
