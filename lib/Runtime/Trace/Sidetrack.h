// A stream that takes the timed event behind one piece of work at a time. On
// the work's own stream, that event would make a wait for the work end later.
// Other work on the device may hold this stream up, so it also notes when the
// host knew each piece to be finished.

#ifndef MGPU_RUNTIME_TRACE_SIDETRACK_H
#define MGPU_RUNTIME_TRACE_SIDETRACK_H

#include "Runtime/Lane.h"

#include <algorithm>

namespace mgpu::trace {

class Sidetrack {
public:
  /// Holds the time by which its work had finished, or `unfinished`.
  using Slot = int64_t *;
  static constexpr int64_t unfinished = INT64_MAX;

  explicit Sidetrack(backend::Queues &queues)
      : queues(queues), stream(queues.createStream(/*priority=*/0)),
        relay(queues.createEvent()) {}

  void recordBehind(backend::Event event, backend::Stream work) const {
    queues.record(relay, work);
    queues.wait(stream, relay);
    queues.record(event, stream);
  }

  /// Gives an event that trails its finished work a moment to catch up.
  void catchUp() const {
    int64_t deadline = HostClock::now() + longestCatchUp;
    while (queues.isDone(relay) && !queues.isIdle(stream) &&
           HostClock::now() < deadline)
      std::this_thread::yield();
  }

  // The rest needs the owner's lock.

  /// For work that was just issued. Null unless its lane was idle, since only
  /// then is it likely to be awaited at once.
  Slot claim(const Target &target) {
    auto *slot = std::ranges::find(slots, 0);
    if (running || slot == slots.end() || !target.lane ||
        !target.lane->isKnownIdle())
      return nullptr;
    lane = nullptr;
    *slot = unfinished;
    return running = slot;
  }

  /// Follows `recordBehind`, so that no other thread claims the relay while it
  /// is in use. The work has no ticket yet.
  void watch(const Lane &work) {
    lane = &work;
    ticket = work.queued + 1;
  }

  void noteFinish() {
    if (running && lane && lane->completed >= ticket)
      finish();
  }

  /// Gives a time by which the work had finished, if it has.
  int64_t release(Slot slot) {
    if (slot == running)
      finish();
    return std::exchange(*slot, 0);
  }

private:
  static constexpr int64_t longestCatchUp = 100'000'000;

  void finish() { *std::exchange(running, nullptr) = HostClock::now(); }

  backend::Queues &queues;
  const backend::Stream stream;
  const backend::Event relay;
  /// Few, or else a stream that is held up would fill and block the host.
  std::array<int64_t, 64> slots{};
  Slot running = nullptr;
  const Lane *lane = nullptr;
  Ticket ticket = 0;
};

} // namespace mgpu::trace

#endif
