#include "Backend/Cpu/Engine.h"

#include "Support/Error.h"

#include <algorithm>
#include <csignal>
#include <pthread.h>
#include <sched.h>
#include <utility>

namespace mgpu::backend::cpu {

/// Waking a thread costs tens of microseconds, so one stays up for longer than
/// the gap between two launches.
static constexpr std::chrono::microseconds spinTime{200};
static constexpr uint64_t longestBacklog = 4096;

void Fault::record(const std::string &what) {
  std::lock_guard lock(mutex);
  if (!set)
    cause = what;
  set = true;
}

void Fault::throwIfHappened() const {
  if (set)
    fail(Failure::KernelFault, cause);
}

/// The share that a thread starts with. The host's threads have the first.
static thread_local uint64_t ownShare = 0;

Parts::Parts(const Task &task, uint64_t cores, const Fault &fault)
    : fault(fault), shares(task.order == Task::Any
                               ? std::clamp<uint64_t>(task.partCount, 1, cores)
                               : 1),
      divisor(task.order == Task::Any ? 3 : UINT64_MAX) {
  uint64_t end = 0;
  for (size_t i = 0; i < shares.size(); ++i) {
    shares[i].next.store(end, std::memory_order_relaxed);
    shares[i].end = end += (task.partCount - end) / (shares.size() - i);
  }
}

bool Parts::claim(uint64_t &begin, uint64_t &end) {
  for (size_t i = 0, first = ownShare; i < shares.size() && !exhausted; ++i) {
    Share &share = shares[(first + i) % shares.size()];
    for (begin = share.next; begin < share.end && !fault.happened();) {
      end = begin + std::max<uint64_t>((share.end - begin) / divisor, 1);
      if (share.next.compare_exchange_weak(begin, end))
        return true;
    }
  }
  if (!exhausted)
    exhausted = true;
  return false;
}

uint64_t Parts::unclaimed() const {
  if (exhausted || fault.happened())
    return 0;
  return shares.size() == 1 ? shares[0].end - shares[0].next : shares.size();
}

static uint64_t countCores() {
  cpu_set_t allowed{};
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
    return CPU_COUNT(&allowed);
  return std::max(std::thread::hardware_concurrency(), 1U);
}

/// The thread blocks signals from birth, so it takes none meant for the host.
static bool startThread(void *(*run)(void *), void *argument) {
  sigset_t blocked{}, before{};
  sigfillset(&blocked);
  for (int signal : {SIGSEGV, SIGBUS, SIGPROF})
    sigdelset(&blocked, signal);
  pthread_sigmask(SIG_SETMASK, &blocked, &before);
  pthread_t thread{};
  bool started = pthread_create(&thread, nullptr, run, argument) == 0;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (started)
    pthread_detach(thread);
  return started;
}

/// How many more threads the entry needs to be sure of progress.
static uint64_t threadsMissing(const Queue::Entry &entry) {
  return std::min(entry.parts.unclaimed(),
                  entry.threadsWanted -
                      std::min(entry.threads, entry.threadsWanted));
}

Engine::Engine() : cores(countCores()) {}

void Engine::submit(Queue &queue, Task task) {
  Lock lock(mutex);
  if (task.partCount != 0 && queue.entries.size() >= longestBacklog) {
    Marker half{&queue, queue.queued - longestBacklog / 2};
    lock.unlock();
    await(half);
    lock.lock();
  }
  queue.entries.emplace_back(std::move(task), cores, queue.fault);
  ++queue.queued;
  if (queue.entries.size() == 1) {
    busy.push_back(&queue);
    settle(/*isNew=*/true);
  }
}

void Engine::addThread(Queue &queue) {
  Lock lock(mutex);
  Queue::Entry &entry = queue.entries.front();
  entry.threadsWanted = std::min(
      std::max(entry.threadsWanted, entry.threads) + 1, maxThreadsOfTask);
  settle(/*isNew=*/true);
}

Marker Engine::mark(Queue &queue) {
  Lock lock(mutex);
  return {&queue, queue.queued};
}

std::vector<Marker> Engine::markDevice(const Fault &fault) {
  Lock lock(mutex);
  std::vector<Marker> markers;
  for (Queue *queue : busy)
    if (&queue->fault == &fault)
      markers.push_back({queue, queue->queued});
  return markers;
}

/// Retires what has finished, and finds threads for what that makes ready.
void Engine::settle(bool isNew) {
  for (bool again = true; std::exchange(again, false);) {
    for (Queue *queue : busy) {
      for (auto &entries = queue->entries;
           !entries.empty() && entries.front().threads == 0 &&
           entries.front().parts.unclaimed() == 0 &&
           entries.front().task.awaited.isReached();
           again = true) {
        entries.pop_front();
        ++queue->completed;
        isNew = true;
      }
    }
  }
  // Every idle thread takes the lock when it hears of a change.
  if (!isNew)
    return;
  std::erase_if(busy, [](Queue *queue) { return queue->entries.empty(); });
  ++changes;
  if (sleepingWaiters != 0)
    progressed.notify_all();
  wakeWorkers();
}

void Engine::wakeWorkers() {
  uint64_t needed = working;
  uint64_t useful = working;
  for (Queue *queue : busy) {
    needed += threadsMissing(queue->entries.front());
    useful += std::min(queue->entries.front().parts.unclaimed(), cores);
  }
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
    auto run = [](void *self) -> void * {
      auto &engine = *static_cast<Engine *>(self);
      {
        std::lock_guard opened(engine.startGate);
      }
      engine.serve();
      return nullptr;
    };
    // Failing that, whoever waits for the work will run it.
    if (!startThread(run, this))
      return;
  }
}

Queue *Engine::findWork() const {
  Queue *found = nullptr;
  for (Queue *queue : busy) {
    if (threadsMissing(queue->entries.front()) != 0)
      return queue;
    if (!found && queue->entries.front().parts.unclaimed() != 0)
      found = queue;
  }
  return found;
}

/// Works on the queue's first task until all its parts are claimed.
void Engine::join(Queue &queue, Lock &lock) {
  Queue::Entry &entry = queue.entries.front();
  ++entry.threads;
  lock.unlock();
  try {
    entry.task.run(entry.parts);
  } catch (const std::exception &error) {
    queue.fault.record(error.what());
  }
  lock.lock();
  --entry.threads;
}

/// Says whether anything changed in time.
bool Engine::spinForChange(Lock &lock, Clock::time_point deadline) {
  uint64_t seen = changes;
  lock.unlock();
  for (int tries = 1; changes == seen && Clock::now() < deadline; ++tries) {
    relax();
    if (tries % 512 == 0)
      std::this_thread::yield();
  }
  lock.lock();
  return changes != seen;
}

void Engine::serve() {
  Lock lock(mutex);
  ownShare = ++started;
  for (auto deadline = Clock::now() + spinTime;;) {
    if (Queue *queue = findWork()) {
      ++working;
      join(*queue, lock);
      --working;
      settle();
      deadline = Clock::now() + spinTime;
    } else if (awake <= poolSize() && Clock::now() < deadline) {
      spinForChange(lock, deadline);
    } else {
      --awake;
      ++asleep;
      workerWoken.wait(lock, [&] { return wakeCalls != 0; });
      --wakeCalls;
      deadline = Clock::now() + spinTime;
    }
  }
}

void Engine::await(Marker marker) {
  if (marker.isReached())
    return;
  Lock lock(mutex);
  for (auto deadline = Clock::now() + spinTime; !marker.isReached();) {
    Queue *blocker = marker.queue;
    while (!blocker->entries.front().task.awaited.isReached())
      blocker = blocker->entries.front().task.awaited.queue;
    if (blocker->entries.front().parts.unclaimed() != 0) {
      join(*blocker, lock);
      settle();
      deadline = Clock::now() + spinTime;
    } else if (!spinForChange(lock, deadline)) {
      ++sleepingWaiters;
      progressed.wait(lock);
      --sleepingWaiters;
    }
  }
}

} // namespace mgpu::backend::cpu
