#include "Backend/Cuda/Context.h"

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
  }
  if (thread.current != context) {
    MGPU_CUDA_CALL(driver, cuCtxSetCurrent, context);
    thread.current = context;
  }
}

void restoreCurrent(const Driver &driver) noexcept {
  ThreadContexts &thread = threadContexts;
  if (thread.known && thread.current != thread.callers)
    driver.cuCtxSetCurrent(thread.callers);
  thread.known = false;
}

int Context::attribute(CUdevice_attribute attribute) const {
  int value = 0;
  MGPU_CUDA_CALL(driver, cuDeviceGetAttribute, &value, attribute, device);
  return value;
}

} // namespace mgpu::backend::cuda
