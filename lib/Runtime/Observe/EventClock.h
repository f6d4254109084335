// Times work with an event on each side of it, where the vendor keeps no
// record. Thread safe. It never waits for work, and a failure only loses the
// times.

#ifndef MGPU_RUNTIME_OBSERVE_EVENTCLOCK_H
#define MGPU_RUNTIME_OBSERVE_EVENTCLOCK_H

#include "Runtime/Core/Devices.h"

#include <absl/functional/function_ref.h>
#include <deque>
#include <map>

namespace mgpu::trace {

class EventClock {
public:
  explicit EventClock(backend::ActivityFeed::Receiver receiver)
      : receiver(std::move(receiver)) {}

  /// For a device that has had no work yet.
  void attach(Device &device);

  void time(Device &device, backend::Stream stream, const char *name,
            size_t bytes, absl::FunctionRef<void()> issue);

  /// Delivers what has finished, and if `isLast` the rest with no times. One
  /// thread at a time may call it.
  void collect(bool isLast);

private:
  class TimedEvent;
  using Event = std::shared_ptr<const TimedEvent>;

  /// An event whose time on the host's clock is known.
  struct Anchor {
    Event event;
    int64_t time = 0;
  };

  struct Interval {
    std::string name;
    /// The string that it was given, of which each kernel has its own.
    const void *kernel;
    uint64_t bytes;
    int64_t queuedAt;
    Anchor anchor;
    /// Null if the work is not timed.
    Event start, end;
  };

  using StreamKey = std::pair<Device *, backend::Stream>;

  struct Track {
    std::deque<Interval> unread;
    int64_t lastEnd = 0;
  };

  void renewAnchor(Device &device, backend::Stream stream, bool mayWait);
  static bool read(const Interval &interval, backend::Activity &activity);
  void deliver(StreamKey stream, Track &track, bool isLast);

  const backend::ActivityFeed::Receiver receiver;

  Mutex mutex;
  PerDevice<Anchor> anchors ABSL_GUARDED_BY(mutex);
  std::vector<StreamKey> anchorStreams ABSL_GUARDED_BY(mutex);
  std::vector<std::pair<StreamKey, Interval>> added ABSL_GUARDED_BY(mutex);
  std::atomic<size_t> unreadCount = 0;

  /// Only for the thread that collects.
  std::map<StreamKey, Track> tracks;
  int64_t lastRenewal = steadyNanoseconds();
};

} // namespace mgpu::trace

#endif
