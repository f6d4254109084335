#include "mgpu/Stream.h"

#include "ExecutionEngine/ScopedContext.h"

using namespace mgpu;

MGPU_HOT MgpuStream mgpuStreamCreate() {
  return ScopedContext(__func__).run([](Runtime &runtime) {
    return runtime.streams.createStream(/*priority=*/0);
  });
}

MgpuStream mgpuStreamCreateWithPriority(int32_t priority) {
  return ScopedContext(__func__).run(
      [&](Runtime &runtime) { return runtime.streams.createStream(priority); });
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

MgpuStream mgpuStreamAddCallback(MgpuCallback callback, void *userData,
                                 MgpuStream stream) {
  ScopedContext(__func__).run([&](Runtime &runtime) {
    runtime.callbacks.add(callback, userData, stream);
  });
  return stream;
}

void mgpuStreamPush(MgpuStream stream) {
  ScopedContext(__func__).run(
      [&](Runtime &runtime) { runtime.graphs.push(stream); });
}

void mgpuStreamPop() {
  ScopedContext(__func__, ScopedContext::Wait).run([](Runtime &runtime) {
    runtime.graphs.pop();
  });
}

MgpuEvent mgpuEventCreate() {
  return ScopedContext(__func__).run([](Runtime &runtime) {
    return runtime.streams.createEvent(/*isTimed=*/false);
  });
}

MgpuEvent mgpuEventCreateTimed() {
  return ScopedContext(__func__).run([](Runtime &runtime) {
    return runtime.streams.createEvent(/*isTimed=*/true);
  });
}

double mgpuEventElapsedSeconds(MgpuEvent start, MgpuEvent end) {
  return ScopedContext(__func__).run([&](Runtime &runtime) {
    return runtime.streams.secondsBetween(start, end);
  });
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
