// The simulated HIP is a layer over the simulated CUDA driver's code, with
// state of its own. So Simulator.h counts and fails its calls by their CUDA
// names, errors have CUDA's texts, and a test plays another library through
// Driver.h.

#ifndef MGPU_TEST_SUPPORT_SIMULATEDHIP_LAYER_H
#define MGPU_TEST_SUPPORT_SIMULATEDHIP_LAYER_H

#include "Support/SimulatedCuda/Calls.h"

#include <hip/hip_runtime_api.h>

/// The core's function of that name.
#define CORE(name, version)                                                    \
  reinterpret_cast<PFN_##name##_v##version>(                                   \
      ::mgpu::test::cuda::callTable().byName.at(#name).address)

/// Calls it with the thread's device in use, and gives the result as HIP would.
#define FORWARD(name, version, ...)                                            \
  ::mgpu::test::hip::onThreadsDevice([&] {                                     \
    return reinterpret_cast<PFN_##name##_v##version>(                          \
        ::mgpu::test::cuda::callTable().byName.at(#name).address)(             \
        __VA_ARGS__);                                                          \
  })

namespace mgpu::test::hip {

/// As MGPU_SIM_HIP_VERSION gives it.
int majorVersion();
/// As MGPU_SIM_CHIP gives it.
std::string chip();

/// Sets the thread's last error. The errors that both have share their numbers.
hipError_t finish(int result);
/// HIP starts at its first call, whichever that is.
CUresult start();
/// Made at the first call that needs it.
CUcontext contextOf(int ordinal);
CUresult useThreadsDevice();

hipError_t onThreadsDevice(auto call) {
  CUresult result = useThreadsDevice();
  return finish(result != CUDA_SUCCESS ? result : call());
}

cuda::Image readCodeObject(const char *bytes, unsigned arch);

inline CUstream core(hipStream_t stream) {
  return reinterpret_cast<CUstream>(stream);
}
inline CUevent core(hipEvent_t event) {
  return reinterpret_cast<CUevent>(event);
}
/// The host's address, if this is the device's for registered memory.
inline CUdeviceptr core(const void *pointer) {
  return reinterpret_cast<CUdeviceptr>(pointer) & ~cuda::state().aliasBit;
}

} // namespace mgpu::test::hip

#endif
