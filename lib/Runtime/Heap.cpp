#include "Runtime/Heap.h"

#include <algorithm>

namespace mgpu {

Heap::Entry Heap::addHole(const Slab &slab, Range range) {
  if (spareNodes.empty())
    spareNodes.emplace_back();
  Holes &holes = slab.pool->holes[slab.kind][range.size()];
  holes.splice(holes.begin(), spareNodes, spareNodes.begin());
  holes.front() = range.begin;
  slab.pool->emptySlabCount += range == slab.range;
  return {.slab = &slab, .hole = holes.begin()};
}

void Heap::removeHole(const Entry &entry, size_t bytes) {
  auto &bySize = entry.slab->pool->holes[entry.slab->kind];
  entry.slab->pool->emptySlabCount -= bytes == entry.slab->range.size();
  auto holes = bySize.find(bytes);
  spareNodes.splice(spareNodes.begin(), holes->second, entry.hole);
  if (holes->second.empty())
    bySize.erase(holes);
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
  entries[slab.begin] = addHole(added, slab);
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

std::optional<Address> Heap::allocate(Pool &pool, size_t bytes, SlabKind kind) {
  size_t guarded = bytes + 2 * pool.guardBytes;
  auto best = pool.holes[kind].lower_bound(guarded);
  if (best == pool.holes[kind].end())
    return std::nullopt;
  size_t available = best->first;
  Address address = best->second.front();
  size_t size =
      kind == Dedicated ? available : roundUp(guarded, pool.granularity);
  pool.inUse += size;
  pool.peakInUse = std::max(pool.peakInUse, pool.inUse);
  auto entry = entries.find(address);
  const Slab *slab = entry->second.slab;
  removeHole(entry->second, available);
  entry->second = {slab, bytes};
  if (Range rest{address + size, address + available}; !rest.empty())
    entries.insert(++entry, {rest.begin, addHole(*slab, rest)});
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
  entry->second = addHole(*entry->second.slab, space);
  ++entry;
  for (int merged = withPrevious + withNext; merged > 0; --merged)
    entry = entries.erase(entry);
}

void Heap::flag(Address block) {
  std::prev(entries.upper_bound(block))->second.flagged = true;
}

} // namespace mgpu
