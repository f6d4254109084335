// Independent streams, which a runtime must leave free to overlap.

#include "DropIn/DropIn.h"

#include <algorithm>
#include <atomic>
#include <thread>

namespace mgpu::bench {
namespace {

std::vector<MgpuStream> createStreams(const Runtime &runtime, size_t count) {
  std::vector<MgpuStream> streams(count);
  std::ranges::generate(streams, runtime.mgpuStreamCreate);
  return streams;
}

Loop streamsWithUploads(const Runtime &runtime) {
  constexpr uint32_t streamCount = 8, uploadCount = 10;
  Kernels kernels(runtime);
  std::vector<MgpuStream> streams = createStreams(runtime, streamCount);
  auto *words = static_cast<uint32_t *>(runtime.allocate(4 * kib, streams[0]));
  Loop loop = repeat([=, &runtime] {
    for (size_t i = 0; i < streamCount; ++i)
      for (uint32_t value = 1; value <= uploadCount; ++value) {
        runtime.mgpuMemcpy(words + i, &value, sizeof(value), streams[i]);
        kernels.spin(streams[i], words, 2);
      }
    std::ranges::for_each(streams, runtime.mgpuStreamSynchronize);
  });
  loop.check = [=, &runtime] {
    std::vector<uint32_t> last(streamCount);
    runtime.copyAndWait(last.data(), words, streamCount * sizeof(uint32_t),
                        streams[0]);
    return std::ranges::count(last, uploadCount) == streamCount;
  };
  return loop;
}

/// A sample lasts a fixed time, since a stalled launch is 1,000 times slower.
Loop latencyBesideUploads(const Runtime &runtime, double seconds) {
  Kernels kernels(runtime);
  MgpuStream quick = runtime.mgpuStreamCreate();
  MgpuStream slow = runtime.mgpuStreamCreate();
  void *mine = runtime.allocate(256, quick);
  void *theirs = runtime.allocate(256, slow);
  return {[=, &runtime](size_t count) {
    std::atomic<uint32_t> laps = 0;
    std::jthread other([&](const std::stop_token &stop) {
      for (uint32_t value = 0; !stop.stop_requested(); laps = ++value) {
        kernels.spin(slow, theirs, 20);
        runtime.mgpuMemcpy(theirs, &value, sizeof(value), slow);
        kernels.nop(slow, theirs);
        runtime.mgpuStreamSynchronize(slow);
      }
    });
    while (laps == 0)
      std::this_thread::yield();
    size_t launches = 0;
    double start = now();
    do {
      kernels.nop(quick, mine);
      runtime.mgpuStreamSynchronize(quick);
      ++launches;
    } while (now() < start + seconds);
    return (now() - start) / launches * count;
  }};
}

Loop streamsWithFrees(const Runtime &runtime, bool freesBetween) {
  return repeat([&runtime, freesBetween, kernels = Kernels(runtime),
                 a = runtime.mgpuStreamCreate(),
                 b = runtime.mgpuStreamCreate()] {
    for (int i = 0; i < 10; ++i) {
      void *x = runtime.allocate(mib, a), *y = runtime.allocate(mib, b);
      kernels.spin(a, x, 1);
      if (freesBetween)
        runtime.mgpuMemFree(x, a);
      kernels.spin(b, y, 1);
      if (!freesBetween)
        runtime.mgpuMemFree(x, a);
      runtime.mgpuMemFree(y, b);
    }
    runtime.mgpuStreamSynchronize(a);
    runtime.mgpuStreamSynchronize(b);
  });
}

Loop batchesAfterFrees(const Runtime &runtime) {
  return repeat(
      [&runtime, kernels = Kernels(runtime), old = runtime.mgpuStreamCreate()] {
        void *block = runtime.allocate(mib, old);
        for (int i = 0; i < 40; ++i) {
          kernels.nop(old, block);
          runtime.mgpuMemFree(block, old);
          block = runtime.allocate(mib, old);
        }
        for (int i = 0; i < 10; ++i)
          kernels.spin(old, block, 1);
        MgpuStream fresh = runtime.mgpuStreamCreate();
        for (int i = 0; i < 10; ++i)
          kernels.spin(fresh, block, 1);
        runtime.mgpuStreamSynchronize(old);
        runtime.mgpuStreamSynchronize(fresh);
        runtime.mgpuStreamDestroy(fresh);
        runtime.mgpuMemFree(block, old);
      });
}

Loop manyBusyStreams(const Runtime &runtime) {
  return repeat([&runtime, kernels = Kernels(runtime),
                 streams = createStreams(runtime, 120)] {
    for (MgpuStream stream : streams)
      kernels.spin(stream, /*block=*/nullptr, 20);
    std::ranges::for_each(streams, runtime.mgpuStreamSynchronize);
  });
}

} // namespace

std::vector<Pattern> listStreamPatterns(const Options &options) {
  std::vector<Pattern> patterns = {
      {"streams-with-uploads",
       "8 streams, each with ten 2 ms kernels and a 4-byte upload before each",
       streamsWithUploads},
      {"latency-beside-uploads",
       "a launch and a wait, while another thread uploads behind 20 ms kernels",
       with(latencyBesideUploads, options.quick ? 1e-4 : 0.1)},
      {"streams-with-frees/each",
       "ten pairs of 1 ms kernels on two streams, with a free after each "
       "kernel",
       with(streamsWithFrees, /*freesBetween=*/true)},
      {"streams-with-frees/pair", "the same with the frees after each pair",
       with(streamsWithFrees, /*freesBetween=*/false)},
      {"streams-with-frees/batches",
       "40 frees, then ten 1 ms kernels on that stream and ten on a new one",
       batchesAfterFrees},
      {"many-busy-streams", "120 streams, each with one 20 ms kernel",
       manyBusyStreams},
  };
  // The streams of a process share a few hardware queues.
  for (Pattern &pattern : patterns) {
    pattern.runsApart = true;
    pattern.rounds = 2;
    pattern.steps = 1;
  }
  return patterns;
}

} // namespace mgpu::bench
