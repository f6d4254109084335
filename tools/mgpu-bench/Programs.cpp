// The table of programs that run on a GPU.

#include "Benchmark.h"
#include "GraphFloors.h"
#include "Process.h"
#include "Workload.h"

namespace mgpu::bench {
namespace {

struct Program {
  std::string name;
  std::string description;
  Targets targets;
  int rounds = 5;
  /// The least that peer / mgpu may be with deferred waits, if there is one.
  std::optional<double> deferredPeer;
  /// The same with batches. Such a program has a hand-written graph.
  std::optional<double> batchedPeer;
};

std::string lowerForGpu(const Program &program, const Run &run) {
  if (run.options.quick)
    throw Skip{"--quick runs no programs"};
  if (run.device.architecture != 90)
    throw Skip{"its pipeline compiles for sm_90 devices"};
  return lower(run.options, program.name, "isa");
}

Samples timeBatched(const Program &program, const Run &run) {
  const Options &options = run.options;
  std::string lowered = lowerForGpu(program, run);
  PerSide<std::function<double()>> samplers;
  samplers[Mgpu] = [&] { return executeSource(options, program.name, "on"); };
  samplers[Floor] = [&] { return executeSource(options, program.name, "off"); };
#ifdef MGPU_BENCH_CUDA
  if (program.batchedPeer)
    samplers[Floor] = [&] {
      return inChild([&] { return timeAsGraph(program.name, lowered); });
    };
#endif
  if (!options.peer.empty())
    samplers[Peer] = [&] { return execute(options, lowered, options.peer); };
  return interleave(samplers, run.rounds);
}

Samples timeProgram(const Program &program, bool isDeferred, const Run &run) {
  const Options &options = run.options;
  std::string lowered = lowerForGpu(program, run);
  PerSide<std::function<double()>> samplers;
  std::string drained = isDeferred ? withDrainedClock(lowered) : "";
  auto withSync = [&](const char *mode) {
    return [&, mode] {
      setenv("MGPU_SYNC", mode, /*overwrite=*/1);
      return execute(options, isDeferred ? drained : lowered, options.library);
    };
  };
  samplers[Mgpu] = withSync(isDeferred ? "deferred" : "strict");
  if (isDeferred)
    samplers[Floor] = withSync("strict");
  if (!options.peer.empty() && (!isDeferred || program.deferredPeer))
    samplers[Peer] = [&] { return execute(options, lowered, options.peer); };
  return interleave(samplers, run.rounds);
}

} // namespace

void addPrograms(std::vector<Benchmark> &benchmarks) {
  const Program programs[] = {
      {"jacobi", "5000 synchronous launches", {.peer = 1.65}, 5, 6, 7},
      {"tma_tiles", "3000 tensor maps and launches", {.peer = 1.75}, 5, 3, 9},
      {.name = "many_kernels",
       .description = "40 small kernels in turn",
       .batchedPeer = 11},
      {.name = "heat",
       .description = "a stencil whose time step changes",
       .batchedPeer = 6},
      {.name = "cg",
       .description = "conjugate gradients, with two readbacks an iteration",
       .batchedPeer = 3.5},
      // Its time depends on how the pool's threads are scheduled.
      {"async_threads", "a task tree on pool threads", {.peer = 2.7}, 9},
      {"stream_pipeline", "copies and kernels on five streams", {.peer = 1.3}},
      {"shared_alloc", "host_shared temporaries", {.peer = 2.5}},
      {"spmv",
       "200 products through the sparsifier, with uploads",
       {.peer = 1.65}},
      {"bulk_copy", "round trips of 256 MiB of pageable memory", {.peer = 3}},
      {"big_matmul", "the control: the runtime should hardly matter"},
  };
  for (const Program &program : programs)
    benchmarks.push_back(
        {"program/" + program.name, program.description, "ms", program.rounds,
         program.targets, [program](const Run &run) {
           return timeProgram(program, /*isDeferred=*/false, run);
         }});
  for (const Program &program : programs)
    benchmarks.push_back(
        {"batch/" + program.name,
         std::string("that program under mgpu-run (floor: ") +
             (program.batchedPeer ? "a hand-written graph)" : "--batch off)"),
         "ms",
         program.rounds,
         {.floor = program.batchedPeer ? 1.3 : 1.1,
          .peer = program.batchedPeer.value_or(Targets().peer)},
         [program](const Run &run) { return timeBatched(program, run); }});
  for (const Program &program : programs)
    benchmarks.push_back(
        {"deferred/" + program.name,
         "that program with deferred waits (floor: strict waits)",
         "ms",
         program.rounds,
         {.floor = 1.1, .peer = program.deferredPeer.value_or(0)},
         [program](const Run &run) {
           return timeProgram(program, /*isDeferred=*/true, run);
         }});
}

} // namespace mgpu::bench
