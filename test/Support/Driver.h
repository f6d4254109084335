// Direct calls of the CUDA driver, real or simulated, without linking to it:
//
//   EXPECT_CUDA(DRIVER(cuStreamQuery)(stream));
//
// On the CPU device, such a call skips the rest of the test.

#ifndef MGPU_TEST_SUPPORT_DRIVER_H
#define MGPU_TEST_SUPPORT_DRIVER_H

#include "Support/CpuDevice.h"

#include <cuda.h>
#include <cudaTypedefs.h>
#include <initializer_list>

/// The function as CUDA 12.0 has it, or 12.4 if it is newer than that.
#define DRIVER(name)                                                           \
  ::mgpu::test::driverFunction<decltype(&(name))>(#name, 12000)

/// For a function whose signature has changed since, as cuMemPrefetchAsync's.
#define DRIVER_AT(name, version)                                               \
  ::mgpu::test::driverFunction<PFN_##name##_v##version>(#name, version)

// Toolkits before 12.5 lack the type.
using PFN_cuCtxRecordEvent_v12050 = CUresult (*)(CUcontext, CUevent);

#define EXPECT_CUDA(call) EXPECT_EQ(call, CUDA_SUCCESS)
#define ASSERT_CUDA(call) ASSERT_EQ(call, CUDA_SUCCESS)

namespace mgpu::test {

/// cuGetProcAddress, or CUDA_ERROR_NOT_FOUND if there is no driver.
CUresult getProcAddress(const char *name, void **function, int version,
                        CUdriverProcAddressQueryResult *status = nullptr);

/// Never null: what cannot be looked up is a function that returns the reason.
template <typename Function>
Function driverFunction(const char *name, int version) {
  skipOnCpu("a CUDA driver");
  void *function = nullptr;
  for (int candidate : {version, 12040}) {
    if (getProcAddress(name, &function, candidate) == CUDA_ERROR_DEINITIALIZED)
      return [](auto...) { return CUDA_ERROR_DEINITIALIZED; };
    if (function)
      return reinterpret_cast<Function>(function);
  }
  return [](auto...) { return CUDA_ERROR_NOT_FOUND; };
}

inline CUdeviceptr devicePointer(const void *pointer) {
  return reinterpret_cast<CUdeviceptr>(pointer);
}

} // namespace mgpu::test

#endif
