// A stream that takes the timed event behind one piece of work at a time. On
// the work's own stream, that event would make a wait for the work end later.

#ifndef MGPU_RUNTIME_TRACE_SIDETRACK_H
#define MGPU_RUNTIME_TRACE_SIDETRACK_H

#include "Runtime/Lane.h"

namespace mgpu::trace {

class Sidetrack {
public:
  explicit Sidetrack(backend::Queues &queues)
      : queues(queues), stream(queues.createStream(/*priority=*/0)),
        relay(queues.createEvent()) {}

  /// These two need the owner's lock. While its last work is unfinished, the
  /// event of any other would be late.
  bool isFree() const { return !lane || lane->completed >= ticket; }
  /// For the work that the target gets next. Only work on an idle lane is
  /// likely to be awaited at once.
  bool claim(const Target &target) {
    if (!target.lane || !target.lane->isKnownIdle() || !isFree())
      return false;
    lane = target.lane;
    ticket = lane->queued + 1;
    return true;
  }

  void recordBehind(backend::Event event, backend::Stream work) const {
    queues.record(relay, work);
    queues.wait(stream, relay);
    queues.record(event, stream);
  }

  void synchronize() const { queues.synchronize(stream); }

private:
  backend::Queues &queues;
  const backend::Stream stream;
  const backend::Event relay;
  const Lane *lane = nullptr;
  Ticket ticket = 0;
};

} // namespace mgpu::trace

#endif
