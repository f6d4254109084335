#include "Runtime/Ops/Tokens.h"

namespace mgpu {

void *Tokens::createStream(int priority) {
  Stream &stream = resources.acquire([&]() -> Stream & {
    return resources.queues.current().createStream(priority);
  });
  if (resources.settings.checks && stream.holders == 1 &&
      stream.pushCount == 0 && !stream.isCapturing())
    if (backend::Checker *checker = stream.device.checker())
      checker->noteNewStream(stream.handle);
  return stream.handle;
}

void *Tokens::createEvent(bool isTimed) {
  return resources.acquire([&] {
    return resources.streams.events.acquire(resources.devices.current(),
                                            isTimed);
  });
}

/// False if the handle is one that others made.
bool Tokens::destroyOwn(void *handle) {
  Stream *stream = resources.streams.table.find(handle);
  if (stream && stream->isOwn)
    resources.queues.current().destroy(*stream);
  else if (handle && !resources.streams.events.release(handle))
    return !resources.devices.platform().isOpenToOthers();
  return true;
}

void Tokens::destroyStream(void *handle) {
  const Stream *known = resources.streams.table.find(handle);
  if (!destroyOwn(handle) && !(known && known->wasPushed))
    resources.direct.destroy(
        resources.direct.resolve(handle, /*home=*/nullptr));
}

void Tokens::destroyEvent(void *handle) {
  if (destroyOwn(handle) || resources.streams.table.find(handle))
    return;
  try {
    resources.devices.current().queues().destroy(
        static_cast<backend::Event>(handle));
  } catch (const Error &error) {
    if (error.failure != Failure::InvalidHandle)
      throw;
  }
}

/// True if the handle, given as an event, is sure to be a live stream.
bool Tokens::isStream(void *handle) {
  const Stream *stream = resources.streams.table.find(handle);
  return !handle || (stream && (stream->isOwn || stream->pushCount != 0));
}

/// A handle that others made is taken for an event, unless it has been a stream
/// or the driver refuses it. Then a wait for the devices covers either kind.
void Tokens::useEvent(void *handle,
                      absl::FunctionRef<void(const Event &)> use) {
  if (std::optional<Event> own = resources.streams.events.find(handle))
    return use(*own);
  Device &device = resources.devices.current();
  if (const Stream *seen = resources.streams.table.find(handle);
      (!seen || seen->isGone) &&
      resources.devices.platform().isOpenToOthers()) {
    try {
      return use({&device, static_cast<backend::Event>(handle)});
    } catch (const Error &error) {
      if (error.failure != Failure::InvalidHandle)
        throw;
    }
  }
  Queue &queue = resources.queues.current();
  queue.requireRunning("a wait for a handle that mgpu did not make");
  queue.finish(allDevices);
}

void Tokens::synchronizeStream(void *stream) {
  Target target = resources.target(stream);
  target.queue.synchronize(target.stream);
  resources.badIndices.report();
}

void Tokens::synchronizeEvent(void *event) {
  if (isStream(event))
    return synchronizeStream(event);
  useEvent(event, [&](const Event &awaited) {
    resources.queues.current().synchronize(awaited);
  });
  resources.badIndices.report();
}

void Tokens::record(void *event, void *stream) {
  requireNonNull(event, "the event");
  if (isStream(event))
    refuse("the event ", event, " is a stream");
  Target target = resources.target(stream);
  std::optional<Event> own = resources.streams.events.find(event);
  if (!own && !resources.devices.platform().isOpenToOthers())
    refuse("the event ", event, " did not come from mgpuEventCreate");
  resources.submit(
      target, {Operation::Record{own.value_or(Event{
                  &target.device(), static_cast<backend::Event>(event)})}});
}

void Tokens::wait(void *stream, void *event) {
  Target target = resources.target(stream);
  if (isStream(event))
    return resources.submit(
        target, {Operation::WaitForStream{target.queue.resolve(event)}});
  useEvent(event, [&](const Event &awaited) {
    resources.submit(target, {Operation::WaitForEvent{awaited}});
  });
}

double Tokens::secondsBetween(void *start, void *end) {
  auto finish = [&](void *handle, const char *which) {
    requireNonNull(handle, which);
    std::optional<Event> event = resources.streams.events.find(handle);
    if (!event || !event->isTimed || event->isReleased)
      refuse(which, " ", handle,
             " was destroyed, or did not come from mgpuEventCreateTimed");
    trace::Waiting waiting;
    event->device->queues().synchronize(event->handle);
    return *event;
  };
  Event first = finish(start, "the start event"),
        last = finish(end, "the end event");
  if (first.device != last.device)
    refuse("the events are of ", describe(*first.device), " and ",
           describe(*last.device), ", whose clocks differ");
  std::optional<double> seconds =
      first.device->queues().secondsBetween(first.handle, last.handle);
  if (!seconds)
    refuse("one of the events was never recorded");
  return *seconds;
}

} // namespace mgpu
