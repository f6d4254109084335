#include "Runtime/Trace/EventClock.h"

#include "Support/Undo.h"

#include <cmath>

namespace mgpu::trace {

/// A GPU gives the time between two events as a float, which is off by a
/// microsecond after ten seconds.
static constexpr int64_t anchorLifetime = 1'000'000'000;
/// An anchor that takes longer says too little about the host's clock.
static constexpr int64_t longestRoundTrip = 30'000;
/// More than one, so that a thread which has fallen behind catches up.
static constexpr size_t readsBeforeWait = 2;

EventClock::Anchor::~Anchor() {
  attempt([&] { device.queues().destroy(event); });
}

void EventClock::attach(Device &device) {
  backend::Queues &queues = device.queues();
  Clock fresh{&device};
  attempt([&] {
    fresh.stream = queues.createStream(/*priority=*/0);
    // The first use of a stream is slow.
    for (int round = 0; round < 3; ++round)
      renewAnchor(fresh, /*mayWait=*/true);
    if (queues.timingDelaysWaits())
      fresh.sidetrack = std::make_unique<Sidetrack>(queues);
  });
  std::lock_guard lock(mutex);
  clocks.of(device) = std::move(fresh);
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

/// Needs the lock. Gives the time by which the work is known to have finished.
int64_t EventClock::retire(Clock &clock, const Piece &piece) {
  if (piece.events.start)
    clock.spares.push_back(piece.events);
  return piece.slot ? clock.sidetrack->release(piece.slot)
                    : Sidetrack::unfinished;
}

/// Needs the lock. Busy streams may share the sidetrack's queue on the device,
/// and their work would hold its event up.
bool EventClock::isAlone(const Target &target) const {
  return std::ranges::all_of(lines, [&](const auto &entry) {
    auto [device, stream] = entry.first;
    return device != &target.device || stream == target.handle ||
           entry.second.unread.empty();
  });
}

void EventClock::time(const Target &target, const Work &work,
                      absl::FunctionRef<void()> issue) {
  backend::Queues &queues = target.device.queues();
  Clock &clock = clocks.of(target.device);
  Piece piece;
  Lock lock(mutex);
  if (pendingCount < pendingLimit)
    piece.anchor = clock.anchor;
  if (!clock.spares.empty()) {
    piece.events = clock.spares.back();
    clock.spares.pop_back();
  }
  if (clock.sidetrack)
    clock.sidetrack->noteFinish();
  lock.unlock();

  auto record = [&](backend::Event &event) {
    return attempt([&] {
      event = event ? event : queues.createEvent(/*isTimed=*/true);
      if (piece.slot)
        return clock.sidetrack->recordBehind(event, target.handle);
      queues.record(event, target.handle);
    });
  };
  piece.queuedAt = HostClock::now();
  bool hasStart = piece.anchor && record(piece.events.start);
  {
    Undo giveBack([&] {
      lock.lock();
      retire(clock, piece);
      lock.unlock();
    });
    issue();
  }
  if (hasStart && clock.sidetrack) {
    std::lock_guard claiming(mutex);
    piece.slot = isAlone(target) ? clock.sidetrack->claim(target) : nullptr;
  }
  bool isTimed = hasStart && record(piece.events.end);
  piece.name = work.name;
  piece.bytes = work.bytes;

  lock.lock();
  if (!isTimed) {
    retire(clock, piece);
    lock.unlock();
    return deliver(target.device, target.handle, {piece});
  }
  Line &line = lines[{&target.device, target.handle}];
  size_t earlier = line.unread.size();
  bool mayBeAwaited = piece.slot;
  if (piece.slot)
    clock.sidetrack->watch(*target.lane);
  line.unread.push_back(std::move(piece));
  ++pendingCount;
  // A thread that is about to wait has time to read the earlier pieces. Another
  // would contend with its launches for the driver's lock.
  if (!mayBeAwaited || earlier == 0)
    return;
  if (Lock reading(readerMutex, std::try_to_lock); reading)
    attempt([&] {
      backend::RelaxedRules relaxed(target.device.graphs());
      read(line, std::min(earlier, readsBeforeWait), /*takesUnfinished=*/false,
           lock);
    });
}

/// False if the work is still to finish.
bool EventClock::readEvents(Piece &piece, int64_t earliest) {
  backend::Queues &queues = piece.anchor->device.queues();
  auto between = [&](backend::Event start, backend::Event end) {
    return std::llround(1e9 * queues.secondsBetween(start, end).value_or(0));
  };
  bool isDone = true;
  attempt([&] {
    auto [first, last] = piece.events;
    isDone = queues.isDone(last);
    if (!isDone)
      return;
    int64_t start = piece.anchor->time + between(piece.anchor->event, first);
    int64_t length = std::max<int64_t>(between(first, last), 0);
    // The two clocks agree only to some microseconds.
    piece.start = std::max({start, piece.queuedAt, earliest});
    piece.end = piece.start + length;
  });
  return isDone;
}

/// Needs both locks, and lets go of the inner one to ask the driver. Others
/// only add lines, and pieces at their ends, which moves nothing.
void EventClock::read(Line &line, size_t count, bool takesUnfinished,
                      Lock &lock) {
  for (; count != 0; --count) {
    Piece &piece = line.unread.front();
    Clock &clock = clocks.of(piece.anchor->device);
    lock.unlock();
    bool leaves = readEvents(piece, line.lastEnd) || takesUnfinished;
    if (leaves)
      piece.anchor.reset();
    lock.lock();
    if (!leaves)
      return;
    if (int64_t finish = retire(clock, piece); piece.end > finish) {
      // Moved rather than cut, since the clocks may be all that is wrong.
      int64_t length = piece.end - piece.start;
      piece.start = std::max({finish - length, piece.queuedAt, line.lastEnd});
      piece.end = std::max(finish, piece.start);
    }
    line.lastEnd = std::max(line.lastEnd, piece.end);
    line.read.push_back(std::move(piece));
    line.unread.pop_front();
  }
}

void EventClock::deliver(Device &device, backend::Stream stream,
                         const std::deque<Piece> &pieces) {
  std::vector<backend::Activity> activities;
  activities.reserve(pieces.size());
  for (const Piece &piece : pieces)
    activities.push_back({piece.name, piece.bytes, device.info.ordinal,
                          addressOf(stream), piece.start, piece.end});
  receiver(activities, /*lost=*/0);
}

void EventClock::collect(bool isLast) {
  Lock lock(mutex);
  for (Clock &clock : clocks) {
    if (!clock.stream)
      continue;
    if (clock.sidetrack)
      clock.sidetrack->noteFinish();
    lock.unlock();
    attempt([&] {
      if (isLast && clock.sidetrack)
        clock.sidetrack->catchUp();
      if (!isLast && HostClock::now() - clock.lastAnchorTry >= anchorLifetime)
        renewAnchor(clock, /*mayWait=*/false);
    });
    lock.lock();
  }
  for (auto entry = lines.begin(); entry != lines.end();) {
    auto [device, stream] = entry->first;
    Line &line = entry->second;
    lock.unlock();
    Lock reading(readerMutex);
    lock.lock();
    read(line, line.unread.size(), /*takesUnfinished=*/isLast, lock);
    std::deque<Piece> finished = std::exchange(line.read, {});
    pendingCount -= finished.size();
    bool isStale =
        line.unread.empty() && HostClock::now() - line.lastEnd > anchorLifetime;
    entry = isStale ? lines.erase(entry) : std::next(entry);
    lock.unlock();
    reading.unlock();
    deliver(*device, stream, finished);
    lock.lock();
  }
}

} // namespace mgpu::trace
