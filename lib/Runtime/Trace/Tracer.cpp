#include "Runtime/Trace/Tracer.h"

#include "Support/Threads.h"

#include <pthread.h>

namespace mgpu::trace {

/// A crash loses the host's last interval, and the profiler's last second.
static constexpr std::chrono::milliseconds passInterval{20};
static constexpr int passesBetweenFlushes = 50;
static constexpr std::chrono::seconds longestStop{5};
static constexpr size_t lookAhead = 8;

MGPU_ASIDE void Span::begin(HostSpan::Kind kind, const char *name) {
  if (tracer->marksRanges)
    backend::pushRange(name);
  span = {.kind = kind, .name = name, .start = HostClock::now()};
}

MGPU_ASIDE void Span::end() noexcept {
  span.end = HostClock::now();
  tracer->add(span);
  if (tracer->marksRanges)
    backend::popRange();
}

Tracer::Tracer(const Settings &settings, Devices &devices)
    : marksRanges(settings.marksRanges), devices(devices),
      hasSink(!settings.trace.empty()) {
  if (settings.trace == "summary")
    sink = makeSummary(settings.rank);
  else if (hasSink)
    sink = makeTimeline(settings.trace, settings.rank);
  if (hasSink)
    HostClock::calibrate();
  // Touched now, so that no traced call pays for page faults.
  for (auto *backlog : {&spans, &passedSpans}) {
    backlog->resize(hasSink ? backlogLimit : 0);
    backlog->clear();
  }
}

void Tracer::startClocks(Device &first) {
  std::string clock = "events";
  try {
    feed = first.startActivityFeed(std::bind_front(&Tracer::receive, this));
    clock = feed ? feed->product() : clock;
  } catch (const Error &error) {
    clock += concat(", since ", error.what());
  }
  auto run = [](void *self) -> void * {
    static_cast<Tracer *>(self)->serve();
    return nullptr;
  };
  std::lock_guard lock(mutex);
  if (!startThread(run, this))
    fail(Failure::Unavailable,
         "the system will not start a thread for MGPU_TRACE");
  state = Running;
  ending.clock = clock;
  usesEvents = !feed;
}

void Tracer::attach(Device &device) {
  std::unique_lock lock(mutex);
  if (!sink)
    return;
  sink->nameDevice(device.info.ordinal, describe(device));
  bool isFirst = state == Unstarted;
  lock.unlock();
  if (isFirst)
    startClocks(device);
  if (usesEvents)
    events.attach(device);
}

MGPU_ASIDE int Tracer::nameThread() {
  int thread = gettid();
  char name[16] = {};
  pthread_getname_np(pthread_self(), name, sizeof name);
  std::lock_guard lock(mutex);
  if (sink)
    sink->nameThread(thread, name);
  return thread;
}

int Tracer::threadId() {
  // A forked child has another tracer, and another id.
  static thread_local std::pair<const Tracer *, int> known;
  if (known.first != this)
    known = {this, nameThread()};
  return known.second;
}

void Tracer::add(const HostSpan &span) {
  if (!hasSink)
    return;
  int thread = threadId();
  std::unique_lock backlogLock(backlogMutex);
  spans.emplace_back(span).thread = thread;
  // The other thread read this memory last, and the lock would wait for it.
  if (spans.size() + lookAhead < spans.capacity())
    __builtin_prefetch(&spans.back() + lookAhead, /*rw=*/1);
  if (spans.size() + samples.size() < backlogLimit)
    return;
  backlogLock.unlock();
  std::lock_guard lock(mutex);
  passOn();
}

MGPU_ASIDE void Tracer::add(const MemorySample &sample) {
  std::lock_guard lock(backlogMutex);
  if (hasSink)
    samples.push_back(sample);
}

void Tracer::receive(std::span<const backend::Activity> activities,
                     size_t lost) {
  std::lock_guard lock(mutex);
  ending.lostActivities += lost;
  if (sink)
    for (const backend::Activity &activity : activities)
      sink->add(activity);
}

/// Needs the lock.
MGPU_ASIDE void Tracer::passOn() {
  {
    std::lock_guard lock(backlogMutex);
    spans.swap(passedSpans);
    samples.swap(passedSamples);
  }
  if (sink) {
    for (const HostSpan &span : passedSpans)
      sink->add(span);
    for (const MemorySample &sample : passedSamples)
      sink->add(sample);
    sink->save();
  }
  passedSpans.clear();
  passedSamples.clear();
}

void Tracer::serve() {
  std::unique_lock lock(mutex);
  bool isRelaxed = false;
  for (int pass = 1; state != Stopped; ++pass) {
    bool isLast = stateChanged.wait_for(lock, passInterval,
                                        [&] { return state == Stopping; });
    lock.unlock();
    // Or else asking would spoil a capture that another thread has open.
    for (Device *device : devices.opened())
      if (!feed && !isRelaxed && device->graphs())
        isRelaxed = attempt([&] { device->graphs()->relaxRules(); });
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
  std::unique_lock lock(mutex);
  if (state != Running)
    return;
  state = Stopping;
  stateChanged.notify_all();
  stateChanged.wait_for(lock, longestStop, [&] { return state == Stopped; });
}

void Tracer::finish(const std::string &leaks) {
  stopClocks();
  std::lock_guard lock(mutex);
  passOn();
  ending.leaks = leaks;
  if (sink)
    std::exchange(sink, nullptr)->finish(ending);
}

} // namespace mgpu::trace
