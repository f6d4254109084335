#include "Runtime/EventPool.h"

namespace mgpu {

backend::Event EventPool::acquire(Device &device, bool isTimed) {
  std::unique_lock lock(mutex);
  backend::Event event = nullptr;
  if (auto &resting = released[isTimed][&device];
      !isTimed && resting.size() > quarantine) {
    event = resting.front();
    resting.pop_front();
  } else {
    lock.unlock();
    event = device.queues().createEvent(isTimed);
    lock.lock();
  }
  states[event] = {&device, isTimed, /*released=*/false};
  return event;
}

MGPU_ASIDE void EventPool::release(const void *handle) {
  std::lock_guard lock(mutex);
  auto found = states.find(handle);
  if (found == states.end() || found->second.released)
    return;
  found->second.released = true;
  Device *device = found->second.device;
  bool isTimed = found->second.isTimed;
  auto &resting = released[isTimed][device];
  resting.push_back(static_cast<backend::Event>(const_cast<void *>(handle)));
  while (resting.size() > (isTimed ? quarantine : capacity)) {
    device->queues().destroy(resting.front());
    states.erase(resting.front());
    resting.pop_front();
  }
}

Device *EventPool::deviceOf(const void *handle) {
  std::lock_guard lock(mutex);
  auto found = states.find(handle);
  return found == states.end() ? nullptr : found->second.device;
}

Device *EventPool::deviceOfTimed(const void *handle) {
  std::lock_guard lock(mutex);
  auto found = states.find(handle);
  return found == states.end() || !found->second.isTimed ||
                 found->second.released
             ? nullptr
             : found->second.device;
}

} // namespace mgpu
