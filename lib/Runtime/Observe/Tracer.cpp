#include "Runtime/Observe/Tracer.h"

#include "Support/Threads.h"

#include <pthread.h>
#include <utility>

namespace mgpu::trace {

/// A crash loses the host's last interval, and the profiler's last second.
static constexpr std::chrono::milliseconds passInterval{20};
static constexpr int passesBetweenFlushes = 50;
static constexpr std::chrono::seconds longestStop{5};
/// Past this many records, the thread that adds one passes them on itself.
static constexpr size_t backlogLimit = 32768;

Tracer::Tracer(const Settings &settings, Devices &devices)
    : marksRanges(settings.marksRanges), devices(devices),
      hasSink(!settings.trace.empty()) {
  if (settings.trace == "summary")
    sink = makeSummary(settings.rank);
  else if (hasSink)
    sink = makeTimeline(settings.trace, settings.rank);
}

void Tracer::startClocks(Device &first) {
  std::string clock = "events";
  try {
    feed = first.startActivityFeed(std::bind_front(&Tracer::receive, this));
    clock = feed ? feed->product() : clock;
  } catch (const Error &error) {
    clock += concat(", since ", error.what());
  }
  Lock lock(mutex);
  if (!startThread([this] { serve(); }))
    fail(Failure::Unavailable,
         "the system will not start a thread for MGPU_TRACE");
  state = Running;
  ending.clock = clock;
  usesEvents = !feed;
}

void Tracer::attach(Device &device) {
  if (attached & bitOf(device))
    return;
  Lock attaching(attachMutex);
  Lock lock(mutex);
  if (sink && !(attached & bitOf(device))) {
    sink->nameDevice(device.info.ordinal, describe(device));
    lock.unlock();
    if (state == Unstarted)
      startClocks(device);
    if (usesEvents)
      events.attach(device);
  }
  attached |= bitOf(device);
}

int Tracer::threadId() {
  // A forked child has another tracer, and another id.
  static thread_local std::pair<const Tracer *, int> known;
  if (known.first == this)
    return known.second;
  known = {this, gettid()};
  char name[16] = {};
  pthread_getname_np(pthread_self(), name, sizeof name);
  Lock lock(mutex);
  if (sink)
    sink->nameThread(known.second, name);
  return known.second;
}

void Tracer::noteLoaded(std::string_view image, const backend::Module &module) {
  const size_t hash = std::hash<std::string_view>()(image);
  Lock lock(mutex);
  for (const std::string &name : module.kernelNames) {
    auto place = module.places.find(name);
    kernelNames.noteLoaded(name, hash,
                           place == module.places.end() ? "" : place->second);
  }
}

void Tracer::add(HostSpan span) {
  if (!hasSink)
    return;
  span.thread = threadId();
  Lock backlogLock(backlogMutex);
  spans.push_back(span);
  if (spans.size() + samples.size() < backlogLimit)
    return;
  backlogLock.unlock();
  Lock lock(mutex);
  passOn();
}

void Tracer::add(const MemorySample &sample) {
  Lock lock(backlogMutex);
  if (hasSink)
    samples.push_back(sample);
}

void Tracer::receive(std::span<const backend::Activity> activities,
                     size_t lost) {
  Lock lock(mutex);
  ending.lostActivities += lost;
  if (!sink)
    return;
  for (backend::Activity activity : activities) {
    const std::string label = kernelNames.labelOf(activity);
    activity.name = label.empty() ? activity.name : label;
    sink->add(activity);
  }
}

void Tracer::passOn() {
  Lock lock(backlogMutex);
  std::vector<HostSpan> newSpans = std::exchange(spans, {});
  std::vector<MemorySample> newSamples = std::exchange(samples, {});
  lock.unlock();
  if (!sink)
    return;
  for (const HostSpan &span : newSpans)
    sink->add(span);
  for (const MemorySample &sample : newSamples)
    sink->add(sample);
  sink->save();
}

void Tracer::serve() {
  Lock lock(mutex);
  for (int pass = 1; state != Stopped; ++pass) {
    bool isLast = stateChanged.wait_for(lock, passInterval,
                                        [&] { return state == Stopping; });
    lock.unlock();
    if (!feed)
      events.collect(isLast);
    else if (isLast)
      feed->stop();
    else if (pass % passesBetweenFlushes == 0)
      feed->flush();
    devices.restoreThread();
    lock.lock();
    passOn();
    if (isLast)
      state = Stopped;
  }
  stateChanged.notify_all();
}

void Tracer::stopClocks() {
  usesEvents = false;
  Lock lock(mutex);
  if (state != Running)
    return;
  state = Stopping;
  stateChanged.notify_all();
  stateChanged.wait_for(lock, longestStop, [&] { return state == Stopped; });
}

void Tracer::finish(const std::string &leaks) {
  stopClocks();
  Lock lock(mutex);
  passOn();
  ending.leaks = leaks;
  if (sink)
    std::exchange(sink, nullptr)->finish(ending);
}

} // namespace mgpu::trace
