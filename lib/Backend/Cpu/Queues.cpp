#include "Backend/Cpu/Parts.h"

namespace mgpu::backend::cpu {

void Context::submit(Stream stream, Task task) {
  fault.throwIfHappened();
  host.engine.submit(queueOf(stream), std::move(task));
}

void Context::await(Marker marker) {
  host.engine.await(marker);
  fault.throwIfHappened();
}

void Context::synchronizeDevice() {
  for (Marker marker : host.engine.markDevice(fault))
    host.engine.await(marker);
  fault.throwIfHappened();
}

namespace {

class CpuQueues final : public Queues {
public:
  explicit CpuQueues(Context &context) : context(context) {}

  Stream createStream() override {
    std::lock_guard lock(mutex);
    queues.emplace_back(new Queue{context.fault});
    return reinterpret_cast<Stream>(queues.back().get());
  }

  bool isIdle(Stream stream) override { return isReached(mark(stream)); }
  bool isCapturing(Stream) override { return false; }
  void synchronize(Stream stream) override { context.synchronize(stream); }
  void synchronizeDevice() override { context.synchronizeDevice(); }

  Event createEvent() override { return reinterpret_cast<Event>(new Record); }
  void destroy(Event event) override { delete &recordOf(event); }

  void record(Event event, Stream stream) override {
    std::lock_guard lock(recordOf(event).mutex);
    recordOf(event).marker = mark(stream);
  }

  void wait(Stream stream, Event event) override {
    if (Marker marker = read(event); !marker.isReached())
      context.submit(stream, {.awaited = marker});
  }

  bool isDone(Event event) override { return isReached(read(event)); }
  void synchronize(Event event) override { context.await(read(event)); }

private:
  struct Record {
    SpinLock mutex;
    Marker marker;
  };

  static Record &recordOf(Event event) {
    return *reinterpret_cast<Record *>(event);
  }

  static Marker read(Event event) {
    std::lock_guard lock(recordOf(event).mutex);
    return recordOf(event).marker;
  }

  Marker mark(Stream stream) {
    return context.host.engine.mark(context.queueOf(stream));
  }

  /// Work that a fault cut short must not pass for finished.
  bool isReached(Marker marker) const {
    bool reached = marker.isReached();
    context.fault.throwIfHappened();
    return reached;
  }

  Context &context;
  std::mutex mutex;
  std::vector<std::unique_ptr<Queue>> queues;
};

} // namespace

std::unique_ptr<Queues> makeQueues(Context &context) {
  return std::make_unique<CpuQueues>(context);
}

} // namespace mgpu::backend::cpu
