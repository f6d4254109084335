#include "Runtime/Heap.h"

#include <algorithm>

namespace mgpu {

/// Fills the entry in place: copying one that was just written stalls.
void Heap::addHole(Entry &entry, const Slab &slab, Range range) {
  if (spareNodes.empty())
    spareNodes.emplace_back();
  Holes &holes = slab.pool->holes[slab.kind][range.size()];
  auto hole = spareNodes.begin();
  *hole = range.begin;
  holes.splice(holes.begin(), spareNodes, hole);
  slab.pool->emptySlabCount += range == slab.range;
  entry = {.slab = &slab, .hole = hole};
}

void Heap::removeHole(const Entry &entry, HolesBySize::iterator holes) {
  const Slab &slab = *entry.slab;
  slab.pool->emptySlabCount -= holes->first == slab.range.size();
  spareNodes.splice(spareNodes.begin(), holes->second, entry.hole);
  if (holes->second.empty())
    slab.pool->holes[slab.kind].erase(holes);
}

void Heap::removeHole(const Entry &entry, size_t bytes) {
  removeHole(entry,
             entry.slab->pool->holes[entry.slab->kind].lower_bound(bytes));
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
  return Segment{slab.pool,
                 range,
                 slab.range,
                 entry->second.requested,
                 slab.kind,
                 entry->second.flagged,
                 entry->second.isRetired};
}

std::vector<Heap::Segment> Heap::blocks() const {
  std::vector<Segment> all;
  for (const auto &[address, entry] : entries)
    if (std::optional<Segment> block = find(address); block && !block->isFree())
      all.push_back(*block);
  return all;
}

void Heap::addSlab(Pool &pool, Range slab, SlabKind kind) {
  for (auto stale = slabs.upper_bound(slab.begin);
       stale != slabs.end() && stale->second.range.begin < slab.end;)
    removeSlab((stale++)->second.range);
  const Slab &added = slabs[slab.end] = {&pool, slab, kind};
  pool.holes[kind].try_emplace(0);
  addHole(entries[slab.begin], added, slab);
  pool.reserved += slab.size();
}

void Heap::removeSlab(Range slab) {
  Pool &pool = *slabs.at(slab.end).pool;
  for (auto entry = entries.find(slab.begin);
       entry != entries.end() && entry->first < slab.end;
       entry = entries.erase(entry)) {
    if (entry->second.requested == 0)
      removeHole(entry->second, rangeOf(entry).size());
    else if (!entry->second.isRetired)
      pool.inUse -= rangeOf(entry).size();
  }
  pool.reserved -= slab.size();
  slabs.erase(slab.end);
}

std::vector<Range> Heap::emptySlabs(const Pool &pool) const {
  std::vector<Range> empty;
  for (const auto &[end, slab] : slabs) {
    auto first = entries.find(slab.range.begin);
    if (slab.pool == &pool && first->second.requested == 0 &&
        rangeOf(first) == slab.range)
      empty.push_back(slab.range);
  }
  return empty;
}

Address Heap::allocate(Pool &pool, size_t bytes, SlabKind kind) {
  size_t guarded = bytes + 2 * pool.guardBytes;
  auto best = pool.holes[kind].lower_bound(guarded);
  if (best == pool.holes[kind].end())
    return 0;
  size_t available = best->first;
  Address address = best->second.front();
  size_t size =
      kind == Dedicated ? available : roundUp(guarded, pool.granularity);
  pool.inUse += size;
  pool.peakInUse = std::max(pool.peakInUse, pool.inUse);
  auto entry = entries.find(address);
  const Slab *slab = entry->second.slab;
  removeHole(entry->second, best);
  entry->second = {slab, bytes};
  if (Range rest{address + size, address + available}; !rest.empty())
    addHole(entries.try_emplace(++entry, rest.begin)->second, *slab, rest);
  return address + pool.guardBytes;
}

void Heap::retire(const Segment &block) {
  block.pool->inUse -= block.range.size();
  entries.find(block.range.begin)->second.isRetired = true;
}

void Heap::release(const Segment &block) {
  if (!block.isRetired)
    block.pool->inUse -= block.range.size();
  auto entry = entries.find(block.range.begin);

  Range space = block.range;
  auto absorb = [&](Entries::iterator neighbour) {
    if (neighbour->second.requested != 0)
      return false;
    Range range = rangeOf(neighbour);
    removeHole(neighbour->second, range.size());
    space = {std::min(space.begin, range.begin),
             std::max(space.end, range.end)};
    return true;
  };
  bool withNext = space.end != block.slab.end && absorb(std::next(entry));
  bool withPrevious =
      space.begin != block.slab.begin && absorb(std::prev(entry));
  entry = std::prev(entry, withPrevious);
  addHole(entry->second, *entry->second.slab, space);
  ++entry;
  for (int merged = withPrevious + withNext; merged > 0; --merged)
    entry = entries.erase(entry);
}

void Heap::flag(Address block) {
  std::prev(entries.upper_bound(block))->second.flagged = true;
}

} // namespace mgpu
