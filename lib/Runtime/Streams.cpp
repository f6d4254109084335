#include "Runtime/Streams.h"

#include "Support/Undo.h"

namespace mgpu {

MGPU_ASIDE Target Streams::resolveForeign(void *stream) {
  if (const Scope *scope = scopes.own();
      scope && (stream ? stream == scope->target.handle
                       : &scope->target.device == &devices.current()))
    return scope->target;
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
  if (const Scope *scope = scopes.own();
      scope && scope->target.device.info.ordinal == owner)
    return scope->target;
  return {devices.get(owner), /*foreign=*/nullptr};
}

MGPU_ASIDE void *Streams::createAmongScopes(int priority) {
  Device &device = devices.current();
  if (const Scope *scope = scopes.own();
      scope && &scope->target.device == &device)
    return scope->target.handle;
  Lane &lane = pool.acquire(device, priority);
  Undo giveBack([&] { pool.release(lane); });
  scopes.addHelper(lane, [&](const Target &pushed) { wait(lane, pushed); });
  return lane.handle;
}

void Streams::push(void *stream) {
  int outerDevice = devices.currentOrdinal();
  auto onDefaultStream = [&] {
    std::optional<int> current =
        naming([&] { return devices.platform().callersDevice(); },
               [] { return "cannot use the default stream"; });
    return Target(devices.get(current.value_or(outerDevice)), nullptr);
  };
  Target target = stream ? resolve(stream) : onDefaultStream();
  scopes.push(target, outerDevice);
  devices.setCurrent(target.device.info.ordinal);
}

void Streams::pop() {
  Scope scope = scopes.pop();
  Devices::restoreCurrent(scope.outerDevice);
  // The scope is gone, so the call must not be tried again.
  withoutRetry([&] {
    for (Lane *helper : scope.helpers)
      wait(scope.target, *helper);
  });
}

void Streams::destroy(void *handle) {
  Lane *lane = pool.find(handle);
  if (!lane)
    events.release(handle);
  else if (!scopes.any() || !scopes.holds(*lane))
    pool.release(*lane);
}

bool Streams::isKnownStream(void *handle) {
  const Scope *scope = scopes.own();
  return !handle || pool.find(handle) ||
         (scope && scope->target.handle == handle);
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

void Streams::synchronize(const std::vector<Device *> &chosen) {
  for (Device *device : chosen)
    scheduler.synchronize(*device);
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

double Streams::secondsBetween(void *start, void *end) {
  auto finish = [&](void *event, const char *which) -> Device & {
    requireNonNull(event, which);
    Device *device = events.deviceOfTimed(event);
    if (!device)
      refuse(which, " ", event,
             " was destroyed, or did not come from mgpuEventCreateTimed");
    device->queues().synchronize(static_cast<backend::Event>(event));
    return *device;
  };
  Device &first = finish(start, "the start event");
  Device &last = finish(end, "the end event");
  if (&first != &last)
    refuse("the events are of ", describe(first), " and ", describe(last),
           ", whose clocks differ");
  std::optional<double> seconds = first.queues().secondsBetween(
      static_cast<backend::Event>(start), static_cast<backend::Event>(end));
  if (!seconds)
    refuse("one of the events was never recorded");
  return *seconds;
}

} // namespace mgpu
