#include "Transforms/CallBuilder.h"

#include <mlir/Conversion/LLVMCommon/TypeConverter.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>

using namespace mlir;

namespace mgpu::transforms {

static Type inLLVM(Type type) {
  return LLVMTypeConverter(type.getContext()).convertType(type);
}

Value CallBuilder::sizeOf(Type element) {
  Type pointer = getType<LLVM::LLVMPointerType>();
  Value next =
      make<LLVM::GEPOp>(pointer, inLLVM(element), make<LLVM::ZeroOp>(pointer),
                        ArrayRef<LLVM::GEPArg>{1});
  return make<LLVM::PtrToIntOp>(getI64Type(), next);
}

void CallBuilder::addMemRef(Value memref) {
  auto parts = memref::ExtractStridedMetadataOp::create(*this, memref);
  addView(memref, parts.getOffset(), parts.getSizes(), parts.getStrides());
}

void CallBuilder::addView(Value memref, Value offset, ValueRange sizes,
                          ValueRange strides) {
  Value base = make<memref::ExtractAlignedPointerAsIndexOp>(memref);
  SmallVector<Value> words = {base, base, offset};
  llvm::append_range(words, sizes);
  llvm::append_range(words, strides);
  Value array = make<LLVM::PoisonOp>(
      LLVM::LLVMArrayType::get(getI64Type(), words.size()));
  for (auto [position, word] : llvm::enumerate(words))
    array = make<LLVM::InsertValueOp>(
        array, make<arith::IndexCastOp>(getI64Type(), word), int64_t(position));
  arguments.push_back(integer(int64_t(sizes.size()), getI64Type()));
  addOnStack(array);
}

void CallBuilder::addOnStack(Value value) {
  value = reinterpret(value, inLLVM(value.getType()));
  Value slot = make<LLVM::AllocaOp>(getType<LLVM::LLVMPointerType>(),
                                    value.getType(), integer(1, getI64Type()));
  LLVM::StoreOp::create(*this, value, slot);
  arguments.push_back(slot);
}

Value CallBuilder::callOn(Value token, const std::string &name) {
  Type pointer = getType<LLVM::LLVMPointerType>();
  arguments.push_back(reinterpret(token, pointer));
  return reinterpret(call(name, arguments, pointer).getResult(),
                     token.getType());
}

} // namespace mgpu::transforms
