#include "Backend/Cpu/BlockRunner.h"

#include "Backend/Cpu/Warp.h"
#include "Support/Error.h"

#include <algorithm>
#include <cstring>
#include <set>
#include <utility>

namespace mgpu::backend::cpu {

BlockRunner::BlockRunner(const Block &block, char *frames)
    : code(block.worker->code), block(block),
      firstWarp(block.firstThread / warpSize),
      order(block.worker->accesses ? &block.worker->accesses->races.threads
                                   : nullptr),
      threads(threadsOf(block)),
      warps(roundUp(threads.size(), warpSize) / warpSize) {
  for (size_t i = 0; i < threads.size(); ++i)
    threads[i].frame = frames + i * code.frameBytes;
}

[[gnu::always_inline]] inline void
BlockRunner::noteStop(Warp &warp, uint32_t lane, Stop stop) {
  uint32_t bit = 1U << lane;
  if (stop >= Stop::ActiveMask) {
    warp.atExchange |= bit;
  } else if (stop >= Stop::Barrier) {
    warp.atBarrier |= bit;
  } else if (stop == Stop::Done) {
    warp.live &= ~bit;
  } else {
    warp.runnable |= bit;
    sawSpin |= stop == Stop::Spin;
    warp.polled |= stop == Stop::Poll ? bit : 0;
  }
}

void BlockRunner::start() {
  barriers = {};
  std::ranges::fill(warps, Warp{});
  uint32_t index = 0;
  for (uint32_t z = 0; z < block.size[2]; ++z) {
    for (uint32_t y = 0; y < block.size[1]; ++y) {
      for (uint32_t x = 0; x < block.size[0]; ++x, ++index) {
        code.startThread(&block, x, y, z, &threads[index]);
        Warp &warp = warps[index / warpSize];
        warp.live |= 1U << index % warpSize;
        noteStop(warp, index % warpSize, threads[index].stop);
      }
    }
  }
}

void BlockRunner::resume(uint32_t index) {
  Warp warp = warps[index];
  Thread *lanes = lanesOf(index);
  warp.ran |= warp.runnable;
  forEachBit(std::exchange(warp.runnable, 0), [&](uint32_t lane) {
    void *frame = lanes[lane].frame;
    (*static_cast<void (**)(void *)>(frame))(frame);
    noteStop(warp, lane, lanes[lane].stop);
  });
  warps[index] = warp;
}

/// False unless all the threads that it needs are there.
bool BlockRunner::runMatrixInstruction(uint32_t index, uint32_t group) {
  Thread *lanes = lanesOf(index);
  if (group != ~0U)
    return false;
  const bool isOfWarp = lanes->stop == Stop::WarpMatrix;
  const uint32_t first = isOfWarp ? index : index / 4 * 4,
                 end = first + (isOfWarp ? 1 : 4);
  for (uint32_t warp = first; warp < end; ++warp)
    if (warp >= warps.size() || warps[warp].atExchange != ~0U ||
        lanesOf(warp)->stop != lanes->stop)
      return false;
  const Form &form = *operandsOf(*lanes).form;
  // They may differ only in where they are.
  for (const Thread &thread :
       std::span(lanesOf(first), (end - first) * warpSize))
    if (thread.stop != lanes->stop ||
        std::memcmp(operandsOf(thread).form, &form, offsetof(Form, site)) != 0)
      return false;
  if (isOfWarp)
    runInWarp(lanes);
  else
    block.worker->async->runInWarpgroup((firstWarp + first) * warpSize,
                                        lanesOf(first));
  for (uint32_t warp = first; warp < end; ++warp) {
    warps[warp].runnable = std::exchange(warps[warp].atExchange, 0);
    if (order)
      order->meet(firstWarp + warp, ~0U);
  }
  return true;
}

/// Completes each warp operation that all its lanes have reached. Lanes that
/// have exited are not waited for.
void BlockRunner::exchange(uint32_t index) {
  Warp &warp = warps[index];
  Thread *lanes = lanesOf(index);
  uint32_t completed = 0;
  uint32_t converged = 0;
  for (uint32_t left = warp.atExchange; left != 0;) {
    const Thread &first = lanes[std::countr_zero(left)];
    uint32_t group = 0;
    forEachBit(left, [&](uint32_t lane) {
      bool same =
          lanes[lane].stop == first.stop && lanes[lane].group == first.group;
      group |= uint32_t{same} << lane;
    });
    left &= ~group;
    if (first.stop == Stop::ActiveMask) {
      converged = converged ? converged : group;
    } else if (first.stop >= Stop::WarpMatrix) {
      completed |= runMatrixInstruction(index, group) ? group : 0;
    } else if ((first.group & warp.live & ~group) == 0) {
      exchangeInWarp(lanes, group);
      if (order && first.stop == Stop::WarpSync)
        order->synchronizeLanes(firstWarp + index, group);
      else if (order)
        order->meet(firstWarp + index, group);
      completed |= group;
    }
  }
  // Lanes that are still on their way may yet join these.
  if (completed == 0 && converged != 0) {
    exchangeInWarp(lanes, converged);
    completed = converged;
  }
  warp.atExchange &= ~completed;
  warp.runnable |= completed;
  warp.polled |= (warp.polled & completed) != 0 ? completed : 0;
}

/// For a warp whose live lanes are all at barriers.
void BlockRunner::arrive(uint32_t index) {
  Warp &warp = warps[index];
  Thread *lanes = lanesOf(index);
  const Thread &first = lanes[std::countr_zero(warp.live)];
  uint32_t differences = 0;
  uint32_t trueVotes = 0;
  forEachBit(warp.live, [&](uint32_t lane) {
    differences |= lanes[lane].group ^ first.group;
    trueVotes += lanes[lane].value != 0;
  });
  if (differences != 0)
    return;
  if (first.group >= barriers.size())
    fail(Failure::KernelFault, "barrier ", first.group,
         " does not exist; the limit is ", barriers.size() - 1);

  Barrier &barrier = barriers[first.group];
  warp.atBarrier = 0;
  if (first.stop == Stop::BarrierArrive)
    warp.runnable = warp.live;
  else
    barrier.waitingWarps |= 1U << index;
  ++barrier.arrivedWarps;
  barrier.hasPolled |= warp.polled != 0;
  if (order && (first.count != 0 || block.isClusterExplicit))
    barrier.released =
        order->release(firstWarp + index, warp.live, barrier.released);
  barrier.trueVotes += trueVotes;
  barrier.falseVotes += std::popcount(warp.live) - trueVotes;
  barrier.isForAll = first.count == 0;
  if (!barrier.isForAll && barrier.arrivedWarps * warpSize >= first.count)
    release(barrier);
}

void BlockRunner::release(Barrier &barrier) {
  if (order && barrier.isForAll && !block.isClusterExplicit)
    order->synchronizeBlock();
  forEachBit(barrier.waitingWarps, [&](uint32_t index) {
    Thread *lanes = lanesOf(index);
    uint32_t live = warps[index].runnable = warps[index].live;
    warps[index].polled |= barrier.hasPolled ? live : 0;
    if (barrier.released)
      order->acquire(firstWarp + index, live, barrier.released);
    Stop stop = lanes[std::countr_zero(live)].stop;
    if (stop == Stop::Barrier)
      return;
    uint32_t result = stop == Stop::BarrierCount ? barrier.trueVotes
                      : stop == Stop::BarrierAnd ? barrier.falseVotes == 0
                                                 : barrier.trueVotes != 0;
    forEachBit(live, [&](uint32_t lane) { lanes[lane].result = result; });
  });
  barrier = {};
}

void BlockRunner::step(Round &round) {
  uint32_t liveWarps = 0;
  for (uint32_t index = 0; index < warps.size(); ++index) {
    Warp &warp = warps[index];
    resume(index);
    if (warp.atExchange != 0)
      exchange(index);
    else if (warp.live != 0 && warp.atBarrier == warp.live)
      arrive(index);
    liveWarps += warp.live != 0;
  }
  if (liveWarps == 0)
    return;
  // As on a GPU, a barrier for all does not wait for threads that have exited.
  for (Barrier &barrier : barriers)
    if (barrier.isForAll && barrier.arrivedWarps >= liveWarps)
      release(barrier);
  round.isAnyLive = true;
  round.isAnyRunnable |= std::ranges::any_of(warps, &Warp::runnable);
  round.hasSpun |= std::exchange(sawSpin, false);
}

bool BlockRunner::hasAdvanced() {
  uint32_t others = 0;
  for (Warp &warp : warps)
    others |= std::exchange(warp.ran, 0) & ~std::exchange(warp.polled, 0);
  return others != 0;
}

std::string BlockRunner::describeWaits() const {
  const Async *async = block.worker->async.get();
  std::vector<std::string> waits;
  std::set<std::string> places;
  for (size_t index = 0; index < threads.size() && waits.size() < 4; ++index) {
    const Thread &thread = threads[index];
    const bool polls = async && async->isWaiting(block.firstThread + index);
    if (thread.stop == Stop::Done || (thread.stop < Stop::Barrier && !polls))
      continue;
    std::string place =
        polls ? async->describeWait(block.firstThread + index)
        : thread.stop == Stop::WarpgroupMatrix
            ? "a wgmma instruction for all 128 threads of its warpgroup"
        : thread.stop >= Stop::ActiveMask
            ? "a warp operation for the lanes " + formatAddress(thread.group)
            : concat("barrier ", thread.group, " for ",
                     thread.count ? concat(thread.count) : "all", " threads");
    if (places.insert(place).second)
      waits.push_back(concat("thread ", index, " waits at ", place));
  }
  return waits.empty() ? ""
                       : concat("block (", join(block.index), ") of ",
                                threads.size(), " threads: ", join(waits));
}

} // namespace mgpu::backend::cpu
