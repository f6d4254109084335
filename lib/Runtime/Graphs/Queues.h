// The one place that chooses a thread's queue, and so opens and closes its
// scopes and captures. Thread safe.

#ifndef MGPU_RUNTIME_GRAPHS_QUEUES_H
#define MGPU_RUNTIME_GRAPHS_QUEUES_H

#include "Runtime/Graphs/CaptureQueue.h"
#include "Runtime/Graphs/WorkerQueue.h"

namespace mgpu {

class Queues {
public:
  /// The queue of the threads that have no scope or capture.
  static std::unique_ptr<DirectQueue> makeUsual(const Settings &settings,
                                                Streams &streams,
                                                const Visibility &visibility);

  Queues(DirectQueue &usual, const CaptureQueue::Context &context,
         Graphs &graphs)
      : usual(usual), context(context), graphs(graphs),
        workers(usual, context.allocator) {}

  Queue &current() { return scopeCount == 0 ? usual : currentAmongScopes(); }

  /// These join the capture of a stream that has one.
  void push(void *stream);
  void pop();

  void beginCapture();
  void *endCapture();

  /// Notes an error of the calling thread, in its capture if it has one.
  void spoilCapture(const std::string &cause);

private:
  struct Scope;

  Queue &currentAmongScopes();
  Stream &resolvePushed(void *handle);
  void openCapture(Scope &scope, bool isOwn);
  void enter(std::unique_ptr<Scope> scope);
  std::unique_ptr<Scope> leave(bool isOwnCapture);
  void countScope(const Scope &scope, int change);

  /// Owns itself and those outside it.
  static thread_local Scope *innermost;

  DirectQueue &usual;
  const CaptureQueue::Context context;
  Graphs &graphs;
  WorkerQueue workers;
  std::atomic<int> scopeCount = 0;

  Mutex mutex;
  /// How many threads have their innermost scope on each device.
  PerDevice<int> threadCounts ABSL_GUARDED_BY(mutex){};
};

} // namespace mgpu

#endif
