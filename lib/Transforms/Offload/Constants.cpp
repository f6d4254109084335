// Work on constants alone is done once, on the device, as the program is
// loaded. A global holds the memref of each result.

#include "Transforms/Builder.h"
#include "Transforms/KernelCode.h"
#include "Transforms/Offload/Steps.h"
#include "Transforms/Passes.h"

#include <mlir/Dialect/Bufferization/IR/Bufferization.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/Dialect/Tensor/IR/Tensor.h>
#include <mlir/IR/DialectResourceBlobManager.h>
#include <mlir/IR/IRMapping.h>
#include <mlir/Transforms/RegionUtils.h>

using namespace mlir;

namespace mgpu::transforms::offload {

/// Later than 123, with which MLIR loads the kernels.
constexpr int32_t priority = 200;

static std::string slotName(func::FuncOp maker, size_t result) {
  return (maker.getName() + "." + Twine(result)).str();
}

static llvm::SetVector<Value> inputsOf(Operation *op) {
  llvm::SetVector<Value> inputs(op->operand_begin(), op->operand_end());
  getUsedValuesDefinedAbove(op->getRegions(), inputs);
  return inputs;
}

static int64_t countOf(Value tensor) {
  return cast<ShapedType>(tensor.getType()).getNumElements();
}

/// The operations that depend on no argument. For each, whether it also depends
/// on a constant tensor, and so is worth keeping: a fill is as quick to redo.
static llvm::MapVector<Operation *, bool> findConstantWork(Block &block) {
  llvm::MapVector<Operation *, bool> found;
  for (Operation &op : block) {
    if (isa<arith::ConstantOp>(op)) {
      found[&op] = isTensor(op.getResult(0).getType());
      continue;
    }
    if (!isa_and_present<linalg::LinalgDialect, tensor::TensorDialect>(
            op.getDialect()) ||
        op.getNumResults() == 0 ||
        !llvm::all_of(op.getResultTypes(), [](Type type) {
          return isTensor(type) && cast<ShapedType>(type).hasStaticShape();
        }))
      continue;
    int64_t read = 0;
    bool isConstant = true;
    for (Value input : inputsOf(&op)) {
      auto *source = found.find(input.getDefiningOp());
      isConstant &= source != found.end();
      if (isConstant && source->second)
        read += countOf(input);
    }
    op.walk([&](Operation *step) {
      isConstant &= step->getNumRegions() != 0 || isMemoryEffectFree(step) ||
                    step->getName().getStringRef() == "cf.assert";
    });
    // A broadcast would only make more to read.
    if (isConstant && (read == 0 || countOf(op.getResult(0)) <= read))
      found[&op] = read != 0;
  }
  return found;
}

func::FuncOp hoistConstants(func::FuncOp function) {
  Block &entry = function.front();
  llvm::MapVector<Operation *, bool> work = findConstantWork(entry);
  auto needsItKept = [&](OpOperand &use) {
    return !work.lookup(entry.findAncestorOpInBlock(*use.getOwner())) &&
           !(use.get().getDefiningOp<arith::ConstantOp>() && isHostUse(use));
  };
  SmallVector<Value> kept;
  for (auto [op, isWorthKeeping] : work)
    for (Value result : op->getResults())
      if (isWorthKeeping && llvm::any_of(result.getUses(), needsItKept))
        kept.push_back(result);
  if (kept.empty())
    return nullptr;

  Builder builder(function);
  auto maker = func::FuncOp::create(
      builder, (function.getName() + ".constants").str(),
      builder.getFunctionType({}, ValueRange(kept).getTypes()));
  maker.setPrivate();
  builder.setInsertionPointToStart(maker.addEntryBlock());
  IRMapping copies;
  for (auto [op, isWorthKeeping] : work)
    builder.clone(*op, copies);
  func::ReturnOp::create(builder, llvm::map_to_vector(kept, [&](Value value) {
                           return copies.lookup(value);
                         }));

  for (auto [index, value] : llvm::enumerate(kept)) {
    auto type = cast<RankedTensorType>(value.getType());
    auto slotType = MemRefType::get(
        {}, MemRefType::get(type.getShape(), type.getElementType()));
    builder.setLoc(value.getLoc());
    builder.setInsertionPoint(maker);
    memref::GlobalOp::create(builder, slotName(maker, index),
                             builder.getStringAttr("private"), slotType,
                             builder.getUnitAttr(), /*constant=*/false,
                             /*alignment=*/nullptr);
    builder.setInsertionPointToStart(&entry);
    Value buffer = builder.make<memref::LoadOp>(
        builder.make<memref::GetGlobalOp>(slotType, slotName(maker, index)));
    buffer.getDefiningOp()->setAttr(deviceMark, builder.getUnitAttr());
    value.replaceUsesWithIf(
        builder.make<bufferization::ToTensorOp>(type, buffer, /*restrict=*/true,
                                                /*writable=*/false),
        needsItKept);
  }
  for (auto [op, isWorthKeeping] : llvm::reverse(work))
    if (op->use_empty() && (isWorthKeeping || isOpTriviallyDead(op)))
      op->erase();
  return maker;
}

void flattenConstants(ModuleOp program) {
  SymbolTable symbols(program);
  program.walk([&](memref::GetGlobalOp address) {
    auto global = symbols.lookup<memref::GlobalOp>(address.getName());
    const MemRefType type = address.getType();
    if (!global || !global.getName().starts_with("__constant_") ||
        !global.isPrivate() || !global.getAlignment() || isInKernel(address) ||
        type.getMemorySpace() || !type.getLayout().isIdentity())
      return;
    // LLVM would pad any other.
    const uint64_t elementBytes =
        DataLayout().getTypeSize(type.getElementType());
    if (!llvm::isPowerOf2_64(elementBytes))
      return;
    Builder builder(address);
    const auto count = int64_t(type.getNumElements() * elementBytes);
    auto bytes = RankedTensorType::get(count, builder.getI8Type());
    auto listed =
        dyn_cast_if_present<DenseElementsAttr>(global.getConstantInitValue());
    auto kept = dyn_cast_if_present<DenseResourceElementsAttr>(
        global.getConstantInitValue());
    if (kept && int64_t(kept.getData().size()) == count)
      global.setInitialValueAttr(
          DenseResourceElementsAttr::get(bytes, kept.getRawHandle()));
    else if (listed && !listed.isSplat() &&
             int64_t(listed.getRawData().size()) == count && count != 0)
      global.setInitialValueAttr(
          DenseElementsAttr::getFromRawBuffer(bytes, listed.getRawData()));
    else if (global.getType() == type)
      return;
    global.setType(MemRefType::get(count, builder.getI8Type()));
    builder.replaceWith(builder.make<memref::ViewOp>(
        type,
        builder.make<memref::GetGlobalOp>(global.getType(), global.getName()),
        builder.index(0), ValueRange()));
  });
}

void keepConstants(ModuleOp program, ArrayRef<func::FuncOp> makers) {
  if (makers.empty())
    return;
  Builder builder(makers.back());
  auto define = [&]<typename List>(StringRef name) {
    builder.setInsertionPointToEnd(program.getBody());
    auto function = LLVM::LLVMFuncOp::create(
        builder, name,
        LLVM::LLVMFunctionType::get(builder.getType<LLVM::LLVMVoidType>(), {}),
        LLVM::Linkage::Internal);
    List::create(builder,
                 builder.getArrayAttr(FlatSymbolRefAttr::get(function)),
                 builder.getI32ArrayAttr(priority),
                 builder.getArrayAttr(builder.getAttr<LLVM::ZeroAttr>()));
    builder.setInsertionPointToStart(function.addEntryBlock(builder));
    return LLVM::ReturnOp::create(builder, ValueRange());
  };
  Operation *atLoad =
                define.operator()<LLVM::GlobalCtorsOp>("mgpu.make_constants"),
            *atUnload =
                define.operator()<LLVM::GlobalDtorsOp>(constantsDestructor);
  Type pointer = builder.getType<LLVM::LLVMPointerType>();
  for (func::FuncOp maker : makers) {
    Operation *end = maker.front().getTerminator();
    for (auto [index, value] : llvm::enumerate(end->getOperands())) {
      auto slot = [&, result = index, type = value.getType()] {
        return builder.make<memref::GetGlobalOp>(MemRefType::get({}, type),
                                                 slotName(maker, result));
      };
      // Between the calls, since LLVM takes quadratic time over a run of
      // stores.
      builder.setInsertionPointAfterValue(value);
      memref::StoreOp::create(builder, value, slot());
      // Unlike gpu.dealloc, this needs no stream, which an exiting process
      // lacks.
      builder.setInsertionPoint(atUnload);
      Value address = builder.make<memref::ExtractAlignedPointerAsIndexOp>(
          builder.make<memref::LoadOp>(slot()));
      builder.call(
          "mgpuMemFree",
          {builder.make<LLVM::IntToPtrOp>(
               pointer, builder.bitcast(address, builder.getI64Type())),
           builder.make<LLVM::ZeroOp>(pointer)});
    }
    end->setOperands({});
    maker.setType(builder.getFunctionType({}, {}));
    builder.setInsertionPoint(atLoad);
    func::CallOp::create(builder, maker);
  }
}

} // namespace mgpu::transforms::offload
