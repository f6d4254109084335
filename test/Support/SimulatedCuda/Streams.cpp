// Streams and events, over SimulatedQueues.

#include "Support/SimulatedCuda/Calls.h"

#include <algorithm>
#include <utility>

using namespace mgpu::test;
using namespace mgpu::test::cuda;

/// The per-thread stream is simulated as the legacy one.
static std::shared_ptr<Stream> findStream(CUstream handle) {
  if (handle && handle != CU_STREAM_LEGACY && handle != CU_STREAM_PER_THREAD)
    return state().streams.get(handle);
  require(currentDevice() != nullptr, CUDA_ERROR_INVALID_CONTEXT);
  return currentDevice()->nullStream;
}

std::shared_ptr<Stream> cuda::useStream(CUstream handle) {
  if (!currentDevice())
    violate(CUDA_ERROR_INVALID_CONTEXT, "no context is current");
  std::shared_ptr<Stream> stream = findStream(handle);
  useDevice(stream->device);
  return stream;
}

std::shared_ptr<Stream> cuda::useStreamInAnyContext(CUstream handle) {
  if (!state().streams.live.contains(handle))
    return useStream(handle);
  std::shared_ptr<Stream> stream = state().streams.get(handle);
  Device &device = deviceAt(stream->device);
  require(driverVersion() >= 13000 || currentDevice() == &device,
          currentDevice() ? CUDA_ERROR_INVALID_HANDLE
                          : CUDA_ERROR_INVALID_CONTEXT);
  require(device.fault == CUDA_SUCCESS, device.fault);
  return stream;
}

/// MLIR passes streams for events, and the driver refuses them cleanly.
static std::shared_ptr<Event> findEvent(CUevent handle) {
  require(!state().streams.live.contains(reinterpret_cast<CUstream>(handle)),
          CUDA_ERROR_CONTEXT_IS_DESTROYED);
  return state().events.get(handle);
}

static std::shared_ptr<Event> useEvent(CUevent handle) {
  std::shared_ptr<Event> event = findEvent(handle);
  useDevice(event->device);
  return event;
}

/// What the host waits for.
static std::vector<Marker> hostView(CUevent handle) {
  std::shared_ptr<Event> event = useEvent(handle);
  requireRelaxedRules();
  if (event->captured.capture)
    violate(CUDA_ERROR_CAPTURED_EVENT, "the event was recorded in a capture");
  return event->markers;
}

const QueueRef &cuda::orderedQueue(const Stream &stream) {
  const QueueRef &nullQueue = deviceAt(stream.device).nullStream->queue;
  SimulatedQueues &queues = state().queues;
  if (stream.queue->blocking)
    queues.enqueueWait(stream.queue, tailOf(nullQueue));
  if (stream.queue == nullQueue)
    for (const Marker &tail : queues.tails(stream.device))
      if (tail.queue->blocking)
        queues.enqueueWait(nullQueue, tail);
  return stream.queue;
}

void cuda::submit(Stream &stream, Work work, size_t heldBytes) {
  if (stream.capture)
    addToCapture(stream, std::move(work));
  else
    state().queues.enqueue(orderedQueue(stream), std::move(work), heldBytes);
}

void cuda::waitFor(Device &device, const Marker &marker) {
  if (!state().queues.wait(marker, state().mutex)) {
    device.fault = CUDA_ERROR_LAUNCH_TIMEOUT;
    recordViolation("waits for work that can never finish");
  }
  require(device.fault == CUDA_SUCCESS, device.fault);
}

void cuda::waitForDevice(Device &device) {
  for (const Marker &tail : state().queues.tails(device.ordinal))
    waitFor(device, tail);
}

static CUresult query(const Device &device, const Marker &marker) {
  bool reached = state().queues.query(marker);
  return reached || device.fault ? device.fault : CUDA_ERROR_NOT_READY;
}

/// What the host waits for. Asking spoils a capture.
static Marker hostView(Stream &stream) {
  if (stream.capture) {
    stream.capture->status = CU_STREAM_CAPTURE_STATUS_INVALIDATED;
    throw Failure{CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED};
  }
  return tailOf(stream.queue->blocking ? stream.queue : orderedQueue(stream));
}

DRIVER_CALL(void, cuStreamCreateWithPriority, 5050, CUstream *handle,
            unsigned flags, int priority) {
  int device = useDevice().ordinal;
  require(flags <= CU_STREAM_NON_BLOCKING);
  Queue queue{device, /*blocking=*/flags != CU_STREAM_NON_BLOCKING};
  *handle = state().streams.add({{},
                                 device,
                                 std::make_shared<Queue>(std::move(queue)),
                                 std::clamp(priority, -5, 0)});
}

DRIVER_CALL(void, cuStreamCreate, 2000, CUstream *handle, unsigned flags) {
  cuStreamCreateWithPriorityBody(handle, flags, /*priority=*/0);
}

DRIVER_CALL(void, cuStreamGetPriority, 5050, CUstream handle, int *priority) {
  *priority = findStream(handle)->priority;
}

DRIVER_CALL(void, cuStreamDestroy, 4000, CUstream handle) {
  useDevice(state().streams.get(handle)->device);
  state().streams.live.erase(handle);
}

DRIVER_CALL(CUresult, cuStreamQuery, 2000, CUstream handle) {
  Marker tail = hostView(*useStream(handle));
  return query(*currentDevice(), tail);
}

DRIVER_CALL(void, cuStreamSynchronize, 2000, CUstream handle) {
  std::shared_ptr<Stream> stream = useStreamInAnyContext(handle);
  waitFor(deviceAt(stream->device), hostView(*stream));
}

DRIVER_CALL(void, cuStreamWaitEvent, 3020, CUstream handle, CUevent event,
            unsigned) {
  std::shared_ptr<Stream> stream = useStream(handle);
  std::shared_ptr<Event> awaited = findEvent(event);
  if (waitInCapture(*stream, *awaited))
    return;
  for (const Marker &marker : awaited->markers)
    state().queues.enqueueWait(orderedQueue(*stream), marker);
}

DRIVER_CALL(void, cuStreamGetCtx, 9020, CUstream handle, CUcontext *context) {
  *context = deviceAt(findStream(handle)->device).context();
}

DRIVER_CALL(void, cuStreamIsCapturing, 10000, CUstream handle,
            CUstreamCaptureStatus *status) {
  std::shared_ptr<Capture> capture = findStream(handle)->capture;
  *status = capture ? capture->status : CU_STREAM_CAPTURE_STATUS_NONE;
}

DRIVER_CALL(void, cuEventCreate, 2000, CUevent *handle, unsigned flags) {
  *handle = state().events.add(
      {useDevice().ordinal, (flags & CU_EVENT_DISABLE_TIMING) == 0});
}

DRIVER_CALL(void, cuEventDestroy, 4000, CUevent handle) {
  useEvent(handle);
  state().events.live.erase(handle);
}

DRIVER_CALL(void, cuEventRecord, 2000, CUevent handle, CUstream streamHandle) {
  std::shared_ptr<Stream> stream = useStream(streamHandle);
  std::shared_ptr<Event> event = state().events.get(handle);
  require(event->device == stream->device, CUDA_ERROR_INVALID_HANDLE);
  if (event->isTimed) {
    event->time = std::make_shared<std::chrono::steady_clock::time_point>();
    submit(*stream, [time = event->time] {
      *time = std::chrono::steady_clock::now();
      return Progress::Done;
    });
  }
  event->captured = *stream;
  event->markers = {stream->capture ? Marker{} : tailOf(orderedQueue(*stream))};
}

// Toolkits before 12.5 lack the type.
using PFN_cuCtxRecordEvent_v12050 = CUresult (*)(CUcontext, CUevent);

DRIVER_CALL(void, cuCtxRecordEvent, 12050, CUcontext context, CUevent handle) {
  Device &device = deviceOf(context);
  std::shared_ptr<Event> event = state().events.get(handle);
  require(event->device == device.ordinal, CUDA_ERROR_INVALID_HANDLE);
  require(device.fault == CUDA_SUCCESS, device.fault);
  if (event->isTimed)
    violate(CUDA_ERROR_INVALID_VALUE, "timing a context is not simulated");
  requireNoCapture(device);
  event->captured = {};
  event->markers = state().queues.tails(device.ordinal);
}

DRIVER_CALL(CUresult, cuEventQuery, 2000, CUevent handle) {
  for (const Marker &marker : hostView(handle))
    if (CUresult result = query(*currentDevice(), marker))
      return result;
  return CUDA_SUCCESS;
}

DRIVER_CALL(void, cuEventSynchronize, 2000, CUevent handle) {
  // A copy, since another thread may record the event again during the wait.
  for (const Marker &marker : hostView(handle))
    waitFor(*currentDevice(), marker);
}

DRIVER_CALL(void, cuEventElapsedTime, 2000, float *milliseconds, CUevent first,
            CUevent last) {
  std::shared_ptr<Event> start = useEvent(first), end = useEvent(last);
  require(start->time && end->time, CUDA_ERROR_INVALID_HANDLE);
  // The driver allows it, but compute-sanitizer counts it as an error.
  if (!start->markers[0].reached() || !end->markers[0].reached())
    violate(CUDA_ERROR_NOT_READY, "an event is not done");
  *milliseconds =
      std::chrono::duration<float, std::milli>(*end->time - *start->time)
          .count();
}
