#include "mgpu/Graph.h"

#include "ExecutionEngine/ScopedContext.h"

using namespace mgpu;

void mgpuGraphBegin() {
  ScopedContext(__func__).run([](Runtime &runtime) { runtime.graphs.begin(); });
}

MgpuGraph mgpuGraphEnd() {
  return ScopedContext(__func__).run([](Runtime &runtime) {
    return static_cast<MgpuGraph>(runtime.graphs.end());
  });
}

MgpuStream mgpuGraphLaunch(MgpuGraph graph, MgpuStream stream) {
  ScopedContext(__func__).run(
      [&](Runtime &runtime) { runtime.graphs.launch(graph, stream); });
  return stream;
}

void mgpuGraphDestroy(MgpuGraph graph) {
  ScopedContext(__func__, ScopedContext::Teardown).run([&](Runtime &runtime) {
    runtime.graphs.destroy(graph);
  });
}
