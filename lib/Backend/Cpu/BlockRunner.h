// Runs a block whose threads wait for each other. Each thread is a coroutine,
// and all of them take turns on the calling thread.

#ifndef MGPU_BACKEND_CPU_BLOCKRUNNER_H
#define MGPU_BACKEND_CPU_BLOCKRUNNER_H

#include "Backend/Cpu/Worker.h"

namespace mgpu::backend::cpu {

class BlockRunner {
public:
  /// Only the index of `block` may change between runs. `frames` has room for
  /// its threads'.
  BlockRunner(const Block &block, char *frames);

  /// Takes each thread to its first stop.
  void start();
  /// What one turn of each thread that can run has led to.
  struct Round {
    bool isAnyLive = false, isAnyRunnable = false;
    /// A thread may be waiting for another cluster.
    bool hasSpun = false;
  };
  void step(Round &round);
  /// Whether, since the last call, a thread has run that neither failed a test
  /// of a barrier nor met one that did.
  bool hasAdvanced();

  uint32_t liveLanes(uint32_t warp) const { return warps[warp].live; }
  /// For threads that wait for something that can never happen.
  std::string describeWaits() const;

private:
  /// Masks of lanes.
  struct Warp {
    uint32_t live;
    uint32_t runnable;
    uint32_t atBarrier;
    uint32_t atExchange;
    /// Since the last hasAdvanced().
    uint32_t ran, polled;
  };

  struct Barrier {
    /// A warp arrives once all its live lanes have.
    uint32_t arrivedWarps;
    /// A mask; a warp may arrive without waiting.
    uint32_t waitingWarps;
    bool isForAll, hasPolled;
    uint32_t trueVotes;
    uint32_t falseVotes;
    /// With MGPU_CHECK, what the arrivals have released.
    Clock released;
  };

  void resume(uint32_t warp);
  void noteStop(Warp &warp, uint32_t lane, Stop stop);
  void exchange(uint32_t warp);
  void arrive(uint32_t warp);
  void release(Barrier &barrier);
  bool runMatrixInstruction(uint32_t warp, uint32_t group);
  Thread *lanesOf(uint32_t warp) { return &threads[warp * warpSize]; }

  const CompiledKernel &code;
  const Block &block;
  /// Of its first warp in the cluster.
  const uint32_t firstWarp;
  /// Null without MGPU_CHECK.
  ThreadOrder *const order;
  std::vector<Thread> threads;
  std::vector<Warp> warps;
  std::array<Barrier, 16> barriers{};
  bool sawSpin = false;
};

} // namespace mgpu::backend::cpu

#endif
