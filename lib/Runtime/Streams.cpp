#include "Runtime/Streams.h"

namespace mgpu {

MGPU_ASIDE Target Streams::resolveForeign(void *stream) {
  if (stream && events.deviceOf(stream))
    refuse("the stream ", stream,
           " is an event; make a stream wait for it "
           "with gpu.wait async, and use that");
  auto handle = static_cast<backend::Stream>(stream);
  backend::Platform &platform = devices.platform();
  std::optional<int> ordinal =
      naming([&] { return platform.deviceOf(handle); },
             [&] { return concat("cannot use the stream ", stream); });
  return {ordinal ? devices.get(*ordinal) : devices.current(), handle};
}

Target Streams::resolve(void *stream, std::optional<int> read,
                        std::optional<int> written) {
  int owner = read.value_or(written.value_or(-1));
  if (stream || owner < 0 || written == devices.currentOrdinal())
    return resolve(stream);
  return {devices.get(owner), /*foreign=*/nullptr};
}

void Streams::destroy(void *handle) {
  if (Lane *lane = pool.find(handle))
    pool.release(*lane);
  else
    events.release(handle);
}

/// The driver cannot say whether another's handle is a stream or an event, and
/// taking one for the other is undefined. This covers both.
void Streams::synchronizeDevices() {
  devices.any();
  for (Device *device : devices.opened())
    scheduler.synchronize(*device);
}

void Streams::synchronizeStream(void *stream) {
  scheduler.synchronize(resolve(stream));
  badIndices.report();
}

void Streams::synchronizeDevice() {
  scheduler.synchronize(devices.current());
  badIndices.report();
}

void Streams::synchronizeEvent(void *event) {
  if (isKnownStream(event))
    scheduler.synchronize(resolve(event));
  else if (Device *device = events.deviceOf(event))
    device->queues().synchronize(static_cast<backend::Event>(event));
  else
    synchronizeDevices();
  badIndices.report();
}

void Streams::record(backend::Event event, const Target &target) {
  scheduler.submit(target, Work{}, [&] {
    target.device.queues().record(event, target.handle);
  });
}

void Streams::wait(const Target &target, backend::Event event) {
  scheduler.submit(target, Work{},
                   [&] { target.device.queues().wait(target.handle, event); });
}

void Streams::wait(const Target &target, const Target &source) {
  auto giveBack = [this](backend::Event event) { events.release(event); };
  std::unique_ptr<backend::OpaqueEvent, decltype(giveBack)> event(
      events.acquire(source.device), giveBack);
  record(event.get(), source);
  wait(target, event.get());
}

void Streams::record(void *event, void *stream) {
  requireNonNull(event, "the event");
  if (pool.find(event))
    refuse("the event ", event, " is a stream");
  auto handle = static_cast<backend::Event>(event);
  Target target = resolve(stream);
  Device *owner = events.deviceOf(event);
  if (!owner || owner == &target.device)
    return record(handle, target);
  // An event can only be recorded on its own device.
  borrow(*owner, [&](const Target &bridge) {
    wait(bridge, target);
    record(handle, bridge);
  });
}

void Streams::wait(void *stream, void *event) {
  Target target = resolve(stream);
  if (isKnownStream(event))
    wait(target, resolve(event));
  else if (events.deviceOf(event))
    wait(target, static_cast<backend::Event>(event));
  else
    synchronizeDevices();
}

} // namespace mgpu
