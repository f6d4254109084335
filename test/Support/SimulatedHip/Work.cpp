// HIP's streams, events, modules and launches.

#include "Support/SimulatedHip/Layer.h"

#include <algorithm>

using namespace mgpu::test;
using namespace mgpu::test::hip;

hipError_t hipStreamCreateWithPriority(hipStream_t *stream, unsigned flags,
                                       int priority) {
  return FORWARD(cuStreamCreateWithPriority, 5050,
                 reinterpret_cast<CUstream *>(stream), flags, priority);
}

hipError_t hipStreamDestroy(hipStream_t stream) {
  return FORWARD(cuStreamDestroy, 4000, core(stream));
}

hipError_t hipStreamQuery(hipStream_t stream) {
  return FORWARD(cuStreamQuery, 2000, core(stream));
}

hipError_t hipStreamSynchronize(hipStream_t stream) {
  return FORWARD(cuStreamSynchronize, 2000, core(stream));
}

hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event,
                              unsigned flags) {
  return FORWARD(cuStreamWaitEvent, 3020, core(stream), core(event), flags);
}

hipError_t hipStreamIsCapturing(hipStream_t stream,
                                hipStreamCaptureStatus *status) {
  CUstreamCaptureStatus found = CU_STREAM_CAPTURE_STATUS_NONE;
  hipError_t result = FORWARD(cuStreamIsCapturing, 10000, core(stream), &found);
  *status = hipStreamCaptureStatus(found);
  return result;
}

int hipGetStreamDeviceId(hipStream_t stream) {
  std::lock_guard lock(cuda::state().mutex);
  const auto &live = cuda::state().streams.live;
  auto found = live.find(core(stream));
  return found == live.end() ? -1 : found->second->device;
}

hipError_t hipEventCreateWithFlags(hipEvent_t *event, unsigned flags) {
  return FORWARD(cuEventCreate, 2000, reinterpret_cast<CUevent *>(event),
                 flags);
}

hipError_t hipEventDestroy(hipEvent_t event) {
  return FORWARD(cuEventDestroy, 4000, core(event));
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
  return FORWARD(cuEventRecord, 2000, core(event), core(stream));
}

hipError_t hipEventQuery(hipEvent_t event) {
  return FORWARD(cuEventQuery, 2000, core(event));
}

hipError_t hipEventSynchronize(hipEvent_t event) {
  return FORWARD(cuEventSynchronize, 2000, core(event));
}

hipError_t hipEventElapsedTime(float *milliseconds, hipEvent_t first,
                               hipEvent_t last) {
  return FORWARD(cuEventElapsedTime, 2000, milliseconds, core(first),
                 core(last));
}

hipError_t hipModuleLoadData(hipModule_t *module, const void *image) {
  return FORWARD(cuModuleLoadDataEx, 2010, reinterpret_cast<CUmodule *>(module),
                 image, 0, nullptr, nullptr);
}

hipError_t hipModuleUnload(hipModule_t module) {
  return FORWARD(cuModuleUnload, 2000, reinterpret_cast<CUmodule>(module));
}

hipError_t hipModuleGetFunction(hipFunction_t *function, hipModule_t module,
                                const char *name) {
  return FORWARD(cuModuleGetFunction, 2000,
                 reinterpret_cast<CUfunction *>(function),
                 reinterpret_cast<CUmodule>(module), name);
}

hipError_t hipModuleGetGlobal(hipDeviceptr_t *address, size_t *bytes,
                              hipModule_t module, const char *name) {
  return FORWARD(cuModuleGetGlobal, 3020,
                 reinterpret_cast<CUdeviceptr *>(address), bytes,
                 reinterpret_cast<CUmodule>(module), name);
}

hipError_t hipFuncGetAttribute(int *value, hipFunction_attribute attribute,
                               hipFunction_t function) {
  return FORWARD(cuFuncGetAttribute, 2020, value,
                 CUfunction_attribute(attribute),
                 reinterpret_cast<CUfunction>(function));
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned gridX,
                                 unsigned gridY, unsigned gridZ,
                                 unsigned blockX, unsigned blockY,
                                 unsigned blockZ, unsigned sharedBytes,
                                 hipStream_t stream, void **params,
                                 void **extra) {
  if (uint64_t{gridX} * blockX > UINT32_MAX)
    return finish(hipErrorInvalidConfiguration);
  if (extra && extra[4] != HIP_LAUNCH_PARAM_END)
    return finish(hipErrorInvalidValue);
  // CUDA's list ends with null.
  void *packed[5] = {};
  if (extra)
    std::copy_n(extra, 4, packed);
  return FORWARD(cuLaunchKernel, 4000, reinterpret_cast<CUfunction>(function),
                 gridX, gridY, gridZ, blockX, blockY, blockZ, sharedBytes,
                 core(stream), params, extra ? packed : nullptr);
}

extern "C" hipError_t hipModuleLaunchCooperativeKernel(
    hipFunction_t function, unsigned gridX, unsigned gridY, unsigned gridZ,
    unsigned blockX, unsigned blockY, unsigned blockZ, unsigned sharedBytes,
    hipStream_t stream, void **params) {
  CUlaunchAttribute cooperative{CU_LAUNCH_ATTRIBUTE_COOPERATIVE};
  cooperative.value.cooperative = 1;
  CUlaunchConfig config{gridX,  gridY,       gridZ,        blockX,       blockY,
                        blockZ, sharedBytes, core(stream), &cooperative, 1};
  return FORWARD(cuLaunchKernelEx, 11060, &config,
                 reinterpret_cast<CUfunction>(function), params, nullptr);
}

hipError_t hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(
    int *blocks, hipFunction_t function, int threads, size_t sharedBytes) {
  return FORWARD(cuOccupancyMaxActiveBlocksPerMultiprocessor, 6050, blocks,
                 reinterpret_cast<CUfunction>(function), threads, sharedBytes);
}
