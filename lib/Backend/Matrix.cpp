#include "Backend/Matrix.h"

#include "Support/Error.h"

namespace mgpu::backend {
namespace {

struct ValueTypeInfo {
  ValueType type;
  const char *name;
  size_t bytes;
};

const ValueTypeInfo &infoOf(ValueType type) {
  using enum ValueType;
  static constexpr ValueTypeInfo all[] = {{F32, "f32", 4},
                                          {F64, "f64", 8},
                                          {F16, "f16", 2},
                                          {BF16, "bf16", 2},
                                          {I8, "i8", 1},
                                          {I16, "i16", 2},
                                          {I32, "i32", 4},
                                          {C32, "complex<f32>", 8},
                                          {C64, "complex<f64>", 16},
                                          {C16, "complex<f16>", 4},
                                          {CBF16, "complex<bf16>", 4},
                                          {CI8, "complex<i8>", 2},
                                          {CI16, "complex<i16>", 4},
                                          {CI32, "complex<i32>", 8}};
  for (const ValueTypeInfo &info : all)
    if (info.type == type)
      return info;
  refuse(static_cast<int>(type), " is not a value type that MLIR emits");
}

} // namespace

size_t bytesOf(ValueType type) { return infoOf(type).bytes; }
std::string nameOf(ValueType type) { return infoOf(type).name; }

size_t bytesOf(IndexType type) {
  if (type < IndexType::U16 || type > IndexType::I64)
    refuse("the index type is ", static_cast<int>(type), ", not 1, 2 or 3");
  return size_t{1} << static_cast<int>(type);
}

std::string describe(const Matrix &matrix) {
  constexpr const char *formats[] = {"vector",  "dense", "2:4", "COO",
                                     "COO-AoS", "CSR",   "CSC", "BSR"};
  auto [rows, columns] = matrix.shape();
  std::string text =
      concat(formats[matrix.format], " ", rows,
             matrix.format == Matrix::Vector ? "" : concat(" x ", columns), " ",
             nameOf(matrix.valueType));
  if (!matrix.isSparse())
    return text;
  return concat(
      text, " (",
      matrix.format == Matrix::Bsr
          ? concat(matrix.blockHeight, " x ", matrix.blockWidth, " blocks, ")
          : "",
      matrix.isCompressed()
          ? concat("i", 8 * bytesOf(matrix.outerType), " positions, ")
          : "",
      "i", 8 * bytesOf(matrix.innerType), " indices)");
}

} // namespace mgpu::backend
