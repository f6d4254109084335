// What the instructions of tensor cores compute. Sums are exact to a double,
// and rounded once.

#ifndef MGPU_BACKEND_CPU_MATRIX_PRODUCTS_H
#define MGPU_BACKEND_CPU_MATRIX_PRODUCTS_H

#include "Backend/Cpu/Matrix/Form.h"
#include "Support/Address.h"

#include <absl/functional/function_ref.h>

namespace mgpu::backend::cpu {

inline Operands &operandsOf(const Thread &thread) {
  return *static_cast<Operands *>(pointerTo(thread.value));
}

/// For all 32 lanes of a warp at mma, wmma.mma, ldmatrix or stmatrix.
void runInWarp(const Thread *lanes);

/// An operand of wgmma in workgroup memory.
struct SharedMatrix {
  static constexpr size_t chunkBytes = 16;

  /// Calls `visit` with the offset in that memory of each chunk, and the row
  /// and the depth of its first element. Its others follow along the rows if
  /// the matrix is transposed.
  void forEachChunk(
      absl::FunctionRef<void(size_t offset, uint32_t row, uint32_t depth)>
          visit) const;

  uint64_t descriptor;
  uint32_t rows;
  Element type;
  bool isTransposed;
};

/// B, and A unless it is in registers.
std::vector<SharedMatrix> sharedMatricesOf(const Operands &operands);

/// For the 128 threads of a warpgroup at wgmma.mma_async.
void multiplyInWarpgroup(const Thread *threads, const char *shared);

/// Where the chunk at that offset lies, with rows of `width` bytes swizzled.
constexpr size_t swizzle(size_t offset, size_t width, size_t baseOffset = 0) {
  return offset ^ ((offset / 128 - baseOffset) & (width / 16 - 1)) * 16;
}

} // namespace mgpu::backend::cpu

#endif
