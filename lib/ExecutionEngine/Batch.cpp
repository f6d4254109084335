#include "mgpu/Batch.h"

#include "ExecutionEngine/ScopedContext.h"

using namespace mgpu;

void mgpuBatchBegin() {
  ScopedContext(__func__, ScopedContext::Wait).run([](Runtime &runtime) {
    runtime.queues.beginBatch();
  });
}

static void endBatch(const char *entryPoint, bool mayLeaveToScope) {
  ScopedContext(entryPoint, ScopedContext::Wait).run([&](Runtime &runtime) {
    runtime.queues.endBatch(mayLeaveToScope);
    runtime.badIndices.report();
  });
}

void mgpuBatchEnd() { endBatch(__func__, /*mayLeaveToScope=*/false); }

void mgpuBatchEndAsync() { endBatch(__func__, /*mayLeaveToScope=*/true); }
