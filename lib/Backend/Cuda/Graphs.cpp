#include "Backend/Cuda/Device.h"
#include "Support/Undo.h"

#include <absl/cleanup/cleanup.h>

namespace mgpu::backend::cuda {
namespace {

/// A node that copies to the host adds 7 microseconds to a graph, and a kernel
/// less than 1.
constexpr char copierPtx[] = R"(.version 6.0
.target sm_50
.address_size 64
.visible .entry mgpuReadBack(.param .u64 to, .param .u64 from) {
  .reg .u64 %to, %from, %at;
  .reg .u32 %thread, %byte;
  ld.param.u64 %to, [to];
  ld.param.u64 %from, [from];
  mov.u32 %thread, %tid.x;
  cvt.u64.u32 %at, %thread;
  add.u64 %from, %from, %at;
  add.u64 %to, %to, %at;
  ld.global.u8 %byte, [%from];
  st.global.u8 [%to], %byte;
  ret;
})";
/// It has a thread for each byte.
constexpr unsigned copierThreads = 1024;

template <typename Use>
void withPlainParams(const Node &node, CUfunction copier, Use use) {
  if (const auto *kernel = std::get_if<KernelNode>(&node)) {
    const Launch &launch = kernel->launch;
    return use(CUDA_KERNEL_NODE_PARAMS{
        functionOf(*kernel->kernel), unsigned(launch.grid[0]),
        unsigned(launch.grid[1]), unsigned(launch.grid[2]),
        unsigned(launch.block[0]), unsigned(launch.block[1]),
        unsigned(launch.block[2]), unsigned(launch.sharedBytes),
        launch.params});
  }
  if (const auto *fill = std::get_if<Fill>(&node))
    return use(
        CUDA_MEMSET_NODE_PARAMS{.dst = fill->destination,
                                .value = fill->value,
                                .elementSize = unsigned(fill->elementBytes),
                                .width = fill->count,
                                .height = 1});
  Copy copy = std::get<Copy>(node);
  if (copier && isOnHost(copy.destinationKind) && copy.bytes <= copierThreads) {
    void *arguments[] = {&copy.destination, &copy.source};
    return use(CUDA_KERNEL_NODE_PARAMS{copier, 1, 1, 1, unsigned(copy.bytes), 1,
                                       1, 0, arguments});
  }
  use(CUDA_MEMCPY3D{.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                    .srcDevice = copy.source,
                    .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                    .dstDevice = copy.destination,
                    .WidthInBytes = copy.bytes,
                    .Height = 1,
                    .Depth = 1});
}

/// The nodes of a graph, as against what the driver makes of them to run.
struct Draft {
  explicit Draft(const Context &context) : context(context) {}
  Draft(const Draft &) = delete;
  ~Draft() {
    if (handle)
      cleanUp([&] { MGPU_CUDA_CALL(context.enter(), cuGraphDestroy, handle); });
  }

  /// The draft holds the graph even if this fails.
  void endCapture(Stream stream) {
    auto end = [&] {
      MGPU_CUDA_CALL(context.enter(), cuStreamEndCapture, native(stream),
                     &handle);
    };
    Undo endAnyway([&] {
      if (!handle)
        attempt(end);
    });
    end();
  }

  /// Calls `use` with the graph of what a library launches.
  template <typename Use>
  void withGraphOf(const DenseNode &node, Use use) const {
    const Driver &driver = context.enter();
    CUstream made = nullptr;
    MGPU_CUDA_CALL(driver, cuStreamCreateWithPriority, &made,
                   CU_STREAM_NON_BLOCKING, 0);
    absl::Cleanup destroy = [&] { driver.cuStreamDestroy(made); };
    auto *stream = reinterpret_cast<Stream>(made);
    Draft child(context);
    MGPU_CUDA_CALL(driver, cuStreamBeginCapture, made,
                   CU_STREAM_CAPTURE_MODE_RELAXED);
    {
      Undo endAnyway([&] { attempt([&] { child.endCapture(stream); }); });
      node.plan->run(node.addresses, stream);
    }
    child.endCapture(stream);
    use(child.handle);
  }

  /// Calls `use` with the driver's form of a node.
  template <typename Use>
  void withParams(const Node &node, Use use) const {
    if (const auto *dense = std::get_if<DenseNode>(&node))
      withGraphOf(*dense, use);
    else
      withPlainParams(node, copier, use);
  }

  /// Behind the last one.
  void append(const Node &node) {
    const Driver &driver = context.enter();
    const CUgraphNode *before = nodes.empty() ? nullptr : &nodes.back();
    const size_t count = before ? 1 : 0;
    CUgraphNode added = nullptr;
    withParams(node, [&]<typename Params>(const Params &params) {
      if constexpr (std::is_same_v<Params, CUgraph>)
        MGPU_CUDA_CALL(driver, cuGraphAddChildGraphNode, &added, handle, before,
                       count, params);
      else if constexpr (std::is_same_v<Params, CUDA_KERNEL_NODE_PARAMS>)
        MGPU_CUDA_CALL(driver, cuGraphAddKernelNode, &added, handle, before,
                       count, &params);
      else if constexpr (std::is_same_v<Params, CUDA_MEMSET_NODE_PARAMS>)
        MGPU_CUDA_CALL(driver, cuGraphAddMemsetNode, &added, handle, before,
                       count, &params, context.handle);
      else
        MGPU_CUDA_CALL(driver, cuGraphAddMemcpyNode, &added, handle, before,
                       count, &params, context.handle);
    });
    nodes.push_back(added);
  }

  const Context &context;
  CUgraph handle = nullptr;
  CUfunction copier = nullptr;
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
    draft->withParams(node, [&]<typename Params>(const Params &params) {
      if constexpr (std::is_same_v<Params, CUgraph>)
        MGPU_CUDA_CALL(driver, cuGraphExecChildGraphNodeSetParams, handle,
                       changed, params);
      else if constexpr (std::is_same_v<Params, CUDA_KERNEL_NODE_PARAMS>)
        MGPU_CUDA_CALL(driver, cuGraphExecKernelNodeSetParams, handle, changed,
                       &params);
      else if constexpr (std::is_same_v<Params, CUDA_MEMSET_NODE_PARAMS>)
        MGPU_CUDA_CALL(driver, cuGraphExecMemsetNodeSetParams, handle, changed,
                       &params, context.handle);
      else
        MGPU_CUDA_CALL(driver, cuGraphExecMemcpyNodeSetParams, handle, changed,
                       &params, context.handle);
    });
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
    draft->endCapture(stream);
    return std::make_unique<CudaGraph>(std::move(draft));
  }

  std::unique_ptr<Graph> chain(std::span<const Node> nodes) override {
    auto draft = std::make_unique<Draft>(context);
    MGPU_CUDA_CALL(context.enter(), cuGraphCreate, &draft->handle, /*flags=*/0);
    draft->copier = copier;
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

  /// The module stays for the life of the process.
  void loadCopier() {
    CUmodule module = nullptr;
    CUfunction function = nullptr;
    MGPU_CUDA_CALL(context.enter(), cuModuleLoadData, &module, copierPtx);
    MGPU_CUDA_CALL(context.driver, cuModuleGetFunction, &function, module,
                   "mgpuReadBack");
    // The driver loads a kernel at its first use.
    int threads = 0;
    MGPU_CUDA_CALL(context.driver, cuFuncGetAttribute, &threads,
                   CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function);
    copier = function;
  }

private:
  const Context &context;
  std::atomic<CUfunction> copier = nullptr;
};

} // namespace

void loadCopier(Graphs &graphs) {
  static_cast<CudaGraphs &>(graphs).loadCopier();
}

std::unique_ptr<Graphs> makeGraphs(const Context &context) {
  return std::make_unique<CudaGraphs>(context);
}

} // namespace mgpu::backend::cuda
