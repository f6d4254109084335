// Runs queues of tasks, such as the streams of the CPU devices, on a pool of
// threads. Thread safe, and never destroyed, since its threads outlive `main`.
//
// The pool leaves one core to the host. A thread that waits for some work joins
// in on that work, and on no other, which might be waiting for that thread.

#ifndef MGPU_SUPPORT_THREADPOOL_H
#define MGPU_SUPPORT_THREADPOOL_H

#include "Support/Mutex.h"

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace mgpu {

/// The first failure of a device's work, after which it runs nothing more.
class Fault {
public:
  void record(std::exception_ptr cause);
  bool happened() const { return set; }
  void throwIfHappened() const;
  /// Only while nothing else uses the device.
  void clear() { set = false; }

private:
  Mutex mutex;
  /// Not a message, which may need memory that the host does not have.
  std::exception_ptr cause;
  std::atomic<bool> set = false;
};

struct TaskQueue;

/// The work that a queue had been given at some moment.
struct Marker {
  bool isReached() const;

  TaskQueue *queue = nullptr;
  uint64_t position = 0;
};

/// For chunks that wait for each other, and so each take a thread of the
/// system.
constexpr uint64_t maxThreadsOfTask = 256;

class Chunks;

struct Task {
  uint64_t chunkCount = 0;
  enum Order {
    Any,
    /// A chunk may wait for an earlier one.
    Ascending,
    /// Each chunk needs a thread of its own, since it may wait for any other.
    Together,
  } order = Any;
  /// Called on each thread that joins in. An exception faults the device.
  std::function<void(Chunks &)> run;
  /// These two are for a task of no chunks.
  Marker awaited;
  std::shared_ptr<std::chrono::steady_clock::time_point> finishedAt;
};

/// The chunks of a task, such as its blocks, which threads claim.
///
/// Where the order is free, each core has a share that it starts with, so that
/// it finds its data from the last launch still in its cache.
class Chunks {
public:
  Chunks(const Task &task, uint64_t cores, TaskQueue &queue);

  /// False once none are left.
  bool claim(uint64_t &begin, uint64_t &end);
  /// May be too high, but is 0 once a claim has failed.
  uint64_t unclaimed() const;

  TaskQueue &queue;

private:
  struct alignas(64) Share {
    std::atomic<uint64_t> next;
    uint64_t end;
  };

  std::vector<Share> shares;
  /// A claim takes this fraction of what is left, so threads end together.
  uint64_t divisor;
  std::atomic<bool> exhausted = false;
};

/// A stream. All but its atomics is under the pool's lock.
struct TaskQueue {
  struct Entry {
    Entry(Task task, uint64_t cores, TaskQueue &queue)
        : task(std::move(task)), chunks(this->task, cores, queue) {}

    Task task;
    Chunks chunks;
    uint64_t threadsWanted = task.order == Task::Together ? task.chunkCount : 1;
  };

  static constexpr int64_t closed = -1;

  /// These three need no lock. While a thread is inside, `running` stays.
  bool enter();
  /// Says whether any chunks were left.
  bool work();
  /// The last to leave must settle the queue.
  bool leave() { return --inside == 0; }

  uint64_t unclaimed() const {
    return running ? running->chunks.unclaimed() : 0;
  }
  uint64_t threads() const { return std::max<int64_t>(inside, 0); }
  /// How many more threads it needs to be sure of progress.
  uint64_t threadsMissing() const;

  Fault &fault;
  std::deque<Entry> entries;
  /// The first entry, once it is open to threads.
  Entry *running = nullptr;
  /// How many of the threads inside are the host's.
  uint64_t guests = 0;
  uint64_t queued = 0;
  std::atomic<uint64_t> completed = 0;
  alignas(64) std::atomic<int64_t> inside = closed;
};

inline bool Marker::isReached() const {
  return !queue || queue->completed >= position;
}

class ThreadPool {
public:
  explicit ThreadPool(uint64_t maxCores);

  /// Waits first if the queue has a long backlog.
  void submit(TaskQueue &queue, Task task);
  Marker mark(TaskQueue &queue);
  /// The marks of all busy queues that share `fault`: those of one device.
  std::vector<Marker> markDevice(const Fault &fault);
  void await(Marker marker);
  /// Called from the running task of a queue, which may be stuck without one.
  void addThread(TaskQueue &queue);

  /// Those that the process may run on now.
  static uint64_t countCores();

  /// Those that it had when the pool was made, up to the limit given.
  const uint64_t cores;

private:
  using Clock = std::chrono::steady_clock;

  void serve();
  bool serveWhileCallsCome() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);
  TaskQueue *findWork() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);
  void settle(bool isNew = false) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);
  void wakeWorkers() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);
  uint64_t poolSize() const { return std::max<uint64_t>(cores - 1, 1); }

  SpinLock mutex;
  /// New threads sleep on this while more are made. Hundreds that polled
  /// `mutex` would starve the thread that holds it.
  Mutex startGate;
  std::vector<TaskQueue *> busy ABSL_GUARDED_BY(mutex);
  /// Of the pool's threads. Those that are working count as awake too.
  uint64_t started ABSL_GUARDED_BY(mutex) = 0;
  uint64_t awake ABSL_GUARDED_BY(mutex) = 0;
  uint64_t asleep ABSL_GUARDED_BY(mutex) = 0;
  uint64_t wakeCalls ABSL_GUARDED_BY(mutex) = 0;
  uint64_t sleepingWaiters ABSL_GUARDED_BY(mutex) = 0;
  std::condition_variable_any workerWoken;
  std::condition_variable_any progressed;
  /// Counts progress, for threads that wait.
  alignas(64) std::atomic<uint64_t> changes = 0;
  /// Counts calls for the pool's threads. If one queue alone is busy, they
  /// enter it without the lock, for which they would otherwise all queue up.
  alignas(64) std::atomic<uint64_t> calls = 0;
  std::atomic<TaskQueue *> onlyBusy = nullptr;
  std::atomic<bool> severalBusy = false;
};

} // namespace mgpu

#endif
