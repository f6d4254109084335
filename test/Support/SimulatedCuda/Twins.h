// Host code that stands in for the kernels of TestKernels.h, and for the
// runtime's own in a contiguous copy.

#ifndef MGPU_TEST_SUPPORT_SIMULATEDCUDA_TWINS_H
#define MGPU_TEST_SUPPORT_SIMULATEDCUDA_TWINS_H

#include "Support/SimulatedCuda/State.h"

#include <array>

namespace mgpu::test::cuda {

using Dim3 = std::array<unsigned, 3>;

struct Launch {
  Dim3 grid, block;
  unsigned sharedBytes;
  Dim3 cluster = {1, 1, 1};
  bool cooperative = false;
  std::shared_ptr<Function> function;
  /// A copy, laid out as the kernel's parameters say.
  std::string arguments;
};

/// The work of a launch. It is empty unless a twin has the kernel's name and
/// the sizes of its parameters, or it is such a copy.
Work twinFor(Launch launch);

} // namespace mgpu::test::cuda

#endif
