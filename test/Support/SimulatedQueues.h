// The work queues of a simulated GPU, for any vendor's driver. Work runs as
// late as it may, in a seeded random legal order, so a missing wait shows.

#ifndef MGPU_TEST_SUPPORT_SIMULATEDQUEUES_H
#define MGPU_TEST_SUPPORT_SIMULATEDQUEUES_H

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <random>
#include <vector>

namespace mgpu::test {

enum class Progress {
  Done,
  Running, ///< Ends by itself, given time.
  Blocked  ///< Ends only if other work or the host does something.
};

/// Called until it is done. Empty work does nothing.
using Work = std::function<Progress()>;

struct Queue;
using QueueRef = std::shared_ptr<Queue>;

/// A point in a queue: what an event records. The default one has been reached.
struct Marker {
  QueueRef queue;
  uint64_t position = 0;

  bool reached() const;
};

/// A stream. It outlives its handle for as long as it has work or markers.
struct Queue {
  struct Item {
    Marker after;
    Work work;
    size_t weight;
  };

  int device = 0;
  /// Whether it is ordered with the device's null stream.
  bool blocking = false;
  std::deque<Item> items;
  uint64_t finished = 0;
};

/// The point behind all that the queue now holds.
Marker tailOf(const QueueRef &queue);

/// Not thread safe: callers hold one mutex, under which work also runs.
class SimulatedQueues {
public:
  explicit SimulatedQueues(uint64_t seed) : random(seed) {}

  void seed(uint64_t value) { random.seed(value); }

  /// `heldBytes` is host memory that the work keeps until it has run.
  void enqueue(const QueueRef &queue, Work work, size_t heldBytes = 0);
  void enqueueWait(const QueueRef &queue, Marker marker);

  /// Whether the marker is reached. Sometimes runs work, so that polling ends.
  bool query(const Marker &marker);

  /// Runs work up to the marker, and sleeps without `held` while none can run.
  /// False if the marker is still out of reach after two seconds of that.
  bool wait(const Marker &marker, std::mutex &held);

  /// The tails of the device's busy queues.
  std::vector<Marker> tails(int device) const;

  size_t pending() const;

private:
  void push(const QueueRef &queue, Queue::Item item);
  Progress step(Queue *queue);
  Progress stepAny();
  Progress advance(const Marker &marker);
  bool oneIn(unsigned n) { return random() % n == 0; }

  std::vector<QueueRef> busy;
  size_t backlog = 0;
  std::mt19937_64 random;
};

} // namespace mgpu::test

#endif
