// How mgpu's use of memory, and the cost of its allocator, scale. The peer
// takes no part: it would need many minutes for this many calls.

#include "Benchmark.h"
#include "Loops.h"
#include "Process.h"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <random>
#include <unistd.h>
#include <utility>

namespace mgpu::bench {
namespace {

/// Blocks of seeded random sizes, log-uniform from 256 bytes up.
class Heap {
public:
  /// Frees the block in a slot, and allocates another in its place.
  struct Step {
    size_t slot, bytes;
  };

  Heap(const std::string &library, size_t slotCount, size_t maxBytes)
      : runtime(library), stream(runtime.mgpuStreamCreate()), blocks(slotCount),
        logBytes(std::log(256), std::log(maxBytes)) {}

  size_t drawBytes() { return std::exp(logBytes(random)); }
  Step drawStep() { return {random() % blocks.size(), drawBytes()}; }

  void take(Step step) {
    void *&block = blocks[step.slot];
    if (block)
      runtime.mgpuMemFree(block, stream);
    block = runtime.allocate(step.bytes, stream);
  }

  /// Fills every slot, with a hole after each block.
  void fragment() {
    std::vector<void *> holes(blocks.size());
    for (size_t slot = 0; slot < blocks.size(); ++slot) {
      take({slot, drawBytes()});
      holes[slot] = runtime.allocate(drawBytes(), stream);
    }
    for (void *hole : holes)
      runtime.mgpuMemFree(hole, stream);
  }

private:
  Runtime runtime;
  MgpuStream stream;
  std::vector<void *> blocks;
  std::mt19937_64 random{1};
  std::uniform_real_distribution<double> logBytes;
};

/// The peaks of reserved memory and of memory in use, in MiB.
Round measureReserve(const Options &options) {
  const size_t stepCount = options.quick ? 1000 : 1'000'000;
  std::vector<size_t> sizes(options.quick ? 50 : 1000);
  Heap heap(options.library, sizes.size(), options.quick ? mib : 256 * mib);
  const size_t freeAtStart = queryFreeBytes();
  size_t leastFree = freeAtStart, inUse = 0, peakInUse = 0;
  for (size_t i = 0; i < stepCount; ++i) {
    Heap::Step step = heap.drawStep();
    double seconds = timeSteps(1, [&] { heap.take(step); });
    inUse += step.bytes - std::exchange(sizes[step.slot], step.bytes);
    // Asking the driver at every step would take minutes, and a step that got
    // memory from it is never this fast.
    if (seconds > 10e-6 || inUse > peakInUse || i % 1000 == 0)
      leastFree = std::min(leastFree, queryFreeBytes());
    peakInUse = std::max(peakInUse, inUse);
  }
  return {double(freeAtStart - leastFree) / mib, double(peakInUse) / mib};
}

Samples sampleReserve(const Run &run) {
  if (run.device.totalBytes < (run.options.quick ? 128 * mib : 38 * gib))
    throw Skip{"it needs the CUDA driver's figures, and a device of 40 GB"};
  return {inChild([&] { return measureReserve(run.options); })};
}

/// The microseconds of one free and one allocation among `liveCount` blocks.
double timeAmongBlocks(const Options &options, size_t liveCount) {
  Heap heap(options.library, liveCount, /*maxBytes=*/64 * kib);
  heap.fragment();
  std::vector<Heap::Step> steps(options.quick ? 10 : 10'000);
  std::vector<double> times(31);
  for (double &time : times) {
    std::ranges::generate(steps, [&] { return heap.drawStep(); });
    auto next = steps.begin();
    time = timeSteps(steps.size(), [&] { heap.take(*next++); });
  }
  return median(times) * 1e6 / steps.size();
}

/// A process has only one heap, so each sample is a process.
Samples sampleScaling(const Run &run) {
  auto among = [&](size_t liveCount) {
    return [&run, liveCount] {
      return inChild([&] { return timeAmongBlocks(run.options, liveCount); });
    };
  };
  return interleave({among(run.options.quick ? 1000 : 100'000), among(100)},
                    run.rounds);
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
  int minArchitecture = 0;
};

Samples sampleGrowth(const Growth &growth, const Run &run) {
  requireArchitecture(run, growth.minArchitecture);
  size_t stepCount = run.options.quick ? 100 : 10'000'000;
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

void addMemoryUse(std::vector<Benchmark> &benchmarks) {
  benchmarks.push_back(
      {.name = "memory/reserved",
       .description = "peak device memory over a million random frees and "
                      "allocations (floor: the peak in use)",
       .unit = "MiB",
       .targets = {.floor = 1.25},
       .measure = sampleReserve});
  benchmarks.push_back(
      {.name = "memory/100k-blocks",
       .description = "free and allocate in a fragmented heap of 100,000 live "
                      "blocks (floor: of 100)",
       .unit = "us",
       .rounds = 2,
       .targets = {.floor = std::log(100'000) / std::log(100)},
       .measure = sampleScaling});

  const Growth growths[] = {
      {"alloc", "allocations and frees", with(loops::allocateAndFree, 4 * kib)},
      {"stream", "streams and events", loops::createStreamAndEvent},
      {"module", "loads and unloads", loops::loadAndUnload},
      {.name = "tensor-map",
       .step = "repeats of a tensor map",
       .makeLoop = with(loops::tensorMap, /*distinct=*/false),
       .minArchitecture = 90},
      {"launch", "synchronous launches", loops::syncLaunch},
  };
  for (const Growth &growth : growths)
    benchmarks.push_back(
        {.name = "host-growth/" + growth.name,
         .description =
             "growth of resident host memory over ten million " + growth.step,
         .unit = "KiB",
         // Flat: a tenth of a byte a step.
         .targets = {.limit = 1024},
         .measure = [growth](const Run &run) {
           return sampleGrowth(growth, run);
         }});
}

} // namespace mgpu::bench
