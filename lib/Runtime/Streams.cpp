#include "Runtime/Streams.h"

#include "Support/Undo.h"

namespace mgpu {

static void requireCapturedDevice(const Capture &capture,
                                  const Device &device) {
  if (&device != &capture.device)
    refuse("the graph that is being captured is for ", describe(capture.device),
           ", and cannot hold work for ", describe(device));
}

MGPU_ASIDE Target Streams::resolveAside(void *stream, Lane *lane) {
  const Scope *scope = scopes.own();
  if (Capture *capture = scopes.capture()) {
    if (capture->isBranch(stream))
      return {capture->device, static_cast<backend::Stream>(stream), capture};
    if (lane || !stream)
      requireCapturedDevice(*capture, lane ? lane->device : devices.current());
    return scope->target;
  }
  scopes.requireOutsideCaptures();
  if (lane)
    return *lane;
  if (scope && !stream)
    return nullStreamOf(devices.current());
  if (scope && stream == scope->target.handle)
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
  return nullStreamOf(devices.get(owner));
}

MGPU_ASIDE Target Streams::nullStreamOf(Device &device) {
  Scope *scope = scopes.own();
  if (scope) {
    for (auto [other, standIn] : scope->standIns)
      if (other != &device)
        wait(scope->target, *standIn);
    if (&scope->target.device == &device)
      return scope->target;
  }
  if (Capture *capture = scopes.capture())
    requireCapturedDevice(*capture, device);
  scopes.requireOutsideCaptures();
  if (!scope)
    return {device, /*foreign=*/nullptr};
  // One stream stands in for the scope's on each other device.
  Lane *&standIn = scope->standIns[&device];
  if (!standIn)
    standIn = &pool.acquire(device);
  scopes.addHelper(*standIn,
                   [&](const Target &pushed) { wait(*standIn, pushed); });
  return *standIn;
}

MGPU_ASIDE void *Streams::createAmongScopes(int priority) {
  Device &device = devices.current();
  const Scope *scope = scopes.own();
  if (Capture *capture = scopes.capture())
    requireCapturedDevice(*capture, device);
  else
    scopes.requireOutsideCaptures();
  if (scope && scope->kind == Scope::OwnCapture)
    return scope->target.capture->createStream();
  if (scope && &scope->target.device == &device)
    return scope->target.handle;
  Lane &lane = pool.acquire(device, priority);
  Undo giveBack([&] { pool.release(lane); });
  scopes.addHelper(lane, [&](const Target &pushed) { wait(lane, pushed); });
  return lane.handle;
}

Target Streams::resolvePushed(void *stream) {
  auto handle = static_cast<backend::Stream>(stream);
  if (scopes.capture() ||
      (stream && (pool.find(stream) || events.deviceOf(stream) ||
                  devices.platform().deviceOf(handle))))
    return resolve(stream);
  std::optional<int> current =
      naming([&] { return devices.platform().callersDevice(); },
             [] { return "cannot use the default stream"; });
  return {current ? devices.get(*current) : devices.current(), handle};
}

MGPU_ASIDE void Streams::destroyAside(void *handle) {
  if (const Scope *scope = scopes.own();
      scope && scope->kind == Scope::OwnCapture)
    scope->target.capture->destroy(handle);
  events.release(handle);
}

void Streams::destroy(void *handle) {
  Lane *lane = pool.find(handle);
  if (!lane)
    destroyAside(handle);
  else if (!scopes.any() || !scopes.holds(*lane))
    pool.release(*lane);
}

bool Streams::isKnownStream(void *handle) {
  const Scope *scope = scopes.own();
  return !handle || pool.find(handle) ||
         (scope &&
          (scope->target.handle == handle ||
           (scope->target.capture && scope->target.capture->isBranch(handle))));
}

/// The driver cannot say whether another's handle is a stream or an event, and
/// taking one for the other is undefined. This covers both.
void Streams::synchronizeDevices() {
  if (scopes.anyCapture())
    refuse("a wait for an event that mgpu did not make needs the whole device, "
           "but another thread is capturing a graph; wait for it yourself");
  devices.any();
  for (Device *device : devices.opened())
    scheduler.synchronize(*device);
}

void Streams::synchronizeStream(void *stream) {
  Target target = resolve(stream);
  if (target.capture)
    target.capture->synchronize(target.handle);
  else if (!scheduler.deferWait(target))
    scheduler.synchronize(target);
  badIndices.report();
}

void Streams::synchronize(Device &device) {
  scheduler.synchronize(device);
  badIndices.report();
}

/// A stream stands in for the host.
bool Streams::deferWait(Device &device, backend::Event event) {
  bool isDeferred = false;
  if (scheduler.mayDefer())
    borrow(device, [&](const Target &target) {
      wait(target, event);
      isDeferred = scheduler.deferWait(target);
    });
  return isDeferred;
}

/// Work from before a capture is no part of it, so it is waited for now.
void Streams::awaitOutsideCapture(void *event) {
  Device *device = events.deviceOf(event);
  if (!device)
    refuse("a graph is being captured, which cannot wait for ", event,
           ", a handle that mgpu did not make");
  waitFor(*device, static_cast<backend::Event>(event));
}

void Streams::synchronizeEvent(void *event) {
  if (isKnownStream(event))
    return synchronizeStream(event);
  auto handle = static_cast<backend::Event>(event);
  if (Capture *capture = scopes.capture()) {
    if (!capture->synchronize(event))
      awaitOutsideCapture(event);
  } else if (Device *device = events.deviceOf(event); !device) {
    synchronizeDevices();
  } else if (!deferWait(*device, handle)) {
    waitFor(*device, handle);
  }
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
  if (target.capture) {
    if (events.deviceOfTimed(event))
      requireRunning(target, "a timed event");
    return target.capture->record(event, target.handle);
  }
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
  if (target.capture) {
    if (!target.capture->wait(target.handle, isKnownStream(event)
                                                 ? resolve(event).handle
                                                 : event))
      awaitOutsideCapture(event);
  } else if (isKnownStream(event)) {
    wait(target, resolve(event));
  } else if (events.deviceOf(event)) {
    wait(target, static_cast<backend::Event>(event));
  } else {
    synchronizeDevices();
  }
}

double Streams::secondsBetween(void *start, void *end) {
  auto finish = [&](void *event, const char *which) -> Device & {
    requireNonNull(event, which);
    Device *device = events.deviceOfTimed(event);
    if (!device)
      refuse(which, " ", event,
             " was destroyed, or did not come from mgpuEventCreateTimed");
    waitFor(*device, static_cast<backend::Event>(event));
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
