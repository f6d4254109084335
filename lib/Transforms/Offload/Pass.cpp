// The pass mgpu-offload, which moves TOSA, linalg on tensors, and linalg on
// device memory to the device.

#include "Transforms/Builder.h"
#include "Transforms/KernelCode.h"
#include "Transforms/Offload/Product.h"
#include "Transforms/Offload/Steps.h"
#include "Transforms/Passes.h"

#include <mlir/Dialect/Bufferization/IR/Bufferization.h>
#include <mlir/Dialect/ControlFlow/IR/ControlFlow.h>
#include <mlir/Dialect/UB/IR/UBOps.h>
#include <mlir/Pass/Pass.h>
#include <mlir/Pass/PassManager.h>

using namespace mlir;

namespace mgpu::transforms::offload {
namespace {

/// A kernel would get a copy of it, with its first value.
Operation *findVariable(Operation *op) {
  for (Operation *used : withUsedSymbols(op))
    if (isa<memref::GlobalOp, LLVM::GlobalOp>(used) &&
        !used->hasAttr("constant"))
      return used;
  return nullptr;
}

/// MLIR decomposes it only on tensors.
void takeSoftmaxToTensors(linalg::SoftmaxOp op) {
  Builder builder(op);
  auto given = cast<MemRefType>(op.getInput().getType());
  Value input = builder.make<bufferization::ToTensorOp>(
      RankedTensorType::get(given.getShape(), given.getElementType()),
      op.getInput(), /*restrict=*/true);
  Value result = builder.make<linalg::SoftmaxOp>(input.getType(), input, input,
                                                 op.getDimension());
  bufferization::MaterializeInDestinationOp::create(
      builder, Type(), result, op.getOutput(),
      /*restrict=*/false, /*writable=*/true);
  op.erase();
}

/// A tensor that is returned is copied just before the return. One that views a
/// memref must still have it then, but MLIR's deallocation frees it earlier.
void freeMemRefsLast(func::ReturnOp end) {
  if (end.getNumOperands() == 0)
    return;
  for (auto free :
       llvm::to_vector(end->getBlock()->getOps<memref::DeallocOp>()))
    free->moveBefore(end);
}

class OffloadPass : public PassWrapper<OffloadPass, OperationPass<ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(OffloadPass)

  OffloadPass() = default;
  OffloadPass(const OffloadPass &other) : PassWrapper(other) {}

  StringRef getArgument() const override { return "mgpu-offload"; }
  StringRef getDescription() const override {
    return "Move TOSA, linalg on tensors, and linalg on device memory to the "
           "device";
  }
  void getDependentDialects(DialectRegistry &registry) const override {
    registry
        .insert<bufferization::BufferizationDialect, gpu::GPUDialect,
                LLVM::LLVMDialect, cf::ControlFlowDialect,
                memref::MemRefDialect, ub::UBDialect, vector::VectorDialect>();
    addDialectsOfLowerToLinalg(registry);
  }

  void runOnOperation() override {
    ModuleOp program = getOperation();
    if (auto function =
            program.lookupSymbol<FunctionOpInterface>(sharedArguments))
      for (auto [index, type] : llvm::enumerate(function.getArgumentTypes()))
        if (isa<MemRefType>(type))
          function.setArgAttr(index, sharedMark, UnitAttr::get(&getContext()));
    if (failed(offloadTensors(program)))
      return signalPassFailure();
    lowerCopies(program);
    SmallVector<linalg::LinalgOp> chosen;
    for (Operation *op : findDeviceWork(program))
      if (auto structured = dyn_cast<linalg::LinalgOp>(op);
          structured && structured.hasPureBufferSemantics())
        chosen.push_back(structured);
      else if (!hasTensors(op))
        refuse(op,
               "has no kernel, and the host cannot reach its memory; put it "
               "in a kernel, or allocate with host_shared");
    llvm::for_each(chosen, assertSizesFit);
    DenseSet<Operation *> erased;
    for (linalg::LinalgOp op : chosen)
      if (std::optional<Product> product = Product::of(op);
          product && replaceWithCall(*product, mayUseTf32, erased))
        erased.insert(op);
    llvm::erase_if(chosen, [&](Operation *op) { return erased.contains(op); });
    replaceWithKernels(chosen);
    freeLocalBuffers(program);
    program.walk(removeMarks);
  }

private:
  LogicalResult offloadTensors(ModuleOp program) {
    auto run = [&](StringRef text, Operation *op) {
      OpPassManager passes(op->getName().getStringRef());
      return success(succeeded(parsePassPipeline(text, passes)) &&
                     succeeded(runPipeline(passes, op)));
    };
    if (needsSparsifier(program))
      return prepareForSparsifier(program, run);
    if (holds(program, llvm::IsaPred<linalg::SoftmaxOp>))
      for (Operation *op : findDeviceWork(program))
        if (auto softmax = dyn_cast<linalg::SoftmaxOp>(op);
            softmax && !hasTensors(op))
          takeSoftmaxToTensors(softmax);
    if (!holds(program, hasTensors))
      return success();
    inlineTensorCalls(program);
    // Constants that were uploaded once would be on the wrong device.
    const bool keepsConstants = !mayChangeDevice(program);
    SmallVector<func::FuncOp> makers;
    const bool hasViews =
        holds(program, llvm::IsaPred<bufferization::ToTensorOp>);
    for (auto function : llvm::to_vector(program.getOps<func::FuncOp>())) {
      if (function.isExternal() || !holds(function, hasTensors))
        continue;
      if (failed(lowerToLinalg(function, run)) ||
          failed(canonicalize(function, run)) ||
          failed(lowerToGenerics(function)))
        return failure();
      prepareConvolutions(function);
      foldViewsIntoProducts(function);
      func::FuncOp maker = keepsConstants ? hoistConstants(function) : nullptr;
      if (maker)
        makers.push_back(maker);
      for (func::FuncOp one : {function, maker}) {
        if (one) {
          fuseElementwise(one);
          insertCopies(one);
        }
      }
    }
    if (failed(bufferize(program, run)) || failed(placeBuffers(program)))
      return failure();
    if (hasViews)
      program.walk(freeMemRefsLast);
    flattenConstants(program);
    keepConstants(program, makers);
    return success();
  }

  InFlightDiagnostic refuse(Operation *op, StringRef why) {
    signalPassFailure();
    return op->emitOpError(why);
  }

  /// Fails the pass where neither the host nor a kernel can run an operation.
  SmallVector<Operation *> findDeviceWork(ModuleOp program) {
    Origins origins(program);
    const llvm::SetVector<Operation *> inKernels = kernelCode(program);
    SmallVector<Operation *> found;
    program.walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (inKernels.contains(op))
        return WalkResult::skip();
      if (!isa_and_present<linalg::LinalgDialect>(op->getDialect()))
        return WalkResult::advance();
      if (runsOnDevice(op, origins))
        found.push_back(op);
      return WalkResult::skip();
    });
    return found;
  }

  bool runsOnDevice(Operation *op, Origins &origins) {
    Value onDevice = findAmongMemRefs(
        op, [&](Value memref) { return origins.onDevice(memref); });
    Value onHost = findAmongMemRefs(
        op, [&](Value memref) { return origins.onHost(memref); });
    Operation *hostOnly = onHost ? onHost.getDefiningOp() : findVariable(op);
    if (!onDevice)
      return !hostOnly && findAmongMemRefs(op, [&](Value memref) {
        return llvm::any_of(
                   origins.of(memref),
                   [](Value root) { return hasMark(root, sharedMark); })
                   ? memref
                   : nullptr;
      });
    if (!hostOnly)
      return true;
    InFlightDiagnostic error =
        refuse(op, "may use both device memory and host memory that is not "
                   "registered; copy one of them with gpu.memcpy");
    error.attachNote(onDevice.getLoc()) << "this is on the device";
    error.attachNote(hostOnly->getLoc()) << "this is on the host";
    return false;
  }

  static void removeMarks(Operation *op) {
    auto function = dyn_cast<FunctionOpInterface>(op);
    for (StringRef mark :
         {ownMark, paddingMark, deviceMark, sharedMark,
          bufferization::BufferizationDialect::kManualDeallocation}) {
      op->removeDiscardableAttr(mark);
      for (unsigned i = 0; function && i < function.getNumArguments(); ++i)
        function.removeArgAttr(i, mark);
    }
  }

  Option<bool> mayUseTf32{
      *this, "tf32", llvm::cl::desc("Let libraries round f32 sources to TF32")};
  Option<std::string> sharedArguments{
      *this, "shared-arguments",
      llvm::cl::desc("A function whose memref arguments the device can reach")};
};

} // namespace
} // namespace mgpu::transforms::offload

void mgpu::transforms::registerOffloadPass() {
  PassRegistration<offload::OffloadPass>();
}
