// Taking slabs from the driver, and giving them back.

#include "Runtime/Allocator.h"
#include "Runtime/Trace/Tracer.h"

#include <algorithm>

namespace mgpu {

/// The driver maps device memory in pieces of this size.
static constexpr size_t slabUnit = 2 * mebibyte;
static constexpr size_t smallestSlab = 32 * mebibyte;
static constexpr size_t largestSlab = 512 * mebibyte;
static constexpr size_t rememberedSlabs = 256;

MGPU_ASIDE void Allocator::sample(trace::Tracer &tracer,
                                  const Heap::Pool &pool) {
  tracer.add(trace::MemorySample{pool.device, pool.name(), pool.inUse,
                                 pool.cached(), HostClock::now()});
}

Address Allocator::takeCached(Heap::Pool &pool, size_t bytes,
                              Heap::SlabKind kind) {
  if (kind == Heap::Dedicated)
    return 0;
  std::lock_guard lock(mutex);
  Address address = heap.allocate(pool, bytes, kind);
  tracePool(pool);
  return address;
}

Address Allocator::takeNew(Heap::Pool &pool, size_t bytes, Heap::SlabKind kind,
                           size_t slabBytes) {
  Address base = 0;
  try {
    Device &device = devices.get(pool.device);
    base = pool.use == Heap::Exportable
               ? sharingOf(device).allocate(slabBytes)
               : device.memory().allocate(slabBytes, pool.kind());
  } catch (const Error &error) {
    if (error.failure != Failure::OutOfMemory)
      throw;
    return 0;
  }
  return adopt(pool, {base, base + slabBytes}, bytes, kind);
}

/// Adds a slab, and cuts a block that it has room for.
Address Allocator::adopt(Heap::Pool &pool, Range slab, size_t bytes,
                         Heap::SlabKind kind) {
  std::lock_guard lock(mutex);
  heap.addSlab(pool, slab, kind);
  Address address = heap.allocate(pool, bytes, kind);
  tracePool(pool);
  return address;
}

/// Slabs grow with the pool, which keeps them few and a fixed share unused.
size_t Allocator::roomySlabBytes(const Heap::Pool &pool, size_t bytes,
                                 Heap::SlabKind kind) {
  std::lock_guard lock(mutex);
  size_t wanted =
      kind == Heap::Small ? 0 : std::max(pool.reserved / 16, bytes * 4);
  // Pinning is slow, and takes the memory from the whole system.
  size_t size = pool.use == Heap::Pinned
                    ? std::clamp(pool.reserved / 4, slabUnit, largestSlab)
                    : std::clamp(wanted, smallestSlab, largestSlab);
  return roundDown(std::min(size, cacheLimit), slabUnit);
}

Address Allocator::take(Heap::Pool &pool, size_t bytes, Heap::SlabKind kind) {
  // Adding guards to a larger size might wrap.
  if (bytes > largestBlock)
    failForMemory(pool, bytes);
  Address cached = takeCached(pool, bytes, kind);
  Address address = cached ? cached : takeUncached(pool, bytes, kind);
  return checker ? checked(address) : address;
}

MGPU_ASIDE Address Allocator::takeUncached(Heap::Pool &pool, size_t bytes,
                                           Heap::SlabKind kind) {
  // The driver packs managed allocations of less than a page together.
  size_t unit = kind != Heap::Dedicated     ? slabUnit
                : pool.use == Heap::Managed ? pool.granularity
                : pool.use == Heap::Exportable
                    ? devices.get(pool.device).info.granularity
                    : 1;
  size_t exact = roundUp(bytes + 2 * pool.guardBytes, unit);
  size_t roomy = roomySlabBytes(pool, bytes, kind);
  Address address = 0;
  if (kind != Heap::Dedicated && roomy > exact)
    address = takeNew(pool, bytes, kind, roomy);
  if (!address)
    address = takeNew(pool, bytes, kind, exact);
  if (!address && kind != Heap::Dedicated)
    address = takeCached(pool, bytes,
                         kind == Heap::Small ? Heap::Large : Heap::Small);
  if (!address) {
    scheduler.drain();
    trim();
    address = takeNew(pool, bytes, kind, exact);
  }
  // Another thread may have taken the last memory for a slab with room in it.
  if (!address)
    address = takeCached(pool, bytes, kind);
  if (!address)
    failForMemory(pool, bytes);
  return address;
}

MGPU_ASIDE void Allocator::failForMemory(const Heap::Pool &pool, size_t bytes) {
  Device &device = devices.get(pool.device);
  size_t free = device.memory().freeBytes();
  std::lock_guard lock(mutex);
  fail(Failure::OutOfMemory, "out of ",
       pool.use == Heap::OnDevice ? "" : concat(pool.name(), ' '), "memory on ",
       describe(device), ": asked for ", formatBytes(bytes), ", with ",
       formatBytes(pool.inUse), " in use, ", formatBytes(pool.cached()),
       " cached and ", formatBytes(free), " free");
}

/// Frees the slab of `segment`, and lets go of the lock to do so.
MGPU_ASIDE void Allocator::giveBack(const Heap::Segment &segment,
                                    std::unique_lock<SpinLock> &lock) {
  heap.removeSlab(segment.slab);
  tracePool(*segment.pool);
  givenBack.push_back(segment.slab);
  if (givenBack.size() > rememberedSlabs)
    givenBack.pop_front();
  lock.unlock();
  try {
    // The driver waits only for the slab's own device.
    scheduler.drain();
    Device &device = devices.get(segment.pool->device);
    if (segment.pool->use != Heap::Exportable)
      return device.memory().free(segment.slab.begin, segment.pool->kind());
    // Unlike a free, an unmap does not wait for the work of others.
    scheduler.synchronize(device);
    sharingOf(device).free(segment.slab.begin);
  } catch (const Error &) {
    lock.lock();
    heap.addSlab(*segment.pool, segment.slab, segment.slabKind);
    // A free that fails leaves its block as it was.
    if (segment.isLive()) {
      heap.allocate(*segment.pool, segment.requested, segment.slabKind);
      visibleBlocks[segment.pool->use] += segment.pool->use != Heap::OnDevice;
    }
    throw;
  }
}

/// Gives back empty slabs until at most `limit` bytes are cached. Says if it
/// did.
bool Allocator::shrink(Heap::Pool &pool, size_t limit,
                       std::unique_lock<SpinLock> &lock) {
  return pool.cached() > limit && pool.emptySlabCount != 0 &&
         giveBackEmpty(pool, limit, lock);
}

MGPU_ASIDE bool Allocator::giveBackEmpty(Heap::Pool &pool, size_t limit,
                                         std::unique_lock<SpinLock> &lock) {
  bool any = false;
  for (Range slab : heap.emptySlabs(pool)) {
    // Another thread may have cut a block from it meanwhile.
    std::optional<Heap::Segment> space = find(slab.begin);
    if (pool.cached() <= limit || !space || !space->isFree() ||
        space->range != space->slab)
      continue;
    giveBack(*space, lock);
    any = true;
    lock.lock();
  }
  return any;
}

MGPU_ASIDE void Allocator::trim() {
  std::lock_guard trimming(trimMutex);
  if (Checker::Finding finding; checker)
    evictResting(/*takesAll=*/true, finding);
  for (Device *device : devices.opened()) {
    std::unique_lock lock(mutex);
    for (PerDevice<Heap::Pool> &ofUse : pools)
      shrink(ofUse.of(*device), /*limit=*/0, lock);
  }
}

bool Allocator::wasGivenBack(Address address) {
  std::lock_guard lock(mutex);
  return std::ranges::any_of(givenBack, [&](Range slab) {
    return address >= slab.begin && address < slab.end;
  });
}

} // namespace mgpu
