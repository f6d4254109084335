// The pass mgpu-offload, which moves linalg on device memory into kernels.

#include "Transforms/KernelCode.h"
#include "Transforms/LinalgKernel.h"
#include "Transforms/Origins.h"
#include "Transforms/Passes.h"

#include <mlir/Dialect/LLVMIR/LLVMDialect.h>
#include <mlir/Dialect/Linalg/IR/Linalg.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/Pass/Pass.h>
#include <mlir/Transforms/RegionUtils.h>

using namespace mlir;

namespace mgpu::transforms {
namespace {

/// The first answer for any memref that the operation or its body uses.
Operation *findAmongMemRefs(Operation *op,
                            function_ref<Operation *(Value)> find) {
  llvm::SetVector<Value> used(op->operand_begin(), op->operand_end());
  getUsedValuesDefinedAbove(op->getRegions(), used);
  for (Value value : used)
    if (Operation *found =
            isa<BaseMemRefType>(value.getType()) ? find(value) : nullptr)
      return found;
  return nullptr;
}

/// A kernel would get a copy of it, with its first value.
Operation *findVariable(Operation *op) {
  for (Operation *used : withUsedSymbols(op))
    if (isa<memref::GlobalOp, LLVM::GlobalOp>(used) &&
        !used->hasAttr("constant"))
      return used;
  return nullptr;
}

class OffloadPass : public PassWrapper<OffloadPass, OperationPass<ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(OffloadPass)

  StringRef getArgument() const override { return "mgpu-offload"; }
  StringRef getDescription() const override {
    return "Move linalg on device memory into kernels";
  }
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<arith::ArithDialect, gpu::GPUDialect, memref::MemRefDialect,
                    scf::SCFDialect>();
  }

  void runOnOperation() override {
    Origins origins(getOperation());
    const llvm::SetVector<Operation *> inKernels = kernelCode(getOperation());
    SmallVector<linalg::LinalgOp> chosen;
    getOperation().walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (inKernels.contains(op))
        return WalkResult::skip();
      if (!isa_and_present<linalg::LinalgDialect>(op->getDialect()))
        return WalkResult::advance();
      if (needsKernel(op, origins))
        chosen.push_back(cast<linalg::LinalgOp>(op));
      return WalkResult::skip();
    });
    llvm::StringMap<int> counts;
    for (linalg::LinalgOp op : chosen) {
      std::string name = op->getName().getStringRef().str();
      std::ranges::replace(name, '.', '_');
      replaceWithKernel(op, name + "_" + std::to_string(counts[name]++));
    }
  }

private:
  /// Fails the pass where neither the host nor a kernel can run it.
  bool needsKernel(Operation *op, Origins &origins) {
    Operation *onDevice = findAmongMemRefs(
        op, [&](Value memref) { return origins.onDevice(memref); });
    if (!onDevice)
      return false;
    Operation *onHost = findAmongMemRefs(
        op, [&](Value memref) { return origins.onHost(memref); });
    if (!onHost)
      onHost = findVariable(op);
    auto structured = dyn_cast<linalg::LinalgOp>(op);
    if (!onHost && structured && structured.hasPureBufferSemantics())
      return true;
    InFlightDiagnostic error = op->emitOpError(
        onHost ? "may use both device memory and host memory that is not "
                 "registered; copy one of them with gpu.memcpy"
               : "has no kernel, and the host cannot reach its memory; put it "
                 "in a kernel, or allocate with host_shared");
    error.attachNote(onDevice->getLoc()) << "this is on the device";
    if (onHost)
      error.attachNote(onHost->getLoc()) << "this is on the host";
    signalPassFailure();
    return false;
  }
};

} // namespace

void registerOffloadPass() { PassRegistration<OffloadPass>(); }

} // namespace mgpu::transforms
