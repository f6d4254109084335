#include "Runtime/Heap.h"

#include <algorithm>

namespace mgpu {

static std::pair<size_t, Address> freeKey(Range range) {
  return {range.size(), range.begin};
}

Range Heap::rangeOf(Entries::const_iterator entry) const {
  Range range{entry->first, entry->second.slab->range.end};
  if (++entry != entries.end())
    range.end = std::min(range.end, entry->first);
  return range;
}

std::optional<Heap::Segment> Heap::find(Address address) const {
  auto entry = entries.upper_bound(address);
  if (entry == entries.begin())
    return std::nullopt;
  Range range = rangeOf(--entry);
  if (address >= range.end)
    return std::nullopt;
  const Slab &slab = *entry->second.slab;
  return Segment{slab.pool,  range,
                 slab.range, entry->second.requested,
                 slab.kind,  entry->second.flagged};
}

void Heap::addSlab(Pool &pool, Range slab, SlabKind kind) {
  for (auto stale = slabs.upper_bound(slab.begin);
       stale != slabs.end() && stale->second.range.begin < slab.end;)
    removeSlab((stale++)->second.range);
  const Slab &added = slabs[slab.end] = {&pool, slab, kind};
  entries[slab.begin] = {&added};
  pool.reserved += slab.size();
  pool.free[kind].insert(freeKey(slab));
}

void Heap::removeSlab(Range slab) {
  Pool &pool = *slabs.at(slab.end).pool;
  auto &free = pool.free[slabs.at(slab.end).kind];
  for (auto entry = entries.find(slab.begin);
       entry != entries.end() && entry->first < slab.end;
       entry = entries.erase(entry)) {
    if (entry->second.requested == 0)
      free.erase(freeKey(rangeOf(entry)));
    else
      pool.inUse -= rangeOf(entry).size();
  }
  pool.reserved -= slab.size();
  slabs.erase(slab.end);
}

std::vector<Range> Heap::emptySlabs(const Pool &pool) const {
  std::vector<Range> empty;
  for (const auto &[end, slab] : slabs)
    if (pool.free[slab.kind].contains(freeKey(slab.range)))
      empty.push_back(slab.range);
  return empty;
}

std::optional<Address> Heap::allocate(Pool &pool, size_t bytes, SlabKind kind) {
  auto &free = pool.free[kind];
  auto best = free.lower_bound({bytes, 0});
  if (best == free.end())
    return std::nullopt;
  auto [available, address] = *best;
  size_t size =
      kind == Dedicated ? available : roundUp(bytes, pool.granularity);
  free.erase(best);
  pool.inUse += size;
  auto entry = entries.find(address);
  const Slab *slab = entry->second.slab;
  entry->second = {slab, bytes};
  if (Range rest{address + size, address + available}; !rest.empty()) {
    entries.insert(++entry, {rest.begin, Entry{slab}});
    free.insert(freeKey(rest));
  }
  return address;
}

bool Heap::release(const Segment &block) {
  auto &free = block.pool->free[block.slabKind];
  block.pool->inUse -= block.range.size();
  auto entry = entries.find(block.range.begin);
  entry->second.requested = 0;

  Range space = block.range;
  auto absorb = [&](Entries::iterator neighbour) {
    if (neighbour->second.requested != 0)
      return false;
    Range range = rangeOf(neighbour);
    free.erase(freeKey(range));
    space = {std::min(space.begin, range.begin),
             std::max(space.end, range.end)};
    return true;
  };
  bool withNext = space.end != block.slab.end && absorb(std::next(entry));
  bool withPrevious =
      space.begin != block.slab.begin && absorb(std::prev(entry));
  entry = withPrevious ? entries.erase(entry) : std::next(entry);
  if (withNext)
    entries.erase(entry);
  free.insert(freeKey(space));
  return space == block.slab;
}

void Heap::flag(const Segment &block) {
  entries.find(block.range.begin)->second.flagged = true;
}

} // namespace mgpu
