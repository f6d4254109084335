#include "Backend/Comm/Watchdog.h"

#include "Support/Threads.h"

#include <absl/cleanup/cleanup.h>
#include <bit>
#include <utility>

namespace mgpu::backend {
namespace {

/// The limit is counted in these, so a job that was suspended does not pass it.
constexpr std::chrono::duration<double> watchdogTick{0.05};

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

bool Watchdog::State::tick() {
  Lock lock(mutex);
  if (isStopped || isExiting)
    return false;
  Note oldest{};
  int64_t age = 0;
  for (size_t i = 0; i < placeCount; ++i) {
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
  const std::string problem = hooks.problem();
  if (problem.empty() && (age * watchdogTick).count() < setup.patience.seconds)
    return true;
  const std::string what = (oldest.isGroup ? "a group that begins with " : "") +
                           oldest.collective().describe();
  setup.onFailure(problem.empty() ? setup.patience.timeOut(what)
                                  : Error(Failure::Communication,
                                          concat(what, " failed: ", problem)));
  awaitedCollective = nullptr;
  attempt(hooks.abort);
  setup.platform.restoreThread();
  return false;
}

Watchdog::Watchdog(const Carrier::Setup &setup, Hooks hooks) {
  Device &device = setup.device;
  const Address pinned =
      device.memory().allocate(placeCount * sizeof(Note), MemoryKind::Pinned);
  state.reset(new State{setup, std::move(hooks),
                        static_cast<uint64_t *>(pointerTo(pinned))});
  std::fill_n(state->notes, placeCount, 0);
  notes = setup.platform.deviceAddress(pinned, device.info.ordinal);
  if (!startThread([state = state] {
        while (state->tick())
          std::this_thread::sleep_for(watchdogTick);
      }))
    fail(Failure::Unavailable,
         "the system will not start a thread to watch collectives");
}

Watchdog::~Watchdog() {
  Lock lock(state->mutex);
  state->isStopped = true;
  cleanUp([&] {
    state->setup.device.memory().free(addressOf(state->notes),
                                      MemoryKind::Pinned);
  });
}

void Watchdog::watch(const Collective &named, bool isGroup, Stream stream,
                     absl::FunctionRef<void()> issue) {
  const auto note = std::bit_cast<uint64_t>(
      Note{0, isGroup, uint64_t(named.kind + 1), uint64_t(named.type),
           uint64_t(named.hasPeer() ? named.peer : named.reduction),
           uint64_t(named.count)});
  const Address place = notes + (1 + turn++ % (placeCount - 1)) * sizeof(Note);
  NcclSupport &device = *state->setup.device.nccl();
  device.write(place, note, stream);
  std::atomic_ref(*state->notes) = note;
  const absl::Cleanup erase = [&] {
    std::atomic_ref(*state->notes) = 0;
    cleanUp([&] { device.write(place, 0, stream); });
  };
  issue();
}

void Watchdog::stopAll() { isExiting = true; }

} // namespace mgpu::backend
