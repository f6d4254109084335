#include "SimulatedQueues.h"

#include <algorithm>
#include <chrono>
#include <thread>

using namespace mgpu::test;
using namespace std::chrono_literals;

// At most 1,024 items, or 64 MiB of held memory, are left waiting.
constexpr size_t maxBacklog = 1024;
constexpr size_t bytesPerWeight = 64 << 10;

bool Marker::reached() const { return !queue || queue->finished >= position; }

Marker mgpu::test::tailOf(const QueueRef &queue) {
  return {queue, queue->finished + queue->items.size()};
}

void SimulatedQueues::enqueue(const QueueRef &queue, Work work,
                              size_t heldBytes) {
  push(queue, {{}, std::move(work), 1 + heldBytes / bytesPerWeight});
}

void SimulatedQueues::enqueueWait(const QueueRef &queue, Marker marker) {
  if (!marker.reached())
    push(queue, {std::move(marker), {}, 1});
}

void SimulatedQueues::push(const QueueRef &queue, Queue::Item item) {
  // Room is made first, so that the newest work is always late.
  while (backlog >= maxBacklog && stepAny() == Progress::Done)
    continue;
  if (queue->items.empty())
    busy.push_back(queue);
  backlog += item.weight;
  queue->items.push_back(std::move(item));
}

/// Tries the head of a busy queue, or else the item that holds it up.
Progress SimulatedQueues::step(Queue *queue) {
  while (!queue->items.front().after.reached())
    queue = queue->items.front().after.queue.get();

  Queue::Item &item = queue->items.front();
  if (Progress progress = item.work ? item.work() : Progress::Done;
      progress != Progress::Done)
    return progress;

  backlog -= item.weight;
  queue->items.pop_front();
  ++queue->finished;
  if (queue->items.empty())
    busy.erase(std::ranges::find(busy, queue, &QueueRef::get));
  return Progress::Done;
}

/// Finishes one item of a random queue, if any can finish.
Progress SimulatedQueues::stepAny() {
  Progress best = Progress::Blocked;
  size_t first = random() >> 1;
  for (size_t i = 0; i < busy.size() && best != Progress::Done; ++i)
    best = std::min(best, step(busy[(first + i) % busy.size()].get()));
  return best;
}

/// Gets as close to the marker as is possible without sleeping.
Progress SimulatedQueues::advance(const Marker &marker) {
  // Chosen once: a choice at every step would let any long wait run everything.
  bool runOthers = oneIn(2);
  while (!marker.reached()) {
    bool tryAnother =
        (runOthers && oneIn(2)) || step(marker.queue.get()) != Progress::Done;
    if (Progress other = tryAnother ? stepAny() : Progress::Done;
        other != Progress::Done)
      return other;
  }
  if (runOthers && oneIn(2))
    stepAny();
  return Progress::Done;
}

bool SimulatedQueues::query(const Marker &marker) {
  if (!marker.reached() && oneIn(4))
    advance(marker);
  return marker.reached();
}

bool SimulatedQueues::wait(const Marker &marker, std::mutex &held) {
  using Clock = std::chrono::steady_clock;
  Clock::time_point deadline;
  uint64_t finished = UINT64_MAX;
  while (!marker.reached()) {
    Progress progress = advance(marker);
    if (progress == Progress::Done)
      break;
    if (progress == Progress::Running || finished != marker.queue->finished)
      deadline = Clock::now() + 2s;
    else if (Clock::now() > deadline)
      return false;
    finished = marker.queue->finished;
    held.unlock();
    std::this_thread::sleep_for(100us);
    held.lock();
  }
  return true;
}

std::vector<Marker> SimulatedQueues::tails(int device) const {
  std::vector<Marker> markers;
  for (const QueueRef &queue : busy)
    if (queue->device == device)
      markers.push_back(tailOf(queue));
  return markers;
}

size_t SimulatedQueues::pending() const {
  size_t count = 0;
  for (const QueueRef &queue : busy)
    count += queue->items.size();
  return count;
}
