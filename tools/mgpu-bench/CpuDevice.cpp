// The rows of the CPU device, which need no GPU and have no peer.

#include "Benchmark.h"
#include "Process.h"
#include "Workload.h"

#include <atomic>
#include <cmath>
#include <numbers>
#include <stdexcept>
#include <sys/resource.h>
#include <thread>

// The floor may use the same vector instructions as the JIT.
#ifdef __x86_64__
#define MGPU_FOR_THIS_PROCESSOR                                                \
  [[gnu::target_clones("avx512f", "avx2", "default")]]
#else
#define MGPU_FOR_THIS_PROCESSOR
#endif

namespace mgpu::bench {
namespace {

// As in jacobi.mlir.
constexpr size_t side = 512, tile = 16, tilesPerSide = side / tile;
constexpr int sweeps = 5000;

MGPU_FOR_THIS_PROCESSOR void sweepBlocks(const double *__restrict from,
                                         double *__restrict to,
                                         size_t firstBlock, size_t endBlock) {
  for (size_t block = firstBlock; block < endBlock; ++block) {
    for (size_t y = 0; y < tile; ++y) {
      for (size_t x = 0; x < tile; ++x) {
        size_t i = block / tilesPerSide * tile + y + 1;
        size_t j = block % tilesPerSide * tile + x + 1;
        size_t at = i * side + j;
        if (i < side - 1 && j < side - 1)
          to[at] = ((from[at - side] + from[at + side]) +
                    (from[at - 1] + from[at + 1])) *
                   0.25;
      }
    }
  }
}

/// Each core keeps its share of the blocks, and they meet after each sweep.
double timeJacobiByHand() {
  constexpr double step = std::numbers::pi / (side - 1);
  constexpr size_t blocks = tilesPerSide * tilesPerSide;
  auto mode = [](size_t at) {
    size_t row = at / side;
    return std::sin(row * step) * std::sin(at % side * step);
  };
  // Laid out as two blocks of mgpu's are: on page boundaries, back to back.
  struct alignas(4096) Grid {
    double cells[side * side];
  };
  std::vector<Grid> grids(2);
  for (size_t at = 0; at < side * side; ++at)
    grids[0].cells[at] = grids[1].cells[at] = mode(at);

  const size_t cores = countCores();
  std::atomic<size_t> arrivals = 0;
  auto work = [&](size_t core) {
    for (size_t sweep = 0; sweep < sweeps; ++sweep) {
      sweepBlocks(grids[sweep % 2].cells, grids[1 - sweep % 2].cells,
                  blocks * core / cores, blocks * (core + 1) / cores);
      ++arrivals;
      for (int spins = 1; arrivals < (sweep + 1) * cores; ++spins)
        if (spins % 4096 == 0)
          std::this_thread::yield();
    }
  };
  double seconds = timeSteps(1, [&] {
    std::vector<std::jthread> threads;
    for (size_t core = 1; core < cores; ++core)
      threads.emplace_back(work, core);
    work(0);
  });

  double decay = std::pow(std::cos(step), sweeps);
  for (size_t at = 0; at < side * side; ++at)
    if (!(std::abs(grids[0].cells[at] - mode(at) * decay) < 1e-9))
      throw std::runtime_error("wrong result on the floor");
  return seconds * 1e3;
}

/// `scale` turns the program's milliseconds into the row's unit.
std::function<Samples(const Run &)>
onCpuDevice(const char *workload, double scale, double (*floor)() = nullptr) {
  return [=](const Run &run) {
    if (run.options.quick)
      throw Skip{"--quick runs no programs"};
    std::string lowered = lower(run.options, workload, "llvm");
    auto program = [&] {
      return execute(run.options, lowered, run.options.library) * scale;
    };
    return interleave({program, floor}, run.rounds);
  };
}

/// Under mgpu-run, with MGPU_CHECK and without: the program's own time, or the
/// mebibytes that its process holds at most.
Samples sampleChecks(const char *workload, bool isMemory, const Run &run) {
  if (run.options.quick)
    throw Skip{"--quick runs no programs"};
  auto with = [&](const char *check) {
    return [&, check] {
      return inChild([&] {
        setenv("MGPU_CHECK", check, /*overwrite=*/1);
        const double time = executeSource(run.options, workload, "on");
        rusage usage{};
        getrusage(RUSAGE_CHILDREN, &usage);
        return isMemory ? usage.ru_maxrss / 1024.0 : time;
      });
    };
  };
  return interleave({with("1"), with("0")}, run.rounds);
}

} // namespace

void addCpuDevice(std::vector<Benchmark> &benchmarks) {
  constexpr double launches = 20'000, threadBarriers = 256 * 100'000.0;
  benchmarks.insert(
      benchmarks.end(),
      {{"cpu/jacobi",
        "jacobi on the CPU device (floor: the same loops in C++, on the same "
        "cores)",
        "ms",
        5,
        {.floor = 1.5},
        onCpuDevice("jacobi", 1, timeJacobiByHand),
        Backend::Cpu},
       {"cpu/launch",
        "a synchronous launch of an empty kernel on the CPU device",
        "us",
        5,
        {.limit = 20},
        onCpuDevice("cpu_launch", 1e3 / launches),
        Backend::Cpu},
       {"cpu/barrier",
        "one thread's store, barrier and load, in a block of 256 on one core",
        "ns",
        5,
        {},
        onCpuDevice("cpu_barrier", 1e6 / threadBarriers),
        Backend::Cpu}});
  for (const char *workload :
       {"jacobi", "heat", "cg", "many_kernels", "async_threads",
        "stream_pipeline", "shared_alloc", "spmv", "bulk_copy", "cpu_launch",
        "cpu_barrier"})
    benchmarks.push_back(
        {std::string("check/") + workload,
         "that program on the CPU device with MGPU_CHECK=1 (floor: without)",
         "ms",
         1,
         {.floor = 30},
         std::bind_front(sampleChecks, workload, /*isMemory=*/false),
         Backend::Cpu});
  benchmarks.push_back(
      {"check/memory",
       "the peak of bulk_copy, likewise",
       "MiB",
       1,
       {.floor = 10},
       std::bind_front(sampleChecks, "bulk_copy", /*isMemory=*/true),
       Backend::Cpu});
}

} // namespace mgpu::bench
