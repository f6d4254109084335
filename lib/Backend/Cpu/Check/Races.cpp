#include "Backend/Cpu/Check/Races.h"

#include "Support/Error.h"

#include <cstring>

namespace mgpu::backend::cpu {

Races::Races(Sanitizer &sanitizer, std::shared_ptr<QueuedWork> given,
             uint32_t threadCount, bool ignoresOwn)
    : work(std::move(given)), threads(sanitizer.streams, work, threadCount),
      streams(sanitizer.streams), ignoresOwn(ignoresOwn) {}

void Races::beginBlock(uint64_t index) {
  threads.beginBlock(index);
  awaitedBelow = streams.awaitedBelow;
}

Races::Owner Races::lookUp(Stamp stamp) {
  auto [begin, end, other] = streams.segmentOf(stamp);
  Owner owner = other == work                       ? Owner::OwnWork
                : !other || precedes(*other, *work) ? Owner::EarlierWork
                                                    : Owner::OtherWork;
  if (owner == Owner::OtherWork) {
    const Stamp signalled = std::clamp(
        std::min<Stamp>(other->signalledBelow, work->floor), begin, end);
    owner = stamp < signalled ? Owner::EarlierWork : owner;
    (stamp < signalled ? end : begin) = signalled;
  }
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
    return std::bit_width(uint32_t(one.thread ^ other.thread));
  return (one.stamp < work->floor) == (other.stamp < work->floor) ? 32 : 33;
}

/// Gives an access that races with it, or none.
Record Races::addToWord(const Region &region, Record access, Address address,
                        size_t count, const char *value) {
  constexpr int none = -1;
  Cell &cell = region.cellOf(address);
  // Workgroup memory still has the records of the worker's earlier blocks.
  const Stamp oldest =
      region.kind == Region::Shared ? threads.first : awaitedBelow;
  std::array<Record, 3> seen;
  int spare = none, expendable = none, peerCount = 0, peers[3];
  // The last that suits is taken, and slotFor expects a write in the first.
  for (int slot : access.isWrite ? std::array{2, 1, 0} : std::array{0, 2, 1}) {
    const Record other = seen[slot] =
        cell[slot].load(std::memory_order_acquire);
    if (other.stamp < oldest) {
      spare = slot;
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
                    (isOwn && (other.thread == access.thread ||
                               other.stamp < threads.barrier));
    if (!isBefore && (other.isWrite || access.isWrite) &&
        std::min(other.scope, access.scope) <
            (isOwn ? Scope::Block : Scope::Device)) {
      isBefore =
          (isOwn && !other.isWrite &&
           threads.haveMetSince(other.stamp, other.thread, access.thread)) ||
          threads.isKnown(other.stamp, other.thread, access.thread);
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
  if (peerCount >= 2) {
    if (distance(seen[peers[0]], access) <=
        distance(seen[peers[0]], seen[peers[1]]))
      return {};
    spare = peers[1];
  }
  // Whoever sees the record must see the value.
  if (value)
    std::memcpy(pointerTo(address), value, count);
  cell[spare != none        ? spare
       : expendable != none ? expendable
                            : int(access.thread % 3)]
      .store(access, std::memory_order_release);
  return {};
}

std::optional<Races::Race> Races::add(const Region &region, Record access,
                                      Address address, size_t bytes,
                                      const char *value) {
  const Stamp settled = settledIn(region);
  for (const Address begin = address, end = address + bytes; address < end;) {
    const size_t offset = address % wordBytes,
                 count = std::min(wordBytes - offset, end - address);
    access.bytes = ((1U << count) - 1) << offset;
    Cell &cell = region.cellOf(address);
    const auto bits = std::bit_cast<uint64_t>(access);
    const int slot =
        count != wordBytes || value || access.scope != Scope::None ? unusual
        : access.isWrite ? slotFor<true>(cell, bits, settled, isAlone)
                         : slotFor<false>(cell, bits, settled, isAlone);
    if (slot >= 0)
      cell[slot].store(access, std::memory_order_release);
    else if (slot == unusual)
      if (Record earlier =
              addToWord(region, access, address, count,
                        value ? value + (address - begin) : nullptr);
          earlier.stamp != 0)
        return Race{earlier, address};
    address += count;
  }
  return std::nullopt;
}

static std::array<uint32_t, 3>
coordinatesOf(uint64_t index, const std::array<uint32_t, 3> &size) {
  return {uint32_t(index % size[0]), uint32_t(index / size[0] % size[1]),
          uint32_t(index / size[0] / size[1])};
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
  const StreamOrder::Run run = streams.runOf(access.stamp);
  const auto [width, height, depth] = owner.blockSize;
  const uint32_t threadsInBlock =
      roundUp(size_t{width} * height * depth, warpSize);
  std::array<uint32_t, 3> clusters{};
  std::ranges::transform(owner.gridSize, owner.clusterSize, clusters.begin(),
                         std::divides());
  std::array<uint32_t, 3> block =
      coordinatesOf(access.thread / threadsInBlock, owner.clusterSize);
  for (size_t i = 0; i < block.size(); ++i)
    block[i] += coordinatesOf(run.index, clusters)[i] * owner.clusterSize[i];
  return concat(
      what, run.instruction ? concat(" by the ", run.instruction) : "", at,
      run.instruction ? " of" : " by", " thread (",
      join(coordinatesOf(access.thread % threadsInBlock, owner.blockSize)),
      ") of block (", join(block), ") of ", owner.name);
}

const char *Races::nameRace(Record earlier, Record later) {
  if (!threads.isOwn(earlier.stamp) && ownerOf(earlier.stamp) != Owner::OwnWork)
    return "a race between streams: no token, event or wait orders ";
  const StreamOrder::Run one = streams.runOf(earlier.stamp),
                         other = streams.runOf(later.stamp);
  if (one.index != other.index)
    return "a race between blocks: no fences and atomics order ";
  if (one.instruction && !later.isWrite)
    return "a read before its copy's wait: nothing orders ";
  if (one.instruction || (other.instruction && later.isWrite))
    return "a buffer overwritten while in use: nothing orders ";
  return work->clusterSize == std::array{1U, 1U, 1U}
             ? "a race within a block: no barrier orders "
             : "a race within a cluster: no barrier orders ";
}

void Races::report(const Region &region, Race race, Record later,
                   size_t bytes) {
  fail(Failure::KernelFault, findingPrefix, nameRace(race.earlier, later),
       describe(race.earlier), " and ", describe(later, bytes), ", at offset ",
       race.address - region.range.begin, " of ", region.describe());
}

} // namespace mgpu::backend::cpu
