// Gathers what the host and the devices did, and passes it to the sink on a
// thread of its own. Thread safe, and lives as long as the process.

#ifndef MGPU_RUNTIME_TRACE_TRACER_H
#define MGPU_RUNTIME_TRACE_TRACER_H

#include "Runtime/Trace/EventClock.h"
#include "Runtime/Trace/Span.h"

#include <condition_variable>

namespace mgpu::trace {

class Tracer {
public:
  /// Past this many, the thread that adds a record passes them on itself.
  static constexpr size_t backlogLimit = 32768;

  /// Fails if the trace's file cannot be written.
  Tracer(const Settings &settings, Devices &devices);

  /// For a device that was just opened. One thread at a time may call it.
  void attach(Device &device);
  /// Null unless work is to be timed with events.
  EventClock *eventClock() { return usesEvents ? &events : nullptr; }

  void add(const HostSpan &span);
  /// Quick enough for a caller that holds a spin lock.
  void add(const MemorySample &sample);

  /// Takes the last device times, while the driver is still there. It does not
  /// wait for work, and gives up on a driver that hangs.
  void stopClocks();
  /// Only the first call counts, and nothing is traced after it.
  void finish(const std::string &leaks);

  const bool marksRanges;

private:
  void startClocks(Device &first);
  void receive(std::span<const backend::Activity> activities, size_t lost);
  void passOn();
  void serve();
  int nameThread();
  int threadId();

  Devices &devices;
  const bool hasSink;
  EventClock events{std::bind_front(&Tracer::receive, this)};
  std::atomic<bool> usesEvents = false;
  backend::ActivityFeed *feed = nullptr;

  SpinLock backlogMutex;
  std::vector<HostSpan> spans;
  std::vector<MemorySample> samples;

  /// Comes before the other, and is never held in a call of the driver.
  std::mutex mutex;
  /// Null once it has finished.
  std::unique_ptr<Sink> sink;
  std::vector<HostSpan> passedSpans;
  std::vector<MemorySample> passedSamples;
  Ending ending;
  enum { Unstarted, Running, Stopping, Stopped } state = Unstarted;
  std::condition_variable stateChanged;
};

} // namespace mgpu::trace

#endif
