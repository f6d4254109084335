// The CUDA driver, loaded at run time.

#ifndef MGPU_BACKEND_CUDA_DRIVER_H
#define MGPU_BACKEND_CUDA_DRIVER_H

#include "Support/Error.h"

#include <atomic>
#include <cuda.h>
#include <cudaTypedefs.h>

// Each function with the version whose signature we use, so that one build runs
// on CUDA 12 and 13. Those newer than 12.0 are null on a driver without them.
#define MGPU_CUDA_FUNCTIONS(X)                                                 \
  X(cuCtxEnablePeerAccess, 4000)                                               \
  X(cuCtxGetCurrent, 4000)                                                     \
  X(cuCtxGetDevice, 2000)                                                      \
  X(cuCtxSetCurrent, 4000)                                                     \
  X(cuCtxSynchronize, 2000)                                                    \
  X(cuDeviceCanAccessPeer, 4000)                                               \
  X(cuDeviceGet, 2000)                                                         \
  X(cuDeviceGetAttribute, 2000)                                                \
  X(cuDeviceGetCount, 2000)                                                    \
  X(cuDeviceGetName, 2000)                                                     \
  X(cuDeviceGetPCIBusId, 4010)                                                 \
  X(cuDeviceGetUuid, 11040)                                                    \
  X(cuDevicePrimaryCtxRetain, 7000)                                            \
  X(cuDeviceTotalMem, 3020)                                                    \
  X(cuDriverGetVersion, 2020)                                                  \
  X(cuEventCreate, 2000)                                                       \
  X(cuEventDestroy, 4000)                                                      \
  X(cuEventElapsedTime, 2000)                                                  \
  X(cuEventQuery, 2000)                                                        \
  X(cuEventRecord, 2000)                                                       \
  X(cuEventSynchronize, 2000)                                                  \
  X(cuFuncGetAttribute, 2020)                                                  \
  X(cuFuncGetName, 12030)                                                      \
  X(cuFuncGetParamInfo, 12040)                                                 \
  X(cuFuncSetAttribute, 9000)                                                  \
  X(cuGetErrorName, 6000)                                                      \
  X(cuGetErrorString, 6000)                                                    \
  X(cuGraphAddChildGraphNode, 10000)                                           \
  X(cuGraphAddKernelNode, 12000)                                               \
  X(cuGraphAddMemcpyNode, 10000)                                               \
  X(cuGraphAddMemsetNode, 10000)                                               \
  X(cuGraphCreate, 10000)                                                      \
  X(cuGraphDestroy, 10000)                                                     \
  X(cuGraphExecChildGraphNodeSetParams, 11010)                                 \
  X(cuGraphExecDestroy, 10000)                                                 \
  X(cuGraphExecKernelNodeSetParams, 12000)                                     \
  X(cuGraphExecMemcpyNodeSetParams, 10020)                                     \
  X(cuGraphExecMemsetNodeSetParams, 10020)                                     \
  X(cuGraphInstantiateWithFlags, 11040)                                        \
  X(cuGraphLaunch, 10000)                                                      \
  X(cuGraphRetainUserObject, 11030)                                            \
  X(cuInit, 2000)                                                              \
  X(cuLaunchKernel, 4000)                                                      \
  X(cuLaunchKernelEx, 11060)                                                   \
  X(cuLibraryGetModule, 12000)                                                 \
  X(cuLibraryLoadData, 12000)                                                  \
  X(cuLibraryUnload, 12000)                                                    \
  X(cuMemAddressFree, 10020)                                                   \
  X(cuMemAddressReserve, 10020)                                                \
  X(cuMemAlloc, 3020)                                                          \
  X(cuMemAllocManaged, 6000)                                                   \
  X(cuMemCreate, 10020)                                                        \
  X(cuMemExportToShareableHandle, 10020)                                       \
  X(cuMemFree, 3020)                                                           \
  X(cuMemFreeHost, 2000)                                                       \
  X(cuMemGetAllocationGranularity, 10020)                                      \
  X(cuMemGetInfo, 3020)                                                        \
  X(cuMemHostAlloc, 2020)                                                      \
  X(cuMemHostGetDevicePointer, 3020)                                           \
  X(cuMemHostRegister, 6050)                                                   \
  X(cuMemHostUnregister, 4000)                                                 \
  X(cuMemImportFromShareableHandle, 10020)                                     \
  X(cuMemMap, 10020)                                                           \
  X(cuMemPrefetchAsync, 8000)                                                  \
  X(cuMemRelease, 10020)                                                       \
  X(cuMemSetAccess, 10020)                                                     \
  X(cuMemUnmap, 10020)                                                         \
  X(cuMemcpy2DAsync, 3020)                                                     \
  X(cuMemcpyAsync, 4000)                                                       \
  X(cuMemcpyHtoDAsync, 3020)                                                   \
  X(cuMemcpyPeerAsync, 4000)                                                   \
  X(cuMemsetD16Async, 3020)                                                    \
  X(cuMemsetD2D32Async, 3020)                                                  \
  X(cuMemsetD32Async, 3020)                                                    \
  X(cuMemsetD8Async, 3020)                                                     \
  X(cuModuleEnumerateFunctions, 12040)                                         \
  X(cuModuleGetFunction, 2000)                                                 \
  X(cuModuleGetFunctionCount, 12040)                                           \
  X(cuModuleGetGlobal, 3020)                                                   \
  X(cuModuleLoadData, 2000)                                                    \
  X(cuModuleLoadDataEx, 2010)                                                  \
  X(cuModuleUnload, 2000)                                                      \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor, 6050)                         \
  X(cuPointerGetAttributes, 7000)                                              \
  X(cuStreamBeginCapture, 10010)                                               \
  X(cuStreamCreateWithPriority, 5050)                                          \
  X(cuStreamDestroy, 4000)                                                     \
  X(cuStreamEndCapture, 10000)                                                 \
  X(cuStreamGetCaptureInfo, 11030)                                             \
  X(cuStreamGetCtx, 9020)                                                      \
  X(cuStreamIsCapturing, 10000)                                                \
  X(cuStreamQuery, 2000)                                                       \
  X(cuStreamSynchronize, 2000)                                                 \
  X(cuStreamWaitEvent, 3020)                                                   \
  X(cuStreamWriteValue64, 11070)                                               \
  X(cuTensorMapEncodeTiled, 12000)                                             \
  X(cuThreadExchangeStreamCaptureMode, 10010)                                  \
  X(cuUserObjectCreate, 11030)

/// Calls a driver function, and throws if it fails.
#define MGPU_CUDA_CALL(driver, function, ...)                                  \
  [&](const Driver &table) {                                                   \
    table.check(table.function(__VA_ARGS__), #function);                       \
  }(driver)

namespace mgpu::backend::cuda {

struct Driver {
  /// Loads and initialises the driver, which is never unloaded.
  Driver();

  void check(CUresult result, const char *function) const {
    if (result != CUDA_SUCCESS)
      raise(result, function);
  }
  [[noreturn]] void raise(CUresult result, const char *function) const;

#define MGPU_DECLARE(name, version) PFN_##name##_v##version name = nullptr;
  MGPU_CUDA_FUNCTIONS(MGPU_DECLARE)
#undef MGPU_DECLARE
  /// From CUDA 12.5 on, and so not in the oldest headers.
  CUresult (*cuCtxRecordEvent)(CUcontext, CUevent) = nullptr;

  /// See Context::onStream.
  mutable std::atomic<bool> needsCurrentContext = false;
};

} // namespace mgpu::backend::cuda

#endif
