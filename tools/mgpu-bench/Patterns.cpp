// The table of call patterns.

#include "Floor.h"
#include "Loops.h"
#include "Pattern.h"
#include "Process.h"
#include "Sparse.h"

namespace mgpu::bench {
namespace {

Samples timeFirstLaunch(const Run &run) {
  auto inNewProcess = [](const std::function<void()> &work) {
    return [work] { return inChild([&] { return timeSteps(1, work) * 1e3; }); };
  };
  auto onRuntime = [&](const std::string &path) {
    return inNewProcess([path] {
      Runtime runtime(path);
      loops::syncLaunch(runtime).run(1);
    });
  };
  PerSide<std::function<double()>> samplers;
  samplers[Mgpu] = onRuntime(run.options.library);
  if (!run.options.peer.empty())
    samplers[Peer] = onRuntime(run.options.peer);
  if (std::function<Loop()> makeFloor = MGPU_FLOOR(syncLaunch()))
    samplers[Floor] = inNewProcess([makeFloor] { makeFloor().run(1); });
  return interleave(samplers, run.rounds);
}

void requireTensorMaps(const Run &run) { requireArchitecture(run, 90); }

Targets getCopyTargets(Direction direction, size_t bytes) {
  if (direction == Direction::ToHost && bytes <= mib)
    return {.peer = 1.1};
  if (bytes == 4 * mib)
    return {.peer = 2};
  return bytes == 256 * mib ? Targets{.floor = 1 / 0.55} : Targets{};
}

} // namespace

void addPatterns(std::vector<Benchmark> &benchmarks, const Options &options) {
  auto add = [&](const Pattern &pattern) {
    benchmarks.push_back(toBenchmark(pattern));
  };
  const size_t maxBytes = options.quick ? mib : gib;

  add({"launch/sync",
       "get an empty kernel, create a stream, launch, wait, destroy the stream",
       loops::syncLaunch,
       MGPU_FLOOR(syncLaunch()),
       {.floor = 1.05}});
  add({"launch/8-threads",
       "the same from 8 threads, per launch overall",
       with(loops::threadedLaunch, 8),
       MGPU_FLOOR(threadedLaunch(8)),
       {.floor = 1.2}});
  add({"launch/mlir-19",
       "the same from one thread, between a module's load and unload",
       loops::loadAndLaunch,
       MGPU_FLOOR(syncLaunch()),
       {.floor = 1.05}});
  add({"launch/async",
       "get an empty kernel and launch it, with one wait at the end",
       loops::asyncLaunch,
       MGPU_FLOOR(asyncLaunch()),
       {.floor = 1.1}});
  add({.name = "graph/replay",
       .description = "replay a capture of 100 synchronous launches (floor: a "
                      "hand-built graph)",
       .makeLoop = with(loops::replay, 100),
       .makeFloor = MGPU_FLOOR(replay(100)),
       .targets = {.floor = 1.1},
       .hasPeer = false});
  add({"stream", "create, wait for and destroy a stream",
       loops::synchronizeNewStream, MGPU_FLOOR(synchronizeStream())});

  for (size_t size : {4 * kib, 16 * mib, gib}) {
    size_t bytes = std::min(size, maxBytes);
    // In one process, a block in mgpu's pool would keep the driver's warm.
    add({.name = "alloc/" + nameSize(size),
         .description = "allocate and free, warm",
         .makeLoop = with(loops::allocateAndFree, bytes),
         .targets = {.peer = 50},
         .rounds = 4,
         .runsApart = true});
  }

  add({.name = "tensor-map/repeated",
       .description = "encode the same tensor map again",
       .makeLoop = with(loops::tensorMap, /*distinct=*/false),
       .targets = {.peer = 20},
       .require = requireTensorMaps});
  add({.name = "tensor-map/distinct",
       .description = "encode a new tensor map",
       .makeLoop = with(loops::tensorMap, /*distinct=*/true),
       .require = requireTensorMaps});

  auto addCopy = [&](Direction direction, size_t size) {
    size_t bytes = std::min(size, maxBytes);
    bool toDevice = direction == Direction::ToDevice;
    add({.name = (toDevice ? "upload/" : "download/") + nameSize(size),
         .description = "a pageable copy and a wait (floor: pinned)",
         .makeLoop = with(loops::pageableCopy, direction, bytes),
         .makeFloor = MGPU_FLOOR(pinnedCopy(direction, bytes)),
         .targets = getCopyTargets(direction, size),
         .rounds = size > 4 * mib ? 12 : 36});
  };
  for (size_t size : {64 * kib, mib, 2 * mib, 4 * mib, 32 * mib, 256 * mib})
    addCopy(Direction::ToDevice, size);
  for (size_t size : {size_t{16}, 4 * kib, 64 * kib, 256 * kib, mib, 2 * mib,
                      4 * mib, 32 * mib, 256 * mib})
    addCopy(Direction::ToHost, size);

  add({"register/1M", "register and unregister host memory",
       with(loops::registerHost, mib), MGPU_FLOOR(registerHost(mib))});

#ifdef MGPU_BENCH_CUSPARSE
  // LLVM's runtime ignores the stream, so its wait would not be for the
  // product. cuSPARSE cannot start on the simulated driver, which --quick is
  // for.
  for (int64_t width : {1, 32})
    for (int64_t rows : {16 * kib, mib})
      if (SparseProblem problem{rows, width}; !options.quick)
        add({.name = (width == 1 ? "sparse/spmv-" : "sparse/spmm-") +
                     nameSize(rows),
             .description = "a CSR product with that many rows, and a wait "
                            "(floor: cuSPARSE)",
             .makeLoop = with(loops::sparseProduct, problem),
             .makeFloor = MGPU_FLOOR(sparseProduct(problem)),
             .targets = {.floor = 1.1},
             .hasPeer = false});
#endif

  benchmarks.push_back(
      {.name = "first-launch",
       .description = "in a new process, from dlopen to the end of a launch",
       .unit = "ms",
       .rounds = 6,
       .measure = timeFirstLaunch});
}

} // namespace mgpu::bench
