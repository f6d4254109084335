// How mgpu's use of memory grows, and what allocations of random sizes cost.

#include "Loops.h"
#include "Pattern.h"
#include "Process.h"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <random>
#include <unistd.h>

namespace mgpu::bench {
namespace {

/// Blocks of seeded random sizes, log-uniform from 256 bytes up.
class Heap {
public:
  Heap(const Runtime &runtime, bool quick)
      : runtime(runtime), stream(runtime.mgpuStreamCreate()),
        blocks(quick ? 50 : 1000),
        logBytes(std::log(256), std::log(quick ? mib : 256 * mib)) {
    for (Block &block : blocks)
      allocate(block);
  }

  /// Frees a block, and allocates another in its place.
  void step() {
    Block &block = blocks[random() % blocks.size()];
    runtime.mgpuMemFree(block.address, stream);
    inUse -= block.bytes;
    allocate(block);
  }

  size_t bytesInUse() const { return inUse; }

private:
  struct Block {
    void *address;
    size_t bytes;
  };

  void allocate(Block &block) {
    block.bytes = std::exp(logBytes(random));
    block.address = runtime.allocate(block.bytes, stream);
    inUse += block.bytes;
  }

  const Runtime &runtime;
  MgpuStream stream;
  std::vector<Block> blocks;
  size_t inUse = 0;
  std::mt19937_64 random{1};
  std::uniform_real_distribution<double> logBytes;
};

/// The MiB reserved and in use, at the step where their ratio is highest.
Round measureReserve(const Options &options) {
  Runtime runtime(options.library);
  // What the runtime takes to start is not the pool's.
  runtime.mgpuStreamCreate();
  const double freeAtStart = queryFreeBytes();
  Heap heap(runtime, options.quick);
  double peakReserved = 0, inUseAtPeak = 1;
  for (int i = 0; i < (options.quick ? 200 : 20'000); ++i) {
    heap.step();
    double reserved = freeAtStart - queryFreeBytes(), inUse = heap.bytesInUse();
    if (reserved / inUse > peakReserved / inUseAtPeak) {
      peakReserved = reserved;
      inUseAtPeak = inUse;
    }
  }
  return {peakReserved / mib, inUseAtPeak / mib};
}

void requireRoomForHeap(const Run &run) {
  if (run.device.totalBytes < (run.options.quick ? 128 * mib : 38 * gib))
    throw Skip{"it needs the CUDA driver's figures, and a device of 40 GB"};
}

Samples sampleReserve(const Run &run) {
  requireRoomForHeap(run);
  return {inChild([&] { return measureReserve(run.options); })};
}

Loop allocateRandomSizes(const Runtime &runtime, bool quick) {
  return repeat([heap = Heap(runtime, quick)]() mutable { heap.step(); });
}

double queryResidentKib() {
  double totalPages = 0, residentPages = 0;
  if (!(std::ifstream("/proc/self/statm") >> totalPages >> residentPages))
    throw std::runtime_error("cannot read /proc/self/statm");
  return residentPages * sysconf(_SC_PAGESIZE) / kib;
}

struct Growth {
  std::string name;
  std::string step;
  std::function<Loop(const Runtime &)> makeLoop;
  size_t stepCount = 1'000'000;
  int minArchitecture = 0;
};

Samples sampleGrowth(const Growth &growth, const Run &run) {
  requireArchitecture(run, growth.minArchitecture);
  size_t stepCount = run.options.quick ? 100 : growth.stepCount;
  return {Round{inChild([&] {
    Runtime runtime(run.options.library);
    Loop loop = growth.makeLoop(runtime);
    // Pools and the driver's queues reach their full size first.
    loop.run(std::min<size_t>(stepCount, 20'000));
    // The first reading pages in its own code.
    queryResidentKib();
    double before = queryResidentKib();
    loop.run(stepCount);
    return queryResidentKib() - before;
  })}};
}

} // namespace

void addMemoryUse(std::vector<Benchmark> &benchmarks, const Options &options) {
  benchmarks.push_back(
      toBenchmark({.name = "alloc/random-sizes",
                   .description = "free one of 1,000 blocks of 256 bytes to "
                                  "256 MiB, and allocate another",
                   .makeLoop = with(allocateRandomSizes, options.quick),
                   .rounds = 2,
                   .steps = 1000,
                   .runsApart = true,
                   .require = requireRoomForHeap}));
  benchmarks.push_back(
      {.name = "memory/reserved",
       .description = "device memory at the worst of 20,000 such steps (floor: "
                      "what is then in use)",
       .unit = "MiB",
       .targets = {.floor = 1.25},
       .measure = sampleReserve});

  const Growth growths[] = {
      {"alloc", "allocations and frees", with(loops::allocateAndFree, 4 * kib)},
      {"stream", "streams and events", loops::createStreamAndEvent},
      {"module", "loads and unloads", loops::loadAndUnload},
      {.name = "tensor-map",
       .step = "repeats of a tensor map",
       .makeLoop = with(loops::tensorMap, /*distinct=*/false),
       .minArchitecture = 90},
      {"launch", "synchronous launches", loops::syncLaunch, 200'000},
  };
  for (const Growth &growth : growths)
    benchmarks.push_back(
        {.name = "host-growth/" + growth.name,
         .description = "growth of resident host memory over " +
                        std::to_string(growth.stepCount) + " " + growth.step,
         .unit = "KiB",
         // Flat: less than the smallest leak at each step would take.
         .targets = {.limit = 1024},
         .measure = [growth](const Run &run) {
           return sampleGrowth(growth, run);
         }});
}

} // namespace mgpu::bench
