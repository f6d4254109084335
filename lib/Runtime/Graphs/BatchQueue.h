// The queue that drops waits: one thread's in a batch, where the program has
// promised that the host cannot tell, or all threads' with MGPU_SYNC=deferred,
// where the runtime judges that. Thread safe.
//
// All that dropped waits have passed lies behind one point of one stream, the
// frontier. Other streams join it, by waiting for it, before they get more
// work.

#ifndef MGPU_RUNTIME_GRAPHS_BATCHQUEUE_H
#define MGPU_RUNTIME_GRAPHS_BATCHQUEUE_H

#include "Runtime/Graphs/Backlog.h"
#include "Runtime/Graphs/SpareBlocks.h"
#include "Runtime/Graphs/Visibility.h"

namespace mgpu {

class BatchQueue final : public ForwardingQueue, public Holder {
public:
  struct Context {
    Streams &streams;
    Allocator &allocator;
    Replayer &replayer;
    /// Null unless waits are deferred.
    const Visibility *visibility;
  };

  /// `judge` is null in a batch, and `pushed` outside a scope.
  BatchQueue(Queue &outer, const Context &context, const Visibility *judge,
             Stream *pushed = nullptr)
      : ForwardingQueue(outer), streams(context.streams), judge(judge),
        outerJudge(judge ? nullptr : context.visibility), pushed(pushed),
        backlog(outer, outerJudge, context.streams, context.replayer),
        spares(context.allocator) {}

  Stream &createStream(int priority) override;
  void destroy(Stream &stream) override;
  void submit(Stream &stream, const Operation &operation) override;
  Fence fence(Stream &stream) override;
  void synchronize(Stream &stream) override;
  void synchronize(const Event &event) override;
  Fences barrier(const Barrier &barrier) override;
  std::optional<Fences> fenceBarrier(DeviceSet devices) override;
  void finish(Stream &stream) override;
  void finish(DeviceSet devices) override;
  bool synchronize(DeviceSet devices) override;
  void settle() override;
  bool ordersAllocationsOn(const Stream &stream) override {
    return outer.ordersAllocationsOn(stream);
  }
  Address takeSpareBlock(const Device &device, size_t bytes) override;

  void flush() override;
  bool tick() override;
  void trim() override;

  /// Makes the dropped waits real, unless it may leave them to a pushed stream.
  /// Afterwards it holds nothing, even if it fails.
  void end(bool mayLeaveToScope);
  /// From now on every wait is real.
  void prepareForExit();

private:
  /// The last work on a stream that no dropped wait may pass.
  struct Observable {
    Stream *stream;
    Position position;
    /// Only for a stream made elsewhere, which cannot be asked later.
    std::optional<Fence> fence;
  };
  /// Of a stream that has joined the frontier, or been it.
  struct Part {
    /// The last move of the frontier that it is behind.
    uint64_t joinedMove = 0;
    std::optional<Fence> passed;
  };

  /// Only such a stream may be touched after the call that names it.
  bool isLasting(const Stream &stream) const {
    return stream.isOwn || &stream == pushed;
  }
  void waitThrough(Stream &stream, const Operation *download);
  void finishFrontier();
  void giveBack(const Fences &fences);

  void noteThread() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);
  void noteRealWait() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);
  bool mayDropWait(const Stream *awaited) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);
  bool tryDropping(const Barrier &barrier) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);
  bool tryHolding(Stream &stream, const Operation &operation)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);
  void issueHeld() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);
  void issueHeldForOthers() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);
  void reportFailure() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);
  void releaseKept() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);

  bool hasFrontier() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);
  void passFrontier() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);
  const Fence &fenceFrontier() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);
  void join(Stream &stream) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);
  void moveFrontierTo(Stream &stream) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);

  Streams &streams;
  const Visibility *const judge, *const outerJudge;
  Stream *const pushed;

  SpinLock mutex;
  Backlog backlog ABSL_GUARDED_BY(mutex);
  SpareBlocks spares ABSL_GUARDED_BY(mutex);
  /// Of held work that another thread issued.
  std::exception_ptr failure ABSL_GUARDED_BY(mutex);

  /// Its point is the fence; without one, the end of its awaited work. So the
  /// fence is recorded before the driver gets any later work for that stream.
  Stream *frontier ABSL_GUARDED_BY(mutex) = nullptr;
  std::optional<Fence> frontierFence ABSL_GUARDED_BY(mutex);
  uint64_t moveCount ABSL_GUARDED_BY(mutex) = 0;
  std::unordered_map<const Stream *, Part> parts ABSL_GUARDED_BY(mutex);
  /// A frontier that the program has destroyed, and the last stream that it
  /// made.
  Stream *kept ABSL_GUARDED_BY(mutex) = nullptr;
  Stream *newest ABSL_GUARDED_BY(mutex) = nullptr;

  /// The streams with work that the program has not waited for.
  std::vector<Stream *> unawaited ABSL_GUARDED_BY(mutex);
  std::vector<Observable> observables ABSL_GUARDED_BY(mutex);
  /// Since the last real wait: the operations, and the devices whose work from
  /// outside this queue is behind the frontier.
  size_t operationCount ABSL_GUARDED_BY(mutex) = 0;
  DeviceSet covered ABSL_GUARDED_BY(mutex) = 0;
  int64_t realWaitsDue ABSL_GUARDED_BY(mutex) = 0;
  std::thread::id lastThread ABSL_GUARDED_BY(mutex);
};

} // namespace mgpu

#endif
