#include "Transforms/Rewrites.h"

#include <mlir/Conversion/LLVMCommon/TypeConverter.h>
#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/LLVMIR/LLVMDialect.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>

using namespace mlir;

namespace mgpu::transforms {
namespace {

/// Builds a call of the runtime before an operation.
class CallBuilder : public ImplicitLocOpBuilder {
public:
  explicit CallBuilder(Operation *op)
      : ImplicitLocOpBuilder(op->getLoc(), op), op(op) {}

  /// As the stock lowering measures it.
  Value sizeOf(Type element) {
    Value null = LLVM::ZeroOp::create(*this, pointerType);
    Value next = LLVM::GEPOp::create(*this, pointerType, inLLVM(element), null,
                                     ArrayRef<LLVM::GEPArg>{1});
    return LLVM::PtrToIntOp::create(*this, getI64Type(), next);
  }

  /// Adds a memref's rank, and the address of its descriptor.
  void addMemRef(Value memref) {
    auto parts = memref::ExtractStridedMetadataOp::create(*this, memref);
    Value base = memref::ExtractAlignedPointerAsIndexOp::create(*this, memref);
    SmallVector<Value> words = {base, base, parts.getOffset()};
    llvm::append_range(words, parts.getSizes());
    llvm::append_range(words, parts.getStrides());
    Value array = LLVM::PoisonOp::create(
        *this, LLVM::LLVMArrayType::get(getI64Type(), words.size()));
    for (auto [position, word] : llvm::enumerate(words))
      array = LLVM::InsertValueOp::create(
          *this, array, arith::IndexCastOp::create(*this, getI64Type(), word),
          int64_t(position));
    arguments.push_back(constant(parts.getSizes().size()));
    addOnStack(array);
  }

  void addOnStack(Value value) {
    if (Type type = inLLVM(value.getType()); type != value.getType())
      value = castTo(type, value);
    Value slot = LLVM::AllocaOp::create(*this, pointerType, value.getType(),
                                        constant(1));
    LLVM::StoreOp::create(*this, value, slot);
    arguments.push_back(slot);
  }

  /// Takes a stream last, and gives it back.
  Value callOn(Value token, const std::string &name) {
    arguments.push_back(castTo(pointerType, token));
    return castTo(token.getType(), call(name, pointerType).getResult());
  }

  /// An llvm.func, which no pass gives a C wrapper or another signature.
  LLVM::CallOp call(const std::string &name, Type result) {
    auto type = LLVM::LLVMFunctionType::get(
        result, llvm::to_vector(ValueRange(arguments).getTypes()));
    Operation *module = SymbolTable::getNearestSymbolTable(op);
    Operation *known = SymbolTable::lookupSymbolIn(module, name);
    auto function = dyn_cast_if_present<LLVM::LLVMFuncOp>(known);
    // The program has declared it in its own terms. LLVM drops this prefix from
    // a symbol, and so lets a function have two declarations.
    if (known && (!function || function.getFunctionType() != type))
      return call("\1" + name, result);
    if (!function) {
      auto top = OpBuilder::atBlockBegin(&module->getRegion(0).front());
      function = LLVM::LLVMFuncOp::create(top, getLoc(), name, type);
    }
    return LLVM::CallOp::create(*this, function, arguments);
  }

  SmallVector<Value> arguments;

private:
  Value castTo(Type type, Value value) {
    return UnrealizedConversionCastOp::create(*this, type, value).getResult(0);
  }

  Value constant(int64_t value) {
    return arith::ConstantIntOp::create(*this, value, /*width=*/64);
  }

  Type inLLVM(Type type) {
    return LLVMTypeConverter(getContext()).convertType(type);
  }

  Operation *op;
  Type pointerType = getType<LLVM::LLVMPointerType>();
};

} // namespace

static MemRefType typeOf(Value memref) {
  return cast<MemRefType>(memref.getType());
}

/// Later passes fold a cast into the operation.
static bool isPlain(Value memref) {
  auto cast = memref.getDefiningOp<memref::CastOp>();
  if (cast && isa<MemRefType>(cast.getSource().getType()) &&
      !isPlain(cast.getSource()))
    return false;
  return typeOf(memref).getLayout().isIdentity();
}

/// Any other has no descriptor, and MLIR says so.
static bool isLowerable(Value memref) {
  return typeOf(memref).isStrided() &&
         LLVMTypeConverter(memref.getContext())
             .convertType(typeOf(memref).getElementType());
}

bool needsRuntimeCall(Operation *op) {
  if (auto copy = dyn_cast<gpu::MemcpyOp>(op))
    return !(isPlain(copy.getDst()) && isPlain(copy.getSrc())) &&
           isLowerable(copy.getDst()) && isLowerable(copy.getSrc());
  if (auto fill = dyn_cast<gpu::MemsetOp>(op)) {
    Type type = fill.getValue().getType();
    unsigned bits = type.isIntOrFloat() ? type.getIntOrFloatBitWidth() : 0;
    return !(isPlain(fill.getDst()) && (bits == 16 || bits == 32)) &&
           isLowerable(fill.getDst());
  }
  auto wait = dyn_cast<gpu::WaitOp>(op);
  return wait && wait->getNumOperands() == 0 && !wait.getAsyncToken();
}

void replaceWithRuntimeCall(Operation *op) {
  if (isa<gpu::WaitOp>(op)) {
    CallBuilder(op).call("mgpuDeviceSynchronize",
                         LLVM::LLVMVoidType::get(op->getContext()));
    return op->erase();
  }
  giveStackBack(op);
  CallBuilder builder(op);
  // Its one dependency comes first.
  Value stream = op->getOperand(0), destination = op->getOperand(1);
  bool isCopy = isa<gpu::MemcpyOp>(op);
  builder.addMemRef(destination);
  if (isCopy)
    builder.addMemRef(op->getOperand(2));
  else
    builder.addOnStack(op->getOperand(2));
  builder.arguments.push_back(
      builder.sizeOf(typeOf(destination).getElementType()));
  op->getResult(0).replaceAllUsesWith(
      builder.callOn(stream, isCopy ? "mgpuMemRefCopy" : "mgpuMemRefFill"));
  op->erase();
}

} // namespace mgpu::transforms
