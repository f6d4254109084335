// The events that programs hold. Thread safe.

#ifndef MGPU_RUNTIME_ORDER_EVENTPOOL_H
#define MGPU_RUNTIME_ORDER_EVENTPOOL_H

#include "Runtime/Order/Stream.h"

#include <deque>
#include <unordered_map>

namespace mgpu {

/// What is known of an event at the time of a call.
struct Event {
  /// Whether a stream that waits for it may be waiting for a kernel.
  bool mayFollowKernel() const {
    return !stream || !stream->timeline.isProbablyFinished(kernel);
  }

  Device *device;
  backend::Event handle;
  bool isOwn = false, isTimed = false, isReleased = false;
  /// Where mgpu last recorded it, if it has, and the last kernel ahead of that.
  Stream *stream = nullptr;
  Position position = 0, kernel = 0;
};

class EventPool {
public:
  backend::Event acquire(Device &device, bool isTimed);
  /// Harmless if the event is released already. False if it is not the pool's.
  bool release(const void *handle);

  /// None if `handle` is not one of the pool's events.
  std::optional<Event> find(const void *handle);
  void noteRecord(backend::Event handle, Stream &stream, Position position);

private:
  backend::Event reuse(Device &device);

  SpinLock mutex;
  std::unordered_map<const void *, Event> events ABSL_GUARDED_BY(mutex);
  /// The oldest first.
  std::unordered_map<Device *, std::deque<backend::Event>>
      released ABSL_GUARDED_BY(mutex);
  std::deque<backend::Event> releasedTimed ABSL_GUARDED_BY(mutex);
};

} // namespace mgpu

#endif
