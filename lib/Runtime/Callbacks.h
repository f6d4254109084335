// Host functions that run behind a stream's work. The driver's own would stall
// the stream and could not call it, so a thread of ours polls an event for
// each. Thread safe.

#ifndef MGPU_RUNTIME_CALLBACKS_H
#define MGPU_RUNTIME_CALLBACKS_H

#include "Runtime/Streams.h"
#include "mgpu/Stream.h"

#include <condition_variable>
#include <map>

namespace mgpu {

class Callbacks {
public:
  /// `report` is told when the work before a callback has failed.
  Callbacks(Devices &devices, Scheduler &scheduler, Streams &streams,
            std::function<void(const Error &)> report)
      : devices(devices), scheduler(scheduler), streams(streams),
        report(std::move(report)) {}

  void add(MgpuCallback function, void *userData, void *stream);
  /// Waits for those that the device has now. A callback itself does not wait.
  void finish(const Device &device);
  /// Starts no more.
  void stop();

private:
  struct Entry {
    uint64_t number;
    MgpuCallback function;
    void *userData;
    backend::Event event;
  };
  using Key = std::pair<Device *, backend::Stream>;

  [[noreturn]] void serve();
  bool runIfReady(Device &device, const Entry &entry);

  Devices &devices;
  Scheduler &scheduler;
  Streams &streams;
  const std::function<void(const Error &)> report;
  EventPool events;
  /// For the callbacks' thread alone.
  bool isRelaxed = false;

  std::mutex mutex;
  std::condition_variable changed;
  /// None is empty. An entry stays until it has run.
  std::map<Key, std::deque<Entry>> lines;
  uint64_t added = 0;
  bool isStarted = false;
  std::atomic<bool> isStopped = false;
};

} // namespace mgpu

#endif
