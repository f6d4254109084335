// Compares each access of one worker with the earlier ones to the same bytes.

#ifndef MGPU_BACKEND_CPU_CHECK_RACES_H
#define MGPU_BACKEND_CPU_CHECK_RACES_H

#include "Backend/Cpu/Check/Sanitizer.h"

#include <optional>

namespace mgpu::backend::cpu {

class Races {
public:
  /// With `ignoresOwn`, it looks only for races with other work.
  Races(Sanitizer &sanitizer, std::shared_ptr<QueuedWork> work,
        uint32_t threadCount, bool ignoresOwn);

  void beginBlock(uint64_t index);

  struct Race {
    Record earlier;
    Address address;
  };

  /// Stamps below it are of accesses that precede all that the block does now.
  Stamp settledIn(const Region &region) const {
    return region.kind == Region::Shared ? threads.settled : work->orderedBelow;
  }

  /// For a plain access to a whole word: the slot for its record in the usual
  /// cases, which may be `notNeeded`. In the others, `unusual`.
  static constexpr int notNeeded = -1, unusual = -2;
  template <bool IsWrite>
  [[gnu::always_inline]] static int slotFor(const Cell &cell, uint64_t access,
                                            Stamp settled, bool isAlone) {
    const uint64_t recent = uint64_t{settled} << Record::stampShift,
                   writer = std::bit_cast<uint64_t>(
                       cell[0].load(std::memory_order_relaxed)),
                   first = std::bit_cast<uint64_t>(
                       cell[1].load(std::memory_order_relaxed)),
                   second = std::bit_cast<uint64_t>(
                       cell[2].load(std::memory_order_relaxed));
    auto precedes = [&](uint64_t other) {
      return other < recent || (other ^ access) >> Record::threadShift == 0;
    };
    if (IsWrite)
      return precedes(writer) && precedes(first) && precedes(second) ? 0
                                                                     : unusual;
    if (!precedes(writer) || ((first | second) & Record::writeBit))
      return unusual;
    if (precedes(first))
      return 1;
    if (precedes(second))
      return 2;
    if (!isAlone)
      return unusual;
    // As `distance` would have it.
    const uint64_t pair = (first ^ second) >> Record::threadShift,
                   own = (first ^ access) >> Record::threadShift;
    constexpr int threadBits = Record::stampShift - Record::threadShift;
    return pair >> threadBits == 0 && pair < std::min(own, own ^ pair)
               ? 2
               : notNeeded;
  }

  /// `access` lacks its bytes. `value`, unless it is null, is what a plain
  /// write will store: threads may all store the same.
  std::optional<Race> add(const Region &region, Record access, Address address,
                          size_t bytes, const char *value);

  /// "a write at a.mlir:3 by thread (1, 0, 0) of block (0, 0, 0) of kernel
  /// 'k'".
  std::string describe(Record access, size_t bytes = 0);
  [[noreturn]] void report(const Region &region, Race race, Record later,
                           size_t bytes = 0);

  const std::shared_ptr<QueuedWork> work;
  ThreadOrder threads;
  /// All earlier work precedes this.
  const bool isAlone = work->orderedBelow == work->floor;

private:
  enum class Owner { EarlierWork, OwnWork, OtherWork };
  struct KnownSegment {
    Stamp begin = 0, end = 0;
    Owner owner;
  };

  Owner ownerOf(Stamp stamp);
  const char *nameRace(Record earlier, Record later);
  Owner lookUp(Stamp stamp);
  Record addToWord(const Region &region, Record access, Address address,
                   size_t count, const char *value);
  int distance(Record one, Record other) const;

  StreamOrder &streams;
  const bool ignoresOwn;
  Stamp awaitedBelow = 0;
  std::array<KnownSegment, 4> segments{};
  size_t segmentTurn = 0;
};

} // namespace mgpu::backend::cpu

#endif
