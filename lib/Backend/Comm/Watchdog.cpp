#include "Backend/Comm/Watchdog.h"

#include "Support/Mutex.h"
#include "Support/Threads.h"

#include <absl/cleanup/cleanup.h>
#include <bit>
#include <deque>
#include <utility>

namespace mgpu::backend {
namespace {

/// The limit is counted in these, so a job that was suspended does not pass it.
constexpr std::chrono::duration<double> watchdogTick{0.05};

/// The places of the notes. The library may block the host's call while it
/// connects to a peer. Captured collectives take the last ones in turn.
enum Place : size_t { OfCall, OfQueue, OfGraphs, PlaceCount = 512 };

std::atomic<bool> isExiting = false;

/// All that a message needs, since a graph outlives any table of ours.
struct Note {
  Collective collective() const {
    return {Collective::Kind(kindPlusOne - 1), kernels::Number(type),
            int32_t(detail), int32_t(detail), int64_t(count)};
  }

  /// Set by the watchdog, which so tells a later run of the same.
  uint64_t wasSeen : 1;
  uint64_t isGroup : 1, kindPlusOne : 4, type : 3;
  /// The peer or the reduction.
  uint64_t detail : 17;
  uint64_t count : 38;
};

} // namespace

struct Watchdog::State {
  struct Queued {
    uint64_t note;
    Event start, end;
  };

  /// The two threads call these until they give false.
  bool tick();
  bool lookAtQueue();

  void post(Place place, uint64_t note) const {
    std::atomic_ref(notes[place]).store(note);
  }
  Queued takeEvents(uint64_t note);

  const Carrier::Setup setup;
  const Hooks hooks;
  uint64_t *notes;
  std::atomic<bool> isStopped = false;
  /// Held through a tick, and through a look.
  Mutex tickMutex, lookMutex;
  std::array<int64_t, PlaceCount> ticks{};
  const char *awaited = nullptr;
  bool hasAborted = false;

  SpinLock mutex;
  /// The library runs them in this order.
  std::deque<Queued> queued ABSL_GUARDED_BY(mutex);
  std::vector<Queued> spare ABSL_GUARDED_BY(mutex);
};

Watchdog::State::Queued Watchdog::State::takeEvents(uint64_t note) {
  if (Lock lock(mutex); !spare.empty()) {
    const Queued taken{note, spare.back().start, spare.back().end};
    spare.pop_back();
    return taken;
  }
  Queues &queues = setup.device.queues();
  return {note, queues.createEvent(), queues.createEvent()};
}

bool Watchdog::State::lookAtQueue() {
  Lock looking(lookMutex);
  if (isStopped || isExiting)
    return false;
  Queues &queues = setup.device.queues();
  const absl::Cleanup restore = [&] { setup.platform.restoreThread(); };
  // After a kernel's fault nothing runs.
  const bool isAlive = attempt([&] {
    for (Lock lock(mutex); !queued.empty();) {
      const Queued first = queued.front(), middle = queued[queued.size() / 2];
      const size_t half = queued.size() / 2;
      lock.unlock();
      if (std::atomic_ref(notes[OfQueue]) == 0)
        post(OfQueue, first.note);
      const size_t done =
          queues.isDone(middle.end) ? half + 1 : queues.isDone(first.end);
      if (done != 0 || !queues.isDone(first.start))
        post(OfQueue, 0);
      if (done == 0)
        return;
      lock.lock();
      spare.insert(spare.end(), queued.begin(),
                   queued.begin() + ptrdiff_t(done));
      queued.erase(queued.begin(), queued.begin() + ptrdiff_t(done));
    }
  });
  if (!isAlive)
    post(OfQueue, 0);
  return true;
}

bool Watchdog::State::tick() {
  Lock lock(tickMutex);
  if (isStopped || isExiting)
    return false;
  Note oldest{};
  int64_t age = 0;
  for (size_t i = 0; i < PlaceCount; ++i) {
    std::atomic_ref place(notes[i]);
    uint64_t word = place;
    const auto note = std::bit_cast<Note>(word);
    ticks[i] = note.wasSeen ? ticks[i] + 1 : 0;
    if (word != 0 && !note.wasSeen)
      place.compare_exchange_strong(word,
                                    word | std::bit_cast<uint64_t>(Note{1}));
    if (ticks[i] > age)
      std::tie(oldest, age) = std::pair(note, ticks[i]);
  }
  if (const char *name = age == 0 ? nullptr : oldest.collective().name();
      std::exchange(awaited, name) || name)
    awaitedCollective = name;
  // A peer that has finished may close its connections.
  if (age == 0)
    return true;
  const std::string problem = hasAborted ? "" : hooks.problem();
  if (problem.empty() && (age * watchdogTick).count() < setup.patience.seconds)
    return true;
  const std::string what = (oldest.isGroup ? "a group that begins with " : "") +
                           oldest.collective().describe();
  setup.onFailure(problem.empty() ? setup.patience.timeOut(what)
                                  : Error(Failure::Communication,
                                          concat(what, " failed: ", problem)));
  awaitedCollective = nullptr;
  if (!std::exchange(hasAborted, true))
    attempt(std::cref(hooks.abort));
  setup.platform.restoreThread();
  // Others may yet launch their own graphs of the communicator.
  for (size_t i = 0; i < PlaceCount; ++i)
    post(Place(i), 0);
  return true;
}

Watchdog::Watchdog(const Carrier::Setup &setup, Hooks hooks) {
  Device &device = setup.device;
  const Address pinned =
      device.memory().allocate(PlaceCount * sizeof(Note), MemoryKind::Pinned);
  state.reset(new State{setup, std::move(hooks),
                        static_cast<uint64_t *>(pointerTo(pinned))});
  std::fill_n(state->notes, PlaceCount, 0);
  notes = setup.platform.deviceAddress(pinned, device.info.ordinal);
  for (auto step : {&State::tick, &State::lookAtQueue})
    if (!startThread([state = state, step] {
          while (std::invoke(step, *state))
            std::this_thread::sleep_for(watchdogTick);
        })) {
      state->isStopped = true;
      fail(Failure::Unavailable,
           "the system will not start a thread to watch collectives");
    }
}

Watchdog::~Watchdog() {
  state->isStopped = true;
  Lock looking(state->lookMutex);
  Lock ticking(state->tickMutex);
  Lock lock(state->mutex);
  Device &device = state->setup.device;
  state->spare.insert(state->spare.end(), state->queued.begin(),
                      state->queued.end());
  for (const State::Queued &one : state->spare)
    for (Event event : {one.start, one.end})
      cleanUp([&] { device.queues().destroy(event); });
  cleanUp([&] {
    device.memory().free(addressOf(state->notes), MemoryKind::Pinned);
  });
}

void Watchdog::watch(const Collective &named, bool isGroup, Stream stream,
                     absl::FunctionRef<void()> issue) {
  const auto note = std::bit_cast<uint64_t>(
      Note{0, isGroup, uint64_t(named.kind + 1), uint64_t(named.type),
           uint64_t(named.hasPeer() ? named.peer : named.reduction),
           uint64_t(named.count)});
  Device &device = state->setup.device;
  auto call = [&] {
    state->post(OfCall, note);
    const absl::Cleanup erase = [&] { state->post(OfCall, 0); };
    issue();
  };
  if (device.queues().isCapturing(stream)) {
    const Address place =
        notes +
        (OfGraphs + captureCount++ % (PlaceCount - OfGraphs)) * sizeof(Note);
    device.nccl()->write(place, note, stream);
    call();
    return device.nccl()->write(place, 0, stream);
  }
  const State::Queued one = state->takeEvents(note);
  const absl::Cleanup keep = [&] {
    Lock lock(state->mutex);
    state->queued.push_back(one);
  };
  device.queues().record(one.start, stream);
  call();
  device.queues().record(one.end, stream);
}

void Watchdog::stopAll() { isExiting = true; }

} // namespace mgpu::backend
