#include "mgpu/Graph.h"

#include "ExecutionEngine/ScopedContext.h"

using namespace mgpu;

void mgpuGraphBegin() {
  ScopedContext(__func__).run([](Runtime &runtime) {
    runtime.acquire([&] { runtime.queues.beginCapture(); });
  });
}

MgpuGraph mgpuGraphEnd() {
  return ScopedContext(__func__).run([](Runtime &runtime) {
    // The driver looks the graph's memory up again.
    Pins::Use pins = runtime.pins.use();
    return static_cast<MgpuGraph>(runtime.queues.endCapture());
  });
}

MgpuStream mgpuGraphLaunch(MgpuGraph graph, MgpuStream stream) {
  ScopedContext(__func__).run(
      [&](Runtime &runtime) { runtime.launcher.launchGraph(graph, stream); });
  return stream;
}

void mgpuGraphDestroy(MgpuGraph graph) {
  ScopedContext(__func__, ScopedContext::Teardown).run([&](Runtime &runtime) {
    runtime.graphs.destroy(graph);
  });
}

void mgpuGraphRefuseAsync() {
  ScopedContext(__func__).run([](Runtime &runtime) {
    runtime.queues.current().requireRunning(workOfWorkers);
  });
}
