#include "Backend/Cpu/Check/Races.h"

#include "Support/Error.h"

#include <cstring>

namespace mgpu::backend::cpu {

static uint64_t volumeOf(const std::array<uint32_t, 3> &size) {
  return uint64_t{size[0]} * size[1] * size[2];
}

/// Up to this many threads, the cost of being careful does not show.
static constexpr uint64_t mostCarefulThreads = 1 << 14;

Races::Races(Sanitizer &sanitizer, std::shared_ptr<QueuedWork> given,
             uint32_t threadCount, bool ignoresOwn)
    : work(std::move(given)), threads(sanitizer.streams, work, threadCount),
      streams(sanitizer.streams), ignoresOwn(ignoresOwn),
      isCareful(!ignoresOwn && volumeOf(work->gridSize) > 1 &&
                volumeOf(work->gridSize) <= mostCarefulThreads / threadCount) {}

void Races::beginBlock(uint64_t index) {
  threads.beginBlock(index);
  awaitedBelow = streams.awaitedBelow;
}

Races::Owner Races::lookUp(Stamp stamp) {
  const auto [begin, end, other] = streams.segmentOf(stamp);
  const Owner owner = other == work                       ? Owner::OwnWork
                      : !other || precedes(*other, *work) ? Owner::EarlierWork
                                                          : Owner::OtherWork;
  auto *grown = std::ranges::find(segments, begin, &KnownSegment::begin);
  (grown != segments.end()
       ? *grown
       : segments[segmentTurn++ % segments.size()]) = {begin, end, owner};
  return owner;
}

inline Races::Owner Races::ownerOf(Stamp stamp) {
  if (stamp < work->orderedBelow)
    return Owner::EarlierWork;
  for (const KnownSegment &segment : segments)
    if (stamp - segment.begin < segment.end - segment.begin)
      return segment.owner;
  return lookUp(stamp);
}

/// The farther apart two accesses are, the fewer barriers come after both.
inline int Races::distance(Record one, Record other) const {
  if (one.stamp == other.stamp)
    return one.thread / warpSize != other.thread / warpSize;
  return (one.stamp < work->floor) == (other.stamp < work->floor) ? 2 : 3;
}

Record Races::addToWord(const Region &region, Record access, Address address,
                        size_t count, const char *value) {
  constexpr int none = -1;
  Cell &cell = region.cellOf(address);
  const bool isShared = region.kind == Region::Shared;
  // Workgroup memory still has the records of the worker's earlier blocks.
  const Stamp oldest = isShared ? threads.first : awaitedBelow;
  for (bool isRecorded = false;;) {
    std::array<Record, 3> seen;
    int spare = none, expendable = none, peerCount = 0, peers[3];
    for (int slot = 0; slot < 3; ++slot) {
      const Record other = seen[slot] =
          cell[slot].load(std::memory_order_acquire);
      if (other.stamp < oldest) {
        spare = spare == none ? slot : spare;
        continue;
      }
      if ((other.bytes & access.bytes) == 0) {
        expendable = expendable == none && !other.isWrite ? slot : expendable;
        continue;
      }
      const bool isOwn = threads.isOwn(other.stamp);
      const Owner owner = isOwn ? Owner::OwnWork : ownerOf(other.stamp);
      bool isBefore = owner == Owner::EarlierWork ||
                      (owner == Owner::OwnWork && ignoresOwn) ||
                      (isOwn && threads.isSurelyBefore(
                                    other.stamp, other.thread, access.thread));
      if (!isBefore && (other.isWrite || access.isWrite) &&
          std::min(other.scope, access.scope) <
              (isOwn ? Scope::Block : Scope::Device)) {
        isBefore = threads.isKnown(other.stamp, other.thread, access.thread);
        if (!isBefore && !(value && other.isWrite && owner == Owner::OwnWork &&
                           std::memcmp(pointerTo(address), value, count) == 0))
          return other;
      }
      if (!isBefore)
        peers[peerCount++] = slot;
      // Whatever would race with that one races with this one too.
      else if ((other.bytes & ~access.bytes) == 0 &&
               other.isWrite <= access.isWrite && other.scope >= access.scope)
        spare = slot;
      else
        expendable = slot;
    }
    if (isRecorded)
      return {};
    if (peerCount >= 2) {
      if (distance(seen[peers[0]], access) <=
          distance(seen[peers[0]], seen[peers[1]]))
        return {};
      spare = peers[1];
    }
    spare = spare != none        ? spare
            : expendable != none ? expendable
                                 : int(access.thread % 3);
    // Whoever sees the record must see the value.
    if (value && count == wordBytes)
      std::memcpy(pointerTo(address), value, wordBytes);
    else if (value)
      std::memcpy(pointerTo(address), value, count);
    if (!isCareful || isShared) {
      cell[spare].store(access, std::memory_order_release);
      return {};
    }
    isRecorded = cell[spare].compare_exchange_strong(seen[spare], access);
  }
}

static std::string coordinatesOf(uint64_t index,
                                 const std::array<uint32_t, 3> &size) {
  return concat('(', index % size[0], ", ", index / size[0] % size[1], ", ",
                index / size[0] / size[1], ')');
}

std::string Races::describe(Record access, size_t bytes) {
  const std::shared_ptr<const Work> other =
      streams.segmentOf(access.stamp).work;
  const Work &owner = other ? *other : *work;
  const std::string &place =
      (*owner.places)[owner.isKernel() ? access.place : 0];
  const std::string at = place.empty() ? "" : " at " + place;
  const std::string what = concat(
      access.scope != Scope::None ? "an atomic access"
      : access.isWrite            ? "a write"
                                  : "a read",
      bytes == 0 ? "" : concat(" of ", bytes, bytes == 1 ? " byte" : " bytes"));
  if (!owner.isKernel())
    return concat(what, " by ", owner.name, at);
  return concat(
      what, at, " by thread ", coordinatesOf(access.thread, owner.blockSize),
      " of block ",
      coordinatesOf(streams.runOf(access.stamp).index, owner.gridSize), " of ",
      owner.name);
}

void Races::report(const Region &region, Race race, const std::string &later) {
  const Stamp stamp = race.earlier.stamp;
  fail(Failure::KernelFault, findingPrefix, "a race ",
       threads.isOwn(stamp) ? "within a block: no barrier orders "
       : ownerOf(stamp) == Owner::OwnWork
           ? "between blocks: no fences and atomics order "
           : "between streams: no token, event or wait orders ",
       describe(race.earlier), " and ", later, ", at offset ",
       race.address - region.range.begin, " of ", region.describe());
}

} // namespace mgpu::backend::cpu
