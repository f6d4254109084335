#include "Runtime/Ops/Callbacks.h"

#include "Support/Threads.h"

#include <algorithm>
#include <cstdio>

namespace mgpu {

/// The pause between two looks doubles from the first to the second.
static constexpr std::chrono::microseconds shortestPause{10}, longestPause{500};

static thread_local bool runsCallbacks = false;

void Callbacks::add(MgpuCallback function, void *userData, void *stream) {
  if (!function)
    refuse("the callback is null");
  Target target = resources.target(stream);
  target.stream.requireRunning("a callback");
  Fence fence = target.queue.fence(target.stream);
  Lock lock(mutex);
  if (!isStarted && !startThread([this] { serve(); }))
    fail(Failure::Unavailable,
         "the system will not start a thread for callbacks");
  isStarted = true;
  pending[&target.stream].push_back(
      {++addedCount, function, userData, std::move(fence)});
  changed.notify_all();
}

bool Callbacks::runIfReady(const Stream &stream, const Entry &entry) {
  std::optional<Error> failure;
  bool isReady = true;
  try {
    isReady = entry.fence.isFinished();
    if (isReady && stream.device.checker())
      entry.fence.synchronize();
  } catch (const Error &error) {
    failure = error;
  }
  resources.devices.restoreThread();
  if (!isReady || isStopped)
    return false;
  // After a fault it still runs, or whoever waits for it would hang.
  if (failure && failure->failure != Failure::DriverGone)
    reporter.report("mgpuStreamAddCallback", *failure);
  Devices::exchangeCurrent(stream.device.info.ordinal);
  if (isMapped(reinterpret_cast<Address>(entry.function)))
    entry.function(entry.userData);
  else
    std::fputs("mgpu: a callback's code was unloaded before it could run; call "
               "mgpuDeviceSynchronize first\n",
               stderr);
  return true;
}

void Callbacks::serve() {
  runsCallbacks = true;
  Lock lock(mutex);
  for (auto pause = shortestPause;;) {
    while (pending.empty() || isStopped)
      changed.wait(lock);
    bool anyRan = false;
    // Only this thread erases, so the iterator holds while the lock is let go.
    for (auto next = pending.begin(); next != pending.end();) {
      auto &[stream, entries] = *next;
      const Entry &first = entries.front();
      lock.unlock();
      bool ran = runIfReady(*stream, first);
      lock.lock();
      if (ran) {
        anyRan = true;
        entries.pop_front();
        resources.devices.restoreThread();
        changed.notify_all();
      }
      next = entries.empty() ? pending.erase(next) : std::next(next);
    }
    pause = anyRan ? shortestPause : std::min(2 * pause, longestPause);
    if (!anyRan)
      changed.wait_for(lock, pause);
  }
}

bool Callbacks::finish(DeviceSet devices, Deadline deadline) {
  Lock lock(mutex);
  auto isAwaited = [&, last = addedCount](const auto &ofStream) {
    return (devices & bitOf(ofStream.first->device)) &&
           ofStream.second.front().number <= last;
  };
  bool hasWaited = false;
  for (;
       !runsCallbacks && !isStopped && std::ranges::any_of(pending, isAwaited);
       hasWaited = true)
    if (changed.wait_until(lock, deadline) == std::cv_status::timeout)
      return false;
  return hasWaited;
}

void Callbacks::stop() {
  Lock lock(mutex);
  isStopped = true;
  changed.notify_all();
}

} // namespace mgpu
