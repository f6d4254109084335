// The queue of a thread between mgpuStreamPush and mgpuStreamPop. Its work goes
// to the pushed stream, and a free is ordered there while the host goes on.
// Only addHelper is for other threads.

#ifndef MGPU_RUNTIME_ORDER_SCOPEQUEUE_H
#define MGPU_RUNTIME_ORDER_SCOPEQUEUE_H

#include "Runtime/Order/DirectQueue.h"

#include <map>
#include <set>

namespace mgpu {

class ScopeQueue final : public ForwardingQueue {
public:
  ScopeQueue(Queue &outer, Streams &streams, Stream &pushed)
      : ForwardingQueue(outer), streams(streams), pushed(pushed) {}

  Stream &resolve(void *handle, Device *home) override;
  Stream &createStream(int priority) override;
  Fences barrier(const Barrier &barrier) override;
  std::optional<Fences> fenceBarrier(DeviceSet) override { return fenceAll(); }
  bool ordersAllocationsOn(const Stream &stream) override {
    return &stream == &pushed;
  }

  /// A helper works for the scope but cannot be the pushed stream, as those of
  /// other devices and of async.execute. It starts behind the scope's work.
  void addHelper(Stream &helper);
  /// Puts the pushed stream behind the helpers.
  void close();

private:
  /// Behind the work of mgpu's streams, and of the pushed one.
  Fences fenceAll();

  Streams &streams;
  Stream &pushed;
  /// The helpers that take the work of other devices' null streams.
  std::map<Device *, Stream *> standIns;
  Mutex mutex;
  std::set<Stream *> helpers ABSL_GUARDED_BY(mutex);
};

} // namespace mgpu

#endif
