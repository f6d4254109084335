#include "Backend/Cuda/Device.h"
#include "Support/Undo.h"

namespace mgpu::backend::cuda {
namespace {

/// The nodes of a graph, before the driver has made them runnable.
struct Draft {
  ~Draft() {
    if (handle)
      cleanUp([&] { MGPU_CUDA_CALL(context.enter(), cuGraphDestroy, handle); });
  }

  const Context &context;
  CUgraph handle = nullptr;
};

class CudaGraph final : public Graph {
public:
  explicit CudaGraph(const Draft &draft) : context(draft.context) {
    MGPU_CUDA_CALL(context.enter(), cuGraphInstantiateWithFlags, &handle,
                   draft.handle, /*flags=*/0);
  }

  ~CudaGraph() override {
    cleanUp(
        [&] { MGPU_CUDA_CALL(context.enter(), cuGraphExecDestroy, handle); });
  }

  void launch(Stream stream) override {
    MGPU_CUDA_CALL(context.enter(), cuGraphLaunch, handle, native(stream));
  }

private:
  const Context &context;
  CUgraphExec handle = nullptr;
};

class CudaGraphs final : public Graphs {
public:
  explicit CudaGraphs(const Context &context) : context(context) {}

  void beginCapture(Stream stream) override {
    MGPU_CUDA_CALL(context.enter(), cuStreamBeginCapture, native(stream),
                   CU_STREAM_CAPTURE_MODE_RELAXED);
  }

  std::unique_ptr<Graph> endCapture(Stream stream) override {
    Draft draft{context};
    auto end = [&] {
      MGPU_CUDA_CALL(context.enter(), cuStreamEndCapture, native(stream),
                     &draft.handle);
    };
    Undo endAnyway([&] {
      if (!draft.handle)
        attempt(end);
    });
    end();
    return std::make_unique<CudaGraph>(draft);
  }

  std::unique_ptr<Graph> chain(std::span<const Step> steps) override {
    Draft draft{context};
    MGPU_CUDA_CALL(context.enter(), cuGraphCreate, &draft.handle, /*flags=*/0);
    CUgraphNode node = nullptr;
    for (const auto &[kernel, launch] : steps) {
      CUDA_KERNEL_NODE_PARAMS params{functionOf(*kernel),
                                     unsigned(launch.grid[0]),
                                     unsigned(launch.grid[1]),
                                     unsigned(launch.grid[2]),
                                     unsigned(launch.block[0]),
                                     unsigned(launch.block[1]),
                                     unsigned(launch.block[2]),
                                     unsigned(launch.sharedBytes),
                                     launch.params};
      CUgraphNode before = node;
      context.driver.check(
          context.driver.cuGraphAddKernelNode(&node, draft.handle, &before,
                                              before ? 1 : 0, &params),
          "cuGraphAddKernelNode");
    }
    return std::make_unique<CudaGraph>(draft);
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
