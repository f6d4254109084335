// Runs a block whose threads wait for each other. Each thread is a coroutine,
// and all of them take turns on the calling thread.

#ifndef MGPU_BACKEND_CPU_BLOCKRUNNER_H
#define MGPU_BACKEND_CPU_BLOCKRUNNER_H

#include "Backend/Cpu/Worker.h"

namespace mgpu::backend::cpu {

class BlockRunner {
public:
  /// Only the index of `block` may change between runs. `onStall` is called
  /// once for a block that has long been polling, maybe for one that has not
  /// started.
  BlockRunner(const CompiledKernel &code, const Block &block,
              const Fault &fault, std::function<void()> onStall);

  /// Fails if the threads wait for something that can never happen.
  void run();

private:
  /// Masks of lanes.
  struct Warp {
    uint32_t live;
    uint32_t runnable;
    uint32_t atBarrier;
    uint32_t atExchange;
  };

  struct Barrier {
    /// A warp arrives once all its live lanes have.
    uint32_t arrivedWarps;
    /// A mask; a warp may arrive without waiting.
    uint32_t waitingWarps;
    bool isForAll;
    uint32_t trueVotes;
    uint32_t falseVotes;
    /// With MGPU_CHECK, what the arrivals have released.
    Clock released;
  };

  void start();
  void resume(uint32_t warp);
  void noteStop(Warp &warp, uint32_t lane, Stop stop);
  void exchange(uint32_t warp);
  void arrive(uint32_t warp);
  void release(Barrier &barrier);
  [[noreturn]] void failStuck() const;
  Thread *lanesOf(uint32_t warp) { return &threads[warp * warpSize]; }

  const CompiledKernel &code;
  const Block &block;
  const Fault &fault;
  const std::function<void()> onStall;
  /// Null without MGPU_CHECK.
  ThreadOrder *const order;
  std::vector<Thread> threads;
  Scratch frames;
  std::vector<Warp> warps;
  std::array<Barrier, 16> barriers{};
  bool sawSpin = false;
};

} // namespace mgpu::backend::cpu

#endif
