// A point on a timeline, with an event behind it that the host or another
// stream can wait for. Copies share the event. Thread safe.

#ifndef MGPU_RUNTIME_ORDER_FENCE_H
#define MGPU_RUNTIME_ORDER_FENCE_H

#include "Runtime/Order/Timeline.h"
#include "Support/Clock.h"

#include <absl/container/inlined_vector.h>

namespace mgpu {

struct Stream;

class Fence {
public:
  /// Behind all that the stream has been given, by anybody.
  static Fence record(Stream &stream);
  /// Behind all that the device has been given. None if the driver cannot.
  static std::optional<Fence> record(Device &device);

  /// Null for a whole device.
  const Stream *stream() const { return state->stream; }

  bool isKnownFinished() const;
  /// Asks the driver if need be.
  bool isFinished() const;
  /// The host waits.
  void finish() const;
  /// The same, but the back end always sees the wait.
  void synchronize() const;
  /// False if the work is unfinished then.
  bool finishBy(Deadline deadline) const;
  /// The stream's later work waits.
  void precede(Stream &later) const;
  /// For a caller that has waited for later work.
  void noteFinished() const;

private:
  struct State {
    State(Device &device, Stream *stream);
    ~State();

    Device &device;
    Stream *const stream;
    const Position position = Timeline::next();
    const backend::Event event;
    std::atomic<bool> isFinished = false;
  };

  Fence(Device &device, Stream *stream)
      : state(std::make_shared<State>(device, stream)) {}

  std::shared_ptr<State> state;
};

using Fences = absl::InlinedVector<Fence, 1>;

} // namespace mgpu

#endif
