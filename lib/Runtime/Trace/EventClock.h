// Times work with an event on each side of it, where the vendor keeps no
// record. Thread safe. It never waits for work, and a failure only loses the
// times.

#ifndef MGPU_RUNTIME_TRACE_EVENTCLOCK_H
#define MGPU_RUNTIME_TRACE_EVENTCLOCK_H

#include "Runtime/Lane.h"

#include <absl/functional/function_ref.h>
#include <deque>
#include <map>

namespace mgpu::trace {

class EventClock {
public:
  /// Work is only counted while this much that is being timed is unfinished.
  static constexpr size_t pendingLimit = 16384;

  explicit EventClock(backend::ActivityFeed::Receiver receiver)
      : receiver(std::move(receiver)) {}

  /// For a device that has had no work yet.
  void attach(Device &device);
  void time(const Target &target, const Work &work,
            absl::FunctionRef<void()> issue);
  /// Delivers what has finished, and if `isLast` the rest with no times. One
  /// thread at a time may call it.
  void collect(bool isLast);

private:
  /// An event whose time on the host's clock is known.
  struct Anchor {
    Device &device;
    backend::Event event;
    int64_t time = 0;

    ~Anchor();
  };

  struct Pending {
    std::string name;
    uint64_t bytes;
    backend::Event start = nullptr, end = nullptr;
    /// Recorded before `start`.
    std::shared_ptr<const Anchor> anchor;
    int64_t queuedAt = HostClock::now();
  };

  struct Line {
    std::deque<Pending> pending;
    int64_t lastEnd = 0;
  };

  struct Clock {
    Device *device = nullptr;
    backend::Stream stream = nullptr;
    std::shared_ptr<const Anchor> anchor;
    int64_t lastAnchorTry = 0;
    std::vector<backend::Event> spareEvents;
  };

  backend::Event recordOn(const Target &target);
  void recycle(Device &device, const Pending &piece);
  void renewAnchor(Clock &clock, bool mayWait);
  bool measure(const Pending &piece, int64_t earliest,
               backend::Activity &activity);

  const backend::ActivityFeed::Receiver receiver;
  std::mutex mutex;
  PerDevice<Clock> clocks;
  std::map<std::pair<Device *, backend::Stream>, Line> lines;
  size_t pendingCount = 0;
};

} // namespace mgpu::trace

#endif
