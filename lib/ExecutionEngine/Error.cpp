#include "mgpu/Error.h"

#include "ExecutionEngine/ScopedContext.h"
#include "Runtime/Core/ErrorReport.h"

void mgpuSetErrorHandler(MgpuErrorHandler handler, void *userData) {
  mgpu::setErrorHandler(handler, userData);
}

const MgpuError *mgpuTakeLastError() { return mgpu::takeLastError(); }

void mgpuAssert(int32_t holds, const char *message) {
  if (!holds)
    mgpu::ScopedContext(__func__).run([&](mgpu::Runtime &runtime) {
      // A fault behind a dropped wait came first.
      runtime.queues.current().settle();
      mgpu::refuse(message ? message : "an assertion failed");
    });
}
