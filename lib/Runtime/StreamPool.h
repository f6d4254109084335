// The runtime's own streams, which are reused and never destroyed. Thread safe.

#ifndef MGPU_RUNTIME_STREAMPOOL_H
#define MGPU_RUNTIME_STREAMPOOL_H

#include "Runtime/Scheduler.h"

#include <bit>

namespace mgpu {

class StreamPool {
public:
  /// Per device. Past it, streams are shared.
  static constexpr size_t capacity = 64;

  explicit StreamPool(Scheduler &scheduler) : scheduler(scheduler) {}

  Lane &acquire(Device &device);
  /// Harmless if the lane is released already.
  void release(Lane &lane);
  /// Null if `handle` is not one of the pool's streams. Takes no lock.
  Lane *find(const void *handle) const;
  /// Keeps a lane from being the next to be shared.
  void touch(Lane &lane) const {
    lane.lastUse.store(clock.load(std::memory_order_relaxed),
                       std::memory_order_relaxed);
  }

private:
  struct Pool {
    SpinLock mutex;
    std::vector<std::unique_ptr<Lane>> all;
    /// Oldest first.
    std::vector<Lane *> released;
  };

  Lane &choose(Pool &pool, Device &device);
  Lane *takeIdle(Pool &pool);
  Lane &create(Pool &pool, Device &device);
  static Lane *leastRecentlyUsed(Pool &pool);
  void markNewest(Lane &lane);
  static size_t homeSlot(const void *handle);

  static constexpr size_t tableSize = std::bit_ceil(2 * capacity * maxDevices);

  Scheduler &scheduler;
  PerDevice<Pool> pools;
  /// Open addressing. Slots are only ever filled, and never more than half.
  std::array<std::atomic<Lane *>, tableSize> table{};
  alignas(64) std::atomic<uint64_t> clock = 0;
};

} // namespace mgpu

#endif
