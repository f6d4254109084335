#include "Loops.h"

#include <random>
#include <stdexcept>

namespace mgpu::bench {

static MgpuModule load(const Runtime &runtime) {
  return runtime.mgpuModuleLoadJIT(emptyKernelPtx, jitOptLevel);
}

static void launch(const Runtime &runtime, MgpuFunction function,
                   MgpuStream stream, intptr_t threads = 1) {
  void *params[1] = {};
  runtime.mgpuLaunchKernel(function, 1, 1, 1, threads, 1, 1, /*sharedBytes=*/0,
                           stream, params, /*extra=*/nullptr, /*paramCount=*/0);
}

static void launchAndWait(const Runtime &runtime, MgpuModule module) {
  MgpuFunction function =
      runtime.mgpuModuleGetFunction(module, emptyKernelName);
  MgpuStream stream = runtime.mgpuStreamCreate();
  launch(runtime, function, stream);
  runtime.mgpuStreamSynchronize(stream);
  runtime.mgpuStreamDestroy(stream);
}

Loop loops::syncLaunch(const Runtime &runtime) {
  MgpuModule module = load(runtime);
  return repeat([&runtime, module] { launchAndWait(runtime, module); });
}

Loop loops::threadedLaunch(const Runtime &runtime, int threadCount) {
  MgpuModule module = load(runtime);
  auto step = [&runtime, module] { launchAndWait(runtime, module); };
  return {[=](size_t count) {
    return timeOnThreads(threadCount, count, [&] { return step; });
  }};
}

Loop loops::loadAndLaunch(const Runtime &runtime) {
  return repeat([&runtime] {
    MgpuModule module = load(runtime);
    launchAndWait(runtime, module);
    runtime.mgpuModuleUnload(module);
  });
}

Loop loops::asyncLaunch(const Runtime &runtime) {
  MgpuModule module = load(runtime);
  MgpuStream stream = runtime.mgpuStreamCreate();
  return {[&runtime, module, stream](size_t count) {
    double start = now();
    for (size_t i = 0; i < count; ++i)
      launch(runtime, runtime.mgpuModuleGetFunction(module, emptyKernelName),
             stream);
    runtime.mgpuStreamSynchronize(stream);
    return now() - start;
  }};
}

template <typename Step>
static Loop repeatAndDrain(const Runtime &runtime, Step step) {
  return {
      [step, drain = MGPU_EXTRA(mgpuDeviceSynchronize)](size_t count) mutable {
        return timeSteps(1, [&] {
          timeSteps(count, step);
          drain();
        });
      }};
}

Loop loops::replay(const Runtime &runtime, int launchCount) {
  Loop launches = syncLaunch(runtime);
  MGPU_EXTRA(mgpuGraphBegin)();
  launches.run(launchCount);
  return repeatAndDrain(
      runtime,
      [graph = MGPU_EXTRA(mgpuGraphEnd)(), stream = runtime.mgpuStreamCreate(),
       replay = MGPU_EXTRA(mgpuGraphLaunch)] { replay(graph, stream); });
}

Loop loops::drainedSyncLaunch(const Runtime &runtime) {
  MgpuModule module = load(runtime);
  return repeatAndDrain(runtime,
                        [&runtime, module] { launchAndWait(runtime, module); });
}

Loop loops::changingLaunch(const Runtime &runtime, bool waitsForEach) {
  // A graph cannot change the size of a block.
  return repeatAndDrain(
      runtime, [&runtime, waitsForEach, stream = runtime.mgpuStreamCreate(),
                module = load(runtime), random = std::minstd_rand()]() mutable {
        launch(runtime, runtime.mgpuModuleGetFunction(module, emptyKernelName),
               stream, 1 + intptr_t(random() % 32));
        if (waitsForEach)
          runtime.mgpuStreamSynchronize(stream);
      });
}

Loop loops::loadAndUnload(const Runtime &runtime) {
  return repeat([&runtime] {
    MgpuModule module = load(runtime);
    // Or else a lazy runtime would have nothing to do.
    runtime.mgpuModuleGetFunction(module, emptyKernelName);
    runtime.mgpuModuleUnload(module);
  });
}

Loop loops::synchronizeNewStream(const Runtime &runtime) {
  return repeat([&runtime] {
    MgpuStream stream = runtime.mgpuStreamCreate();
    runtime.mgpuStreamSynchronize(stream);
    runtime.mgpuStreamDestroy(stream);
  });
}

Loop loops::createStreamAndEvent(const Runtime &runtime) {
  return repeat([&runtime] {
    MgpuStream stream = runtime.mgpuStreamCreate();
    runtime.mgpuEventDestroy(runtime.mgpuEventCreate());
    runtime.mgpuStreamDestroy(stream);
  });
}

Loop loops::allocateAndFree(const Runtime &runtime, size_t bytes) {
  MgpuStream stream = runtime.mgpuStreamCreate();
  return repeat([&runtime, bytes, stream] {
    runtime.mgpuMemFree(runtime.allocate(bytes, stream), stream);
  });
}

Loop loops::tensorMap(const Runtime &runtime, bool distinct) {
  // 32 x 32 tiles of an f32 matrix. Distinct maps see views of other sizes.
  constexpr int64_t tile = 32, pitch = 2048, sizeCount = pitch - tile;
  constexpr int64_t float32 = 7;
  void *data =
      runtime.allocate(pitch * pitch * sizeof(float), /*stream=*/nullptr);
  return repeat([&runtime, data, distinct, view = int64_t(0)]() mutable {
    const int64_t box[] = {tile, tile};
    const struct {
      MgpuMemRef base;
      int64_t sizes[2], strides[2];
    } memref = {{data, data, /*offset=*/0},
                {pitch - view / sizeCount, pitch - view % sizeCount},
                {pitch, 1}};
    view += distinct;
    if (view == sizeCount * sizeCount)
      throw std::runtime_error("no distinct views are left: lower --rounds");
    if (!runtime.mgpuTensorMapEncodeTiledMemref(
            /*rank=*/2, &memref.base, float32, /*interleave=*/0, /*swizzle=*/0,
            /*l2Promotion=*/0, /*oobFill=*/0, box))
      throw std::runtime_error("mgpuTensorMapEncodeTiledMemref returned null");
  });
}

Loop loops::registerHost(const Runtime &runtime, size_t bytes) {
  return repeat([&runtime, host = std::vector<char>(bytes, 1)]() mutable {
    runtime.mgpuMemHostRegister(host.data(), host.size());
    runtime.mgpuMemHostUnregister(host.data());
  });
}

} // namespace mgpu::bench
