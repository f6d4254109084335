#include "Runtime/Ops/Matrices.h"

namespace mgpu {

using backend::bytesOf;
using backend::Matrix;

static size_t product(std::initializer_list<uint64_t> factors) {
  int64_t result = 1;
  for (uint64_t factor : factors)
    if (__builtin_mul_overflow(result, factor, &result))
      refuse("the matrix's size overflows 64 bits");
  return result;
}

static void checkSizes(const Matrix &matrix) {
  if (matrix.rows < 0 || matrix.columns < 0 || matrix.entries < 0)
    refuse("the matrix has a negative size: ", matrix.rows, " x ",
           matrix.columns, ", with ", matrix.entries, " entries");
  if (matrix.blockHeight < 1 || matrix.blockWidth < 1)
    refuse("the matrix's blocks are ", matrix.blockHeight, " x ",
           matrix.blockWidth);
  product({uint64_t(matrix.rows), uint64_t(matrix.blockHeight)});
  product({uint64_t(matrix.columns), uint64_t(matrix.blockWidth)});
  if (matrix.entries != 0 && (matrix.rows == 0 || matrix.columns == 0))
    refuse("the matrix is ", matrix.rows, " x ", matrix.columns, ", but has ",
           matrix.entries, " entries");
}

/// Leaves the descriptor as it was if the matrix is refused.
void Matrices::assign(Descriptor &descriptor, const Matrix &matrix) {
  checkSizes(matrix);

  auto checkArray = [&](const char *what, Address begin,
                        size_t bytes) -> std::optional<int> {
    if (bytes == 0)
      return std::nullopt;
    requireNonNull(pointerTo(begin), what);
    auto block = withContext([&] { return allocator.locate(begin, bytes); },
                             [&] {
                               return concat(what, " of ", describe(matrix),
                                             " is out of bounds");
                             });

    return block && !isOnHost(block->kind) ? std::optional(block->device)
                                           : std::nullopt;
  };

  uint64_t entries = matrix.entries;
  uint64_t values =
      matrix.isSparse()
          ? product({entries, uint64_t(matrix.blockHeight),
                     uint64_t(matrix.blockWidth)})
          : product({uint64_t(matrix.rows), uint64_t(matrix.columns)});
  std::optional<int> device =
      checkArray("the array of values", matrix.values,
                 product({values, bytesOf(matrix.valueType)}));
  size_t outerBytes = bytesOf(matrix.outerType);
  size_t indexBytes = product({entries, bytesOf(matrix.innerType)});
  if (matrix.format == Matrix::CooInterleaved) {
    checkArray("the array of indices", matrix.outer, product({indexBytes, 2}));
  } else if (matrix.isSparse()) {
    checkArray("the array of indices", matrix.inner, indexBytes);
    if (!matrix.isCompressed())
      checkArray("the array of row indices", matrix.outer, indexBytes);
    // The result of SpGEMM starts with no entries, and maybe with no positions.
    else if (entries != 0 || matrix.outer != 0)
      checkArray("the array of positions", matrix.outer,
                 product({uint64_t(matrix.outerSize()) + 1, outerBytes}));
  }
  descriptor.change(matrix);
  descriptor.device = device;

  descriptor.hasArrays = true;
}

void *Matrices::create(const Matrix &matrix) {
  auto descriptor = std::make_unique<Descriptor>(matrix);
  assign(*descriptor, matrix);
  void *handle = handles.add(descriptor.get());
  std::ignore = descriptor.release();
  return handle;
}

void Matrices::destroy(const void *handle) {
  if (!handle)
    return;
  std::unique_ptr<Descriptor> descriptor(&get(handle, "the descriptor"));
  handles.remove(handle);
}

void Matrices::setCsrArrays(const void *handle, Address positions,
                            Address indices, Address values) {
  Descriptor &descriptor = get(handle, "the matrix");
  Matrix matrix = descriptor;
  if (matrix.format != Matrix::Csr)
    refuse("the matrix is ", describe(matrix), ", not CSR");
  matrix.outer = positions;
  matrix.inner = indices;
  matrix.values = values;
  assign(descriptor, matrix);
}

} // namespace mgpu
