// Owns the blocks, and finds the one that an address lies in. Not thread safe.

#ifndef MGPU_RUNTIME_MEMORY_ADDRESSMAP_H
#define MGPU_RUNTIME_MEMORY_ADDRESSMAP_H

#include "Runtime/Memory/Block.h"

#include <absl/container/btree_map.h>
#include <algorithm>
#include <deque>

namespace mgpu {

class AddressMap {
public:
  /// Null if no block's allocation meets the range.
  Block *find(Range range) const {
    auto next = byEnd.upper_bound(range.begin);
    return next != byEnd.end() && next->second->allocation.begin < range.end
               ? next->second.get()
               : nullptr;
  }
  Block *find(Address address) const { return find({address, address + 1}); }

  Block &add(Block block) {
    std::unique_ptr<Block> &added = byEnd[block.allocation.end];
    return *(added = std::make_unique<Block>(std::move(block)));
  }

  std::unique_ptr<Block> remove(const Block &block) {
    removed.push_back(block.allocation);
    everRemoved = {std::min(everRemoved.begin, block.allocation.begin),
                   std::max(everRemoved.end, block.allocation.end)};
    if (removed.size() > rememberedCount)
      removed.pop_front();
    return std::move(byEnd.extract(block.allocation.end).mapped());
  }

  /// True if the address was in one of the last blocks to be removed.
  bool wasRemoved(Address address) const {
    auto holdsIt = [&](Range range) {
      return range.begin <= address && address < range.end;
    };
    return holdsIt(everRemoved) && std::ranges::any_of(removed, holdsIt);
  }

  template <typename Visit>
  void forEach(Visit visit) const {
    for (const auto &[end, block] : byEnd)
      visit(*block);
  }

private:
  static constexpr size_t rememberedCount = 256;

  absl::btree_map<Address, std::unique_ptr<Block>> byEnd;
  std::deque<Range> removed;
  /// Spans them all, which rules out most addresses at once.
  Range everRemoved{UINTPTR_MAX, 0};
};

} // namespace mgpu

#endif
