#include "Runtime/Trace/EventClock.h"

#include "Support/Undo.h"

#include <cmath>

namespace mgpu::trace {

/// A GPU gives the time between two events as a float, which is off by a
/// microsecond after ten seconds.
static constexpr int64_t anchorLifetime = 1'000'000'000;
/// An anchor that takes longer says too little about the host's clock.
static constexpr int64_t longestRoundTrip = 30'000;

EventClock::Anchor::~Anchor() {
  attempt([&] { device.queues().destroy(event); });
}

void EventClock::attach(Device &device) {
  Clock fresh{&device};
  attempt([&] {
    fresh.stream = device.queues().createStream(/*priority=*/0);
    // The first use of a stream is slow.
    for (int round = 0; round < 3; ++round)
      renewAnchor(fresh, /*mayWait=*/true);
  });
  std::lock_guard lock(mutex);
  clocks.of(device) = fresh;
}

/// Later on it must not wait: its stream may share a queue of the device with a
/// kernel that waits for the host.
void EventClock::renewAnchor(Clock &clock, bool mayWait) {
  backend::Queues &queues = clock.device->queues();
  std::shared_ptr<Anchor> anchor(
      new Anchor{*clock.device, queues.createEvent(/*isTimed=*/true)});
  int64_t before = clock.lastAnchorTry = HostClock::now();
  queues.record(anchor->event, clock.stream);
  if (mayWait)
    queues.synchronize(anchor->event);
  for (bool isDone = mayWait; !isDone;) {
    isDone = queues.isDone(anchor->event);
    if (HostClock::now() - before > longestRoundTrip)
      return;
  }
  anchor->time = (before + HostClock::now()) / 2;
  std::lock_guard lock(mutex);
  clock.anchor = std::move(anchor);
}

backend::Event EventClock::recordOn(const Target &target) {
  backend::Event event = nullptr;
  {
    std::lock_guard lock(mutex);
    if (auto &spare = clocks.of(target.device).spareEvents; !spare.empty()) {
      event = spare.back();
      spare.pop_back();
    }
  }
  backend::Queues &queues = target.device.queues();
  if (attempt([&] {
        event = event ? event : queues.createEvent(/*isTimed=*/true);
        queues.record(event, target.handle);
      }))
    return event;
  recycle(target.device, {.start = event});
  return nullptr;
}

void EventClock::recycle(Device &device, const Pending &piece) {
  std::lock_guard lock(mutex);
  for (backend::Event event : {piece.start, piece.end})
    if (event)
      clocks.of(device).spareEvents.push_back(event);
}

static backend::Activity untimed(std::string_view name, uint64_t bytes,
                                 const Device &device, backend::Stream stream) {
  return {name, bytes, device.info.ordinal, addressOf(stream)};
}

void EventClock::time(const Target &target, const Work &work,
                      absl::FunctionRef<void()> issue) {
  Pending piece{work.name, work.bytes};
  {
    std::lock_guard lock(mutex);
    if (pendingCount < pendingLimit)
      piece.anchor = clocks.of(target.device).anchor;
  }
  piece.start = piece.anchor ? recordOn(target) : nullptr;
  {
    Undo giveBack([&] { recycle(target.device, piece); });
    issue();
  }
  piece.end = piece.start ? recordOn(target) : nullptr;
  if (!piece.end) {
    recycle(target.device, piece);
    return receiver(std::array{untimed(work.name, work.bytes, target.device,
                                       target.handle)},
                    /*lost=*/0);
  }
  std::lock_guard lock(mutex);
  lines[{&target.device, target.handle}].pending.push_back(std::move(piece));
  ++pendingCount;
}

/// False if the work is still to finish.
bool EventClock::measure(const Pending &piece, int64_t earliest,
                         backend::Activity &activity) {
  backend::Queues &queues = piece.anchor->device.queues();
  auto between = [&](backend::Event start, backend::Event end) {
    return std::llround(1e9 * queues.secondsBetween(start, end).value_or(0));
  };
  bool isDone = true;
  attempt([&] {
    isDone = queues.isDone(piece.end);
    if (!isDone)
      return;
    int64_t start =
        piece.anchor->time + between(piece.anchor->event, piece.start);
    int64_t length = std::max<int64_t>(between(piece.start, piece.end), 0);
    // The two clocks agree only to some microseconds.
    activity.start = std::max({start, piece.queuedAt, earliest});
    activity.end = activity.start + length;
  });
  return isDone;
}

void EventClock::collect(bool isLast) {
  std::unique_lock lock(mutex);
  // Others only add lines, and pieces at their ends, which moves nothing.
  for (auto entry = lines.begin(); entry != lines.end();) {
    auto [device, stream] = entry->first;
    Line &line = entry->second;
    for (size_t left = line.pending.size(); left != 0; --left) {
      Pending &piece = line.pending.front();
      lock.unlock();
      auto activity = untimed(piece.name, piece.bytes, *device, stream);
      bool leaves = measure(piece, line.lastEnd, activity) || isLast;
      if (leaves) {
        receiver({&activity, 1}, /*lost=*/0);
        line.lastEnd = std::max(line.lastEnd, activity.end);
        recycle(*device, piece);
        piece.anchor.reset();
      }
      lock.lock();
      if (!leaves)
        break;
      line.pending.pop_front();
      --pendingCount;
    }
    bool isStale = line.pending.empty() &&
                   HostClock::now() - line.lastEnd > anchorLifetime;
    entry = isStale ? lines.erase(entry) : std::next(entry);
  }
  for (Clock &clock : clocks) {
    if (isLast || !clock.stream ||
        HostClock::now() - clock.lastAnchorTry < anchorLifetime)
      continue;
    lock.unlock();
    attempt([&] { renewAnchor(clock, /*mayWait=*/false); });
    lock.lock();
  }
}

} // namespace mgpu::trace
