#include "Runtime/Observe/EventClock.h"

#include <cmath>
#include <utility>

namespace mgpu::trace {

/// A GPU gives the time between two events as a float, which is off by a
/// microsecond after ten seconds.
static constexpr int64_t anchorLifetime = 1'000'000'000;
/// An anchor that takes longer says too little about the host's clock.
static constexpr int64_t longestRoundTrip = 30'000;
/// Past this many unread intervals, work is counted but not timed.
static constexpr size_t unreadLimit = 16384;

class EventClock::TimedEvent {
public:
  explicit TimedEvent(Device &device)
      : queues(device.queues()), handle(queues.createEvent(/*isTimed=*/true)) {}
  TimedEvent(const TimedEvent &) = delete;
  ~TimedEvent() {
    cleanUp([&] { queues.destroy(handle); });
  }

  /// Null if it fails.
  static Event record(Device &device, backend::Stream stream) {
    Event event;
    bool isRecorded = attempt([&] {
      event = std::make_shared<TimedEvent>(device);
      device.queues().record(event->handle, stream);
    });
    return isRecorded ? event : nullptr;
  }

  int64_t nanosecondsSince(const TimedEvent &start) const {
    return std::llround(
        1e9 * queues.secondsBetween(start.handle, handle).value_or(0));
  }

  backend::Queues &queues;
  const backend::Event handle;
};

void EventClock::attach(Device &device) {
  attempt([&] {
    backend::Stream stream = device.queues().createStream(/*priority=*/0);
    // The first use of a stream is slow.
    for (int round = 0; round < 3; ++round)
      renewAnchor(device, stream, /*mayWait=*/true);
    Lock lock(mutex);
    anchorStreams.emplace_back(&device, stream);
  });
}

/// Later on it must not wait: its stream may share a queue of the device with a
/// kernel that waits for the host.
void EventClock::renewAnchor(Device &device, backend::Stream stream,
                             bool mayWait) {
  int64_t before = steadyNanoseconds();
  Event event = TimedEvent::record(device, stream);
  if (!event)
    return;
  if (mayWait)
    device.queues().synchronize(event->handle);
  for (bool isDone = mayWait; !isDone;) {
    isDone = device.queues().isDone(event->handle);
    if (steadyNanoseconds() - before > longestRoundTrip)
      return;
  }
  Anchor anchor{event, (before + steadyNanoseconds()) / 2};
  Lock lock(mutex);
  std::swap(anchors.of(device), anchor);
}

void EventClock::time(Device &device, backend::Stream stream, const char *name,
                      size_t bytes, absl::FunctionRef<void()> issue) {
  Lock lock(mutex);
  Interval interval{name, name, bytes, steadyNanoseconds(), anchors.of(device)};
  lock.unlock();
  if (interval.anchor.event && unreadCount < unreadLimit)
    interval.start = TimedEvent::record(device, stream);
  issue();
  if (interval.start)
    interval.end = TimedEvent::record(device, stream);
  if (!interval.end) {
    backend::Activity untimed{name, bytes, device.info.ordinal,
                              addressOf(stream)};
    return receiver({&untimed, 1}, /*lost=*/0);
  }
  ++unreadCount;
  lock.lock();
  added.emplace_back(StreamKey(&device, stream), std::move(interval));
}

/// Gives the activity its times. False if the work is still to finish.
bool EventClock::read(const Interval &interval, backend::Activity &activity) {
  const auto &[name, kernel, bytes, queuedAt, anchor, start, end] = interval;
  try {
    if (!end->queues.isDone(end->handle))
      return false;
    int64_t length = std::max<int64_t>(end->nanosecondsSince(*start), 0);
    // The two clocks agree only to some microseconds.
    activity.start = std::max(
        anchor.time + start->nanosecondsSince(*anchor.event), queuedAt);
    activity.end = activity.start + length;
    return true;
  } catch (const Error &) {
    return true;
  }
}

void EventClock::deliver(StreamKey stream, Track &track, bool isLast) {
  std::vector<backend::Activity> activities;
  for (const Interval &interval : track.unread) {
    backend::Activity activity{interval.name, interval.bytes,
                               stream.first->info.ordinal,
                               addressOf(stream.second)};
    activity.kernel = interval.kernel;
    if (!read(interval, activity) && !isLast)
      break;
    if (activity.isTimed()) {
      int64_t overlap = std::max<int64_t>(track.lastEnd - activity.start, 0);
      activity.start += overlap;
      track.lastEnd = activity.end += overlap;
    }
    activities.push_back(activity);
  }
  receiver(activities, /*lost=*/0);
  track.unread.erase(track.unread.begin(),
                     track.unread.begin() + activities.size());
  unreadCount -= activities.size();
}

void EventClock::collect(bool isLast) {
  Lock lock(mutex);
  for (auto &[stream, interval] : std::exchange(added, {}))
    tracks[stream].unread.push_back(std::move(interval));
  std::vector<StreamKey> streams = anchorStreams;
  lock.unlock();

  for (auto &[stream, track] : tracks)
    deliver(stream, track, isLast);

  int64_t now = steadyNanoseconds();
  if (isLast || now - lastRenewal < anchorLifetime)
    return;
  lastRenewal = now;
  for (StreamKey stream : streams)
    attempt(
        [&] { renewAnchor(*stream.first, stream.second, /*mayWait=*/false); });
  std::erase_if(tracks, [&](const auto &entry) {
    return entry.second.unread.empty() &&
           now - entry.second.lastEnd > anchorLifetime;
  });
}

} // namespace mgpu::trace
