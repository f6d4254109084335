#include "Runtime/Graphs/Replayer.h"

#include "Support/Threads.h"
#include <absl/cleanup/cleanup.h>
#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

namespace mgpu {

namespace {

/// A graph takes as long to build as many launches, so a period must first have
/// held for this many.
constexpr uint32_t shortestStreak = 128;
/// A run is as many whole periods as make this many launches.
constexpr size_t shortestRun = 64;
constexpr size_t cachedRunsLimit = 16;
/// After so many launches with no sign of a period, it looks away for more.
constexpr int longestLook = 256, launchesSkipped = 2048;
/// A launch is held back for at most two of these.
constexpr std::chrono::microseconds tick{250};

struct RecordHead {
  const void *function;
  backend::Dim3 grid, block;
  int64_t sharedBytes;
};
} // namespace

static std::span<const size_t> paramSizesOf(const backend::Kernel &kernel) {
  return kernel.paramSizes ? *kernel.paramSizes : std::span<const size_t>();
}

void Replayer::Record::assign(const Operation::Launch &launch) {
  kernel = &launch.code;
  function = launch.function;
  std::span sizes = paramSizesOf(*kernel);
  RecordHead head{function, launch.shape.grid, launch.shape.block,
                  launch.shape.sharedBytes};
  bytes.resize(std::accumulate(sizes.begin(), sizes.end(), sizeof head));
  std::memcpy(bytes.data(), &head, sizeof head);
  char *at = bytes.data() + sizeof head;
  for (void **param = launch.shape.params; size_t size : sizes) {
    // Most have this size, which needs no call.
    if (size == sizeof(Address))
      std::memcpy(at, *param++, sizeof(Address));
    else
      std::memcpy(at, *param++, size);
    at += size;
  }
}

backend::Graphs::Step
Replayer::Record::step(std::vector<void *> &params) const {
  auto head = backend::readAt<RecordHead>(bytes, 0);
  params.clear();
  for (Address at = addressOf(bytes.data()) + sizeof head;
       size_t size : paramSizesOf(*kernel))
    params.push_back(pointerTo(std::exchange(at, at + size)));
  return {kernel,
          {.grid = head.grid,
           .block = head.block,
           .sharedBytes = head.sharedBytes,
           .params = params.empty() ? nullptr : params.data()}};
}

const Replayer::Record &Replayer::remember(const Operation::Launch &launch) {
  const uint32_t *before = &hashes[newest];
  newest = (newest + longestPeriod - 1) % longestPeriod;
  Record &record = history[newest];
  record.assign(launch);
  // No hash is 0, which stands for none.
  uint32_t hash = std::hash<std::string>()(record.bytes) | 1;
  uint32_t longest = 0;
  for (size_t i = 0; i < longestPeriod; ++i) {
    streaks[i] = before[i] == hash ? streaks[i] + 1 : 0;
    longest |= streaks[i];
  }
  static_assert(std::has_single_bit(shortestStreak));
  anyLongStreak = longest >= shortestStreak;
  fruitlessLaunches = longest < longestPeriod ? fruitlessLaunches + 1 : 0;
  hashes[newest] = hashes[newest + longestPeriod] = hash;
  hasHistory = true;
  return record;
}

void Replayer::forget() {
  if (!std::exchange(hasHistory, false))
    return;
  fruitlessLaunches = 0;
  hashes = {};
  streaks = {};
}

void Replayer::lookForRun() {
  Stream *stream = watched;
  if (!anyLongStreak || !stream->device.graphs())
    return;
  auto serve = [](void *self) -> void * {
    static_cast<Replayer *>(self)->watchClock();
  };
  hasClock = hasClock || startThread(serve, this);
  // A launch that is held back could miss the end of a capture.
  if (!hasClock || stream->isCapturing())
    return forget();

  size_t period = std::ranges::max_element(streaks) - streaks.begin() + 1;
  Run next{stream};
  while (next.records.size() < shortestRun)
    for (size_t age = period; age-- != 0;)
      next.records.push_back(history[(newest + age) % longestPeriod]);
  auto known = std::ranges::find_if(cache, [&](const Run &one) {
    return one.stream == stream && one.records == next.records;
  });
  if (known == cache.end())
    cache.push_front(std::move(next));
  else
    cache.splice(cache.begin(), cache, known);
  if (cache.size() > cachedRunsLimit)
    cache.pop_back();
  run = &cache.front();
  wasSubmitted = false;
  runStarted.notify_one();
}

/// Puts launches that the driver now has on their stream's timeline.
template <typename Records>
static void noteIssued(Stream &stream, const Records &records) {
  if (records.empty())
    return;
  Position position = stream.timeline.advance(/*isKernel=*/true);
  for (const auto &record : records)
    stream.timeline.recentKernels.note(record.function, position);
  stream.timeline.isHeldBack = false;
}

void Replayer::submitRun() {
  Stream &stream = *watched;
  Run &full = *run;
  wasSubmitted = attempt([&] {
    if (!full.graph) {
      std::vector<std::vector<void *>> params(full.records.size());
      std::vector<backend::Graphs::Step> steps(params.size());
      for (size_t i = 0; i < steps.size(); ++i)
        steps[i] = full.records[i].step(params[i]);
      full.graph = stream.device.graphs()->chain(steps);
    }
    full.graph->launch(stream.handle);
  });
  if (!wasSubmitted)
    return endRun();
  noteIssued(stream, full.records);
  held = 0;
  ++issueCount;
}

/// Issues the held launches one by one. Those after one that fails are lost.
void Replayer::endRun() {
  // Launches that did not once fill their run must prove themselves again.
  if (!run || !wasSubmitted)
    forget();
  if (!run)
    return;
  ++issueCount;
  Stream &stream = *watched;
  auto records = std::span(std::exchange(run, nullptr)->records)
                     .first(std::exchange(held, 0));
  absl::Cleanup note = [&] { noteIssued(stream, records); };
  std::vector<void *> params;
  try {
    for (const Record &record : records)
      record.kernel->launch(record.step(params).launch, stream.handle);
  } catch (const Error &error) {
    if (error.failure == Failure::KernelFault)
      throw;
    // Not as out of memory, which would pass for the present call's own.
    fail(error.failure == Failure::OutOfMemory ? Failure::Driver
                                               : error.failure,
         "a launch that was held back failed: ", error.what());
  }
}

bool Replayer::holdBack(Stream &stream, const Operation::Launch &launch) {
  if (int left = skipsLeft.load(std::memory_order_relaxed)) {
    skipsLeft.store(left - 1, std::memory_order_relaxed);
    flush(stream);
    return false;
  }
  Lock lock(mutex);
  if (failure)
    std::rethrow_exception(std::exchange(failure, nullptr));
  if (watched != &stream) {
    endRun();
    forget();
    watched = &stream;
  }
  const Record &record = remember(launch);
  if (run && record == run->records[held]) {
    stream.timeline.isHeldBack = true;
    if (++held == run->records.size())
      submitRun();
    return true;
  }
  if (run) {
    // A longer period may be showing, so the streaks are kept.
    wasSubmitted = true;
    endRun();
  }
  lookForRun();
  if (fruitlessLaunches >= longestLook) {
    fruitlessLaunches = 0;
    skipsLeft = launchesSkipped;
    // So that the skipped launches have nothing to flush.
    watched = nullptr;
  }
  return false;
}

void Replayer::flush() {
  if (!watched)
    return;
  Lock lock(mutex);
  if (failure)
    std::rethrow_exception(std::exchange(failure, nullptr));
  endRun();
}

void Replayer::watchClock() {
  Lock lock(mutex);
  for (;;) {
    while (!run)
      runStarted.wait(lock);
    uint64_t seen = issueCount;
    lock.unlock();
    std::this_thread::sleep_for(tick);
    lock.lock();
    if (!run || issueCount != seen)
      continue;
    try {
      endRun();
    } catch (const Error &) {
      failure = std::current_exception();
    }
    devices.restoreThread();
  }
}

} // namespace mgpu
