#include "Floor.h"
#include "Driver.h"
#include "Loops.h"

#include <memory>

namespace mgpu::bench {

/// Wraps a function so that the context is current before its clock starts.
template <typename Function>
static auto inContext(Function function) {
  return [function = std::move(function)](auto... arguments) mutable {
    enterContext();
    return function(arguments...);
  };
}

template <typename Step>
static Loop repeatInContext(Step step) {
  return {inContext(
      [step](size_t count) mutable { return timeSteps(count, step); })};
}

static CUfunction loadEmptyKernel() {
  enterContext();
  CUjit_option option = CU_JIT_OPTIMIZATION_LEVEL;
  void *value = reinterpret_cast<void *>(intptr_t(jitOptLevel));
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  MGPU_CU(cuModuleLoadDataEx, &module, emptyKernelPtx, 1, &option, &value);
  MGPU_CU(cuModuleGetFunction, &function, module, emptyKernelName);
  return function;
}

static CUstream createStream() {
  return static_cast<CUstream>(createDriverStream());
}

static void launch(CUfunction function, CUstream stream) {
  MGPU_CU(cuLaunchKernel, function, 1, 1, 1, 1, 1, 1, /*sharedMemBytes=*/0,
          stream, /*kernelParams=*/nullptr, /*extra=*/nullptr);
}

static void synchronize(CUstream stream) {
  MGPU_CU(cuStreamSynchronize, stream);
}

void floors::launchFirst(size_t uploadBytes) {
  CUfunction function = loadEmptyKernel();
  if (uploadBytes) {
    const std::string weights(uploadBytes, 'w');
    CUdeviceptr block = 0;
    MGPU_CU(cuMemAlloc, &block, uploadBytes);
    MGPU_CU(cuMemcpyHtoD, block, weights.data(), uploadBytes);
  }
  launch(function, /*stream=*/nullptr);
  synchronize(/*stream=*/nullptr);
}

std::string floors::assemble(const std::string &ptx) {
  enterContext();
  CUlinkState link = nullptr;
  void *cubin = nullptr;
  size_t bytes = 0;
  MGPU_CU(cuLinkCreate, /*numOptions=*/0, nullptr, nullptr, &link);
  MGPU_CU(cuLinkAddData, link, CU_JIT_INPUT_PTX,
          const_cast<char *>(ptx.c_str()), ptx.size() + 1, "kernels",
          /*numOptions=*/0, nullptr, nullptr);
  MGPU_CU(cuLinkComplete, link, &cubin, &bytes);
  return {static_cast<const char *>(cubin), bytes};
}

Loop floors::syncLaunch() {
  return repeatInContext(
      [function = loadEmptyKernel(), stream = createStream()] {
        launch(function, stream);
        synchronize(stream);
      });
}

Loop floors::threadedLaunch(int threadCount) {
  // The streams last for one sample, so that they do not hold on to the
  // device's few hardware queues while another side runs.
  auto makeStep = [function = loadEmptyKernel()] {
    std::shared_ptr<CUstream_st> stream(
        createStream(), [](CUstream old) { MGPU_CU(cuStreamDestroy, old); });
    return [function, stream] {
      launch(function, stream.get());
      synchronize(stream.get());
    };
  };
  return {[=](size_t count) {
    return timeOnThreads(threadCount, count, makeStep);
  }};
}

Loop floors::replay(int launchCount) {
  CUDA_KERNEL_NODE_PARAMS params{loadEmptyKernel(), 1, 1, 1, 1, 1, 1};
  CUgraph graph = nullptr;
  MGPU_CU(cuGraphCreate, &graph, /*flags=*/0);
  CUgraphNode node = nullptr;
  for (int i = 0; i < launchCount; ++i) {
    CUgraphNode before = node;
    MGPU_CU(cuGraphAddKernelNode, &node, graph, &before, before ? 1 : 0,
            &params);
  }
  CUgraphExec executable = nullptr;
  MGPU_CU(cuGraphInstantiateWithFlags, &executable, graph, /*flags=*/0);
  return {inContext([executable, stream = createStream()](size_t count) {
    double start = now();
    for (size_t i = 0; i < count; ++i)
      MGPU_CU(cuGraphLaunch, executable, stream);
    synchronize(stream);
    return now() - start;
  })};
}

Loop floors::asyncLaunch() {
  return {inContext(
      [function = loadEmptyKernel(), stream = createStream()](size_t count) {
        double start = now();
        for (size_t i = 0; i < count; ++i)
          launch(function, stream);
        synchronize(stream);
        return now() - start;
      })};
}

Loop floors::synchronizeStream() {
  return repeatInContext([stream = createStream()] { synchronize(stream); });
}

Loop floors::pinnedCopy(Direction direction, size_t bytes) {
  CUstream stream = createStream();
  void *host = nullptr;
  CUdeviceptr device = 0;
  MGPU_CU(cuMemHostAlloc, &host, bytes, /*flags=*/0);
  MGPU_CU(cuMemAlloc, &device, bytes);
  Loop loop = makeCopyLoop(
      direction, {static_cast<uint64_t *>(host), bytes / sizeof(uint64_t)},
      reinterpret_cast<void *>(device), [=](void *to, const void *from) {
        MGPU_CU(cuMemcpyAsync, CUdeviceptr(to), CUdeviceptr(from), bytes,
                stream);
        synchronize(stream);
      });
  return {inContext(loop.run), inContext(loop.check)};
}

Loop floors::registerHost(size_t bytes) {
  return repeatInContext([host = std::vector<char>(bytes, 1)]() mutable {
    MGPU_CU(cuMemHostRegister, host.data(), host.size(), /*flags=*/0);
    MGPU_CU(cuMemHostUnregister, host.data());
  });
}

} // namespace mgpu::bench
