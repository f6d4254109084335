#include "Backend/Cpu/Device.h"

namespace mgpu::backend::cpu {

void Context::submit(Stream stream, Task task) {
  if (Recording recording = recordingOf(stream))
    return recording->push_back(std::move(task));
  fault.throwIfHappened();
  host.pool.submit(queueOf(stream), std::move(task));
}

void Context::await(Marker marker) {
  host.pool.await(marker);
  fault.throwIfHappened();
}

void Context::synchronizeDevice() {
  for (Marker marker : host.pool.markDevice(fault))
    host.pool.await(marker);
  fault.throwIfHappened();
}

namespace {

class CpuQueues final : public Queues {
public:
  explicit CpuQueues(Context &context) : context(context) {}

  /// All streams have the same priority.
  Stream createStream(int) override {
    Lock lock(mutex);
    queues.emplace_back(new TaskQueue{context.fault});
    return reinterpret_cast<Stream>(queues.back().get());
  }

  /// Only null is not the runtime's own.
  void destroy(Stream) override {}

  bool isIdle(Stream stream) override { return isReached(mark(stream)); }
  bool isCapturing(Stream stream) override {
    return context.recordingOf(stream) != nullptr;
  }
  void synchronize(Stream stream) override { context.synchronize(stream); }
  void synchronizeDevice() override { context.synchronizeDevice(); }
  bool recover() override {
    attempt([&] { context.synchronizeDevice(); });
    context.fault.clear();
    return true;
  }

  Event createEvent(bool isTimed) override {
    return reinterpret_cast<Event>(new Record{isTimed});
  }
  void destroy(Event event) override { delete &recordOf(event); }

  void record(Event event, Stream stream) override {
    Record &record = recordOf(event);
    std::shared_ptr<Time> time;
    if (record.isTimed) {
      time = std::make_shared<Time>();
      context.submit(stream, {.finishedAt = time});
    }
    Lock lock(record.mutex);
    record.marker = mark(stream);
    record.time = time;
    record.recording = context.recordingOf(stream);
  }

  void wait(Stream stream, Event event) override {
    if (Recording recording = recordingOf(event))
      context.capture(stream, recording);
    else if (Marker marker = read(event); !marker.isReached())
      context.submit(stream, {.awaited = marker});
  }

  bool isDone(Event event) override { return isReached(read(event)); }
  void synchronize(Event event) override { context.await(read(event)); }

  std::optional<double> secondsBetween(Event start, Event end) override {
    std::optional<Time> first = timeOf(start), last = timeOf(end);
    if (!first || !last)
      return std::nullopt;
    return std::chrono::duration<double>(*last - *first).count();
  }

private:
  using Time = std::chrono::steady_clock::time_point;

  struct Record {
    const bool isTimed;
    SpinLock mutex;
    Marker marker ABSL_GUARDED_BY(mutex);
    /// Written once the marker is reached.
    std::shared_ptr<Time> time ABSL_GUARDED_BY(mutex);
    Recording recording ABSL_GUARDED_BY(mutex);
  };

  static Record &recordOf(Event event) {
    return *reinterpret_cast<Record *>(event);
  }

  static Marker read(Event event) {
    Lock lock(recordOf(event).mutex);
    return recordOf(event).marker;
  }

  static Recording recordingOf(Event event) {
    Lock lock(recordOf(event).mutex);
    return recordOf(event).recording;
  }

  static std::optional<Time> timeOf(Event event) {
    Record &record = recordOf(event);
    Lock lock(record.mutex);
    if (!record.time || !record.marker.isReached())
      return std::nullopt;
    return *record.time;
  }

  Marker mark(Stream stream) {
    return context.host.pool.mark(context.queueOf(stream));
  }

  /// Work that a fault cut short must not pass for finished.
  bool isReached(Marker marker) const {
    bool reached = marker.isReached();
    context.fault.throwIfHappened();
    return reached;
  }

  Context &context;
  Mutex mutex;
  std::vector<std::unique_ptr<TaskQueue>> queues ABSL_GUARDED_BY(mutex);
};

} // namespace

std::unique_ptr<Queues> makeQueues(Context &context) {
  return std::make_unique<CpuQueues>(context);
}

} // namespace mgpu::backend::cpu
