#include "mgpu/Stream.h"

#include "ExecutionEngine/ScopedContext.h"

using namespace mgpu;

MgpuStream mgpuStreamCreate() {
  return ScopedContext(__func__).run([](Runtime &runtime) {
    return runtime.tokens.createStream(/*priority=*/0);
  });
}

MgpuStream mgpuStreamCreateWithPriority(int32_t priority) {
  return ScopedContext(__func__).run(
      [&](Runtime &runtime) { return runtime.tokens.createStream(priority); });
}

void mgpuStreamDestroy(MgpuStream stream) {
  ScopedContext(__func__, ScopedContext::Teardown).run([&](Runtime &runtime) {
    runtime.tokens.destroyStream(stream);
  });
}

void mgpuStreamSynchronize(MgpuStream stream) {
  ScopedContext(__func__, ScopedContext::Wait).run([&](Runtime &runtime) {
    runtime.tokens.synchronizeStream(stream);
  });
}

void mgpuStreamWaitEvent(MgpuStream stream, MgpuEvent event) {
  ScopedContext(__func__, ScopedContext::Wait).run([&](Runtime &runtime) {
    runtime.tokens.wait(stream, event);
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
      [&](Runtime &runtime) { runtime.queues.push(stream); });
}

void mgpuStreamPop() {
  ScopedContext(__func__, ScopedContext::Wait).run([](Runtime &runtime) {
    runtime.queues.pop();
  });
}

MgpuEvent mgpuEventCreate() {
  return ScopedContext(__func__).run([](Runtime &runtime) {
    return runtime.tokens.createEvent(/*isTimed=*/false);
  });
}

MgpuEvent mgpuEventCreateTimed() {
  return ScopedContext(__func__).run([](Runtime &runtime) {
    return runtime.tokens.createEvent(/*isTimed=*/true);
  });
}

double mgpuEventElapsedSeconds(MgpuEvent start, MgpuEvent end) {
  return ScopedContext(__func__).run([&](Runtime &runtime) {
    return runtime.tokens.secondsBetween(start, end);
  });
}

void mgpuEventDestroy(MgpuEvent event) {
  ScopedContext(__func__, ScopedContext::Teardown).run([&](Runtime &runtime) {
    runtime.tokens.destroyEvent(event);
  });
}

void mgpuEventSynchronize(MgpuEvent event) {
  ScopedContext(__func__, ScopedContext::Wait).run([&](Runtime &runtime) {
    runtime.tokens.synchronizeEvent(event);
  });
}

void mgpuEventRecord(MgpuEvent event, MgpuStream stream) {
  ScopedContext(__func__, ScopedContext::Wait).run([&](Runtime &runtime) {
    runtime.tokens.record(event, stream);
  });
}
