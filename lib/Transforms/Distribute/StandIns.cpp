#include "Transforms/Distribute/StandIns.h"

#include "Transforms/CallBuilder.h"
#include "Transforms/Rewrites.h"
#include "mgpu/Mpi.h"

#include <mlir/Dialect/Func/IR/FuncOps.h>

using namespace mlir;

namespace mgpu::transforms::distribute {

/// On the declaration of one that takes a stream.
constexpr llvm::StringLiteral axesMark = "mgpu.axes";
/// It stands for no call.
constexpr llvm::StringLiteral holdName = "mgpuCommHold";

bool isStandIn(Operation *op) {
  auto call = dyn_cast<func::CallOp>(op);
  return call && call.getCallee().contains('.') &&
         (call.getCallee().starts_with("mgpuComm") ||
          call.getCallee().starts_with("mgpuMpi"));
}

Value StandInBuilder::standIn(StringRef name, ValueRange arguments, Type result,
                              Attribute axes) {
  const FunctionType type = getFunctionType(
      arguments.getTypes(), result ? TypeRange(result) : TypeRange());
  Operation *module =
      SymbolTable::getNearestSymbolTable(getInsertionBlock()->getParentOp());
  for (int number = 0;; ++number) {
    const std::string symbol = (name + "." + Twine(number)).str();
    Operation *known = SymbolTable::lookupSymbolIn(module, symbol);
    if (!known) {
      auto top = OpBuilder::atBlockBegin(&module->getRegion(0).front());
      known = func::FuncOp::create(top, getLoc(), symbol, type);
      SymbolTable::setSymbolVisibility(known, SymbolTable::Visibility::Private);
      if (axes)
        known->setAttr(axesMark, axes);
    }
    if (auto function = dyn_cast<func::FuncOp>(known);
        function && function.getFunctionType() == type &&
        known->getAttr(axesMark) == axes) {
      auto call = func::CallOp::create(*this, function, arguments);
      return result ? call.getResult(0) : nullptr;
    }
  }
}

Value StandInBuilder::onStream(StringRef name, ValueRange arguments,
                               Type result, ArrayRef<int64_t> axes) {
  return standIn(name, arguments, result, getDenseI64ArrayAttr(axes));
}

Value StandInBuilder::onHost(StringRef name, ValueRange arguments,
                             Type result) {
  return standIn(name, arguments, result, /*axes=*/nullptr);
}

void StandInBuilder::hold(Value memref) { onHost(holdName, memref); }

/// A complex number moves as two real ones.
static Type numberIn(Type shaped) {
  Type element = getElementTypeOrSelf(shaped);
  auto complex = dyn_cast<ComplexType>(element);
  return complex ? complex.getElementType() : element;
}

static std::optional<MgpuElementType> movingType(Type number) {
  if (number.isF16() || number.isBF16())
    return number.isF16() ? MGPU_TYPE_F16 : MGPU_TYPE_BF16;
  if (number.isF32() || number.isF64())
    return number.isF32() ? MGPU_TYPE_F32 : MGPU_TYPE_F64;
  const unsigned bits = number.isIndex()        ? 64
                        : number.isIntOrFloat() ? number.getIntOrFloatBitWidth()
                                                : 0;
  if (!llvm::is_contained({1U, 8U, 16U, 32U, 64U}, bits))
    return std::nullopt;
  return MgpuElementType(llvm::Log2_32((bits + 7) / 8));
}

Value StandInBuilder::typeOf(Value shaped) {
  return word(movingType(numberIn(shaped.getType())).value_or(MGPU_TYPE_I8));
}

bool canMove(Type shaped) {
  auto memref = dyn_cast<MemRefType>(shaped);
  return movingType(numberIn(shaped)) && (!memref || memref.isStrided());
}

LogicalResult checkElements(Operation *op, Type shaped) {
  if (!canMove(shaped))
    return op->emitOpError("cannot move ")
           << shaped
           << "; it takes strided memrefs and tensors of numbers of 1, 8, 16, "
              "32 or 64 bits";
  return success();
}

LogicalResult checkReduction(Operation *op, Type shaped, int32_t &reduction) {
  const Type number = numberIn(shaped), element = getElementTypeOrSelf(shaped);
  const bool isOfBits = reduction >= MGPU_MPI_LAND;
  if (isa<ComplexType>(element) ? reduction != MGPU_REDUCE_ADD
      : number.isIntOrIndex() ? number.isInteger(1) && !isOfBits
                              : isOfBits || number.getIntOrFloatBitWidth() < 16)
    return op->emitOpError("has no such reduction of ") << element;
  if (number.isUnsignedInteger() &&
      (reduction == MGPU_REDUCE_MIN || reduction == MGPU_REDUCE_MAX))
    reduction += MGPU_REDUCE_UNSIGNED_MIN - MGPU_REDUCE_MIN;
  return success();
}

static void addPieces(CallBuilder &builder, Value memref, int64_t axis,
                      Value comm) {
  auto parts = memref::ExtractStridedMetadataOp::create(builder, memref);
  Value offset = parts.getOffset();
  SmallVector<Value> sizes = parts.getSizes(), strides = parts.getStrides();
  if (axis > 0) {
    Value ranks = builder.make<arith::IndexCastOp>(
        builder.getIndexType(),
        builder.call("mgpuCommSize", comm, builder.getI32Type()).getResult());
    // It is 0 after a failure.
    sizes[axis] = builder.make<arith::DivUIOp>(
        sizes[axis], builder.make<arith::MaxUIOp>(ranks, builder.index(1)));
    strides.insert(strides.begin(),
                   builder.make<arith::MulIOp>(strides[axis], sizes[axis]));
    sizes.insert(sizes.begin(), ranks);
  }
  if (isa<ComplexType>(getElementTypeOrSelf(memref))) {
    Value two = builder.index(2);
    offset = builder.make<arith::MulIOp>(offset, two);
    for (Value &stride : strides)
      stride = builder.make<arith::MulIOp>(stride, two);
    sizes.push_back(two);
    strides.push_back(builder.index(1));
  }
  builder.addView(memref, offset, sizes, strides);
}

void replaceStandIn(Operation *op) {
  auto call = cast<func::CallOp>(op);
  if (call.getCallee().starts_with(holdName))
    return op->erase();
  auto axes = SymbolTable::lookupNearestSymbolFrom(op, call.getCalleeAttr())
                  ->getAttrOfType<DenseI64ArrayAttr>(axesMark);
  giveStackBack(op);
  CallBuilder builder(op);
  for (auto [number, operand] : llvm::enumerate(op->getOperands()))
    if (isa<MemRefType>(operand.getType()))
      addPieces(builder, operand,
                axes && int64_t(number) < axes.size() ? axes[number] : -1,
                op->getOperands().back());
    else
      builder.arguments.push_back(operand);
  // MLIR would erase a gpu.wait whose token no gpu operation has given work.
  Value stream = axes ? builder
                            .call("mgpuStreamCreate", {},
                                  builder.getType<LLVM::LLVMPointerType>())
                            .getResult()
                      : nullptr;
  if (stream)
    builder.arguments.push_back(stream);
  auto real =
      builder.call(call.getCallee().split('.').first.str(), builder.arguments,
                   op->getNumResults() ? op->getResultTypes()[0] : Type());
  if (stream) {
    builder.call("mgpuStreamSynchronize", stream);
    builder.call("mgpuStreamDestroy", stream);
  }
  builder.replaceWith(real.getResults());
}

} // namespace mgpu::transforms::distribute
