#include "Transforms/Builder.h"
#include "Transforms/Rewrites.h"

#include <mlir/Conversion/LLVMCommon/TypeConverter.h>

#include <mlir/Dialect/MemRef/IR/MemRef.h>

using namespace mlir;

namespace mgpu::transforms {
namespace {

/// Builds a call of the runtime before an operation.
class CallBuilder : public Builder {
public:
  using Builder::Builder;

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
    value = reinterpret(value, inLLVM(value.getType()));
    Value slot = LLVM::AllocaOp::create(*this, pointerType, value.getType(),
                                        constant(1));
    LLVM::StoreOp::create(*this, value, slot);
    arguments.push_back(slot);
  }

  /// Takes a stream last, and gives it back.
  Value callOn(Value token, const std::string &name) {
    arguments.push_back(reinterpret(token, pointerType));
    return reinterpret(call(name, arguments, pointerType).getResult(),
                       token.getType());
  }

  SmallVector<Value> arguments;

private:
  Value constant(int64_t value) { return integer(value, getI64Type()); }

  Type inLLVM(Type type) {
    return LLVMTypeConverter(getContext()).convertType(type);
  }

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
    Builder(op).call("mgpuDeviceSynchronize", /*arguments=*/{});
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
  builder.replaceWith(
      builder.callOn(stream, isCopy ? "mgpuMemRefCopy" : "mgpuMemRefFill"));
}

} // namespace mgpu::transforms
