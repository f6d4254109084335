// The runtime's own events. Thread safe.

#ifndef MGPU_RUNTIME_EVENTPOOL_H
#define MGPU_RUNTIME_EVENTPOOL_H

#include "Runtime/Devices.h"

#include <deque>
#include <unordered_map>

namespace mgpu {

class EventPool {
public:
  /// A released event rests behind this many others, so that a second user of
  /// its token still waits for the right work and can destroy it again.
  static constexpr size_t quarantine = 64;
  /// Per device. Past it, the oldest released event is destroyed.
  static constexpr size_t capacity = 1024;

  /// A timed event is never reused, so that it has no earlier record.
  backend::Event acquire(Device &device, bool isTimed = false);
  /// Harmless if the event is released already, or is not the pool's.
  void release(const void *handle);
  /// Null if `handle` is not one of the pool's events.
  Device *deviceOf(const void *handle);
  /// Null unless `handle` is a timed event that is not released.
  Device *deviceOfTimed(const void *handle);

private:
  struct State {
    Device *device;
    bool isTimed;
    bool released;
  };

  std::mutex mutex;
  std::unordered_map<const void *, State> states;
  /// By whether they are timed, and oldest first.
  std::array<std::unordered_map<Device *, std::deque<backend::Event>>, 2>
      released;
};

} // namespace mgpu

#endif
