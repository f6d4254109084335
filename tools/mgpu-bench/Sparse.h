// A product with a CSR matrix on resident data, and a wait for it.

#ifndef MGPU_BENCH_SPARSE_H
#define MGPU_BENCH_SPARSE_H

#include "Library.h"
#include "Measure.h"

namespace mgpu::bench {

/// y += A x in f64, for a square A with five entries a row.
struct SparseProblem {
  static constexpr int64_t entriesPerRow = 5;

  int64_t entries() const { return rows * entriesPerRow; }

  int64_t rows;
  /// Of x and y: 1 for SpMV, more for SpMM.
  int64_t width;
};

struct SparseArrays {
  void *positions, *columns, *values, *x, *y;
};

/// How one side gets at the device. A copy is complete when it returns.
struct DeviceAccess {
  std::function<void *(size_t bytes)> allocate;
  std::function<void(void *to, const void *from, size_t bytes)> copy;
};

/// `prepare` makes the descriptors, and gives a step that multiplies and waits.
Loop makeSparseLoop(
    SparseProblem problem, const DeviceAccess &device,
    const std::function<std::function<void()>(const SparseArrays &)> &prepare);

namespace loops {
Loop sparseProduct(const Runtime &runtime, SparseProblem problem);
} // namespace loops

namespace floors {
Loop sparseProduct(SparseProblem problem);
} // namespace floors

} // namespace mgpu::bench

#endif
