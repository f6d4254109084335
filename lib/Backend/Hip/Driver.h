// HIP, loaded at run time, and the calling thread's current device.

#ifndef MGPU_BACKEND_HIP_DRIVER_H
#define MGPU_BACKEND_HIP_DRIVER_H

#include "Backend/Queues.h"
#include "Support/Error.h"

#include <atomic>
#include <hip/hip_runtime_api.h>

// From HIP 5.2 to 7 each of these symbols has kept its signature. Later headers
// give hipGetDeviceProperties a new struct, and a new symbol by a macro.
#define MGPU_HIP_FUNCTIONS(X)                                                  \
  X(hipDeviceCanAccessPeer)                                                    \
  X(hipDeviceEnablePeerAccess)                                                 \
  X(hipDeviceGetPCIBusId)                                                      \
  X(hipDeviceGetUuid)                                                          \
  X(hipDeviceSynchronize)                                                      \
  X(hipEventCreateWithFlags)                                                   \
  X(hipEventDestroy)                                                           \
  X(hipEventElapsedTime)                                                       \
  X(hipEventQuery)                                                             \
  X(hipEventRecord)                                                            \
  X(hipEventSynchronize)                                                       \
  X(hipFree)                                                                   \
  X(hipFuncGetAttribute)                                                       \
  X(hipGetDevice)                                                              \
  X(hipGetDeviceCount)                                                         \
  X(hipGetDeviceProperties)                                                    \
  X(hipGetErrorName)                                                           \
  X(hipGetErrorString)                                                         \
  X(hipGetLastError)                                                           \
  X(hipGetStreamDeviceId)                                                      \
  X(hipHostFree)                                                               \
  X(hipHostGetDevicePointer)                                                   \
  X(hipHostMalloc)                                                             \
  X(hipHostRegister)                                                           \
  X(hipHostUnregister)                                                         \
  X(hipMalloc)                                                                 \
  X(hipMallocManaged)                                                          \
  X(hipMemGetAddressRange)                                                     \
  X(hipMemGetInfo)                                                             \
  X(hipMemPrefetchAsync)                                                       \
  X(hipMemcpyAsync)                                                            \
  X(hipMemcpyPeerAsync)                                                        \
  X(hipMemsetD16Async)                                                         \
  X(hipMemsetD32Async)                                                         \
  X(hipMemsetD8Async)                                                          \
  X(hipModuleGetFunction)                                                      \
  X(hipModuleGetGlobal)                                                        \
  X(hipModuleLaunchKernel)                                                     \
  X(hipModuleLoadData)                                                         \
  X(hipModuleOccupancyMaxActiveBlocksPerMultiprocessor)                        \
  X(hipModuleUnload)                                                           \
  X(hipPeekAtLastError)                                                        \
  X(hipPointerGetAttribute)                                                    \
  X(hipPointerGetAttributes)                                                   \
  X(hipRuntimeGetVersion)                                                      \
  X(hipSetDevice)                                                              \
  X(hipStreamCreateWithPriority)                                               \
  X(hipStreamDestroy)                                                          \
  X(hipStreamIsCapturing)                                                      \
  X(hipStreamQuery)                                                            \
  X(hipStreamSynchronize)                                                      \
  X(hipStreamWaitEvent)                                                        \
  X(hipStreamWriteValue64)

/// Calls a HIP function, and throws if it fails.
#define MGPU_HIP_CALL(driver, function, ...)                                   \
  [&](const Driver &table) {                                                   \
    table.check(table.function(__VA_ARGS__), #function);                       \
  }(driver)

namespace mgpu::backend::hip {

inline hipStream_t native(Stream stream) {
  return reinterpret_cast<hipStream_t>(stream);
}

/// Null, hipStreamLegacy and hipStreamPerThread are 0, 1 and 2.
inline bool isDefault(Stream stream) {
  return reinterpret_cast<uintptr_t>(stream) <= 2;
}

inline hipEvent_t native(Event event) {
  return reinterpret_cast<hipEvent_t>(event);
}

/// HIP frees its state at exit, and does not refuse the calls that come later.
inline std::atomic<bool> isTornDown = false;

[[noreturn]] void refuseCall(const char *function);

template <typename Signature>
struct Function;

/// A missing one fails only when it is called.
template <typename Result, typename... Arguments>
struct Function<Result(Arguments...)> {
  explicit operator bool() const { return address != nullptr; }

  Result operator()(Arguments... arguments) const {
    if (!address || isTornDown)
      refuseCall(name);
    return address(arguments...);
  }

  const char *name = nullptr;
  Result (*address)(Arguments...) = nullptr;
};

struct Driver {
  /// Loads the library, which is never unloaded.
  Driver();

  void check(hipError_t result, const char *function) const {
    if (result != hipSuccess)
      raise(result, function);
  }
  [[noreturn]] void raise(hipError_t result, const char *function) const;
  /// Like check, but false for an error that is only an answer.
  bool check(hipError_t result, const char *function, hipError_t answer) const;
  /// Keeps a failure of ours from the caller's next hipGetLastError.
  void forget(hipError_t result) const;

  /// Makes the device current, and remembers the thread's own the first time.
  const Driver &enter(int ordinal) const;
  /// Undoes every enter on this thread. Free if there was none.
  void leave() const noexcept;

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares the name.
#define MGPU_DECLARE(name) Function<decltype(::name)> name;
  MGPU_HIP_FUNCTIONS(MGPU_DECLARE)
#undef MGPU_DECLARE
  /// The oldest headers lack it.
  Function<hipError_t(hipFunction_t, unsigned, unsigned, unsigned, unsigned,
                      unsigned, unsigned, unsigned, hipStream_t, void **)>
      hipModuleLaunchCooperativeKernel;
};

} // namespace mgpu::backend::hip

#endif
