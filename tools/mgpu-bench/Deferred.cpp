// The call patterns with deferred waits. Their floor is mgpu with strict ones.

#include "Benchmark.h"
#include "Loops.h"
#include "Process.h"

#include <filesystem>
#include <sys/mman.h>

namespace mgpu::bench {

/// A library reads its settings once, so each mode needs a copy of its own.
static Runtime loadWithSync(const std::string &path, const char *mode) {
  std::string copy = "/proc/self/fd/" + std::to_string(memfd_create(mode, 0));
  std::filesystem::copy_file(path, copy,
                             std::filesystem::copy_options::overwrite_existing);
  setenv("MGPU_SYNC", mode, /*overwrite=*/1);
  Runtime runtime(copy);
  runtime.mgpuStreamDestroy(runtime.mgpuStreamCreate());
  return runtime;
}

void addDeferredPatterns(std::vector<Benchmark> &benchmarks) {
  using MakeLoop = std::function<Loop(const Runtime &)>;
  auto add = [&](const char *name, const char *description,
                 const Targets &targets, const MakeLoop &makeLoop,
                 const MakeLoop &makePeer = nullptr) {
    auto timeAll = [=](const Run &run) {
      Runtime deferred = loadWithSync(run.options.library, "deferred");
      Runtime strict = loadWithSync(run.options.library, "strict");
      std::optional<Runtime> peer;
      if (makePeer && !run.options.peer.empty())
        peer.emplace(run.options.peer);
      return timeLoops({makeLoop(deferred), makeLoop(strict),
                        peer ? makePeer(*peer) : Loop{}},
                       run);
    };
    benchmarks.push_back({std::string("deferred/") + name,
                          description + std::string(" (floor: strict waits)"),
                          "us", /*rounds=*/36, targets, [=](const Run &run) {
                            return collectInChild<Round>(
                                [&] { return timeAll(run); });
                          }});
  };
  add("sync", "synchronous launches of an empty kernel, which are replayed",
      {.floor = 1.1, .peer = 10}, loops::drainedSyncLaunch, loops::syncLaunch);
  add("sync-changing", "the same with no repeats", {.floor = 1.1},
      with(loops::changingLaunch, /*waitsForEach=*/true));
  add("async-changing", "launches with no repeats and no waits",
      {.floor = 1.05}, with(loops::changingLaunch, /*waitsForEach=*/false));
}

} // namespace mgpu::bench
