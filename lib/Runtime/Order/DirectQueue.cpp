#include "Runtime/Order/DirectQueue.h"

#include "Runtime/Order/Uploads.h"

#include <shared_mutex>

namespace mgpu {

/// The last of mgpu's streams that the thread gave work.
static thread_local Stream *lastUsedStream = nullptr;

/// Looks for a capture that others began through the driver.
static bool seesCapture(Device &device, backend::Stream named) {
  bool answer = true;
  // For the null stream, the question fails while a blocking one is capturing.
  attempt([&] {
    answer = device.queues().isCapturing(named) ||
             (lastUsedStream && lastUsedStream->isCapturing());
  });
  return answer;
}

Stream &DirectQueue::resolve(void *handle, Device *home) {
  if (Stream *known = streams.table.find(handle); known && known->isOwn)
    return *known;
  if (handle && streams.events.find(handle))
    refuse("the stream ", handle,
           " is an event; make a stream wait for it with gpu.wait async, and "
           "use that");
  return streams.table.resolve(handle, home);
}

Stream &DirectQueue::createStream(int priority) {
  return streams.pool.acquireOrShare(streams.devices.current(), priority);
}

/// Compiled code destroys the pushed stream, taking it for one of its own.
void DirectQueue::destroy(Stream &stream) {
  if (stream.isOwn && stream.pushCount == 0)
    streams.pool.release(stream);
  if (stream.isOwn || stream.wasPushed)
    return;
  stream.queues().destroy(stream.handle);
  stream.isGone = true;
}

void DirectQueue::submit(Stream &stream, const Operation &operation) {
  const auto *record = operation.as<Operation::Record>();
  // An event can only be recorded on its own device.
  if (record && record->event.isOwn && record->event.device != &stream.device) {
    BorrowedStream bridge(streams.pool, *record->event.device);
    submit(bridge.stream, {Operation::WaitForStream{stream}});
    return submit(bridge.stream, operation);
  }
  bool isChecked = uploads::prepare(stream, operation);
  operation.issue(stream);

  if (stream.isOwn)
    lastUsedStream = &stream;
  Timeline &timeline = stream.timeline;
  Position position = timeline.advance(operation.mayBlock());
  stream.isJoined.store(false, std::memory_order_relaxed);
  if (const auto *wait = operation.as<Operation::WaitForEvent>())
    if (Stream *source = wait->event.stream;
        source && source->timeline.latest() == wait->event.position)
      source->isJoined.store(true, std::memory_order_relaxed);
  if (const auto *launch = operation.as<Operation::Launch>())
    timeline.noteKernels({&launch->function, 1}, position);
  else if (const auto *call = operation.as<Operation::Call>())
    timeline.noteKernels(call->functions, position);
  else if (record && record->event.isOwn)
    streams.events.noteRecord(record->event.handle, stream, position);
  if (!operation.uploaded.empty())
    uploads::add(stream, position, operation.uploaded, isChecked);
}

void DirectQueue::synchronize(const Event &event) {
  trace::Waiting waiting;
  event.device->queues().synchronize(event.handle);
  if (event.stream)
    event.stream->timeline.noteEventWait(event.position);
}

std::optional<Fence> DirectQueue::fenceDevice(Device &device) {
  std::shared_lock noNewCapture(streams.captureLock);
  return streams.captureCount == 0 ? Fence::record(device) : std::nullopt;
}

bool DirectQueue::finishWithin(DeviceSet devices,
                               std::chrono::nanoseconds limit) {
  flush();
  Fences fences;
  streams.devices.forEach(devices, [&](Device &device) {
    if (!seesCapture(device, /*named=*/nullptr))
      if (std::optional<Fence> fence = fenceDevice(device))
        return fences.push_back(*fence);
    for (Stream *stream : streams.table.unfinished())
      if (&stream->device == &device && stream->isOwn && !stream->isCapturing())
        fences.push_back(Fence::record(*stream));
  });
  Deadline deadline = after(limit);
  return std::ranges::all_of(
      fences, [&](const Fence &fence) { return fence.finishBy(deadline); });
}

void DirectQueue::finishDevice(Device &device, backend::Stream named) {
  // The runtime's own kind of device has only the wait that spoils nothing.
  bool mustSpareCaptures = !streams.devices.platform().isOpenToOthers() ||
                           seesCapture(device, named);
  // An event is the faster once the device has many streams.
  if (!mustSpareCaptures)
    if (std::optional<Fence> fence = fenceDevice(device))
      return fence->finish();
  Position position = Timeline::now();
  trace::Waiting waiting;
  std::shared_lock noNewCapture(streams.captureLock);
  if (mustSpareCaptures || streams.captureCount != 0) {
    noNewCapture.unlock();
    device.queues().synchronizeBesideCaptures();
  } else {
    device.queues().synchronizeDevice();
  }
  Timeline::finishUpTo(device, position);
}

void DirectQueue::finish(DeviceSet devices) {
  flush();
  streams.devices.forEach(devices, [&](Device &device) {
    finishDevice(device, /*named=*/nullptr);
  });
}

Fences DirectQueue::barrier(const Barrier &barrier) {
  // The handle may be an event's, or one that was destroyed.
  const Stream *known = streams.table.find(barrier.stream);
  backend::Stream named = known && !known->isGone ? known->handle : nullptr;
  streams.devices.forEach(barrier.devices,
                          [&](Device &device) { finishDevice(device, named); });
  return {};
}

std::optional<Fences> DirectQueue::fenceBarrier(DeviceSet devices) {
  Fences fences;
  if (!streams.devices.platform().isOpenToOthers()) {
    for (Stream *busy : streams.table.unfinished())
      if ((devices & bitOf(busy->device)) && !busy->isCapturing())
        fences.push_back(Fence::record(*busy));
    return fences;
  }
  bool isWhole = true;
  streams.devices.forEach(devices, [&](Device &device) {
    if (std::optional<Fence> fence = seesCapture(device, /*named=*/nullptr)
                                         ? std::nullopt
                                         : fenceDevice(device))
      fences.push_back(*fence);
    else
      isWhole = false;
  });
  return isWhole ? std::optional(fences) : std::nullopt;
}

void DirectQueue::settle() { uploads::finish(); }

} // namespace mgpu
