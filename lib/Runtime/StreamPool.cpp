#include "Runtime/StreamPool.h"

#include <algorithm>

namespace mgpu {

static bool isCapturing(Lane &lane) {
  return lane.device.queues().isCapturing(lane.handle);
}

StreamPool::StreamPool(Scheduler &scheduler) : scheduler(scheduler) {
  for (int urgency = 0; urgency <= urgentPriorities; ++urgency)
    for (Pool &pool : pools[urgency])
      pool.priority = -urgency;
}

size_t StreamPool::homeSlot(const void *handle) {
  constexpr uint64_t goldenRatio = 0x9E3779B97F4A7C15;
  return addressOf(handle) * goldenRatio >> (64 - std::countr_zero(tableSize));
}

Lane *StreamPool::find(const void *handle) const {
  for (size_t slot = homeSlot(handle);; slot = (slot + 1) % tableSize) {
    Lane *lane = table[slot];
    if (!lane || lane->handle == handle)
      return lane;
  }
}

MGPU_ASIDE Lane &StreamPool::create(Pool &pool, Device &device) {
  Lane &lane =
      *pool.all.emplace_back(std::make_unique<Lane>(device, pool.priority));
  for (size_t slot = homeSlot(lane.handle);; slot = (slot + 1) % tableSize)
    if (Lane *empty = nullptr;
        table[slot].compare_exchange_strong(empty, &lane))
      return lane;
}

Lane *StreamPool::takeIdle(Pool &pool) {
  auto &released = pool.released;
  auto take = [&](auto position) {
    Lane *lane = *position;
    released.erase(position);
    return lane;
  };
  for (auto newest = released.end(); newest != released.begin();)
    if (Lane &lane = **--newest;
        lane.isAsGoodAsIdle() && !(lane.everShared && isCapturing(lane)))
      return take(newest);
  // Asking costs a microsecond, so while a new stream is an option only the
  // likeliest is asked.
  for (auto oldest = released.begin(); oldest != released.end(); ++oldest) {
    if (!isCapturing(**oldest) && scheduler.isIdle(**oldest))
      return take(oldest);
    if (pool.all.size() < pool.capacity())
      break;
  }
  return nullptr;
}

Lane *StreamPool::leastRecentlyUsed(Pool &pool) {
  Lane *oldest = nullptr;
  for (auto &lane : pool.all)
    if (!oldest || lane->lastUse < oldest->lastUse)
      oldest = lane.get();
  return oldest;
}

/// A tick that another device's pool overwrites only blurs the order of use.
void StreamPool::markNewest(Lane &lane) {
  clock.store(clock + 1, std::memory_order_relaxed);
  touch(lane);
}

Lane &StreamPool::choose(Pool &pool, Device &device) {
  if (Lane *idle = takeIdle(pool))
    return *idle;
  if (pool.all.size() < pool.capacity())
    return create(pool, device);
  for (size_t tried = 0; tried < pool.capacity(); ++tried) {
    // A busy stream that nobody holds is better than one that somebody does.
    Lane *lane =
        pool.released.empty() ? leastRecentlyUsed(pool) : pool.released.front();
    if (std::erase(pool.released, lane) == 0)
      lane->everShared = true;
    if (!isCapturing(*lane))
      return *lane;
    markNewest(*lane);
  }
  fail(Failure::Unavailable, "all ", pool.capacity(), " streams of ",
       describe(device), " are capturing graphs, so none can be shared");
}

Lane &StreamPool::acquire(Device &device, int priority) {
  Pool &pool = pools[-std::clamp(priority, -urgentPriorities, 0)].of(device);
  std::unique_lock lock(pool.mutex);
  Lane &lane = choose(pool, device);
  markNewest(lane);
  lock.unlock();
  scheduler.expectWork(lane);
  return lane;
}

void StreamPool::release(Lane &lane) {
  lane.fresh.store(0, std::memory_order_release);
  Pool &pool = pools[-lane.priority].of(lane.device);
  std::lock_guard lock(pool.mutex);
  if (std::ranges::find(pool.released, &lane) == pool.released.end())
    pool.released.push_back(&lane);
}

} // namespace mgpu
