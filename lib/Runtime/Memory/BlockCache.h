// Freed blocks that wait to be used again, within a limit on the memory that
// they keep from others. It only keeps the books. Not thread safe.

#ifndef MGPU_RUNTIME_MEMORY_BLOCKCACHE_H
#define MGPU_RUNTIME_MEMORY_BLOCKCACHE_H

#include "Runtime/Memory/Block.h"

#include <absl/container/btree_map.h>
#include <unordered_map>

namespace mgpu {

class BlockCache {
public:
  /// A driver packs allocations up to this size into regions, and gives larger
  /// ones whole regions.
  static constexpr size_t largestPacked = mebibyte, regionBytes = 2 * mebibyte;

  explicit BlockCache(size_t limit) : limit(limit) {}

  void add(Block &block);
  void remove(Block &block);

  /// Visits the smallest few blocks of `least` to `most` bytes, the newest of a
  /// size first, and gives the first that `accept` takes.
  template <typename Accept>
  Block *find(const Device &device, BlockKind kind, size_t least, size_t most,
              Accept accept) const {
    auto at = bySize.lower_bound({poolOf(device, kind), least, 0});
    const Key last{poolOf(device, kind), most, UINT64_MAX};
    for (int left = 16; left != 0 && at != bySize.end() && at->first <= last;
         --left, ++at)
      if (accept(*at->second))
        return at->second;
    return nullptr;
  }

  /// The next to give back. Null once at most `bytes` are kept.
  Block *surplus(size_t bytes) const;

  const size_t limit;

private:
  using Key = std::tuple<size_t, size_t, uint64_t>;

  static size_t poolOf(const Device &device, BlockKind kind) {
    return device.info.ordinal * blockKindCount + size_t(kind);
  }
  static Key keyOf(const Block &block) {
    return {poolOf(*block.device, block.kind), block.allocation.size(),
            ~block.turn};
  }

  absl::btree_map<Key, Block *> bySize;
  absl::btree_map<uint64_t, Block *> packedByTurn, largeByTurn;
  /// How many packed blocks each region has. Any one keeps all of it.
  std::unordered_map<Address, size_t> regions;
  size_t largeBytes = 0;
  uint64_t lastTurn = 0;
};

} // namespace mgpu

#endif
