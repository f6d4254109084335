// Making a device current on the calling thread.

#ifndef MGPU_BACKEND_CUDA_CONTEXT_H
#define MGPU_BACKEND_CUDA_CONTEXT_H

#include "Backend/Cuda/Driver.h"
#include "Backend/Queues.h"

namespace mgpu::backend::cuda {

/// Remembers the thread's own context the first time.
void makeCurrent(const Driver &driver, CUcontext context);

/// Undoes every makeCurrent on this thread. Free if there was none.
void restoreCurrent(const Driver &driver) noexcept;

/// A device's primary context, which is retained for the life of the process.
struct Context {
  const Driver &driver;
  CUdevice device;
  CUcontext handle;

  /// The driver, with this context current.
  const Driver &enter() const {
    makeCurrent(driver, handle);
    return driver;
  }

  int attribute(CUdevice_attribute attribute) const;
};

inline CUstream native(Stream stream) {
  return reinterpret_cast<CUstream>(stream);
}

inline CUevent native(Event event) { return reinterpret_cast<CUevent>(event); }

} // namespace mgpu::backend::cuda

#endif
