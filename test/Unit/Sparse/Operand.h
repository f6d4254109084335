// Matrices on the host, and their copies on a device in each format and type.

#ifndef MGPU_TEST_UNIT_SPARSE_OPERAND_H
#define MGPU_TEST_UNIT_SPARSE_OPERAND_H

#include "mgpu/mgpu.h"

#include <complex>
#include <random>
#include <string>
#include <vector>

namespace mgpu::test {

/// Tests use small whole numbers, whose sums are exact in every type.
using Number = std::complex<float>;
using Random = std::mt19937;
using Bytes = std::vector<uint8_t>;

enum Format { Vector, Dense, Coo, CooAoS, Csr, Csc, Bsr, OblongBsr };
enum Mode { Plain, Transpose, Conjugate };
enum Index { Index16 = 1, Index32, Index64 };
enum Type { F32, F64, F16, I8, C32, C64, C16, I32 = 10, BF16 = 14 };

constexpr Format sparseFormats[] = {Coo, CooAoS, Csr, Csc, Bsr, OblongBsr};

const char *nameOf(Format format);
/// As messages spell it.
const char *nameOf(Type type);
inline bool isComplex(Type type) { return type >= C32 && type <= C16; }

struct Layout {
  int blockHeight() const { return format >= Bsr ? 2 : 1; }
  int blockWidth() const { return format == OblongBsr ? 3 : blockHeight(); }

  Format format = Dense;
  Type type = F32;
  Index positions = Index32;
  Index indices = Index32;
};

/// Stored densely, whatever its format on the device.
struct HostMatrix {
  HostMatrix(int64_t rows, int64_t columns)
      : rows(rows), columns(columns), values(rows * columns),
        isStored(rows * columns) {}

  /// Stores that percentage of its blocks, with parts from -2 to 2.
  static HostMatrix random(int64_t rows, int64_t columns, const Layout &layout,
                           unsigned percent, Random &random);

  HostMatrix in(Mode mode) const;
  /// The reference for every product.
  void addProduct(const HostMatrix &a, const HostMatrix &b);
  void zeroWhatIsNotStored();
  /// Describes the first difference, if there is one.
  std::string differenceFrom(const HostMatrix &expected) const;

  int64_t rows, columns;
  std::vector<Number> values;
  std::vector<char> isStored;
};

/// Device memory, which is null if it has no bytes.
class Array {
public:
  Array() = default;
  Array(const Array &) = delete;
  ~Array() { reset(); }

  void assign(const Bytes &contents, MgpuStream stream);
  /// Every byte is 0xff: a NaN, or an index out of range.
  void assignGarbage(size_t size, MgpuStream stream);
  void reset();
  Bytes read(MgpuStream stream) const;

  void *data = nullptr;
  size_t bytes = 0;
};

Bytes encode(const std::vector<Number> &numbers, Type type);
std::vector<Number> decode(const Bytes &bytes, Type type);

/// A descriptor and its arrays.
class Operand {
public:
  Operand(HostMatrix matrix, const Layout &layout, MgpuStream stream);
  ~Operand() { destroy(); }

  /// Leaves the arrays.
  void destroy();
  /// Gives a CSR result of SpGEMM arrays of garbage for its entries.
  void makeRoomForResult(MgpuStream stream);
  /// Takes the values from `from`. CSR follows its indices on the device.
  HostMatrix read(const Array &from, MgpuStream stream) const;

  const HostMatrix host;
  const Layout layout;
  Array outer, inner, values;
  void *handle = nullptr;

private:
  /// Where in `host` each value belongs.
  std::vector<int64_t> places;
};

} // namespace mgpu::test

#endif
