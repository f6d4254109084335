#include "Backend/Cuda/Device.h"
#include "Support/Undo.h"

namespace mgpu::backend::cuda {
namespace {

CUDA_KERNEL_NODE_PARAMS paramsOf(const KernelNode &node) {
  const Launch &launch = node.launch;
  return {functionOf(*node.kernel),
          unsigned(launch.grid[0]),
          unsigned(launch.grid[1]),
          unsigned(launch.grid[2]),
          unsigned(launch.block[0]),
          unsigned(launch.block[1]),
          unsigned(launch.block[2]),
          unsigned(launch.sharedBytes),
          launch.params};
}

CUDA_MEMSET_NODE_PARAMS paramsOf(const Fill &fill) {
  return {.dst = fill.destination,
          .value = fill.value,
          .elementSize = unsigned(fill.elementBytes),
          .width = fill.count,
          .height = 1};
}

CUDA_MEMCPY3D paramsOf(const Copy &copy) {
  return {.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
          .srcDevice = copy.source,
          .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
          .dstDevice = copy.destination,
          .WidthInBytes = copy.bytes,
          .Height = 1,
          .Depth = 1};
}

/// The nodes of a graph, as against what the driver makes of them to run.
struct Draft {
  explicit Draft(const Context &context) : context(context) {}
  Draft(const Draft &) = delete;
  ~Draft() {
    if (handle)
      cleanUp([&] { MGPU_CUDA_CALL(context.enter(), cuGraphDestroy, handle); });
  }

  /// Behind the last one.
  void append(const Node &node) {
    const Driver &driver = context.enter();
    const CUgraphNode *before = nodes.empty() ? nullptr : &nodes.back();
    const size_t count = before ? 1 : 0;
    CUgraphNode added = nullptr;
    if (const auto *kernel = std::get_if<KernelNode>(&node)) {
      auto params = paramsOf(*kernel);
      MGPU_CUDA_CALL(driver, cuGraphAddKernelNode, &added, handle, before,
                     count, &params);
    } else if (const auto *fill = std::get_if<Fill>(&node)) {
      auto params = paramsOf(*fill);
      MGPU_CUDA_CALL(driver, cuGraphAddMemsetNode, &added, handle, before,
                     count, &params, context.handle);
    } else {
      auto params = paramsOf(std::get<Copy>(node));
      MGPU_CUDA_CALL(driver, cuGraphAddMemcpyNode, &added, handle, before,
                     count, &params, context.handle);
    }
    nodes.push_back(added);
  }

  const Context &context;
  CUgraph handle = nullptr;
  std::vector<CUgraphNode> nodes;
};

class CudaGraph final : public Graph {
public:
  explicit CudaGraph(std::unique_ptr<Draft> given) : context(given->context) {
    MGPU_CUDA_CALL(context.enter(), cuGraphInstantiateWithFlags, &handle,
                   given->handle, /*flags=*/0);
    if (!given->nodes.empty())
      draft = std::move(given);
  }
  ~CudaGraph() override {
    cleanUp(
        [&] { MGPU_CUDA_CALL(context.enter(), cuGraphExecDestroy, handle); });
  }

  void launch(Stream stream) override {
    MGPU_CUDA_CALL(context.enter(), cuGraphLaunch, handle, native(stream));
  }

  void update(size_t index, const Node &node) override {
    const Driver &driver = context.enter();
    CUgraphNode changed = draft->nodes[index];
    if (const auto *kernel = std::get_if<KernelNode>(&node)) {
      auto params = paramsOf(*kernel);
      MGPU_CUDA_CALL(driver, cuGraphExecKernelNodeSetParams, handle, changed,
                     &params);
    } else if (const auto *fill = std::get_if<Fill>(&node)) {
      auto params = paramsOf(*fill);
      MGPU_CUDA_CALL(driver, cuGraphExecMemsetNodeSetParams, handle, changed,
                     &params, context.handle);
    } else {
      auto params = paramsOf(std::get<Copy>(node));
      MGPU_CUDA_CALL(driver, cuGraphExecMemcpyNodeSetParams, handle, changed,
                     &params, context.handle);
    }
  }

private:
  const Context &context;
  CUgraphExec handle = nullptr;
  /// A chain keeps it, since an update names one of its nodes.
  std::unique_ptr<Draft> draft;
};

class CudaGraphs final : public Graphs {
public:
  explicit CudaGraphs(const Context &context) : context(context) {}

  void beginCapture(Stream stream) override {
    MGPU_CUDA_CALL(context.enter(), cuStreamBeginCapture, native(stream),
                   CU_STREAM_CAPTURE_MODE_RELAXED);
  }

  std::unique_ptr<Graph> endCapture(Stream stream) override {
    auto draft = std::make_unique<Draft>(context);
    auto end = [&] {
      MGPU_CUDA_CALL(context.enter(), cuStreamEndCapture, native(stream),
                     &draft->handle);
    };
    {
      Undo endAnyway([&] {
        if (!draft->handle)
          attempt(end);
      });
      end();
    }
    return std::make_unique<CudaGraph>(std::move(draft));
  }

  std::unique_ptr<Graph> chain(std::span<const Node> nodes) override {
    auto draft = std::make_unique<Draft>(context);
    MGPU_CUDA_CALL(context.enter(), cuGraphCreate, &draft->handle, /*flags=*/0);
    for (const Node &node : nodes)
      draft->append(node);
    return std::make_unique<CudaGraph>(std::move(draft));
  }

  void tieToCapture(Stream stream, void (*release)(void *),
                    void *data) override {
    CUstreamCaptureStatus status{};
    CUgraph graph = nullptr;
    MGPU_CUDA_CALL(context.enter(), cuStreamGetCaptureInfo, native(stream),
                   &status, /*id=*/nullptr, &graph, /*dependencies=*/nullptr,
                   /*count=*/nullptr);
    if (status != CU_STREAM_CAPTURE_STATUS_ACTIVE)
      refuse("the stream's capture has failed or ended");
    CUuserObject object = nullptr;
    MGPU_CUDA_CALL(context.driver, cuUserObjectCreate, &object, data, release,
                   /*initialRefcount=*/1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
    MGPU_CUDA_CALL(context.driver, cuGraphRetainUserObject, graph, object,
                   /*count=*/1, CU_GRAPH_USER_OBJECT_MOVE);
  }

  int relaxRules() override {
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    MGPU_CUDA_CALL(context.enter(), cuThreadExchangeStreamCaptureMode, &mode);
    return mode;
  }

  void restoreRules(int rules) noexcept override {
    auto mode = CUstreamCaptureMode(rules);
    cleanUp([&] {
      MGPU_CUDA_CALL(context.enter(), cuThreadExchangeStreamCaptureMode, &mode);
    });
  }

private:
  const Context &context;
};

} // namespace

std::unique_ptr<Graphs> makeGraphs(const Context &context) {
  return std::make_unique<CudaGraphs>(context);
}

} // namespace mgpu::backend::cuda
