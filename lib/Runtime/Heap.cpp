#include "Runtime/Heap.h"

namespace mgpu {

static std::pair<size_t, Address> freeKey(const Heap::Segment &segment) {
  return {segment.range.size(), segment.range.begin};
}

Heap::Segment *Heap::find(Address address) {
  auto after = segments.upper_bound(address);
  if (after == segments.begin())
    return nullptr;
  Segment &segment = std::prev(after)->second;
  return address < segment.range.end ? &segment : nullptr;
}

Heap::Segment &Heap::insertSlab(Pool &pool, Range slab) {
  for (auto after = segments.lower_bound(slab.end);
       after != segments.begin() && (--after)->second.range.end > slab.begin;
       after = segments.lower_bound(slab.end))
    removeSlab(after->second.slab);
  pool.reserved += slab.size();
  return segments.emplace(slab.begin, Segment{&pool, slab, slab}).first->second;
}

void Heap::addSlab(Pool &pool, Range slab) {
  pool.free.insert(freeKey(insertSlab(pool, slab)));
}

void Heap::addDedicated(Pool &pool, Range slab) {
  Segment &segment = insertSlab(pool, slab);
  segment.requested = slab.size();
  segment.dedicated = true;
  pool.inUse += slab.size();
}

void Heap::removeSlab(Range slab) {
  auto at = segments.find(slab.begin);
  for (; at != segments.end() && at->first < slab.end;
       at = segments.erase(at)) {
    const Segment &segment = at->second;
    segment.pool->reserved -= segment.range.size();
    if (segment.isFree())
      segment.pool->free.erase(freeKey(segment));
    else
      segment.pool->inUse -= segment.range.size();
  }
}

std::vector<Range> Heap::emptySlabs(const Pool &pool) const {
  std::vector<Range> slabs;
  for (auto [size, address] : pool.free)
    if (const Segment &segment = segments.at(address);
        segment.range == segment.slab)
      slabs.push_back(segment.slab);
  return slabs;
}

std::optional<Address> Heap::allocate(Pool &pool, size_t bytes) {
  size_t size = roundUp(bytes, pool.granularity);
  auto best = pool.free.lower_bound({size, 0});
  if (best == pool.free.end())
    return std::nullopt;
  auto at = segments.find(best->second);
  Segment &block = at->second;
  Segment rest{&pool, {block.range.begin + size, block.range.end}, block.slab};
  if (rest.range.empty()) {
    pool.free.erase(best);
  } else {
    segments.emplace_hint(std::next(at), rest.range.begin, rest);
    // Moving the node spares a call to malloc and one to free.
    auto node = pool.free.extract(best);
    node.value() = freeKey(rest);
    pool.free.insert(std::move(node));
  }
  block = {&pool, {block.range.begin, rest.range.begin}, block.slab, bytes};
  pool.inUse += size;
  return block.range.begin;
}

const Heap::Segment &Heap::release(const Segment &block) {
  auto at = segments.find(block.range.begin);
  Pool &pool = *block.pool;
  pool.inUse -= block.range.size();
  at->second.requested = 0;

  decltype(pool.free)::node_type node;
  if (block.range.end != block.slab.end) {
    if (auto next = std::next(at); next->second.isFree()) {
      node = pool.free.extract(freeKey(next->second));
      at->second.range.end = next->second.range.end;
      segments.erase(next);
    }
  }
  if (block.range.begin != block.slab.begin) {
    if (auto previous = std::prev(at); previous->second.isFree()) {
      node = pool.free.extract(freeKey(previous->second));
      previous->second.range.end = at->second.range.end;
      segments.erase(at);
      at = previous;
    }
  }
  if (node) {
    node.value() = freeKey(at->second);
    pool.free.insert(std::move(node));
  } else {
    pool.free.insert(freeKey(at->second));
  }
  return at->second;
}

} // namespace mgpu
