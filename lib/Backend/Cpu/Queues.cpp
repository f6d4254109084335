#include "Backend/Cpu/Device.h"

namespace mgpu::backend::cpu {

/// Waits for the work, so that it is checked in the order of the program's
/// calls. That is no order for the program to rely on.
static void submitChecked(Host &host, TaskQueue &queue, Job job) {
  const Footprint &footprint = *job.footprint;
  Sanitizer &sanitizer = *host.sanitizer;
  const std::shared_ptr<QueuedWork> work =
      sanitizer.streams.add(queue, footprint.work);
  if (!footprint.reads.empty())
    host.pool.submit(
        queue, checkFootprint(sanitizer, work, footprint, /*areWrites=*/false));
  if (!footprint.writes.empty())
    host.pool.submit(
        queue, checkFootprint(sanitizer, work, footprint, /*areWrites=*/true));
  const bool polls = job.task.order != Task::Any;
  job.task.run = [work, run = std::move(job.task.run)](Chunks &chunks) {
    runningWork = &work;
    run(chunks);
  };
  host.pool.submit(queue, std::move(job.task));
  const Marker end = host.pool.mark(queue);
  Lock lock(host.mutex);
  std::erase_if(host.pollers, std::mem_fn(&Marker::isReached));
  if (polls)
    host.pollers.push_back(end);
  const bool mayHang = !host.pollers.empty();
  lock.unlock();
  if (!mayHang)
    return host.pool.await(end);
  const auto limit = std::chrono::steady_clock::now() +
                     std::chrono::milliseconds(polls ? 100 : 10);
  while (!end.isReached() && std::chrono::steady_clock::now() < limit)
    std::this_thread::yield();
}

void Context::submit(Stream stream, Job job) {
  if (Recording recording = recordingOf(stream))
    return recording->push_back(std::move(job));
  fault.throwIfHappened();
  TaskQueue &queue = queueOf(stream);
  if (!job.footprint || host.sanitizer->isExempt(queue))
    return host.pool.submit(queue, std::move(job.task));
  submitChecked(host, queue, std::move(job));
  fault.throwIfHappened();
}

void Context::submit(Stream stream, Task task,
                     absl::FunctionRef<Footprint()> describe) {
  submit(stream,
         {std::move(task),
          host.sanitizer ? std::make_shared<Footprint>(describe()) : nullptr});
}

Point Context::mark(Stream stream) {
  Point point;
  // First, since another thread may be adding work.
  if (host.sanitizer)
    point.clock = std::make_shared<StreamClock>(
        host.sanitizer->streams.clockOf(queueOf(stream)));
  point.marker = host.pool.mark(queueOf(stream));
  return point;
}

void Context::wait(Stream stream, const Point &point) {
  if (point.clock)
    host.sanitizer->streams.wait(queueOf(stream), *point.clock);
  if (!point.marker.isReached())
    submit(stream, {{.awaited = point.marker}});
}

void Context::await(const Point &point) {
  host.pool.await(point.marker);
  if (point.clock)
    host.sanitizer->await(*point.clock);
  fault.throwIfHappened();
}

void Context::synchronizeDevice() {
  Point all;
  if (host.sanitizer)
    all.clock =
        std::make_shared<StreamClock>(host.sanitizer->streams.clockOf(fault));
  for (Marker marker : host.pool.markDevice(fault))
    host.pool.await(marker);
  await(all);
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

  bool isIdle(Stream stream) override {
    return isReached(context.host.pool.mark(context.queueOf(stream)));
  }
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
      context.submit(stream, {{.finishedAt = time}});
    }
    Lock lock(record.mutex);
    record.point = context.mark(stream);
    record.time = time;
    record.recording = context.recordingOf(stream);
  }

  void wait(Stream stream, Event event) override {
    if (Recording recording = recordingOf(event))
      context.capture(stream, recording);
    else
      context.wait(stream, read(event));
  }

  bool isDone(Event event) override { return isReached(read(event).marker); }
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
    Point point ABSL_GUARDED_BY(mutex);
    /// Written once the marker is reached.
    std::shared_ptr<Time> time ABSL_GUARDED_BY(mutex);
    Recording recording ABSL_GUARDED_BY(mutex);
  };

  static Record &recordOf(Event event) {
    return *reinterpret_cast<Record *>(event);
  }

  static Point read(Event event) {
    Lock lock(recordOf(event).mutex);
    return recordOf(event).point;
  }

  static Recording recordingOf(Event event) {
    Lock lock(recordOf(event).mutex);
    return recordOf(event).recording;
  }

  static std::optional<Time> timeOf(Event event) {
    Record &record = recordOf(event);
    Lock lock(record.mutex);
    if (!record.time || !record.point.marker.isReached())
      return std::nullopt;
    return *record.time;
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
