// Gathers what the host and the devices did, and passes it to the sink on a
// thread of its own. Thread safe, and lives as long as the process.

#ifndef MGPU_RUNTIME_OBSERVE_TRACER_H
#define MGPU_RUNTIME_OBSERVE_TRACER_H

#include "Runtime/Observe/EventClock.h"
#include "Runtime/Observe/KernelNames.h"
#include "Runtime/Observe/Sink.h"

#include <condition_variable>

namespace mgpu::trace {

class Tracer {
public:
  /// Fails if the trace's file cannot be written.
  Tracer(const Settings &settings, Devices &devices);

  void attach(Device &device);
  void noteLoaded(std::string_view image, const backend::Module &module);
  void add(HostSpan span);
  void add(const MemorySample &sample);
  /// It does not wait for work, and gives up on a driver that hangs.
  void stopClocks();
  void finish(const std::string &leaks);

  const bool marksRanges;
  /// For work that the vendor's profiler does not record.
  EventClock events{std::bind_front(&Tracer::receive, this)};
  std::atomic<bool> usesEvents = false;

private:
  void startClocks(Device &first);
  void receive(std::span<const backend::Activity> activities, size_t lost);
  void passOn() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);
  void serve();
  int threadId();

  Devices &devices;
  const bool hasSink;

  Mutex attachMutex ABSL_ACQUIRED_BEFORE(mutex);
  std::atomic<DeviceSet> attached = 0;
  backend::ActivityFeed *feed = nullptr;

  /// Never held in a call of the driver.
  Mutex mutex ABSL_ACQUIRED_BEFORE(backlogMutex);
  /// Null once it has finished.
  std::unique_ptr<Sink> sink ABSL_GUARDED_BY(mutex);
  Ending ending ABSL_GUARDED_BY(mutex);
  KernelNames kernelNames ABSL_GUARDED_BY(mutex);
  enum State { Unstarted, Running, Stopping, Stopped };
  /// Changed under `mutex`.
  std::atomic<State> state = Unstarted;
  std::condition_variable_any stateChanged;

  SpinLock backlogMutex;
  std::vector<HostSpan> spans ABSL_GUARDED_BY(backlogMutex);
  std::vector<MemorySample> samples ABSL_GUARDED_BY(backlogMutex);
};

} // namespace mgpu::trace

#endif
