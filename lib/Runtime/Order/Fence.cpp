#include "Runtime/Order/Fence.h"

#include "Runtime/Observe/Trace.h"
#include "Runtime/Order/Stream.h"

namespace mgpu {

/// Every free needs an event for a moment, and this saves making it.
static PerDevice<std::atomic<backend::Event>> spareEvents{};

static backend::Event takeEvent(Device &device) {
  backend::Event spare = spareEvents.of(device).exchange(nullptr);
  return spare ? spare : device.queues().createEvent();
}

Fence::State::State(Device &device, Stream *stream)
    : device(device), stream(stream), event(takeEvent(device)) {}

Fence::State::~State() {
  if (backend::Event surplus = spareEvents.of(device).exchange(event))
    cleanUp([&] { device.queues().destroy(surplus); });
}

Fence Fence::record(Stream &stream) {
  Fence fence(stream.device, &stream);
  stream.queues().record(fence.state->event, stream.handle);
  return fence;
}

std::optional<Fence> Fence::record(Device &device) {
  Fence fence(device, /*stream=*/nullptr);
  if (!device.queues().recordDevice(fence.state->event))
    return std::nullopt;
  return fence;
}

bool Fence::isKnownFinished() const {
  // The handle of a stream made elsewhere may by now be another stream's.
  bool hasTimeline = state->stream && state->stream->isOwn;
  return state->isFinished ||
         state->position <= (hasTimeline
                                 ? state->stream->timeline.finishedUpTo()
                                 : Timeline::finishedOn(state->device));
}

void Fence::noteFinished() const {
  state->isFinished = true;
  if (state->stream)
    state->stream->timeline.finishUpTo(state->position);
  else
    Timeline::finishUpTo(state->device, state->position);
}

bool Fence::isFinished() const {
  if (isKnownFinished())
    return true;
  if (!state->device.queues().isDone(state->event))
    return false;
  noteFinished();
  return true;
}

void Fence::finish() const {
  if (isKnownFinished())
    return;
  trace::Waiting waiting;
  synchronize();
}

void Fence::synchronize() const {
  state->device.queues().synchronize(state->event);
  noteFinished();
}

bool Fence::finishBy(Deadline deadline) const {
  trace::Waiting waiting;
  for (; !isFinished(); std::this_thread::yield())
    if (Deadline::clock::now() >= deadline)
      return false;
  return true;
}

void Fence::precede(Stream &later) const {
  later.queues().wait(later.handle, state->event);
}

} // namespace mgpu
