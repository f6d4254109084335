#include "Array.h"

#include <llvm/Support/Format.h>
#include <mlir/Interfaces/DataLayoutInterfaces.h>

using namespace mlir;

namespace mgpu::run {

static constexpr int64_t mostPrinted = 100, printedAtEdge = 3;

size_t Array::elementBytes() const { return DataLayout().getTypeSize(element); }

SmallVector<int64_t> Array::strides() const {
  SmallVector<int64_t> strides(shape.size());
  int64_t next = 1;
  for (size_t i = 0; i < shape.size(); ++i) {
    size_t dimension = isColumnMajor ? i : shape.size() - 1 - i;
    strides[dimension] = std::exchange(next, next * shape[dimension]);
  }
  return strides;
}

static void printNumber(Type type, const char *bytes,
                        llvm::raw_ostream &stream) {
  if (auto complex = dyn_cast<ComplexType>(type)) {
    Type part = complex.getElementType();
    printNumber(part, bytes, stream << "(");
    printNumber(part, bytes + DataLayout().getTypeSize(part), stream << ", ");
    stream << ")";
    return;
  }
  llvm::APInt bits(DataLayout().getTypeSizeInBits(type), 0);
  llvm::LoadIntFromMemory(bits, reinterpret_cast<const uint8_t *>(bytes),
                          DataLayout().getTypeSize(type));
  if (auto real = dyn_cast<FloatType>(type))
    stream << llvm::format(
        "%.*g", type.isF64() ? 15 : 7,
        llvm::APFloat(real.getFloatSemantics(), bits).convertToDouble());
  else if (type.isInteger(1))
    stream << (bits[0] ? "true" : "false");
  else
    bits.print(stream, /*isSigned=*/!type.isUnsignedInteger());
}

static void printPart(const Array &array, size_t dimension, const char *first,
                      llvm::raw_ostream &stream) {
  if (dimension == array.shape.size())
    return printNumber(array.element, first, stream);
  const int64_t size = array.shape[dimension];
  const size_t step = array.strides()[dimension] * array.elementBytes();
  const std::string separator = dimension + 1 == array.shape.size()
                                    ? ", "
                                    : ",\n" + std::string(dimension + 1, ' ');
  stream << "[";
  for (int64_t i = 0; i < size; ++i) {
    stream << (i == 0 ? "" : separator);
    if (array.count() > mostPrinted && size > 2 * printedAtEdge &&
        i == printedAtEdge) {
      stream << "..." << separator;
      i = size - printedAtEdge;
    }
    printPart(array, dimension + 1, first + i * step, stream);
  }
  stream << "]";
}

void print(const Array &array, llvm::raw_ostream &stream) {
  if (!array.shape.empty()) {
    llvm::interleave(array.shape, stream, "x");
    stream << "x" << array.element << "\n";
  }
  if (array.count() == 0)
    stream << "[]";
  else
    printPart(array, 0, array.bytes.data(), stream);
  stream << "\n";
}

} // namespace mgpu::run
