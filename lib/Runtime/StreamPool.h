// The runtime's own streams, which are reused and never destroyed. Thread safe.

#ifndef MGPU_RUNTIME_STREAMPOOL_H
#define MGPU_RUNTIME_STREAMPOOL_H

#include "Runtime/Scheduler.h"

#include <bit>

namespace mgpu {

class StreamPool {
public:
  /// Per device and priority. Past it, streams are shared.
  static constexpr size_t normalCapacity = 64, urgentCapacity = 16;
  static constexpr int urgentPriorities = 5;

  explicit StreamPool(Scheduler &scheduler);

  Lane &acquire(Device &device, int priority = 0);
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
    size_t capacity() const {
      return priority == 0 ? normalCapacity : urgentCapacity;
    }

    int priority = 0;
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

  static constexpr size_t tableSize = std::bit_ceil(
      (normalCapacity + urgentPriorities * urgentCapacity) * maxDevices + 1);

  Scheduler &scheduler;
  /// By urgency, which is the negated priority.
  std::array<PerDevice<Pool>, 1 + urgentPriorities> pools;
  /// Open addressing. Slots are only ever filled, and never all of them.
  std::array<std::atomic<Lane *>, tableSize> table{};
  alignas(64) std::atomic<uint64_t> clock = 0;
};

} // namespace mgpu

#endif
