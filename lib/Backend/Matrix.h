// The operands of sparse products.

#ifndef MGPU_BACKEND_MATRIX_H
#define MGPU_BACKEND_MATRIX_H

#include "Support/Address.h"

#include <atomic>
#include <memory>
#include <string>

namespace mgpu::backend {

/// With the numbers of CUDA's cudaDataType, which the ABI uses.
enum class ValueType {
  F32 = 0,
  F64 = 1,
  F16 = 2,
  I8 = 3,
  C32 = 4,
  C64 = 5,
  C16 = 6,
  CI8 = 7,
  I32 = 10,
  CI32 = 11,
  BF16 = 14,
  CBF16 = 15,
  I16 = 20,
  CI16 = 21,
};

enum class IndexType { U16 = 1, I32, I64 };

enum class Mode { Plain, Transpose, ConjugateTranspose };

/// These fail for a number that names no type.
size_t bytesOf(ValueType type);
size_t bytesOf(IndexType type);
std::string nameOf(ValueType type);

struct Matrix {
  /// A vector has one column. A structured matrix is stored like a dense one.
  enum Format { Vector, Dense, Structured, Coo, CooInterleaved, Csr, Csc, Bsr };

  bool isSparse() const { return format >= Coo; }
  bool isCompressed() const { return format >= Csr; }
  /// The rows, or for CSC the columns.
  int64_t outerSize() const { return format == Csc ? columns : rows; }
  /// In elements, once `mode` is applied.
  std::pair<int64_t, int64_t> shape(Mode mode = Mode::Plain) const {
    std::pair size(rows * blockHeight, columns * blockWidth);
    return mode == Mode::Plain ? size : std::pair(size.second, size.first);
  }

  bool operator==(const Matrix &) const = default;

  Format format = Dense;
  /// For BSR these three count blocks.
  int64_t rows = 0;
  int64_t columns = 1;
  int64_t entries = 0;
  int64_t blockHeight = 1;
  int64_t blockWidth = 1;
  /// The positions; for COO the row indices, or all of them if interleaved.
  Address outer = 0;
  Address inner = 0;
  Address values = 0;
  IndexType outerType = IndexType::I32;
  IndexType innerType = IndexType::I32;
  ValueType valueType = ValueType::F32;
};

/// "CSR 8 x 8 f32 (i64 positions, i32 indices)".
std::string describe(const Matrix &matrix);

/// A matrix, and whatever its back end keeps for it between products.
class Operand : public Matrix {
public:
  struct Attachment {
    virtual ~Attachment() = default;
  };

  explicit Operand(const Matrix &matrix) : Matrix(matrix) {}
  Operand(const Operand &) = delete;
  ~Operand() { delete attached.load(); }

  /// Thread safe: of the attachments that threads make at once, one is kept.
  template <typename Kept, typename... Arguments>
  Kept &attachment(const Arguments &...arguments) const {
    Attachment *known = attached;
    if (!known) {
      auto made = std::make_unique<Kept>(arguments...);
      if (attached.compare_exchange_strong(known, made.get()))
        known = made.release();
    }
    return static_cast<Kept &>(*known);
  }

  void change(const Matrix &matrix) {
    delete attached.exchange(nullptr);
    Matrix::operator=(matrix);
  }

private:
  mutable std::atomic<Attachment *> attached = nullptr;
};

} // namespace mgpu::backend

#endif
