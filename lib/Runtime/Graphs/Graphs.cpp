#include "Runtime/Graphs/Graphs.h"

namespace mgpu {

void *Graphs::add(std::shared_ptr<Graph> graph) {
  Lock lock(mutex);
  void *handle = pointerTo(++lastHandle * 8 + 5);
  own[handle] = std::move(graph);
  return handle;
}

std::shared_ptr<Graph> Graphs::find(const void *handle) {
  Lock lock(mutex);
  auto found = own.find(handle);
  if (found == own.end())
    refuse("the graph ", handle,
           " was destroyed, or did not come from mgpuGraphEnd");
  return found->second;
}

void Graphs::release(Graph &graph) {
  graph.owners.clear();
  for (; !graph.modules.empty(); graph.modules.pop_back())
    modules.unload(graph.modules.back());
  while (!graph.blocks.empty())
    allocator.release(graph.blocks.extract(graph.blocks.begin()).value());
}

void Graphs::destroy(const void *handle) {
  if (!handle)
    return;
  std::shared_ptr<Graph> graph = find(handle);
  Lock launchLock(graph->launchMutex);
  queue.finish(bitOf(graph->device));
  graph->executable.reset();
  release(*graph);
  Lock lock(mutex);
  own.erase(handle);
}

void Graphs::addForeign(std::shared_ptr<Graph> graph, const Stream &stream) {
  Lock lock(mutex);
  foreign.push_back({std::move(graph), &stream});
}

void Graphs::collect(const Stream *running) {
  std::vector<std::shared_ptr<Graph>> gone;
  Lock lock(mutex);
  foreign.remove_if([&](Foreign &one) {
    bool isGone = one.graph->isGone;
    if (one.capturingOn && (isGone || one.capturingOn == running)) {
      one.capturingOn = nullptr;
      --streams.captureCount;
    }
    if (isGone)
      gone.push_back(one.graph);
    return isGone;
  });
  lock.unlock();
  for (const std::shared_ptr<Graph> &graph : gone)
    cleanUp([&] { release(*graph); });
}

} // namespace mgpu
