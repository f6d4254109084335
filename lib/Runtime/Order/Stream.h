// A stream that mgpu made or was given. The object lives as long as the
// process, but the handle of a stream made elsewhere may be used only during a
// call that passes it, or while it is pushed. Thread safe.

#ifndef MGPU_RUNTIME_ORDER_STREAM_H
#define MGPU_RUNTIME_ORDER_STREAM_H

#include "Runtime/Observe/Trace.h"
#include "Runtime/Order/Fence.h"
#include "Support/Clock.h"

namespace mgpu {

struct Stream {
  Stream(Device &device, backend::Stream handle, bool isOwn, int priority = 0)
      : device(device), handle(handle), isOwn(isOwn), priority(priority),
        timeline(device) {}

  backend::Queues &queues() const { return device.queues(); }

  /// Through mgpu or through the driver.
  bool isCapturing() const { return queues().isCapturing(handle); }

  /// Fails if the stream is capturing, and so cannot take `what`.
  void requireRunning(const char *what) const {
    if (isCapturing())
      refuse("the stream is capturing a graph, which cannot hold ", what);
  }

  /// Asks the driver, so that it covers the work of others.
  bool isIdle() {
    Position position = Timeline::now();
    if (timeline.isHeldBack || isCapturing() || !queues().isIdle(handle))
      return false;
    timeline.finishUpTo(position);
    return true;
  }

  /// Waits for what the driver has. Only a queue knows if that is everything.
  void finish() {
    Position position = Timeline::now();
    trace::Waiting waiting;
    queues().synchronize(handle);
    lastWaitEnd.store(steadyNanoseconds(), std::memory_order_relaxed);
    timeline.finishUpTo(position);
  }

  Device &device;
  const backend::Stream handle;
  const bool isOwn;
  /// It also tells StreamPool which pool the stream is from.
  const int priority;
  Timeline timeline;

  /// How many scopes have it now, and whether any ever had.
  std::atomic<int> pushCount = 0;
  std::atomic<bool> wasPushed = false;
  /// It was made elsewhere, and mgpu has destroyed it.
  std::atomic<bool> isGone = false;
  /// For StreamPool. Its last operation records an event that another stream
  /// has waited for, which is how MLIR joins a token.
  std::atomic<bool> isJoined = false;
  std::atomic<int64_t> holders = 1;
  std::atomic<int64_t> lastWaitEnd = 0;

  /// For StreamTable.
  Stream *nextInBucket = nullptr;

  /// For Uploads: the last one that other streams may have to wait for.
  struct {
    std::atomic<bool> needsFence = false;
    Mutex mutex;
    std::optional<Fence> fence ABSL_GUARDED_BY(mutex);
  } upload;
};

} // namespace mgpu

#endif
