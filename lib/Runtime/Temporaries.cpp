#include "Runtime/Temporaries.h"

namespace mgpu {

/// Past this, the host waits rather than running further ahead.
static constexpr size_t restingLimit = 256 * mebibyte;

Address Temporaries::take(const Target &target, size_t bytes) {
  reclaim(restingLimit);
  return addressOf(allocator.allocate(bytes, target, /*managed=*/false));
}

void Temporaries::giveBack(const Target &target, Address address,
                           size_t bytes) noexcept {
  backend::Event event = nullptr;
  if (attempt([&] {
        event = events.acquire(target.device);
        target.device.queues().record(event, target.handle);
      })) {
    std::lock_guard lock(mutex);
    resting.push_back({address, bytes, &target.device, event});
    restingBytes += bytes;
    return;
  }
  attempt([&] {
    events.release(event);
    target.device.queues().synchronize(target.handle);
    allocator.release(address);
  });
}

/// Frees the oldest blocks, for as long as they are done or over the limit.
bool Temporaries::reclaim(size_t limit) {
  for (bool any = false;; any = true) {
    std::unique_lock lock(mutex);
    if (resting.empty())
      return any;
    Resting oldest = resting.front();
    backend::Queues &queues = oldest.device->queues();
    bool isDone = queues.isDone(oldest.event);
    if (!isDone && restingBytes <= limit)
      return any;
    resting.pop_front();
    restingBytes -= oldest.bytes;
    lock.unlock();
    try {
      if (!isDone)
        queues.synchronize(oldest.event);
    } catch (const Error &) {
      lock.lock();
      resting.push_front(oldest);
      restingBytes += oldest.bytes;
      throw;
    }
    events.release(oldest.event);
    allocator.release(oldest.address);
  }
}

} // namespace mgpu
