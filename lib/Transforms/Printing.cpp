// A device's printf reads each argument at the size that the format implies,
// and MLIR passes integers at their own. It also takes only so many arguments.

#include "Transforms/Builder.h"
#include "Transforms/KernelCode.h"
#include "Transforms/Rewrites.h"

#include <llvm/Support/Regex.h>
#include <mlir/Dialect/Vector/IR/VectorOps.h>

using namespace mlir;

namespace mgpu::transforms {
namespace {

constexpr size_t mostArguments = 32;

class PrintBuilder : public Builder {
public:
  using Builder::Builder;

  /// `values` are all that the piece of the format converts.
  void add(StringRef piece, ValueRange values = {}) {
    if (arguments.size() + values.size() > mostArguments)
      flush();
    format += piece;
    llvm::append_range(arguments, values);
  }

  void flush() {
    gpu::PrintfOp::create(*this, std::exchange(format, {}),
                          std::exchange(arguments, {}));
  }

  /// As MLIR's runner utilities print it.
  void addValue(ArrayRef<Value> elements, ArrayRef<int64_t> shape) {
    Type type = elements[0].getType();
    if (shape.empty() && isa<FloatType>(type))
      return add("%g", elements[0]);
    if (shape.empty()) {
      bool isSigned =
          !type.isIndex() && !type.isUnsignedInteger() && !type.isInteger(1);
      return add(isSigned ? "%lld" : "%llu",
                 resize(bitsOf(elements[0]), 64, isSigned));
    }
    size_t length = elements.size() / shape[0];
    for (size_t at = 0; at < elements.size(); at += length) {
      add(at == 0 ? "( " : ", ");
      addValue(elements.slice(at, length), shape.drop_front());
    }
    add(" )");
  }

  std::string format;
  SmallVector<Value> arguments;
};

bool isPrintable(Type type) {
  return type.isIndex() ||
         (type.isIntOrFloat() && type.getIntOrFloatBitWidth() <= 64);
}

LogicalResult lower(vector::PrintOp op) {
  PrintBuilder builder(op);
  if (std::optional<StringRef> text = op.getStringLiteral()) {
    builder.add(llvm::join(llvm::split(*text, '%'), "%%"));
  } else {
    if (Value source = op.getSource()) {
      if (!isPrintable(getElementTypeOrSelf(source)))
        return op.emitOpError("cannot print ") << source.getType();
      auto type = dyn_cast<VectorType>(source.getType());
      builder.addValue(builder.elementsOf(source), !type ? ArrayRef<int64_t>()
                                                   : type.getRank() == 0
                                                       ? ArrayRef<int64_t>{1}
                                                       : type.getShape());
    }
    using enum vector::PrintPunctuation;
    vector::PrintPunctuation mark = op.getPunctuation();
    builder.add(mark == NewLine ? "\n"
                : mark == Comma ? ", "
                : mark == Open  ? "( "
                : mark == Close ? " )"
                                : "");
  }
  builder.flush();
  op.erase();
  return success();
}

/// Fits an integer and its conversion, such as "%5" "h" "d", to each other.
Value fit(Builder &builder, Value value, StringRef &length, char letter) {
  Type type = value.getType();
  bool isSigned = (letter == 'd' || letter == 'i') &&
                  !type.isUnsignedInteger() && !type.isInteger(1);
  value = builder.bitsOf(value);
  const bool isAddress = letter == 'p' || letter == 's';
  const unsigned width = value.getType().getIntOrFloatBitWidth();
  const bool isLong = !isAddress && letter != 'c' &&
                      (length.empty() ? width > 32 : length[0] != 'h');
  // NVIDIA's printf loses its place after the lengths that it does not know.
  if (length.starts_with('h')) {
    Value shown = builder.resize(
        value, std::exchange(length, "") == "hh" ? 8 : 16, isSigned);
    return builder.resize(shown, 32,
                          /*isSigned=*/letter == 'd' || letter == 'i');
  }
  length = !isLong ? "" : length == "l" ? "l" : "ll";
  return builder.resize(value, isLong || isAddress ? 64 : 32, isSigned);
}

LogicalResult lower(gpu::PrintfOp op) {
  static const llvm::Regex conversion("(%[-+ #0-9.*]*)([hlLzjt]*)(.)");
  PrintBuilder builder(op);
  StringRef rest = op.getFormat();
  ValueRange left = op.getArgs();
  for (SmallVector<StringRef, 4> parts; conversion.match(rest, &parts);) {
    builder.add(rest.take_front(parts[0].begin() - rest.begin()));
    rest = rest.drop_front(parts[0].end() - rest.begin());
    const char letter = parts[3][0];
    if (letter == '%') {
      builder.add(parts[0]);
      continue;
    }
    // NVIDIA's printf loses its place among the arguments after one.
    if (parts[1].contains('*'))
      return op.emitOpError("cannot take the width of '")
             << parts[0] << "' from an argument";
    if (left.empty())
      return op.emitOpError("has no argument for '") << parts[0] << "'";
    Value value = left.front();
    left = left.drop_front();
    const bool wantsFloat = StringRef("aAeEfFgG").contains(letter);
    if (!isPrintable(value.getType()) ||
        isa<FloatType>(value.getType()) != wantsFloat || letter == 'n' ||
        (letter == 's' &&
         DataLayout().getTypeSizeInBits(value.getType()) != 64))
      return op.emitOpError("cannot print ")
             << value.getType() << " with '" << parts[0] << "'";
    if (!wantsFloat)
      value = fit(builder, value, parts[2], letter);
    builder.add((parts[1] + parts[2] + parts[3]).str(), value);
  }
  builder.add(rest);
  if (builder.format == op.getFormat() &&
      llvm::equal(builder.arguments, op.getArgs()))
    return success();
  builder.flush();
  op.erase();
  return success();
}

} // namespace

LogicalResult lowerPrinting(Operation *op) {
  if (auto print = dyn_cast<vector::PrintOp>(op); print && isInKernel(op))
    return lower(print);
  auto print = dyn_cast<gpu::PrintfOp>(op);
  return print ? lower(print) : success();
}

} // namespace mgpu::transforms
