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

  /// `access` lacks its bytes. `value`, unless it is null, is what a plain
  /// write will store: threads may all store the same.
  [[gnu::always_inline]] std::optional<Race> add(const Region &region,
                                                 Record access, Address address,
                                                 size_t bytes,
                                                 const char *value) {
    for (const Address end = address + bytes; address < end;) {
      const size_t offset = address % wordBytes,
                   count = std::min(wordBytes - offset, end - address);
      access.bytes = ((1U << count) - 1) << offset;
      if (Record earlier = addToWord(region, access, address, count, value);
          earlier.stamp != 0)
        return Race{earlier, address};
      address += count;
      value = value ? value + count : nullptr;
    }
    return std::nullopt;
  }

  /// "a write at a.mlir:3 by thread (1, 0, 0) of block (0, 0, 0) of kernel
  /// 'k'".
  std::string describe(Record access, size_t bytes = 0);
  [[noreturn]] void report(const Region &region, Race race,
                           const std::string &later);

  const std::shared_ptr<QueuedWork> work;
  ThreadOrder threads;

private:
  enum class Owner { EarlierWork, OwnWork, OtherWork };
  struct KnownSegment {
    Stamp begin = 0, end = 0;
    Owner owner;
  };

  Owner ownerOf(Stamp stamp);
  Owner lookUp(Stamp stamp);
  Record addToWord(const Region &region, Record access, Address address,
                   size_t count, const char *value);
  int distance(Record one, Record other) const;

  StreamOrder &streams;
  const bool ignoresOwn;
  /// It pays to see even an access that another core makes at the same moment.
  const bool isCareful;
  Stamp awaitedBelow = 0;
  std::array<KnownSegment, 4> segments{};
  size_t segmentTurn = 0;
};

} // namespace mgpu::backend::cpu

#endif
