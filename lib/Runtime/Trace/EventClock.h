// Times work with an event on each side of it, where the vendor keeps no
// record. Thread safe. It never waits for work, and a failure only loses the
// times.

#ifndef MGPU_RUNTIME_TRACE_EVENTCLOCK_H
#define MGPU_RUNTIME_TRACE_EVENTCLOCK_H

#include "Runtime/Trace/Sidetrack.h"

#include <absl/functional/function_ref.h>
#include <deque>
#include <map>

namespace mgpu::trace {

class EventClock {
public:
  /// Work is only counted while this much that is being timed is undelivered.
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

  struct EventPair {
    backend::Event start = nullptr, end = nullptr;
  };

  struct Piece {
    std::string name;
    uint64_t bytes = 0;
    EventPair events;
    /// Recorded before the events.
    std::shared_ptr<const Anchor> anchor;
    /// Set if the end event is on the sidetrack.
    Sidetrack::Slot slot = nullptr;
    int64_t queuedAt = 0;
    /// As in an Activity, once the events have been read.
    int64_t start = 0, end = 0;
  };

  /// The pieces of one stream.
  struct Line {
    std::deque<Piece> unread, read;
    int64_t lastEnd = 0;
  };

  struct Clock {
    Device *device = nullptr;
    backend::Stream stream = nullptr;
    std::shared_ptr<const Anchor> anchor;
    int64_t lastAnchorTry = 0;
    std::vector<EventPair> spares;
    std::unique_ptr<Sidetrack> sidetrack;
  };

  using Lock = std::unique_lock<std::mutex>;

  void renewAnchor(Clock &clock, bool mayWait);
  static int64_t retire(Clock &clock, const Piece &piece);
  bool isAlone(const Target &target) const;
  static bool readEvents(Piece &piece, int64_t earliest);
  void read(Line &line, size_t count, bool takesUnfinished, Lock &lock);
  void deliver(Device &device, backend::Stream stream,
               const std::deque<Piece> &pieces);

  const backend::ActivityFeed::Receiver receiver;
  /// Its holder alone takes pieces off the lines.
  std::mutex readerMutex;
  std::mutex mutex;
  PerDevice<Clock> clocks;
  std::map<std::pair<Device *, backend::Stream>, Line> lines;
  size_t pendingCount = 0;
};

} // namespace mgpu::trace

#endif
