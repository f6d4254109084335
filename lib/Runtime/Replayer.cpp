#include "Runtime/Replayer.h"

#include "Support/Threads.h"
#include "Support/Undo.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace mgpu {

namespace {
struct RecordHead {
  const void *function;
  backend::Dim3 grid, block;
  int64_t sharedBytes;
};
} // namespace

static std::span<const size_t> paramSizesOf(const backend::Kernel &kernel) {
  return kernel.paramSizes ? *kernel.paramSizes : std::span<const size_t>();
}

void Replayer::Record::assign(const void *function,
                              const backend::Graphs::Step &step) {
  kernel = step.kernel;
  std::span sizes = paramSizesOf(*kernel);
  RecordHead head{function, step.launch.grid, step.launch.block,
                  step.launch.sharedBytes};
  bytes.resize(std::accumulate(sizes.begin(), sizes.end(), sizeof head));
  std::memcpy(bytes.data(), &head, sizeof head);
  char *at = bytes.data() + sizeof head;
  for (void **param = step.launch.params; size_t size : sizes) {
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

const Replayer::Record &Replayer::remember(const void *function,
                                           const backend::Graphs::Step &step) {
  const uint32_t *before = &hashes[newest];
  newest = (newest + longestPeriod - 1) % longestPeriod;
  Record &record = history[newest];
  record.assign(function, step);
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
  Lane *lane = watched;
  if (!anyLongStreak || !lane->device.graphs())
    return;
  auto serve = [](void *self) -> void * {
    static_cast<Replayer *>(self)->watchClock();
  };
  hasClock = hasClock || startThread(serve, this);
  if (!hasClock)
    return forget();

  size_t period = std::ranges::max_element(streaks) - streaks.begin() + 1;
  Run next{lane};
  while (next.records.size() < shortestRun)
    for (size_t age = period; age-- != 0;)
      next.records.push_back(history[(newest + age) % longestPeriod]);
  auto known = std::ranges::find_if(cache, [&](const Run &one) {
    return one.lane == lane && one.records == next.records;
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

/// The launches that follow one which fails are lost with it.
void Replayer::issueHeld() {
  ++batch;
  std::vector<void *> params;
  auto issue = [&] {
    for (const Record &record :
         std::span(run->records).first(std::exchange(held, 0)))
      record.kernel->launch(record.step(params).launch, watched.load()->handle);
  };
  withoutRetry([&] {
    naming(issue, [] { return "a launch that was held back failed"; });
  });
}

void Replayer::submitRun() {
  Lane &lane = *watched;
  wasSubmitted = attempt([&] {
    if (!run->graph) {
      std::vector<std::vector<void *>> params(run->records.size());
      std::vector<backend::Graphs::Step> steps(params.size());
      for (size_t i = 0; i < steps.size(); ++i)
        steps[i] = run->records[i].step(params[i]);
      run->graph = lane.device.graphs()->chain(steps);
    }
    run->graph->launch(lane.handle);
  });
  if (!wasSubmitted)
    return endRun();
  held = 0;
  ++batch;
}

/// Launches that did not once fill their run must prove themselves again.
void Replayer::endRun() {
  if (!run || !wasSubmitted)
    forget();
  if (!run)
    return;
  Undo anyway([&] { run = nullptr; });
  issueHeld();
  run = nullptr;
}

bool Replayer::holdBack(Lane &lane, const void *function,
                        const backend::Graphs::Step &step) {
  // The holder may be waiting for room in another lane's queue.
  std::unique_lock lock(mutex, std::try_to_lock);
  if (!lock && watched != &lane)
    return false;
  if (!lock)
    lock.lock();
  if (failure)
    std::rethrow_exception(std::exchange(failure, nullptr));
  if (watched != &lane) {
    endRun();
    forget();
    watched = &lane;
  }
  const Record &record = remember(function, step);
  if (run && record == run->records[held]) {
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

MGPU_ASIDE void Replayer::flushWatched() {
  std::lock_guard lock(mutex);
  if (failure)
    std::rethrow_exception(std::exchange(failure, nullptr));
  endRun();
}

void Replayer::watchClock() {
  std::unique_lock lock(mutex);
  for (;;) {
    runStarted.wait(lock, [&] { return run != nullptr; });
    uint64_t seen = batch;
    lock.unlock();
    std::this_thread::sleep_for(tick);
    lock.lock();
    if (!run || batch != seen)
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
