#include "mgpu/Stream.h"

#include "ExecutionEngine/ScopedContext.h"

using namespace mgpu;

MGPU_HOT MgpuStream mgpuStreamCreate() {
  return ScopedContext(__func__).run(
      [](Runtime &runtime) { return runtime.streams.createStream(); });
}

MGPU_HOT void mgpuStreamDestroy(MgpuStream stream) {
  ScopedContext(__func__, ScopedContext::Teardown).run([&](Runtime &runtime) {
    runtime.streams.destroy(stream);
  });
}

MGPU_HOT void mgpuStreamSynchronize(MgpuStream stream) {
  ScopedContext(__func__, ScopedContext::Wait).run([&](Runtime &runtime) {
    runtime.streams.synchronizeStream(stream);
  });
}

void mgpuStreamWaitEvent(MgpuStream stream, MgpuEvent event) {
  ScopedContext(__func__, ScopedContext::Wait).run([&](Runtime &runtime) {
    runtime.streams.wait(stream, event);
  });
}

MgpuEvent mgpuEventCreate() {
  return ScopedContext(__func__).run(
      [](Runtime &runtime) { return runtime.streams.createEvent(); });
}

void mgpuEventDestroy(MgpuEvent event) {
  ScopedContext(__func__, ScopedContext::Teardown).run([&](Runtime &runtime) {
    runtime.streams.destroy(event);
  });
}

void mgpuEventSynchronize(MgpuEvent event) {
  ScopedContext(__func__, ScopedContext::Wait).run([&](Runtime &runtime) {
    runtime.streams.synchronizeEvent(event);
  });
}

void mgpuEventRecord(MgpuEvent event, MgpuStream stream) {
  ScopedContext(__func__, ScopedContext::Wait).run([&](Runtime &runtime) {
    runtime.streams.record(event, stream);
  });
}
