// Making a device current on the calling thread.

#ifndef MGPU_BACKEND_CUDA_CONTEXT_H
#define MGPU_BACKEND_CUDA_CONTEXT_H

#include "Backend/Cuda/Driver.h"
#include "Backend/Queues.h"

namespace mgpu::backend::cuda {

inline CUstream native(Stream stream) {
  return reinterpret_cast<CUstream>(stream);
}

inline CUevent native(Event event) { return reinterpret_cast<CUevent>(event); }

/// Such a handle means a stream of whichever context is current.
inline bool isDefault(Stream stream) {
  return !stream || native(stream) == CU_STREAM_LEGACY ||
         native(stream) == CU_STREAM_PER_THREAD;
}

/// Remembers the thread's own context the first time.
void makeCurrent(const Driver &driver, CUcontext context);

/// Undoes every makeCurrent on this thread. Free if there was none.
void restoreCurrent(const Driver &driver) noexcept;

/// A device's primary context, which is retained for the life of the process.
struct Context {
  const Driver &driver;
  CUdevice device;
  CUcontext handle;
  /// Whether kernels find registered memory at the host's address.
  bool sharesHostAddresses = true;

  /// The driver, with this context current.
  const Driver &enter() const {
    makeCurrent(driver, handle);
    return driver;
  }

  /// Makes a call that names one of this context's streams. Recent drivers take
  /// the context from the stream, which saves three calls to switch it and
  /// back; one that refuses has done nothing, and is not asked that way again.
  template <typename Call>
  CUresult onStream(Stream stream, Call call) const {
    if (!isDefault(stream) && !driver.needsCurrentContext) {
      CUresult result = call();
      if (result != CUDA_ERROR_INVALID_CONTEXT &&
          result != CUDA_ERROR_INVALID_HANDLE &&
          result != CUDA_ERROR_CONTEXT_IS_DESTROYED)
        return result;
      driver.needsCurrentContext = true;
    }
    enter();
    return call();
  }

  int attribute(CUdevice_attribute attribute) const;
};

} // namespace mgpu::backend::cuda

#endif
