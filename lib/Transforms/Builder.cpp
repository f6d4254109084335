#include "Transforms/Builder.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/xxhash.h>
#include <mlir/Dialect/Complex/IR/Complex.h>
#include <mlir/Dialect/Utils/IndexingUtils.h>
#include <mlir/Dialect/Vector/IR/VectorOps.h>
#include <mlir/Transforms/GreedyPatternRewriteDriver.h>

using namespace mlir;

namespace mgpu::transforms {

Value Builder::neutralOf(Operation *step) {
  // MLIR's is +0.0, which would turn a sum of -0.0 into +0.0.
  return make<arith::ConstantOp>(
      isa<arith::AddFOp>(step)
          ? getFloatAttr(step->getResultTypes()[0], -0.0)
          : arith::getNeutralElement(step).value_or(TypedAttr()));
}

Value Builder::reinterpret(Value value, Type type) {
  return value.getType() == type
             ? value
             : make<UnrealizedConversionCastOp>(type, value);
}

Value Builder::bitcast(Value value, Type type) {
  if (isa<ComplexType>(value.getType())) {
    Value real = bitsOf(make<complex::ReOp>(value)),
          imaginary = bitsOf(make<complex::ImOp>(value));
    unsigned half = real.getType().getIntOrFloatBitWidth();
    Value high = make<arith::ShLIOp>(resize(imaginary, 2 * half),
                                     integer(half, getIntegerType(2 * half)));
    return bitcast(make<arith::OrIOp>(resize(real, 2 * half), high), type);
  }
  if (auto complex = dyn_cast<ComplexType>(type)) {
    Type part = complex.getElementType();
    unsigned half = part.getIntOrFloatBitWidth();
    Value bits = bitsOf(value);
    Value high = make<arith::ShRUIOp>(bits, integer(half, bits.getType()));
    return make<complex::CreateOp>(type, bitcast(resize(bits, half), part),
                                   bitcast(resize(high, half), part));
  }
  if (value.getType().isIndex() != type.isIndex())
    return make<arith::IndexCastOp>(type, value);
  if (isa<FloatType>(value.getType()) != isa<FloatType>(type))
    return make<arith::BitcastOp>(type, value);
  return reinterpret(value, type);
}

Value Builder::bitsOf(Value value) {
  return bitcast(
      value, getIntegerType(DataLayout().getTypeSizeInBits(value.getType())));
}

Value Builder::resize(Value bits, unsigned width, bool isSigned) {
  unsigned old = bits.getType().getIntOrFloatBitWidth();
  Type type = getIntegerType(width);
  return old == width  ? bits
         : old > width ? make<arith::TruncIOp>(type, bits)
         : isSigned    ? make<arith::ExtSIOp>(type, bits)
                       : make<arith::ExtUIOp>(type, bits);
}

SmallVector<Value> Builder::elementsOf(Value value) {
  auto type = dyn_cast<VectorType>(value.getType());
  if (!type)
    return {value};
  SmallVector<int64_t> strides = computeStrides(type.getShape());
  SmallVector<Value> elements;
  for (int64_t i = 0; i < type.getNumElements(); ++i)
    elements.push_back(make<vector::ExtractOp>(value, delinearize(i, strides)));
  return elements;
}

Value Builder::fromElements(ValueRange elements, Type type) {
  return isa<VectorType>(type) ? make<vector::FromElementsOp>(type, elements)
                               : elements.front();
}

Value Builder::text(const std::string &contents) {
  std::string name =
      "mgpu_message_" + llvm::utohexstr(llvm::xxh3_64bits(contents));
  if (auto module = op->getParentOfType<ModuleOp>();
      !module.lookupSymbol(name)) {
    auto top = OpBuilder::atBlockBegin(module.getBody());
    LLVM::GlobalOp::create(
        top, getLoc(),
        LLVM::LLVMArrayType::get(top.getI8Type(), contents.size() + 1),
        /*isConstant=*/true, LLVM::Linkage::Private, name,
        top.getStringAttr(contents + '\0'));
  }
  return make<LLVM::AddressOfOp>(getType<LLVM::LLVMPointerType>(), name);
}

LLVM::CallOp Builder::call(const std::string &name, ValueRange arguments,
                           Type result) {
  auto type = LLVM::LLVMFunctionType::get(
      result ? result : getType<LLVM::LLVMVoidType>(),
      llvm::to_vector(arguments.getTypes()));
  Operation *module = SymbolTable::getNearestSymbolTable(op);
  Operation *known = SymbolTable::lookupSymbolIn(module, name);
  auto function = dyn_cast_if_present<LLVM::LLVMFuncOp>(known);
  // The program has declared it in its own terms. LLVM drops this prefix from a
  // symbol, and so lets a function have two declarations.
  if (known && (!function || function.getFunctionType() != type))
    return call("\1" + name, arguments, result);
  if (!function) {
    auto top = OpBuilder::atBlockBegin(&module->getRegion(0).front());
    function = LLVM::LLVMFuncOp::create(top, getLoc(), name, type);
  }
  return LLVM::CallOp::create(*this, function, arguments);
}

void applyTo(Operation *root, function_ref<bool(Operation *)> isChosen,
             const FrozenRewritePatternSet &patterns) {
  // The driver misses what is built inside a new operation's regions.
  for (bool hasChanged = true; hasChanged;) {
    SmallVector<Operation *> ops;
    root->walk([&](Operation *op) {
      if (isChosen(op))
        ops.push_back(op);
    });
    if (failed(applyOpPatternsGreedily(
            ops, patterns,
            GreedyRewriteConfig().setStrictness(
                GreedyRewriteStrictness::ExistingAndNewOps),
            &hasChanged)))
      return;
  }
}

} // namespace mgpu::transforms
