#include "Support/ThreadPool.h"

#include "Support/Error.h"
#include "Support/Threads.h"

#include <algorithm>
#include <utility>

namespace mgpu {

/// Waking a thread costs tens of microseconds, so one stays up for longer than
/// the gap between two launches.
static constexpr std::chrono::microseconds spinTime{200};
static constexpr uint64_t longestBacklog = 4096;

void Fault::record(std::exception_ptr thrown) {
  Lock lock(mutex);
  if (!set)
    cause = std::move(thrown);
  set = true;
}

void Fault::throwIfHappened() const try {
  if (set)
    std::rethrow_exception(cause);
} catch (const std::bad_alloc &) {
  fail(Failure::WorkOutOfMemory,
       "the host ran out of memory while the CPU device ran a kernel");
} catch (const std::exception &error) {
  fail(Failure::KernelFault, error.what());
}

/// The share that a thread starts with. The host's threads have the first.
static thread_local uint64_t ownShare = 0;

Chunks::Chunks(const Task &task, uint64_t cores, TaskQueue &queue)
    : queue(queue), shares(task.order == Task::Any
                               ? std::clamp<uint64_t>(task.chunkCount, 1, cores)
                               : 1),
      divisor(task.order == Task::Any ? 3 : UINT64_MAX) {
  uint64_t end = 0;
  for (size_t i = 0; i < shares.size(); ++i) {
    shares[i].next.store(end, std::memory_order_relaxed);
    shares[i].end = end += (task.chunkCount - end) / (shares.size() - i);
  }
}

bool Chunks::claim(uint64_t &begin, uint64_t &end) {
  for (size_t i = 0, first = ownShare; i < shares.size() && !exhausted; ++i) {
    Share &share = shares[(first + i) % shares.size()];
    for (begin = share.next; begin < share.end && !queue.fault.happened();) {
      end = begin + std::max<uint64_t>((share.end - begin) / divisor, 1);
      if (share.next.compare_exchange_weak(begin, end))
        return true;
    }
  }
  if (!exhausted)
    exhausted = true;
  return false;
}

uint64_t Chunks::unclaimed() const {
  if (exhausted || queue.fault.happened())
    return 0;
  return shares.size() == 1 ? shares[0].end - shares[0].next : shares.size();
}

uint64_t ThreadPool::countCores() {
  cpu_set_t allowed = allowedCores();
  if (int count = CPU_COUNT(&allowed))
    return count;
  return std::max(std::thread::hardware_concurrency(), 1U);
}

/// Says whether the counter moved on from `seen` in time.
static bool spinForChange(const std::atomic<uint64_t> &counter, uint64_t seen,
                          std::chrono::steady_clock::time_point deadline) {
  for (int tries = 1; counter == seen; ++tries) {
    relax();
    if (tries % 16 == 0 && std::chrono::steady_clock::now() > deadline)
      return false;
    if (tries % 1024 == 0)
      std::this_thread::yield();
  }
  return true;
}

bool TaskQueue::enter() {
  for (int64_t count = inside; count != closed;)
    if (inside.compare_exchange_weak(count, count + 1))
      return true;
  return false;
}

bool TaskQueue::work() {
  if (running->chunks.unclaimed() == 0)
    return false;
  try {
    running->task.run(running->chunks);
  } catch (const std::exception &) {
    fault.record(std::current_exception());
  }
  return true;
}

uint64_t TaskQueue::threadsMissing() const {
  uint64_t wanted = running ? running->threadsWanted : 0;
  return std::min(unclaimed(), wanted - std::min(threads(), wanted));
}

/// Retires the first entry if it has finished, or opens it. Says if it did.
static bool advance(TaskQueue &queue) {
  if (queue.entries.empty())
    return false;
  TaskQueue::Entry &first = queue.entries.front();
  if (!queue.running && first.task.chunkCount != 0) {
    queue.running = &first;
    queue.inside = 0;
    return true;
  }
  int64_t nobody = 0;
  if (queue.running
          ? queue.unclaimed() != 0 ||
                !queue.inside.compare_exchange_strong(nobody, TaskQueue::closed)
          : !first.task.awaited.isReached())
    return false;
  if (first.task.finishedAt)
    *first.task.finishedAt = std::chrono::steady_clock::now();
  queue.running = nullptr;
  queue.entries.pop_front();
  ++queue.completed;
  return true;
}

ThreadPool::ThreadPool(uint64_t maxCores)
    : cores(std::min(countCores(), maxCores)) {}

void ThreadPool::submit(TaskQueue &queue, Task task) {
  Lock lock(mutex);
  // Or else the time of the work that follows would include waking the pool.
  if (task.finishedAt && awake == 0) {
    task.chunkCount = 1;
    task.run = [](Chunks &chunks) {
      for (uint64_t begin = 0, end = 0; chunks.claim(begin, end);)
        continue;
    };
  }
  if ((task.chunkCount != 0 || task.finishedAt) &&
      queue.entries.size() >= longestBacklog) {
    Marker half{&queue, queue.queued - longestBacklog / 2};
    lock.unlock();
    await(half);
    lock.lock();
  }
  queue.entries.emplace_back(std::move(task), cores, queue);
  ++queue.queued;
  if (queue.entries.size() == 1) {
    busy.push_back(&queue);
    settle(/*isNew=*/true);
  }
}

void ThreadPool::addThread(TaskQueue &queue) {
  Lock lock(mutex);
  TaskQueue::Entry &entry = queue.entries.front();
  entry.threadsWanted = std::min(
      std::max(entry.threadsWanted, queue.threads()) + 1, maxThreadsOfTask);
  settle(/*isNew=*/true);
}

Marker ThreadPool::mark(TaskQueue &queue) {
  Lock lock(mutex);
  return {&queue, queue.queued};
}

std::vector<Marker> ThreadPool::markDevice(const Fault &fault) {
  Lock lock(mutex);
  std::vector<Marker> markers;
  for (TaskQueue *queue : busy)
    if (&queue->fault == &fault)
      markers.push_back({queue, queue->queued});
  return markers;
}

/// Retires what has finished, and finds threads for what that makes ready.
void ThreadPool::settle(bool isNew) {
  for (bool again = true; std::exchange(again, false);)
    for (TaskQueue *queue : busy)
      while (advance(*queue))
        again = isNew = true;
  if (!isNew)
    return;
  std::erase_if(busy, [](TaskQueue *queue) { return queue->entries.empty(); });
  ++changes;
  if (sleepingWaiters != 0)
    progressed.notify_all();
  wakeWorkers();
}

void ThreadPool::wakeWorkers() {
  // Before counting: a thread that enters later then sees that it should not.
  if (TaskQueue *only = busy.size() == 1 ? busy.front() : nullptr;
      !busy.empty()) {
    onlyBusy = only;
    severalBusy = !only;
  }
  uint64_t working = 0;
  uint64_t missing = 0;
  uint64_t unclaimed = 0;
  for (TaskQueue *queue : busy) {
    working += queue->threads() - queue->guests;
    missing += queue->threadsMissing();
    unclaimed += std::min(queue->unclaimed(), maxThreadsOfTask);
  }
  if (unclaimed == 0)
    return;
  ++calls;
  uint64_t needed = working + missing;
  uint64_t useful = working + unclaimed;
  std::unique_lock gate(startGate, std::defer_lock);
  for (; awake < std::max(needed, std::min(useful, poolSize())); ++awake) {
    if (asleep != 0) {
      --asleep;
      ++wakeCalls;
      workerWoken.notify_one();
      continue;
    }
    if (!gate)
      gate.lock();
    auto run = [this] {
      {
        Lock opened(startGate);
      }
      serve();
    };
    // Failing that, whoever waits for the work will run it.
    if (!startThread(run))
      return;
  }
}

TaskQueue *ThreadPool::findWork() const {
  TaskQueue *found = nullptr;
  for (TaskQueue *queue : busy) {
    if (queue->threadsMissing() != 0)
      return queue;
    if (!found && queue->unclaimed() != 0)
      found = queue;
  }
  return found;
}

/// Lets go of the lock meanwhile. False if there was no work for a while.
bool ThreadPool::serveWhileCallsCome() {
  uint64_t seen = calls;
  mutex.unlock();
  bool inTime = true;
  for (auto deadline = Clock::now() + spinTime; inTime;) {
    inTime = spinForChange(calls, seen, deadline) && Clock::now() < deadline;
    seen = calls;
    if (severalBusy)
      break;
    TaskQueue *queue = onlyBusy;
    if (!queue || !queue->enter())
      continue;
    if (onlyBusy == queue && queue->work()) {
      deadline = Clock::now() + spinTime;
      inTime = true;
    }
    if (queue->leave()) {
      Lock settling(mutex);
      settle();
    }
  }
  mutex.lock();
  return inTime;
}

void ThreadPool::serve() {
  Lock lock(mutex);
  ownShare = ++started;
  for (bool maySpin = true;;) {
    if (TaskQueue *queue = findWork()) {
      queue->enter();
      lock.unlock();
      queue->work();
      lock.lock();
      queue->leave();
      settle();
      maySpin = true;
    } else if (maySpin && awake <= poolSize()) {
      maySpin = serveWhileCallsCome();
    } else {
      --awake;
      ++asleep;
      while (wakeCalls == 0)
        workerWoken.wait(lock);
      --wakeCalls;
      maySpin = true;
    }
  }
}

void ThreadPool::await(Marker marker) {
  if (marker.isReached())
    return;
  Lock lock(mutex);
  for (auto deadline = Clock::now() + spinTime; !marker.isReached();) {
    TaskQueue *blocker = marker.queue;
    while (!blocker->running)
      blocker = blocker->entries.front().task.awaited.queue;
    uint64_t seen = changes;
    if (blocker->unclaimed() != 0) {
      blocker->enter();
      ++blocker->guests;
      lock.unlock();
      blocker->work();
      lock.lock();
      --blocker->guests;
      blocker->leave();
      settle();
      deadline = Clock::now() + spinTime;
      continue;
    }
    lock.unlock();
    spinForChange(changes, seen, deadline);
    lock.lock();
    ++sleepingWaiters;
    progressed.wait(lock, [&] { return changes != seen; });
    --sleepingWaiters;
  }
}

} // namespace mgpu
