// The order that the program has given to its launches and copies, whatever
// order they ran in. All of the host's threads count as one. Thread safe.

#ifndef MGPU_BACKEND_CPU_CHECK_STREAMORDER_H
#define MGPU_BACKEND_CPU_CHECK_STREAMORDER_H

#include "Support/ThreadPool.h"

#include <array>
#include <map>

namespace mgpu::backend::cpu {

/// A stretch of one block's run, which ends wherever its threads may
/// synchronize. Each is larger than those that began earlier; 0 is none.
using Stamp = uint32_t;

/// Work is sorted into chains, in which each piece follows the one before. This
/// has the last number that is known of each.
using StreamClock = std::map<uint64_t, uint64_t>;

/// A launch, a copy, a fill or a product.
struct Work {
  /// Such as "kernel 'scale'" or "a copy".
  std::string name;
  /// For a kernel, those of its program; for other work, only its own.
  std::shared_ptr<const std::vector<std::string>> places;
  /// All 0 unless it is one of the program's kernels.
  std::array<uint32_t, 3> gridSize{}, blockSize{}, clusterSize{};
  bool isUpload = false;

  bool isKernel() const { return blockSize[0] != 0; }
};

struct QueuedWork : Work {
  const Fault *device = nullptr;
  uint64_t chain = 0, number = 0;
  /// The number of the chain's latest kernel, up to this work.
  uint64_t lastKernel = 0;
  /// What precedes it.
  StreamClock clock;
  /// None of its own stamps is lower than the first, and all below the second
  /// are of work that precedes it.
  Stamp floor = 0, orderedBelow = 0;
  std::atomic<bool> hasBegun = false;
  std::atomic<bool> isAwaited = false;
  bool precedesLaterWork = false;
  /// Through a flag, the host may know of its accesses with lower stamps.
  std::atomic<Stamp> signalledBelow = 0;
};

class StreamOrder {
public:
  /// Stamps of one piece of work.
  struct Segment {
    Stamp begin = 0, end = 0;
    std::shared_ptr<const QueuedWork> work;
  };
  /// Stamps of one block or cluster, which is known by its first. An
  /// asynchronous instruction counts as a block of its own.
  struct Run {
    Stamp begin, block;
    uint64_t index;
    /// Null, or such an instruction's name.
    const char *instruction;
  };

  std::shared_ptr<QueuedWork> add(const TaskQueue &stream, const Work &work);
  StreamClock clockOf(const TaskQueue &stream);
  /// A device is known by its fault.
  StreamClock clockOf(const Fault &device);
  void wait(const TaskQueue &stream, const StreamClock &clock);
  void forget(const TaskQueue &stream);
  /// The host has waited for that work. True if that was all.
  bool await(const StreamClock &clock);

  /// Gives the first of `count` new stamps. `block` is 0 for a block's first.
  Stamp takeStamps(const std::shared_ptr<QueuedWork> &work, Stamp block,
                   uint64_t index, uint32_t count,
                   const char *instruction = nullptr);
  /// Without work if the host has waited for it.
  Segment segmentOf(Stamp stamp);
  Run runOf(Stamp stamp);
  /// The host has waited for the work of all lower stamps.
  std::atomic<Stamp> awaitedBelow = 1;

private:
  using Chain = std::deque<std::shared_ptr<QueuedWork>>;

  void dropAwaited(StreamClock &clock) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);

  Mutex mutex;
  std::map<const TaskQueue *, StreamClock> clocks ABSL_GUARDED_BY(mutex);
  /// The work that the host has not waited for. None is empty.
  std::map<uint64_t, Chain> chains ABSL_GUARDED_BY(mutex);
  uint64_t workCount ABSL_GUARDED_BY(mutex) = 0;
  Stamp nextStamp ABSL_GUARDED_BY(mutex) = 1;
  std::deque<Segment> segments ABSL_GUARDED_BY(mutex);
  std::deque<Run> runs ABSL_GUARDED_BY(mutex);
};

bool precedes(const QueuedWork &earlier, const QueuedWork &later);

} // namespace mgpu::backend::cpu

#endif
