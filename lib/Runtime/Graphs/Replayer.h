// Notices launches that repeat on a stream, holds them back, and submits each
// full run of them as one graph. Thread safe.

#ifndef MGPU_RUNTIME_GRAPHS_REPLAYER_H
#define MGPU_RUNTIME_GRAPHS_REPLAYER_H

#include "Runtime/Order/Operation.h"

#include <condition_variable>
#include <list>

namespace mgpu {

class Replayer {
public:
  explicit Replayer(Devices &devices) : devices(devices) {}

  static bool suits(const Operation::Launch &launch) {
    return !launch.isBuiltIn && !launch.shape.cooperative &&
           !launch.shape.hasClusters() && !trace::timesEachOperation();
  }

  /// If false, the caller issues the launch, and nothing on its stream is held.
  bool holdBack(Stream &stream, const Operation::Launch &launch);

  /// These issue what is held. They fail if such a launch has failed.
  void flush();
  void flush(const Stream &stream) {
    if (watched == &stream)
      flush();
  }

private:
  static constexpr size_t longestPeriod = 64;

  struct Record {
    void assign(const Operation::Launch &launch);
    /// Valid until the record or `params` changes.
    backend::Graphs::Step step(std::vector<void *> &params) const;
    bool operator==(const Record &other) const { return bytes == other.bytes; }

    backend::Kernel *kernel = nullptr;
    const void *function = nullptr;
    /// The function, the shape and then the arguments.
    std::string bytes;
  };

  struct Run {
    /// Launches of one graph would keep two streams from running at once.
    const Stream *stream;
    std::vector<Record> records;
    /// Made when all the records have first been held.
    std::unique_ptr<backend::Graph> graph;
  };

  [[noreturn]] void watchClock();
  const Record &remember(const Operation::Launch &launch)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);
  void forget() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);
  void lookForRun() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);
  void submitRun() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);
  void endRun() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);

  Devices &devices;
  /// Changed under the lock.
  std::atomic<Stream *> watched = nullptr;
  /// Launches that it will not look at. Threads may miscount.
  std::atomic<int> skipsLeft = 0;

  Mutex mutex;
  /// A ring, in which `newest` moves down.
  std::array<Record, longestPeriod> history ABSL_GUARDED_BY(mutex);
  size_t newest ABSL_GUARDED_BY(mutex) = 0;
  /// Their hashes, twice over, so that a window of them is in one piece.
  std::array<uint32_t, 2 * longestPeriod> hashes ABSL_GUARDED_BY(mutex){};
  /// At index i, how many launches in a row were the same as i + 1 before.
  std::array<uint32_t, longestPeriod> streaks ABSL_GUARDED_BY(mutex){};
  bool anyLongStreak ABSL_GUARDED_BY(mutex) = false;
  bool hasHistory ABSL_GUARDED_BY(mutex) = false;
  int fruitlessLaunches ABSL_GUARDED_BY(mutex) = 0;

  /// The most recently used first.
  std::list<Run> cache ABSL_GUARDED_BY(mutex);
  /// The one that is expected, and how much of it has come.
  Run *run ABSL_GUARDED_BY(mutex) = nullptr;
  size_t held ABSL_GUARDED_BY(mutex) = 0;
  bool wasSubmitted ABSL_GUARDED_BY(mutex) = false;
  /// Counts the times that all held launches were issued.
  uint64_t issueCount ABSL_GUARDED_BY(mutex) = 0;
  /// Of a launch that the clock's thread issued.
  std::exception_ptr failure ABSL_GUARDED_BY(mutex);
  std::condition_variable_any runStarted;
  bool hasClock ABSL_GUARDED_BY(mutex) = false;
};

} // namespace mgpu

#endif
