// Graphs for the runs of steps that keep coming back. Thread safe.

#ifndef MGPU_RUNTIME_GRAPHS_REPLAYER_H
#define MGPU_RUNTIME_GRAPHS_REPLAYER_H

#include "Runtime/Graphs/Step.h"

#include <list>
#include <thread>
#include <unordered_map>

namespace mgpu {

/// Only one thread uses it.
struct Replay {
  /// What the graph does now.
  std::vector<Step> steps;
  std::unique_ptr<backend::Graph> graph;
  /// Pinned memory, if the last step is a readback.
  std::shared_ptr<void> readback;
  /// Where it was last launched, and a position behind that launch.
  const Stream *stream = nullptr;
  Position position = 0;
};

class Replayer {
public:
  /// A graph that is ready to run these steps on the stream, or else null.
  std::shared_ptr<Replay> find(std::span<Step> steps, const Stream &stream);
  /// Drops all graphs.
  void trim();

  /// Holding a launch that the program does not wait for, while the host
  /// computes, keeps the two from overlapping. These learn which steps that
  /// happens to.
  bool wantsDelayOf(const Step &step);
  void noteDelay(const Step &step, bool wasLong);
  bool mayHold(const Step &step);

private:
  /// A run of keys, for one thread and device.
  using Signature = uint64_t;
  struct Entry {
    Signature signature;
    std::thread::id thread;
    Device *device;
    std::shared_ptr<Replay> replay;
  };

  /// Null, and true, if it is time to build one.
  std::pair<std::shared_ptr<Replay>, bool> lookUp(Signature signature,
                                                  const Device &device);
  std::shared_ptr<Replay> build(std::span<Step> steps, Device &device);
  std::shared_ptr<void> takeReadback(Device &device);
  void store(Entry entry);
  std::atomic<int> &delaysOf(const Step &step) {
    return delays[step.hash % delays.size()];
  }

  /// The long delays in a row; if negative, how often the step is not to be
  /// held.
  std::array<std::atomic<int>, 251> delays{};

  SpinLock mutex;
  /// The most recently used first.
  std::list<Entry> cache ABSL_GUARDED_BY(mutex);
  std::unordered_map<Signature, int> sightings ABSL_GUARDED_BY(mutex);
  /// Freeing one would wait for the device.
  std::vector<Address> spareReadbacks ABSL_GUARDED_BY(mutex);
};

} // namespace mgpu

#endif
