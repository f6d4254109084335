// Captures and graphs. A graph's nodes run in any order that its edges allow.

#include "Support/SimulatedCuda/Calls.h"

#include <algorithm>
#include <utility>

using namespace mgpu::test;
using namespace mgpu::test::cuda;

static thread_local CUstreamCaptureMode threadMode =
    CU_STREAM_CAPTURE_MODE_GLOBAL;

static Graph &activeGraph(const Stream &stream) {
  require(stream.capture->status == CU_STREAM_CAPTURE_STATUS_ACTIVE,
          CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  return *state().graphs.get(stream.capture->handle);
}

void cuda::addToCapture(Stream &stream, Work work) {
  std::vector<Graph::Node> &nodes = activeGraph(stream).nodes;
  nodes.push_back({std::move(work), stream.tails});
  stream.tails = {nodes.size() - 1};
}

CUgraphNode cuda::addNode(CUgraph graph,
                          std::span<const CUgraphNode> dependencies,
                          Graph::Node node) {
  std::vector<Graph::Node> &nodes = state().graphs.get(graph)->nodes;
  for (CUgraphNode before : dependencies)
    node.after.insert(reinterpret_cast<size_t>(before) - 1);
  nodes.push_back(std::move(node));
  return reinterpret_cast<CUgraphNode>(nodes.size());
}

void cuda::updateNode(CUgraphExec executable, CUgraphNode handle,
                      Graph::Node node) {
  Graph::Node &old = state()
                         .executables.get(executable)
                         ->nodes.at(reinterpret_cast<size_t>(handle) - 1);
  if (old.identity != node.identity)
    violate(CUDA_ERROR_INVALID_VALUE,
            "an update changes a node's kernel or allocations");
  old.work = std::move(node.work);
}

bool cuda::waitInCapture(Stream &stream, const Event &event) {
  const auto &[capture, tails] = event.captured;
  if (!stream.capture && !capture)
    return false;
  if (!capture || !capture->origin ||
      (stream.capture && stream.capture != capture))
    violate(CUDA_ERROR_STREAM_CAPTURE_ISOLATION,
            "a wait leads out of a capture");
  stream.capture = capture;
  stream.tails.insert(tails.begin(), tails.end());
  return true;
}

template <typename Forbids>
static void spoilCaptures(Forbids forbids) {
  for (const auto &[handle, stream] : state().streams.live) {
    if (!stream->capture || !forbids(*stream))
      continue;
    stream->capture->status = CU_STREAM_CAPTURE_STATUS_INVALIDATED;
    throw Failure{CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED};
  }
}

void cuda::requireNoCapture(const Device &device) {
  spoilCaptures(
      [&](const Stream &stream) { return stream.device == device.ordinal; });
}

void cuda::requireRelaxedRules() {
  if (threadMode == CU_STREAM_CAPTURE_MODE_GLOBAL)
    spoilCaptures([](const Stream &stream) {
      return stream.capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
    });
}

DRIVER_CALL(void, cuThreadExchangeStreamCaptureMode, 10010,
            CUstreamCaptureMode *mode) {
  std::swap(*mode, threadMode);
}

DRIVER_CALL(void, cuGraphCreate, 10000, CUgraph *graph, unsigned) {
  *graph = state().graphs.add({useDevice().ordinal});
}

DRIVER_CALL(void, cuGraphDestroy, 10000, CUgraph graph) {
  state().graphs.get(graph);
  state().graphs.live.erase(graph);
}

DRIVER_CALL(void, cuStreamBeginCapture, 10010, CUstream handle,
            CUstreamCaptureMode mode) {
  std::shared_ptr<Stream> stream = useStream(handle);
  require(stream != currentDevice()->nullStream,
          CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  require(!stream->capture, CUDA_ERROR_ILLEGAL_STATE);
  stream->capture = std::make_shared<Capture>(
      Capture{stream.get(), state().graphs.add({stream->device}), mode});
}

DRIVER_CALL(void, cuStreamGetCaptureInfo, 11030, CUstream handle,
            CUstreamCaptureStatus *status, cuuint64_t *, CUgraph *graph,
            const CUgraphNode **, size_t *) {
  std::shared_ptr<Capture> capture = useStream(handle)->capture;
  *status = capture ? capture->status : CU_STREAM_CAPTURE_STATUS_NONE;
  *graph = capture ? capture->handle : nullptr;
}

/// Whether every node comes before the stream's next.
static bool isBehindAll(const Stream &stream, const Graph &graph) {
  std::set<size_t> reached = stream.tails;
  for (size_t i = graph.nodes.size(); i-- != 0;)
    if (reached.contains(i))
      reached.insert(graph.nodes[i].after.begin(), graph.nodes[i].after.end());
  return reached.size() == graph.nodes.size();
}

DRIVER_CALL(CUresult, cuStreamEndCapture, 10000, CUstream handle,
            CUgraph *graph) {
  std::shared_ptr<Stream> stream = useStream(handle);
  std::shared_ptr<Capture> capture = stream->capture;
  *graph = nullptr;
  require(capture && capture->origin == stream.get(), CUDA_ERROR_ILLEGAL_STATE);
  CUresult result = capture->status != CU_STREAM_CAPTURE_STATUS_ACTIVE
                        ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED
                    : isBehindAll(*stream, activeGraph(*stream))
                        ? CUDA_SUCCESS
                        : CUDA_ERROR_STREAM_CAPTURE_UNJOINED;
  capture->origin = nullptr;
  for (const auto &[otherHandle, other] : state().streams.live)
    if (other->capture == capture)
      static_cast<CapturePoint &>(*other) = {};
  if (result == CUDA_SUCCESS)
    *graph = capture->handle;
  else
    state().graphs.live.erase(capture->handle);
  return result;
}

// An object is made when a graph takes it over, which is all that is simulated.
static std::map<void *, std::pair<CUhostFn, void *>> unownedObjects;

DRIVER_CALL(void, cuUserObjectCreate, 11030, CUuserObject *object, void *data,
            CUhostFn destroy, unsigned, unsigned) {
  *object = static_cast<CUuserObject>(newHandle());
  unownedObjects[*object] = {destroy, data};
}

DRIVER_CALL(void, cuGraphRetainUserObject, 11030, CUgraph graph,
            CUuserObject object, unsigned, unsigned flags) {
  require(flags == CU_GRAPH_USER_OBJECT_MOVE);
  auto [destroy, data] = unownedObjects.extract(object).mapped();
  state().graphs.get(graph)->userObjects.emplace_back(data, destroy);
}

/// The child must be a chain.
static Graph::Node nodeOfChild(CUgraph child) {
  std::vector<Work> works;
  for (const Graph::Node &node : state().graphs.get(child)->nodes)
    works.push_back(node.work);
  return {[works, next = size_t{0}]() mutable {
    for (; next < works.size(); ++next)
      if (Progress progress = works[next](); progress != Progress::Done)
        return progress;
    return Progress::Done;
  }};
}

DRIVER_CALL(void, cuGraphAddChildGraphNode, 10000, CUgraphNode *node,
            CUgraph graph, const CUgraphNode *dependencies, size_t count,
            CUgraph child) {
  *node = addNode(graph, {dependencies, count}, nodeOfChild(child));
}

DRIVER_CALL(void, cuGraphExecChildGraphNodeSetParams, 11010,
            CUgraphExec executable, CUgraphNode node, CUgraph child) {
  updateNode(executable, node, nodeOfChild(child));
}

DRIVER_CALL(void, cuGraphInstantiateWithFlags, 11040, CUgraphExec *executable,
            CUgraph graph, unsigned long long) {
  useDevice();
  *executable = state().executables.add(*state().graphs.get(graph));
}

DRIVER_CALL(void, cuGraphExecDestroy, 10000, CUgraphExec executable) {
  state().executables.get(executable);
  state().executables.live.erase(executable);
}

DRIVER_CALL(void, cuGraphLaunch, 10000, CUgraphExec executable,
            CUstream handle) {
  std::shared_ptr<Stream> stream = useStream(handle);
  std::shared_ptr<Graph> graph = state().executables.get(executable);
  require(graph->device == stream->device && !stream->capture);
  SimulatedQueues &queues = state().queues;
  const QueueRef &own = orderedQueue(*stream);
  queues.enqueueWait(own, graph->latestLaunch);
  Marker start = tailOf(own);
  std::vector<Marker> ends;
  for (const auto &[work, after, identity] : graph->nodes) {
    // A chain stays on one queue.
    Marker before = after.empty() ? start : ends[*after.rbegin()];
    QueueRef queue = before.queue;
    if (tailOf(queue).position != before.position) {
      queue = std::make_shared<Queue>(Queue{graph->device});
      queues.enqueueWait(queue, start);
    }
    for (size_t node : after)
      if (ends[node].queue != queue)
        queues.enqueueWait(queue, ends[node]);
    queues.enqueue(queue, work);
    ends.push_back(tailOf(queue));
  }
  for (const Marker &end : ends)
    if (end.queue != own)
      queues.enqueueWait(own, end);
  queues.enqueue(own, [kept = graph->userObjects] { return Progress::Done; });
  graph->latestLaunch = tailOf(own);
}
