// Which elements of a matrix each lane of a warp holds.
//
// Each bit of an element's row and column is a bit of its lane, written 0 to 4,
// or of its place among that lane's elements, written a to h. The lowest comes
// first, and a smaller matrix uses only the first few.

#ifndef MGPU_BACKEND_CPU_MATRIX_FRAGMENTS_H
#define MGPU_BACKEND_CPU_MATRIX_FRAGMENTS_H

#include "Backend/Cpu/Matrix/Form.h"

#include <algorithm>
#include <bit>

namespace mgpu::backend::cpu {

struct Fragment {
  /// What a lane, or a place, adds to a coordinate.
  static constexpr uint32_t pick(std::string_view bits, char lowest,
                                 uint32_t number) {
    uint32_t sum = 0;
    for (size_t i = 0; i < bits.size(); ++i)
      if (const auto bit = uint32_t(bits[i] - lowest); bit < 8)
        sum |= (number >> bit & 1) << i;
    return sum;
  }

  std::string_view rowBits, columnBits;
  uint32_t rows, columns;
  Element type;
  /// A lane's elements, and the bytes of its registers, which may repeat them.
  uint32_t count, bytes;
};

struct FragmentEntry {
  /// 'a' is m x k, 'b' is k x n, 'c' is m x n, and 'e' the metadata of a sparse
  /// 'a', with a column for each four of its units.
  char operand;
  /// Each is 0 if any fits.
  int bits, m, n;
  std::string_view rowBits, columnBits;
};

/// In these tables, the first entry that fits counts.
constexpr FragmentEntry mmaFragments[] = {
    {'a', 1, 0, 0, "234f", "abcde01g"}, {'a', 4, 0, 0, "234d", "abc01e"},
    {'a', 8, 0, 0, "234c", "ab01d"},    {'a', 16, 0, 0, "234b", "a01c"},
    {'a', 0, 0, 0, "234a", "01bc"},     {'b', 1, 0, 0, "abcde01f", "234"},
    {'b', 4, 0, 0, "abc01de", "234"},   {'b', 8, 0, 0, "ab01cd", "234"},
    {'b', 16, 0, 0, "a01bc", "234"},    {'b', 0, 0, 0, "01ab", "234"},
    {'c', 0, 0, 0, "234b", "a01cdefg"}, {'e', 4, 0, 0, "2340", "abc1"},
    {'e', 8, 0, 0, "2340", "abc1"},     {'e', 0, 0, 0, "234c", "ab0"}};

/// m8n8k4 of f16 is four products, of which lane bits 2 and 3 choose one. 'A'
/// and 'B' are transposed.
constexpr FragmentEntry quadPairFragments[] = {
    {'a', 0, 0, 0, "014", "ab"},   {'A', 0, 0, 0, "ab4", "01"},
    {'b', 0, 0, 0, "ab", "014"},   {'B', 0, 0, 0, "01", "ab4"},
    {'c', 16, 0, 0, "014", "abc"}, {'c', 32, 0, 0, "0b4", "a1c"}};

/// Where wmma differs from mma on sm_90. PTX leaves these open.
constexpr FragmentEntry wmmaFragments[] = {
    {'a', 16, 32, 8, "234bd", "a01c"}, {'a', 16, 8, 32, "234", "a01b"},
    {'a', 8, 32, 8, "234cd", "ab01"},  {'b', 16, 8, 32, "a01c", "234bd"},
    {'b', 16, 0, 0, "a01b", "234cd"},  {'b', 8, 0, 0, "ab01", "234cd"},
    {'b', 32, 16, 16, "01a", "234b"},  {'c', 0, 32, 8, "234bc", "a01"},
    {'c', 0, 8, 32, "a01", "234bc"}};

inline bool isOfQuadPairs(const Form &form) {
  return form.kind == Form::Mma && form.m == 8 && form.a == Element::F16;
}

/// `operand` may also be 'd'.
inline Fragment fragmentOf(const Form &form, char operand) {
  const Element type = operand == 'b'   ? form.b
                       : operand == 'c' ? form.c
                       : operand == 'd' ? form.d
                                        : form.a;
  const int bits = formatOf(type).bits;
  const bool isSum = operand == 'c' || operand == 'd';
  // Each warp of a warpgroup has 16 rows.
  const uint32_t m = form.kind == Form::Wgmma ? 16 : form.m;
  const uint32_t rows = operand == 'b' ? form.k : m,
                 columns = operand == 'e'
                               ? form.k * bits / (bits <= 8 ? 32 : 64)
                           : operand == 'a' ? form.k >> form.isSparse
                                            : form.n;
  char name = isSum ? 'c' : operand;
  if (isOfQuadPairs(form) && !isSum &&
      (operand == 'a' ? form.transposesA : form.transposesB))
    name = char(std::toupper(name));
  auto fits = [&](const FragmentEntry &entry) {
    return entry.operand == name && (entry.bits == 0 || entry.bits == bits) &&
           (entry.m == 0 || (entry.m == form.m && entry.n == form.n));
  };
  std::span<const FragmentEntry> table = mmaFragments;
  if (isOfQuadPairs(form))
    table = quadPairFragments;
  else if (form.kind == Form::Wmma && std::ranges::any_of(wmmaFragments, fits))
    table = wmmaFragments;
  const FragmentEntry &entry = *std::ranges::find_if(table, fits);
  const bool hasCopies =
      form.kind == Form::Wmma && type == Element::F16 && !isSum;
  return {entry.rowBits.substr(0, std::bit_width(rows - 1)),
          entry.columnBits.substr(0, std::bit_width(columns - 1)),
          rows,
          columns,
          type,
          rows * columns / (isOfQuadPairs(form) ? 8 : warpSize),
          hasCopies ? 32
                    : rows * columns * bits / (isOfQuadPairs(form) ? 64 : 256)};
}

} // namespace mgpu::backend::cpu

#endif
