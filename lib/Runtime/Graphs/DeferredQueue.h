// The queue of MGPU_SYNC=deferred, which drops a wait when the host could not
// tell. Thread safe.
//
// All that dropped waits have passed lies behind one point of one stream, the
// frontier. Other streams join it, by waiting for it, before they get more
// work.

#ifndef MGPU_RUNTIME_GRAPHS_DEFERREDQUEUE_H
#define MGPU_RUNTIME_GRAPHS_DEFERREDQUEUE_H

#include "Runtime/Graphs/Replayer.h"
#include "Runtime/Graphs/Visibility.h"

namespace mgpu {

class DeferredQueue final : public DirectQueue {
public:
  DeferredQueue(Streams &streams, const Visibility &visibility)
      : DirectQueue(streams), visibility(visibility),
        replayer(streams.devices) {}

  Stream &createStream(int priority) override;
  void submit(Stream &stream, const Operation &operation) override;
  Fence fence(Stream &stream) override;
  void synchronize(Stream &stream) override;
  void synchronize(const Event &event) override;
  using DirectQueue::synchronize;
  Fences barrier(const Barrier &barrier) override;
  void finish(Stream &stream) override;
  void finish(DeviceSet devices) override;
  void flush() override { replayer.flush(); }
  void settle() override;
  void prepareForExit() override;

private:
  /// A stream with work that the program has not waited for.
  struct Unawaited {
    Stream *stream;
    bool hasKernel;
  };

  /// The last work on a stream that no dropped wait may pass.
  struct Observable {
    Stream *stream;
    Position position;
    /// Only for a stream made elsewhere, which cannot be asked later.
    std::optional<Fence> fence;
  };

  void noteThread() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);
  void noteRealWait() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);
  bool mayDropWait(const Stream *awaited) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);
  bool tryDropping(const Barrier &barrier) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);
  Unawaited *findUnawaited(const Stream &stream)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);
  bool hasFrontier() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);
  const Fence &fenceFrontier() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);
  void join(Stream &stream) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);
  void moveFrontierTo(Stream &stream) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);

  const Visibility &visibility;
  Replayer replayer;

  Mutex mutex;
  Stream *frontier ABSL_GUARDED_BY(mutex) = nullptr;
  /// Recorded only once another stream may need it.
  std::optional<Fence> frontierFence ABSL_GUARDED_BY(mutex);
  /// Counts the frontier's moves, and gives the last that each stream joined.
  uint64_t moveCount ABSL_GUARDED_BY(mutex) = 0;
  std::unordered_map<const Stream *, uint64_t> joined ABSL_GUARDED_BY(mutex);
  std::vector<Unawaited> unawaited ABSL_GUARDED_BY(mutex);
  std::vector<Observable> observables ABSL_GUARDED_BY(mutex);

  /// Since the last real wait: the operations, and the devices whose work from
  /// other code is behind the frontier.
  size_t operationCount ABSL_GUARDED_BY(mutex) = 0;
  DeviceSet covered ABSL_GUARDED_BY(mutex) = 0;

  /// How many of the next fences are recorded at once, and waits are real.
  int earlyFencesDue ABSL_GUARDED_BY(mutex) = 0;
  int64_t realWaitsDue ABSL_GUARDED_BY(mutex) = 0;
  std::thread::id lastThread ABSL_GUARDED_BY(mutex);
};

} // namespace mgpu

#endif
