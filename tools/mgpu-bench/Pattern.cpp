#include "Pattern.h"
#include "Process.h"

namespace mgpu::bench {
namespace {

bool usesPeer(const Pattern &pattern, const Run &run) {
  return pattern.hasPeer && !run.options.peer.empty();
}

/// All sides share one process, and so one context and one set of CPU caches.
Samples timeTogether(const Pattern &pattern, const Run &run) {
  PerSide<Loop> loops;
  Runtime runtime(run.options.library);
  loops[Mgpu] = pattern.makeLoop(runtime);
  std::optional<Runtime> peer;
  if (usesPeer(pattern, run))
    loops[Peer] = pattern.makeLoop(peer.emplace(run.options.peer));
  if (pattern.makeFloor)
    loops[Floor] = pattern.makeFloor();
  return timeLoops(loops, run, pattern.steps);
}

/// A process is slow to start, so it gives the median of several samples.
double timeAlone(const Pattern &pattern, Side side, const Run &run) {
  Runtime runtime(side == Mgpu ? run.options.library : run.options.peer);
  PerSide<Loop> loops;
  loops[side] = pattern.makeLoop(runtime);
  return median(getValues(
      timeLoops(loops, {run.options, run.device, /*rounds=*/3}, pattern.steps),
      side));
}

Samples timeApart(const Pattern &pattern, const Run &run) {
  PerSide<std::function<double()>> samplers;
  for (Side side : {Mgpu, Peer})
    if (side == Mgpu || usesPeer(pattern, run))
      samplers[side] = [&, side] {
        return inChild([&] { return timeAlone(pattern, side, run); });
      };
  return interleave(samplers, run.rounds);
}

} // namespace

Benchmark toBenchmark(const Pattern &pattern) {
  auto measure = [pattern](const Run &run) {
    if (pattern.require)
      pattern.require(run);
    if (pattern.runsApart)
      return timeApart(pattern, run);
    return collectInChild<Round>([&] { return timeTogether(pattern, run); });
  };
  return {pattern.name,   pattern.description, "us",
          pattern.rounds, pattern.targets,     measure};
}

std::string nameSize(size_t bytes) {
  const char *suffix = "BKMG";
  for (; bytes >= 1024; bytes /= 1024)
    ++suffix;
  return std::to_string(bytes) + *suffix;
}

} // namespace mgpu::bench
