#include "Backend/Cpu/BlockRunner.h"

#include "Backend/Cpu/Warp.h"
#include "Support/Error.h"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

namespace mgpu::backend::cpu {

static constexpr std::chrono::milliseconds longestSpin{5};

BlockRunner::BlockRunner(const CompiledKernel &code, const Block &block,
                         const Fault &fault, std::function<void()> onStall)
    : code(code), block(block), fault(fault), onStall(std::move(onStall)),
      order(block.worker->accesses ? &block.worker->accesses->races.threads
                                   : nullptr),
      threads(size_t{block.size[0]} * block.size[1] * block.size[2]),
      frames(threads.size() * code.frameBytes),
      warps(roundUp(threads.size(), warpSize) / warpSize) {
  for (size_t i = 0; i < threads.size(); ++i)
    threads[i].frame = frames.data() + i * code.frameBytes;
  block.worker->frames = {addressOf(frames.data()),
                          addressOf(frames.data()) +
                              threads.size() * code.frameBytes};
}

void BlockRunner::noteStop(Warp &warp, uint32_t lane, Stop stop) {
  uint32_t bit = 1U << lane;
  if (stop >= Stop::ActiveMask) {
    warp.atExchange |= bit;
  } else if (stop >= Stop::Barrier) {
    warp.atBarrier |= bit;
  } else if (stop == Stop::Done) {
    warp.live &= ~bit;
  } else {
    warp.runnable |= bit;
    sawSpin = true;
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
  forEachBit(std::exchange(warp.runnable, 0), [&](uint32_t lane) {
    void *frame = lanes[lane].frame;
    (*static_cast<void (**)(void *)>(frame))(frame);
    noteStop(warp, lane, lanes[lane].stop);
  });
  warps[index] = warp;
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
    } else if ((first.group & warp.live & ~group) == 0) {
      exchangeInWarp(lanes, group);
      if (order && first.stop == Stop::WarpSync)
        order->synchronizeLanes(index, group);
      else if (order)
        order->meet(index, group);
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
  if (order && first.count != 0)
    barrier.released = order->release(index, warp.live, barrier.released);
  barrier.trueVotes += trueVotes;
  barrier.falseVotes += std::popcount(warp.live) - trueVotes;
  barrier.isForAll = first.count == 0;
  if (!barrier.isForAll && barrier.arrivedWarps * warpSize >= first.count)
    release(barrier);
}

void BlockRunner::release(Barrier &barrier) {
  if (order && barrier.isForAll)
    order->synchronizeBlock();
  forEachBit(barrier.waitingWarps, [&](uint32_t index) {
    Thread *lanes = lanesOf(index);
    uint32_t live = warps[index].runnable = warps[index].live;
    if (barrier.released)
      order->acquire(index, live, barrier.released);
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

void BlockRunner::run() {
  start();
  std::optional<std::chrono::steady_clock::time_point> stalledAt;
  for (uint32_t round = 1;; ++round) {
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
    // As on a GPU, a barrier for all does not wait for threads that have
    // exited.
    for (Barrier &barrier : barriers)
      if (barrier.isForAll && barrier.arrivedWarps >= liveWarps)
        release(barrier);
    if (std::ranges::none_of(warps, &Warp::runnable))
      failStuck();
    // What the block spins for is up to another, which may need this core.
    if (round % 64 == 0 && std::exchange(sawSpin, false)) {
      fault.throwIfHappened();
      auto now = std::chrono::steady_clock::now();
      stalledAt = stalledAt.value_or(now + longestSpin);
      if (now > *stalledAt) {
        onStall();
        stalledAt = now.max();
      }
      std::this_thread::yield();
    }
  }
}

void BlockRunner::failStuck() const {
  std::vector<std::string> waits;
  std::set<std::string> places;
  for (size_t index = 0; index < threads.size() && waits.size() < 4; ++index) {
    const Thread &thread = threads[index];
    if (thread.stop == Stop::Done)
      continue;
    std::string place =
        thread.stop >= Stop::ActiveMask
            ? "a warp operation for the lanes " + formatAddress(thread.group)
            : concat("barrier ", thread.group, " for ",
                     thread.count ? concat(thread.count) : "all", " threads");
    if (places.insert(place).second)
      waits.push_back(concat("thread ", index, " waits at ", place));
  }
  fail(Failure::KernelFault, "a barrier can never complete in block (",
       join(block.index), ") of ", threads.size(), " threads: ", join(waits));
}

} // namespace mgpu::backend::cpu
