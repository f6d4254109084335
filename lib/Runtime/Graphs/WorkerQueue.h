// The queue of the threads that run async.execute, while any other thread has a
// scope or a capture. They cannot tell whose code they run, so they heed all of
// those. Thread safe.

#ifndef MGPU_RUNTIME_GRAPHS_WORKERQUEUE_H
#define MGPU_RUNTIME_GRAPHS_WORKERQUEUE_H

#include "Runtime/Graphs/CaptureWatch.h"
#include "Runtime/Memory/Allocator.h"
#include "Runtime/Order/ScopeQueue.h"

namespace mgpu {

class WorkerQueue final : public ForwardingQueue {
public:
  WorkerQueue(Queue &outer, Allocator &allocator)
      : ForwardingQueue(outer), allocator(allocator) {}

  /// Each must be forgotten before it is destroyed.
  void heed(ScopeQueue *scope, CaptureWatch *capture);
  void forget(ScopeQueue *scope, CaptureWatch *capture);

  Stream &resolve(void *handle, Device *home) override;
  Stream &createStream(int priority) override;
  void submit(Stream &stream, const Operation &operation) override;
  void synchronize(const Event &event) override;
  using ForwardingQueue::synchronize;

private:
  void admit(const void *handle);
  void noteMade(const void *handle);

  Allocator &allocator;
  Mutex mutex;
  std::set<ScopeQueue *> scopes ABSL_GUARDED_BY(mutex);
  std::set<CaptureWatch *> captures ABSL_GUARDED_BY(mutex);
};

} // namespace mgpu

#endif
