#include "Runtime/Order/EventPool.h"

#include <utility>

namespace mgpu {

/// A token may have a second user, which waits for the event and destroys it
/// again. So an event rests behind this many others, and until its work is
/// done.
static constexpr size_t eventRestLength = 64;
/// A timed event is never reused, so that it has no earlier record.
static constexpr size_t timedRestLength = 256;

backend::Event EventPool::reuse(Device &device) {
  Lock lock(mutex);
  std::deque<backend::Event> &resting = released[&device];
  if (resting.size() <= eventRestLength)
    return nullptr;
  Event oldest = events.at(resting.front());
  resting.pop_front();
  lock.unlock();
  bool isFinished = oldest.stream && oldest.stream->isOwn &&
                    oldest.stream->timeline.isFinished(oldest.position);
  if (!isFinished)
    attempt([&] { isFinished = device.queues().isDone(oldest.handle); });
  if (isFinished)
    return oldest.handle;
  lock.lock();
  // The newest keep their rest.
  resting.insert(resting.end() - std::min(eventRestLength, resting.size()),
                 oldest.handle);
  return nullptr;
}

backend::Event EventPool::acquire(Device &device, bool isTimed) {
  backend::Event handle = isTimed ? nullptr : reuse(device);
  if (!handle)
    handle = device.queues().createEvent(isTimed);
  Lock lock(mutex);
  events[handle] = {&device, handle, /*isOwn=*/true, isTimed};
  return handle;
}

bool EventPool::release(const void *handle) {
  Lock lock(mutex);
  auto found = events.find(handle);
  if (found == events.end())
    return false;
  Event &event = found->second;
  if (!std::exchange(event.isReleased, true))
    (event.isTimed ? releasedTimed : released[event.device])
        .push_back(event.handle);
  if (releasedTimed.size() > timedRestLength) {
    Event oldest = events.extract(releasedTimed.front()).mapped();
    releasedTimed.pop_front();
    lock.unlock();
    cleanUp([&] { oldest.device->queues().destroy(oldest.handle); });
  }
  return true;
}

std::optional<Event> EventPool::find(const void *handle) {
  Lock lock(mutex);
  auto found = events.find(handle);
  return found == events.end() ? std::nullopt : std::optional(found->second);
}

void EventPool::noteRecord(backend::Event handle, Stream &stream,
                           Position position) {
  Lock lock(mutex);
  if (auto found = events.find(handle); found != events.end()) {
    found->second.stream = &stream;
    found->second.position = position;
    found->second.kernel = stream.timeline.latestKernel();
  }
}

} // namespace mgpu
