// The one place that chooses a thread's queue, and so opens and closes its
// scopes, captures and batches. Thread safe.

#ifndef MGPU_RUNTIME_GRAPHS_QUEUES_H
#define MGPU_RUNTIME_GRAPHS_QUEUES_H

#include "Runtime/Graphs/BatchQueue.h"
#include "Runtime/Graphs/CaptureQueue.h"
#include "Runtime/Graphs/WorkerQueue.h"

namespace mgpu {

class Queues {
public:
  Queues(const Settings &settings, DirectQueue &direct,
         const CaptureQueue::Context &context, Graphs &graphs);

  Queue &current() {
    if (batch.queue)
      return *batch.queue;
    return scopeCount == 0 ? usual : currentAmongScopes();
  }

  void beginBatch();
  void endBatch(bool mayLeaveToScope);
  static bool isInBatch() { return batch.depth != 0; }

  /// These join the capture of a stream that has one.
  void push(void *stream);
  void pop();

  void beginCapture();
  void *endCapture();

  /// Notes an error of the calling thread, in its capture if it has one.
  void spoilCapture(const std::string &cause);

  /// Gives back the freed blocks that batches keep, and the graphs of their
  /// replays.
  void trim();
  /// Gives the driver all held work. From now on every deferred wait is real.
  void prepareForExit();

private:
  struct Scope;
  struct Batch {
    /// Null where a batch changes nothing. The holders own it.
    BatchQueue *queue;
    int depth;
  };

  Queue &currentAmongScopes();
  Stream &resolvePushed(void *handle);
  void openCapture(Scope &scope, bool isOwn);
  static void settleBatch();
  void enter(std::unique_ptr<Scope> scope);
  std::unique_ptr<Scope> leave(bool isOwnCapture);
  void countScope(const Scope &scope, int change);

  /// Owns itself and those outside it.
  static thread_local Scope *innermost;

  /// The one that was begun inside that scope.
  static constinit inline thread_local Batch batch{};

  const Settings &settings;
  const CaptureQueue::Context context;
  Graphs &graphs;
  Replayer replayer;
  const BatchQueue::Context batchContext{context.streams, context.allocator,
                                         replayer, context.visibility};
  const std::shared_ptr<BatchQueue> deferred;
  /// Of the threads that have no scope, capture or batch.
  Queue &usual;
  WorkerQueue workers;
  std::atomic<int> scopeCount = 0;

  Mutex mutex;
  /// How many threads have their innermost scope on each device.
  PerDevice<int> threadCounts ABSL_GUARDED_BY(mutex){};
};

} // namespace mgpu

#endif
