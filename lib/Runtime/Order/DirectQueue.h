// The default queue: work goes straight to the driver, and the host waits
// wherever it does with LLVM's runtime. Thread safe.

#ifndef MGPU_RUNTIME_ORDER_DIRECTQUEUE_H
#define MGPU_RUNTIME_ORDER_DIRECTQUEUE_H

#include "Runtime/Order/Holders.h"
#include "Runtime/Order/Queue.h"
#include "Runtime/Order/StreamPool.h"

namespace mgpu {

/// What all queues share.
struct Streams {
  explicit Streams(Devices &devices) : devices(devices), table(devices) {}

  Devices &devices;
  StreamTable table;
  StreamPool pool{table};
  EventPool events;
  Holders holders{devices};

  /// The usual wait for a device would spoil a capture. It shares the lock, and
  /// a capture is counted under it before it begins.
  ReadWriteLock captureLock;
  std::atomic<int> captureCount = 0;
};

class DirectQueue final : public Queue {
public:
  explicit DirectQueue(Streams &streams) : streams(streams) {}

  Stream &resolve(void *handle, Device *home) override;
  Stream &createStream(int priority) override;
  void destroy(Stream &stream) override;
  void submit(Stream &stream, const Operation &operation) override;
  Fence fence(Stream &stream) override { return Fence::record(stream); }
  void synchronize(Stream &stream) override { finish(stream); }
  void synchronize(const Event &event) override;
  Fences barrier(const Barrier &barrier) override;
  std::optional<Fences> fenceBarrier(DeviceSet devices) override;
  void finish(Stream &stream) override { stream.finish(); }
  void finish(DeviceSet devices) override;
  bool synchronize(DeviceSet devices) override {
    finish(devices);
    return true;
  }

  void settle() override;

  /// Gives the driver the work that other queues hold back, as `finish` does.
  void flush() { streams.holders.flush(); }

  /// None if a capture or the driver rules it out.
  std::optional<Fence> fenceDevice(Device &device);
  /// False if a device is still busy after that long. Where the driver cannot
  /// poll a whole device, only mgpu's streams count.
  bool finishWithin(DeviceSet devices, std::chrono::nanoseconds limit);

private:
  void finishDevice(Device &device, backend::Stream named);

  Streams &streams;
};

} // namespace mgpu

#endif
