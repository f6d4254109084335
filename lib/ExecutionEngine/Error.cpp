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

void mgpuExplainCrashes() { mgpu::Runtime::explainCrashes(); }

void mgpuSetSourceLine(const char *line) {
  auto &place = mgpu::backend::callersPlace;
  place[std::string_view(line ? line : "")
            .copy(place.data(), place.size() - 1)] = '\0';
}
