#include "Backend/Cpu/ClusterRunner.h"

#include <algorithm>
#include <utility>

namespace mgpu::backend::cpu {

using Time = std::chrono::steady_clock;

static constexpr std::chrono::milliseconds longestSpin{5};
/// A loop may test a barrier in vain many times, and then go on without it.
static constexpr std::chrono::seconds longestVainTests{2};

ClusterRunner::ClusterRunner(const Block &shape, const Fault &fault,
                             std::function<void()> onStall)
    : worker(*shape.worker), fault(fault), onStall(std::move(onStall)),
      blocks(size_t{shape.clusterSize[0]} * shape.clusterSize[1] *
                 shape.clusterSize[2],
             shape),
      shared((blocks.size() - 1) * clusterStride + worker.sharedBytes),
      frames(blocks.size() * threadsOf(shape) * worker.code.frameBytes) {
  const size_t frameBytes = threadsOf(shape) * worker.code.frameBytes;
  worker.frames = {addressOf(frames.data()),
                   addressOf(frames.data()) + blocks.size() * frameBytes};
  for (uint32_t rank = 0; rank < blocks.size(); ++rank) {
    Block &block = blocks[rank];
    block.rank = rank;
    block.firstThread = rank * roundUp(threadsOf(shape), warpSize);
    block.window = shared.data();
    block.shared = pointerTo(addressOf(shared.data()) + rank * clusterStride);
    block.dynamicShared =
        pointerTo(addressOf(block.shared) + worker.code.dynamicSharedOffset);
  }
  if (worker.host.sanitizer)
    worker.accesses = std::make_unique<Accesses>(worker, blocks, *runningWork);
  if (worker.code.isAsync)
    worker.async = std::make_unique<Async>(worker, blocks);
  if (worker.code.startThread)
    for (const Block &block : blocks)
      runners.emplace_back(block, frames.data() + block.rank * frameBytes);
}

void ClusterRunner::run(uint64_t begin, uint64_t end) {
  const auto [width, height, depth] = current().clusterSize;
  const uint32_t columns = current().gridSize[0] / width,
                 rows = current().gridSize[1] / height;
  uint32_t x = begin % columns, y = begin / columns % rows,
           z = begin / columns / rows;
  for (; begin != end; ++begin) {
    blocks[0].index = {x * width, y * height, z * depth};
    for (uint32_t rank = 1; rank < blocks.size(); ++rank)
      blocks[rank].index = {x * width + rank % width,
                            y * height + rank / width % height,
                            z * depth + rank / width / height};
    if (worker.accesses)
      worker.accesses->beginBlock(begin);
    if (!runners.empty())
      runCoroutines();
    else
      for (const Block &block : blocks)
        worker.code.runBlock(&block);
    if (worker.async)
      worker.async->finish();
    x = x + 1 == columns ? 0 : x + 1;
    y = x != 0 ? y : y + 1 == rows ? 0 : y + 1;
    z += x == 0 && y == 0;
  }
}

void ClusterRunner::runCoroutines() {
  Async *const async = worker.async.get();
  const uint32_t warpCount = roundUp(threadsOf(current()), warpSize) / warpSize;
  for (BlockRunner &runner : runners)
    runner.start();
  std::optional<Time::time_point> stalledAt;
  Time::time_point hopelessAt = Time::time_point::max();
  bool hasSpun = false;
  for (uint64_t count = 1, changes = 0;; ++count) {
    BlockRunner::Round round;
    for (BlockRunner &runner : runners)
      runner.step(round);
    if (!round.isAnyLive)
      return;
    if (!round.isAnyRunnable)
      failStuck();
    if (async)
      async->settleCluster([&](uint32_t warp) {
        return runners[warp / warpCount].liveLanes(warp % warpCount);
      });
    hasSpun |= round.hasSpun;
    if (count % 64 != 0)
      continue;
    if (async && (std::ranges::count_if(runners, &BlockRunner::hasAdvanced) |
                  (std::exchange(changes, async->changes) != async->changes)))
      hopelessAt = Time::time_point::max();
    else if (async)
      hopelessAt = std::min(hopelessAt, Time::now() + longestVainTests);
    if (async && Time::now() > hopelessAt)
      failStuck();
    // What the block spins for is up to another, which may need this core.
    if (!std::exchange(hasSpun, false))
      continue;
    fault.throwIfHappened();
    stalledAt = stalledAt.value_or(Time::now() + longestSpin);
    if (Time::now() > *stalledAt) {
      onStall();
      if (async)
        async->runStores();
      stalledAt = Time::time_point::max();
    }
    std::this_thread::yield();
  }
}

void ClusterRunner::failStuck() const {
  std::vector<std::string> waits;
  for (const BlockRunner &runner : runners)
    if (std::string one = runner.describeWaits();
        !one.empty() && waits.size() < 2)
      waits.push_back(one);
  fail(Failure::KernelFault, "a barrier can never complete in ",
       join(waits, "; and in "));
}

} // namespace mgpu::backend::cpu
