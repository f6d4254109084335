// Controls of the simulated cuSPARSE, which lies beside the simulated driver.
// It computes nothing: it keeps descriptors, and shows its calls to a test.

#ifndef MGPU_TEST_SUPPORT_SIMULATEDCUSPARSE_H
#define MGPU_TEST_SUPPORT_SIMULATEDCUSPARSE_H

#include <array>
#include <atomic>
#include <functional>

namespace mgpu::test {

/// A product, or a step of SpGEMM. Queries of a buffer's size are not shown.
struct CusparseCall {
  const void *handle;
  /// What was current when the handle was made.
  void *context;
  void *stream;
  int computeType;
  const void *alpha, *beta;
  /// The values of the second operand and of the destination.
  void *input, *output;
  /// The same for the positions and indices of CSR matrices.
  std::array<void *, 2> inputIndices, outputIndices;
};

/// The library exports one as `mgpuSimulatedCusparse`.
struct SimulatedCusparse {
  /// Runs inside each call, on the caller's thread.
  std::function<void(const CusparseCall &)> onCall;
  /// If not 0, the status with which products and their queries fail.
  std::atomic<int> refusal = 0;
  /// Before 12.6, SpGEMM refuses indices of 64 bits.
  int minorVersion = 6;
  /// Of each result of SpGEMM.
  int64_t resultEntries = 1;
  std::atomic<int> handles = 0, descriptors = 0;
};

} // namespace mgpu::test

#endif
