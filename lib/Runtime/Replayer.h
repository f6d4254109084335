// Notices launches that repeat on a stream, holds them back, and submits each
// full run of them as one graph. Only for deferred waits. Thread safe.

#ifndef MGPU_RUNTIME_REPLAYER_H
#define MGPU_RUNTIME_REPLAYER_H

#include "Runtime/Lane.h"

#include <condition_variable>
#include <list>

namespace mgpu {

class Replayer {
public:
  static constexpr size_t longestPeriod = 64;
  /// A graph takes as long to build as many launches, so a period must first
  /// have held for this many.
  static constexpr uint32_t shortestStreak = 128;
  /// A run is as many whole periods as make this many launches.
  static constexpr size_t shortestRun = 64;
  static constexpr size_t cachedRunsLimit = 16;
  /// After so many launches with no sign of a period, it looks away for more.
  static constexpr int longestLook = 256, launchesSkipped = 2048;
  /// A launch is held back for at most two of these.
  static constexpr std::chrono::microseconds tick{250};

  explicit Replayer(Devices &devices) : devices(devices) {}

  /// True, cheaply, while it is looking away. Threads may miscount.
  bool skipsLaunch() {
    int left = skipsLeft.load(std::memory_order_relaxed);
    if (left != 0)
      skipsLeft.store(left - 1, std::memory_order_relaxed);
    return left != 0;
  }
  /// If false, the caller issues the launch, and nothing on its lane is held.
  bool holdBack(Lane &lane, const void *function,
                const backend::Graphs::Step &step);
  /// Issues what is held for the lane. Fails if such a launch has failed.
  void flush(const Lane &lane) {
    if (watched == &lane)
      flushWatched();
  }

private:
  struct Record {
    void assign(const void *function, const backend::Graphs::Step &step);
    /// Valid until the record or `params` changes.
    backend::Graphs::Step step(std::vector<void *> &params) const;
    bool operator==(const Record &other) const { return bytes == other.bytes; }

    backend::Kernel *kernel = nullptr;
    /// The function, the shape and then the arguments.
    std::string bytes;
  };

  struct Run {
    /// Launches of one graph would keep two lanes from running at once.
    const Lane *lane;
    std::vector<Record> records;
    /// Made when all the records have first been held.
    std::unique_ptr<backend::Graph> graph;
  };

  void flushWatched();
  [[noreturn]] void watchClock();

  // These need the lock.
  const Record &remember(const void *function,
                         const backend::Graphs::Step &step);
  void forget();
  void lookForRun();
  void submitRun();
  void issueHeld();
  void endRun();

  Devices &devices;
  std::atomic<Lane *> watched = nullptr;
  std::atomic<int> skipsLeft = 0;

  std::mutex mutex;
  /// A ring, in which `newest` moves down.
  std::array<Record, longestPeriod> history;
  size_t newest = 0;
  /// Their hashes, twice over, so that a window of them is in one piece.
  std::array<uint32_t, 2 * longestPeriod> hashes{};
  /// At index i, how many launches in a row were the same as i + 1 before.
  std::array<uint32_t, longestPeriod> streaks{};
  bool anyLongStreak = false;
  bool hasHistory = false;
  int fruitlessLaunches = 0;

  /// The most recently used first.
  std::list<Run> cache;
  /// The one that is expected, and how much of it has come.
  Run *run = nullptr;
  size_t held = 0;
  bool wasSubmitted = false;
  /// Counts the times that nothing was held.
  uint64_t batch = 0;
  /// Of a launch that the clock's thread issued.
  std::exception_ptr failure;

  std::condition_variable runStarted;
  bool hasClock = false;
};

} // namespace mgpu

#endif
