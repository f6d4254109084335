#include "Runtime/Callbacks.h"

#include "Support/Threads.h"
#include "Support/Undo.h"

#include <algorithm>

namespace mgpu {

/// The pause between two looks doubles from the first to the second.
static constexpr std::chrono::microseconds shortestPause{10}, longestPause{500};

static thread_local bool runsCallbacks = false;

void Callbacks::add(MgpuCallback function, void *userData, void *stream) {
  if (!function)
    refuse("the callback is null");
  Target target = streams.resolve(stream);
  requireRunning(target, "a callback");
  backend::Event event = events.acquire(target.device);
  Undo giveBack([&] { attempt([&] { events.release(event); }); });
  scheduler.submit(target, Work{}, [&] {
    target.device.queues().record(event, target.handle);
  });

  std::lock_guard lock(mutex);
  auto run = [](void *self) -> void * {
    static_cast<Callbacks *>(self)->serve();
  };
  if (!isStarted && !startThread(run, this))
    fail(Failure::Unavailable,
         "the system will not start a thread for callbacks");
  isStarted = true;
  lines[{&target.device, target.handle}].push_back(
      {++added, function, userData, event});
  changed.notify_all();
}

bool Callbacks::runIfReady(Device &device, const Entry &entry) {
  std::optional<Error> failure;
  bool isReady = true;
  try {
    // Or else asking would spoil a capture that another thread has open.
    if (!isRelaxed && device.graphs())
      device.graphs()->relaxRules();
    isRelaxed = true;
    isReady = device.queues().isDone(entry.event);
    if (isReady)
      events.release(entry.event);
  } catch (const Error &error) {
    failure = error;
  }
  devices.restoreThread();
  if (!isReady || isStopped)
    return false;
  // It still runs, or whoever waits for it would hang.
  if (failure)
    report(*failure);
  Devices::exchangeCurrent(device.info.ordinal);
  entry.function(entry.userData);
  return true;
}

void Callbacks::serve() {
  runsCallbacks = true;
  std::unique_lock lock(mutex);
  for (auto pause = shortestPause;;) {
    changed.wait(lock, [&] { return !lines.empty() && !isStopped; });
    bool anyRan = false;
    // Only this thread erases, so the iterator holds while the lock is let go.
    for (auto line = lines.begin(); line != lines.end();) {
      Entry first = line->second.front();
      lock.unlock();
      bool ran = runIfReady(*line->first.first, first);
      lock.lock();
      if (ran) {
        anyRan = true;
        line->second.pop_front();
        changed.notify_all();
      }
      line = line->second.empty() ? lines.erase(line) : std::next(line);
    }
    pause = anyRan ? shortestPause : std::min(2 * pause, longestPause);
    if (!anyRan)
      changed.wait_for(lock, pause);
  }
}

void Callbacks::finish(const Device &device) {
  if (runsCallbacks)
    return;
  std::unique_lock lock(mutex);
  changed.wait(lock, [&, last = added] {
    return isStopped || std::ranges::none_of(lines, [&](const auto &line) {
             return line.first.first == &device &&
                    line.second.front().number <= last;
           });
  });
}

void Callbacks::stop() {
  std::lock_guard lock(mutex);
  isStopped = true;
  changed.notify_all();
}

} // namespace mgpu
