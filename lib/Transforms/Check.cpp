#include "Transforms/Passes.h"

#include "Transforms/Builder.h"
#include "Transforms/KernelCode.h"
#include "Transforms/Offload/Origins.h"

#include <llvm/ADT/StringSet.h>
#include <llvm/Support/FormatVariadic.h>
#include <mlir/Dialect/ControlFlow/IR/ControlFlow.h>
#include <mlir/Dialect/Func/IR/FuncOps.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/Interfaces/RuntimeVerifiableOpInterface.h>
#include <mlir/Pass/Pass.h>

using namespace mlir;

namespace mgpu::transforms {
namespace {

std::string placeOf(Location location) {
  auto place = location->findInstanceOf<FileLineColLoc>();
  return place ? llvm::formatv("{0}:{1}", place.getFilename().getValue(),
                               place.getLine())
                     .str()
               : "";
}

/// One whose memory a report may name.
bool usesMemory(Operation *op) {
  if (isa<func::CallOp, LLVM::CallOp>(op)) {
    auto callee = op->getAttrOfType<FlatSymbolRefAttr>("callee");
    const StringRef name = callee ? callee.getValue().ltrim('\1') : "";
    return name.starts_with("mgpuMem") || name.starts_with("mgpuDense");
  }
  return isa<gpu::AllocOp, gpu::DeallocOp, gpu::HostRegisterOp, gpu::MemcpyOp,
             gpu::MemsetOp, gpu::SpMVOp, gpu::SpMMOp, gpu::SDDMMOp,
             gpu::SpGEMMCopyOp, gpu::SpGEMMWorkEstimationOrComputeOp>(op);
}

void addSourceLine(Operation *op) {
  const std::string place = placeOf(op->getLoc());
  if (isInKernel(op) || !usesMemory(op) || place.empty())
    return;
  Builder builder(op);
  builder.call("mgpuSetSourceLine", builder.text(place));
  builder.setInsertionPointAfter(op);
  builder.call(
      "mgpuSetSourceLine",
      builder.make<LLVM::ZeroOp>(builder.getType<LLVM::LLVMPointerType>()));
}

/// MLIR's line tables crash on the location of a call outside a function, and a
/// lowering passes an inlined operation's on to the globals that it makes.
void dropCallSite(Operation *op) {
  if (auto place = op->getLoc()->findInstanceOf<FileLineColLoc>();
      place && isa<CallSiteLoc>(op->getLoc()))
    op->setLoc(place);
}

/// Null unless the operation indexes one whose shape bounds it.
Value indexedBy(Operation *op) {
  if (!isa<memref::LoadOp, memref::StoreOp, memref::AtomicRMWOp,
           memref::GenericAtomicRMWOp>(op) ||
      isOpTriviallyDead(op))
    return nullptr;
  Value memref = op->getOperand(isa<memref::StoreOp, memref::AtomicRMWOp>(op));
  auto type = cast<MemRefType>(memref.getType());
  // Dynamic shared memory is declared with no elements.
  const bool mayBeDynamicShared =
      addressSpaceOf(type) == Workgroup && type.getRank() == 1 &&
      (type.getDimSize(0) == 0 ||
       (type.isDynamicDim(0) && type.getElementType().isInteger(8)));
  return mayBeDynamicShared ? nullptr : memref;
}

class CheckPass : public PassWrapper<CheckPass, OperationPass<ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(CheckPass)

  CheckPass() = default;
  CheckPass(const CheckPass &other) : PassWrapper(other) {}

  StringRef getArgument() const override { return "mgpu-check"; }
  StringRef getDescription() const override {
    return "Tell the runtime the source lines of host code, and check the "
           "indices in outlined kernels";
  }

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<arith::ArithDialect, cf::ControlFlowDialect,
                    LLVM::LLVMDialect, memref::MemRefDialect>();
  }

  void runOnOperation() override {
    ModuleOp program = getOperation();
    SymbolTableCollection symbols;
    program.walk([&](gpu::LaunchFuncOp launch) {
      if (auto kernel = symbols.lookupNearestSymbolFrom<gpu::GPUFuncOp>(
              launch, launch.getKernel()))
        launches[kernel].push_back(launch);
    });
    nameKernelsApart();
    if (indices != Indices::Unchecked) {
      offload::Origins origins(program);
      program.walk([&](Operation *op) {
        if (Value memref = isInKernel(op) ? indexedBy(op) : nullptr)
          checkIndices(op, memref, origins);
      });
    }
    launches.clear();
    program.walk(addSourceLine);
    program.walk(dropCallSite);
  }

private:
  enum class Indices { Unchecked, Before, After };

  /// Outlining gives a function's kernels one name, and a trace has only that.
  void nameKernelsApart() {
    llvm::StringSet<> names;
    for (auto &[kernel, all] : launches) {
      const StringAttr module = all.front().getKernelModuleName();
      if (names.insert(kernel.getName()).second ||
          !module.getValue().starts_with(kernel.getName()) ||
          SymbolTable::lookupSymbolIn(kernel->getParentOp(), module))
        continue;
      kernel.setName(module);
      for (gpu::LaunchFuncOp launch : all)
        launch.setKernelAttr(
            SymbolRefAttr::get(module, FlatSymbolRefAttr::get(module)));
    }
  }

  /// Empty unless there is one such place.
  std::string placeOfAllocation(Value memref, offload::Origins &origins) {
    llvm::SetVector<Value> roots = origins.of(memref);
    llvm::SetVector<Location> places;
    for (size_t i = 0; i < roots.size(); ++i) {
      auto argument = dyn_cast<BlockArgument>(roots[i]);
      auto kernel = dyn_cast<gpu::GPUFuncOp>(
          Value(roots[i]).getParentBlock()->getParentOp());
      if (!argument ||
          (kernel && argument.getArgNumber() >= kernel.getNumArguments()))
        places.insert(argument ? kernel.getLoc() : roots[i].getLoc());
      else if (kernel)
        for (gpu::LaunchFuncOp launch : launches.lookup(kernel))
          roots.insert_range(
              origins.of(launch.getKernelOperand(argument.getArgNumber())));
    }
    return places.size() == 1 ? placeOf(places[0]) : "";
  }

  void checkIndices(Operation *op, Value memref, offload::Origins &origins) {
    const std::string place = placeOfAllocation(memref, origins);
    OpBuilder builder(op);
    Operation *previous = op->getPrevNode();
    cast<RuntimeVerifiableOpInterface>(op).generateRuntimeVerification(
        builder, op->getLoc(), [&](Operation *, StringRef) {
          return llvm::formatv("MGPU_CHECK found an access out of bounds: an "
                               "index of {0} is outside its {1}{2}{3}",
                               op->getName(), memref.getType(),
                               place.empty() ? "" : ", allocated at ", place)
              .str();
        });
    if (indices == Indices::After && op->getPrevNode() != previous)
      op->moveBefore(previous ? previous->getNextNode()
                              : &op->getBlock()->front());
  }

  llvm::MapVector<gpu::GPUFuncOp, SmallVector<gpu::LaunchFuncOp>> launches;
  Option<Indices> indices{
      *this, "indices",
      llvm::cl::desc("Where to assert that an access's indices are in range"),
      llvm::cl::init(Indices::Unchecked),
      llvm::cl::values(
          clEnumValN(Indices::Before, "before", "For a GPU"),
          clEnumValN(Indices::After, "after",
                     "For the CPU device, whose own report says more"),
          clEnumValN(Indices::Unchecked, "nowhere", ""))};
};

} // namespace

void registerCheckPass() { PassRegistration<CheckPass>(); }

} // namespace mgpu::transforms
