#include "Runtime/Allocator.h"

#include "Runtime/Streams.h"

#include <algorithm>

namespace mgpu {

using backend::MemoryKind;
using Side = backend::Memory::Side;

/// The driver maps device memory in pieces of this size.
static constexpr size_t slabUnit = 2 * mebibyte;
static constexpr size_t smallestSlab = 32 * mebibyte;
static constexpr size_t largestSlab = 512 * mebibyte;
static constexpr size_t rememberedSlabs = 256;
/// Past every address space, and small enough that sizes cannot overflow.
static constexpr size_t largestBlock = size_t{1} << 60;

static MemoryKind kindOf(const Heap::Pool &pool) {
  return pool.managed ? MemoryKind::Managed : MemoryKind::Device;
}

Allocator::Allocator(const Settings &settings, Devices &devices,
                     Scheduler &scheduler, Streams &streams)
    : cacheLimit(settings.cacheLimit), devices(devices), scheduler(scheduler),
      streams(streams) {
  for (int ordinal = 0; ordinal < maxDevices; ++ordinal) {
    devicePools[ordinal] = {ordinal};
    managedPools[ordinal] = {ordinal, /*managed=*/true, pageSize()};
  }
}

std::optional<Heap::Segment> Allocator::find(Address address) {
  std::optional<Heap::Segment> segment = heap.find(address);
  // With the pool off, others may free our blocks and get the addresses again.
  if (segment && cacheLimit == 0 &&
      devices.platform().describe(address).allocation != segment->slab) {
    managedBlocks -= segment->pool->managed && !segment->isFree();
    heap.removeSlab(segment->slab);
    return std::nullopt;
  }
  return segment;
}

std::optional<Address> Allocator::takeCached(Heap::Pool &pool, size_t bytes,
                                             Heap::SlabKind kind) {
  if (kind == Heap::Dedicated)
    return std::nullopt;
  std::lock_guard lock(mutex);
  return heap.allocate(pool, bytes, kind);
}

std::optional<Address> Allocator::takeNew(Heap::Pool &pool, size_t bytes,
                                          Heap::SlabKind kind,
                                          size_t slabBytes) {
  Address base = 0;
  try {
    base = devices.get(pool.device).memory().allocate(slabBytes, kindOf(pool));
  } catch (const Error &error) {
    if (error.failure != Failure::OutOfMemory)
      throw;
    return std::nullopt;
  }
  std::lock_guard lock(mutex);
  heap.addSlab(pool, {base, base + slabBytes}, kind);
  return heap.allocate(pool, bytes, kind);
}

/// Slabs grow with the pool, which keeps them few and a fixed share unused.
size_t Allocator::roomySlabBytes(const Heap::Pool &pool, size_t bytes,
                                 Heap::SlabKind kind) {
  std::lock_guard lock(mutex);
  size_t wanted =
      kind == Heap::Small ? 0 : std::max(pool.reserved / 16, bytes * 4);
  size_t size = std::clamp(wanted, smallestSlab, largestSlab);
  return roundDown(std::min(size, cacheLimit), slabUnit);
}

Address Allocator::take(Heap::Pool &pool, size_t bytes, Heap::SlabKind kind) {
  std::optional<Address> address = takeCached(pool, bytes, kind);
  if (!address && bytes <= largestBlock) {
    // The driver packs managed allocations of less than a page together.
    size_t unit = kind != Heap::Dedicated ? slabUnit
                  : pool.managed          ? pool.granularity
                                          : 1;
    size_t exact = roundUp(bytes, unit);
    size_t roomy = roomySlabBytes(pool, bytes, kind);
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
  }
  if (address)
    return *address;

  Device &device = devices.get(pool.device);
  size_t free = device.memory().freeBytes();
  std::lock_guard lock(mutex);
  fail(Failure::OutOfMemory, "out of ", pool.managed ? "managed " : "",
       "memory on ", describe(device), ": asked for ", formatBytes(bytes),
       ", with ", formatBytes(pool.inUse), " in use, ",
       formatBytes(pool.cached()), " cached and ", formatBytes(free), " free");
}

void *Allocator::allocate(size_t bytes, void *stream, bool managed) {
  return bytes == 0 ? nullptr
                    : allocate(bytes, streams.resolve(stream), managed);
}

void *Allocator::allocate(size_t bytes, const Target &target, bool managed) {
  bool dedicated = cacheLimit == 0 || (managed && bytes > largestPooledManaged);
  Heap::SlabKind kind = dedicated ? Heap::Dedicated : Heap::slabKindFor(bytes);
  if (managed) {
    // Its free already waited for all work that could touch it.
    Address address = take(managedPools.of(target.device), bytes, kind);
    ++managedBlocks;
    return pointerTo(address);
  }
  Address address = take(devicePools.of(target.device), bytes, kind);
  try {
    // Others may use the block too, and they know nothing of barriers.
    if (!target.handle)
      scheduler.finishBarriers();
    else if (target.lane || !target.device.queues().isCapturing(target.handle))
      scheduler.join(target);
  } catch (const Error &) {
    std::lock_guard lock(mutex);
    if (std::optional<Heap::Segment> block = heap.find(address))
      heap.release(*block);
    throw;
  }
  return pointerTo(address);
}

Address Allocator::allocateForGood(Device &device, size_t bytes) {
  Address address = take(devicePools.of(device), bytes, Heap::Dedicated);
  std::lock_guard lock(mutex);
  heap.flag(address);
  return address;
}

void Allocator::free(void *pointer, void *stream) {
  if (!pointer)
    return;
  scheduler.barrier();
  release(addressOf(pointer), stream);
}

void Allocator::release(Address address, void *stream) {
  void *pointer = pointerTo(address);
  std::unique_lock lock(mutex);
  std::optional<Heap::Segment> found = find(address);
  if (!found) {
    lock.unlock();
    return freeForeign(address);
  }
  if (found->isFree())
    refuse("double free of ", pointer, ": it is not allocated");
  if (found->flagged && !found->pool->managed)
    refuse("cannot free ", pointer, ": it is a tensor map, which mgpu keeps");
  if (found->range.begin != address)
    refuse("cannot free ", pointer, ": it lies ",
           formatBytes(address - found->range.begin), " inside the block at ",
           formatAddress(found->range.begin));

  const Heap::Segment &block = *found;
  Heap::Pool &pool = *block.pool;
  if (pool.managed)
    --managedBlocks;
  heap.release(block);
  if (block.slabKind == Heap::Dedicated)
    return giveBack(block, lock);
  if (shrink(pool, cacheLimit, lock) && !heap.find(address))
    return;
  lock.unlock();
  // The next owner starts on the host, and would fault each page back.
  if (block.flagged)
    attempt([&] {
      if (stream)
        return hint(block.range, Side::Host, streams.resolve(stream));
      streams.borrow(devices.get(pool.device), [&](const Target &target) {
        hint(block.range, Side::Host, target);
      });
    });
}

void Allocator::freeForeign(Address address) {
  backend::PointerInfo info = devices.platform().describe(address);
  if (isOnHost(info.kind) || info.allocation.begin != address)
    refuse("cannot free ", formatAddress(address),
           ": it is not the start of a device allocation, or this is a double "
           "free");
  scheduler.drain();
  devices.get(info.device).memory().free(address);
}

/// Frees the slab of `segment`, and lets go of the lock to do so.
void Allocator::giveBack(const Heap::Segment &segment,
                         std::unique_lock<SpinLock> &lock) {
  heap.removeSlab(segment.slab);
  givenBack.push_back(segment.slab);
  if (givenBack.size() > rememberedSlabs)
    givenBack.pop_front();
  lock.unlock();
  try {
    // The driver waits only for the slab's own device.
    scheduler.drain();
    devices.get(segment.pool->device).memory().free(segment.slab.begin);
  } catch (const Error &) {
    lock.lock();
    heap.addSlab(*segment.pool, segment.slab, segment.slabKind);
    throw;
  }
}

/// Gives back empty slabs until at most `limit` bytes are cached. Says if it
/// did.
bool Allocator::shrink(Heap::Pool &pool, size_t limit,
                       std::unique_lock<SpinLock> &lock) {
  if (pool.cached() <= limit || pool.emptySlabCount == 0)
    return false;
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

MGPU_ASIDE bool Allocator::trim() {
  std::lock_guard trimming(trimMutex);
  bool any = false;
  for (Device *device : devices.opened()) {
    std::unique_lock lock(mutex);
    any |= shrink(devicePools.of(*device), /*limit=*/0, lock);
    any |= shrink(managedPools.of(*device), /*limit=*/0, lock);
  }
  return any;
}

std::optional<backend::PointerInfo> Allocator::locate(Address address,
                                                      size_t bytes) {
  std::lock_guard lock(mutex);
  std::optional<Heap::Segment> segment = find(address);
  if (!segment)
    return std::nullopt;
  if (segment->isFree())
    refuse(formatAddress(address),
           " is in no block: it was freed, or lies past the end of one");
  Range block = segment->block();
  if (address > block.end || bytes > block.end - address)
    refuse(bytes, " bytes at offset ", address - block.begin,
           " run past the end of the block of ", block.size(), " bytes at ",
           formatAddress(block.begin));
  return backend::PointerInfo{kindOf(*segment->pool), segment->pool->device,
                              block};
}

bool Allocator::wasGivenBack(Address address) {
  std::lock_guard lock(mutex);
  return std::ranges::any_of(givenBack, [&](Range slab) {
    return address >= slab.begin && address < slab.end;
  });
}

MGPU_ASIDE bool Allocator::allOnDevice(std::span<const Address> addresses) {
  std::lock_guard lock(mutex);
  return std::ranges::all_of(addresses, [&](Address address) {
    std::optional<Heap::Segment> segment = find(address);
    return segment && !segment->pool->managed;
  });
}

MGPU_ASIDE void Allocator::prefetch(std::span<const Address> arguments,
                                    const Target &target) {
  for (Address address : arguments) {
    std::unique_lock lock(mutex);
    std::optional<Heap::Segment> block = heap.find(address);
    if (!block || !block->pool->managed || block->isFree() ||
        block->slabKind == Heap::Dedicated || block->flagged)
      continue;
    heap.flag(block->range.begin);
    lock.unlock();
    attempt([&] { hint(block->range, Side::Device, target); });
  }
}

void Allocator::hint(Range block, Side to, const Target &target) {
  scheduler.submit(target, Work{}, [&] {
    target.device.memory().prefetch(block, to, target.handle);
  });
}

} // namespace mgpu
