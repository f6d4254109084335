#include "Backend/Cuda/Context.h"

#include "Backend/Backend.h"

#include <utility>

namespace mgpu::backend::cuda {

namespace {
struct ThreadContexts {
  bool known = false;
  CUcontext callers = nullptr;
  CUcontext current = nullptr;
};
} // namespace

static thread_local ThreadContexts threadContexts;

void makeCurrent(const Driver &driver, CUcontext context) {
  ThreadContexts &thread = threadContexts;
  if (!thread.known) {
    MGPU_CUDA_CALL(driver, cuCtxGetCurrent, &thread.callers);
    thread.current = thread.callers;
    thread.known = true;
    ++Platform::threadsToRestore;
  }
  if (thread.current != context) {
    MGPU_CUDA_CALL(driver, cuCtxSetCurrent, context);
    thread.current = context;
  }
}

void restoreCurrent(const Driver &driver) noexcept {
  ThreadContexts &thread = threadContexts;
  if (!std::exchange(thread.known, false))
    return;
  --Platform::threadsToRestore;
  if (thread.current != thread.callers)
    driver.cuCtxSetCurrent(thread.callers);
}

int Context::attribute(CUdevice_attribute attribute) const {
  int value = 0;
  MGPU_CUDA_CALL(driver, cuDeviceGetAttribute, &value, attribute, device);
  return value;
}

} // namespace mgpu::backend::cuda
