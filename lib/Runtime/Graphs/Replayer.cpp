#include "Runtime/Graphs/Replayer.h"

#include "Support/Error.h"
#include <random>

namespace mgpu {

/// Building a graph costs about as much as issuing its steps three times.
static constexpr int sightingsBeforeBuild = 4;
/// For one that has left the cache, so that too many runs do not keep
/// rebuilding.
static constexpr int sightingsBeforeRebuild = 64;
static constexpr size_t cachedGraphsLimit = 64, sightingsLimit = 4096;
static constexpr int longDelaysBeforePause = 3, pauseLength = 256;

std::pair<std::shared_ptr<Replay>, bool>
Replayer::lookUp(Signature signature, const Device &device) {
  Lock lock(mutex);
  auto found = std::ranges::find(cache, signature, &Entry::signature);
  if (found != cache.end()) {
    cache.splice(cache.begin(), cache, found);
    bool isOwn =
        found->thread == std::this_thread::get_id() && found->device == &device;
    return {isOwn ? found->replay : nullptr, false};
  }
  if (sightings.size() == sightingsLimit)
    sightings.clear();
  int &count = sightings[signature];
  if (++count < sightingsBeforeBuild)
    return {nullptr, false};
  count -= sightingsBeforeRebuild;
  return {nullptr, true};
}

std::shared_ptr<void> Replayer::takeReadback(Device &device) {
  Address buffer = 0;
  if (Lock lock(mutex); !spareReadbacks.empty()) {
    buffer = spareReadbacks.back();
    spareReadbacks.pop_back();
  }
  if (!buffer)
    buffer = device.memory().allocate(Step::longestReadback,
                                      backend::MemoryKind::Pinned);
  return {pointerTo(buffer), [this](void *given) {
            Lock lock(mutex);
            spareReadbacks.push_back(addressOf(given));
          }};
}

static backend::Copy *readbackOf(std::span<Step> steps) {
  auto *copy = std::get_if<backend::Copy>(&steps.back().work);
  return copy && isOnHost(copy->destinationKind) ? copy : nullptr;
}

std::shared_ptr<Replay> Replayer::build(std::span<Step> steps, Device &device) {
  backend::RelaxedRules relaxed(device.graphs());
  auto replay = std::make_shared<Replay>();
  if (backend::Copy *copy = readbackOf(steps)) {
    replay->readback = takeReadback(device);
    copy->destination = addressOf(replay->readback.get());
  }
  replay->steps.assign(steps.begin(), steps.end());
  std::vector<std::vector<void *>> params(steps.size());
  std::vector<backend::Node> nodes;
  nodes.reserve(steps.size());
  for (size_t i = 0; i < steps.size(); ++i)
    nodes.push_back(steps[i].node(params[i]));
  replay->graph = device.graphs()->chain(nodes);
  return replay;
}

void Replayer::store(Entry entry) {
  std::list<Entry> leaving;
  Lock lock(mutex);
  cache.push_front(std::move(entry));
  if (cache.size() > cachedGraphsLimit)
    leaving.splice(leaving.end(), cache, std::prev(cache.end()));
}

void Replayer::trim() {
  std::list<Entry> leaving;
  Lock lock(mutex);
  leaving.swap(cache);
  sightings.clear();
}

/// False if the graph is another run's, or may still be running elsewhere.
static bool update(Replay &replay, std::span<Step> steps,
                   const Stream &stream) {
  // Launches of one graph would keep two streams from running at once.
  if (!std::ranges::equal(replay.steps, steps, {}, &Step::key, &Step::key) ||
      (replay.stream && replay.stream != &stream &&
       !replay.stream->timeline.isFinished(replay.position)))
    return false;
  if (backend::Copy *copy = readbackOf(steps))
    copy->destination = addressOf(replay.readback.get());
  std::vector<void *> params;
  for (size_t i = 0; i < steps.size(); ++i) {
    if (replay.steps[i].hasValuesOf(steps[i]))
      continue;
    // An update that fails may have been done in part.
    replay.steps[i].work = {};
    replay.graph->update(i, steps[i].node(params));
    replay.steps[i] = steps[i];
  }
  return true;
}

std::shared_ptr<Replay> Replayer::find(std::span<Step> steps,
                                       const Stream &stream) {
  Device &device = stream.device;
  if (steps.size() < 2 || !device.graphs())
    return nullptr;
  const std::thread::id thread = std::this_thread::get_id();
  // mgpu may never learn that the work on another's stream has finished.
  Signature signature =
      std::hash<std::thread::id>()(thread) ^
      (stream.isOwn ? addressOf(&device) : addressOf(&stream));
  for (const Step &step : steps)
    signature = mixHash(signature, step.hash);

  std::shared_ptr<Replay> replay;
  bool isDue = false, isReady = false;
  std::tie(replay, isDue) = lookUp(signature, device);
  // Whatever fails here, the steps can still be issued one by one.
  attempt([&] {
    if (isDue) {
      replay = build(steps, device);
      store({signature, thread, &device, replay});
    }
    isReady = replay && update(*replay, steps, stream);
  });
  return isReady ? replay : nullptr;
}

/// Two readings of the clock are a tenth of a step, so most steps are not
/// timed.
bool Replayer::wantsDelayOf(const Step &step) {
  static thread_local std::minstd_rand random;
  return delaysOf(step) != 0 || random() % 8 == 0;
}

void Replayer::noteDelay(const Step &step, bool wasLong) {
  std::atomic<int> &count = delaysOf(step);
  if (wasLong && ++count >= longDelaysBeforePause)
    count = -pauseLength;
  else if (!wasLong && count > 0)
    count = 0;
}

bool Replayer::mayHold(const Step &step) {
  std::atomic<int> &count = delaysOf(step);
  if (count >= 0)
    return true;
  return ++count > 0;
}

} // namespace mgpu
