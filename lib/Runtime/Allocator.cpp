#include "Runtime/Allocator.h"

#include "Runtime/Streams.h"

#include <algorithm>
#include <utility>

namespace mgpu {

using backend::MemoryKind;
using Side = backend::Memory::Side;

/// The driver maps device memory in pieces of this size.
static constexpr size_t slabUnit = 2 * mebibyte;
static constexpr size_t smallestSlab = 32 * mebibyte;
static constexpr size_t largestSlab = 1024 * mebibyte;
/// Past every address space, and small enough that rounding cannot overflow.
static constexpr size_t largestBlock = size_t{1} << 62;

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

Heap::Segment *Allocator::find(Address address) {
  Heap::Segment *segment = heap.find(address);
  // With the pool off, others may free our blocks and get the addresses again.
  if (segment && cacheLimit == 0 &&
      devices.platform().describe(address).allocation != segment->slab) {
    managedBlocks -= segment->pool->managed && !segment->isFree();
    heap.removeSlab(segment->slab);
    return nullptr;
  }
  return segment;
}

Address Allocator::addSlab(Heap::Pool &pool, size_t slabBytes, size_t bytes,
                           bool dedicated) {
  Address base =
      devices.get(pool.device).memory().allocate(slabBytes, kindOf(pool));
  std::lock_guard lock(mutex);
  if (dedicated) {
    heap.addDedicated(pool, {base, base + slabBytes});
    return base;
  }
  heap.addSlab(pool, {base, base + slabBytes});
  return heap.allocate(pool, bytes).value_or(0);
}

Address Allocator::growExactly(Heap::Pool &pool, size_t bytes, bool dedicated) {
  if (bytes > largestBlock)
    fail(Failure::OutOfMemory, "too large");
  return addSlab(pool, dedicated ? bytes : roundUp(bytes, slabUnit), bytes,
                 dedicated);
}

Address Allocator::grow(Heap::Pool &pool, size_t bytes, bool dedicated) {
  std::unique_lock lock(mutex);
  // Slabs grow with the pool, which keeps them few and a fixed share unused.
  size_t roomy = std::clamp(pool.reserved / 8, smallestSlab, largestSlab);
  roomy = roundDown(std::min(roomy, cacheLimit), slabUnit);
  lock.unlock();

  enum Step { Roomy, Exact, AfterTrim };
  for (int step = dedicated || roomy < bytes ? Exact : Roomy; step <= AfterTrim;
       ++step) {
    if (step == AfterTrim) {
      scheduler.drain();
      trim();
    }
    try {
      return step == Roomy ? addSlab(pool, roomy, bytes, /*dedicated=*/false)
                           : growExactly(pool, bytes, dedicated);
    } catch (const Error &error) {
      if (error.failure != Failure::OutOfMemory)
        throw;
    }
  }

  Device &device = devices.get(pool.device);
  size_t free = device.memory().freeBytes();
  lock.lock();
  fail(Failure::OutOfMemory, "out of ", pool.managed ? "managed " : "",
       "memory on ", describe(device), ": asked for ", formatBytes(bytes),
       ", with ", formatBytes(pool.inUse), " in use, ",
       formatBytes(pool.cached()), " cached and ", formatBytes(free), " free");
}

Address Allocator::take(Heap::Pool &pool, size_t bytes) {
  bool dedicated = cacheLimit == 0 ||
                   bytes > (pool.managed ? largestPooledManaged : largestBlock);
  if (!dedicated) {
    std::lock_guard lock(mutex);
    if (std::optional<Address> address = heap.allocate(pool, bytes))
      return *address;
  }
  return grow(pool, bytes, dedicated);
}

void *Allocator::allocate(size_t bytes, void *stream, bool managed) {
  if (bytes == 0)
    return nullptr;
  Target target = streams.resolve(stream);
  if (managed) {
    // Its free already waited for all work that could touch it.
    Address address = take(managedPools.of(target.device), bytes);
    ++managedBlocks;
    return pointerTo(address);
  }
  Address address = take(devicePools.of(target.device), bytes);
  try {
    // Others may use the block too, and they know nothing of barriers.
    if (!stream)
      scheduler.finishBarriers();
    else if (target.lane || !target.device.queues().isCapturing(target.handle))
      scheduler.join(target);
  } catch (const Error &) {
    std::lock_guard lock(mutex);
    heap.release(*heap.find(address));
    throw;
  }
  return pointerTo(address);
}

Address Allocator::allocateUnpooled(Device &device, size_t bytes) {
  return grow(devicePools.of(device), bytes, /*dedicated=*/true);
}

void Allocator::free(void *pointer, void *stream) {
  if (!pointer)
    return;
  scheduler.barrier();

  Address address = addressOf(pointer);
  std::unique_lock lock(mutex);
  Heap::Segment *found = find(address);
  if (!found) {
    lock.unlock();
    return freeForeign(address);
  }
  if (found->isFree())
    refuse("double free of ", pointer, ": it is not allocated");
  if (found->range.begin != address)
    refuse("cannot free ", pointer, ": it lies ",
           formatBytes(address - found->range.begin), " inside the block at ",
           formatAddress(found->range.begin));

  Heap::Segment block = *found;
  Heap::Pool &pool = *block.pool;
  if (pool.managed)
    --managedBlocks;
  const Heap::Segment &space = heap.release(*found);
  if (space.range == space.slab &&
      (block.dedicated || pool.cached() > cacheLimit)) {
    heap.removeSlab(block.slab);
    lock.unlock();
    return giveBack(pool, block.slab);
  }
  lock.unlock();
  // The next owner starts on the host, and would fault each page back.
  if (block.prefetched)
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

void Allocator::giveBack(Heap::Pool &pool, Range slab) {
  try {
    // The driver waits only for the slab's own device.
    scheduler.drain();
    devices.get(pool.device).memory().free(slab.begin);
  } catch (const Error &) {
    std::lock_guard lock(mutex);
    heap.addSlab(pool, slab);
    throw;
  }
}

bool Allocator::trim() {
  bool any = false;
  for (Device *device : devices.opened()) {
    for (Heap::Pool *pool :
         {&devicePools.of(*device), &managedPools.of(*device)}) {
      std::unique_lock lock(mutex);
      for (Range slab : heap.emptySlabs(*pool)) {
        // Another thread may have cut a block from it meanwhile.
        Heap::Segment *space = heap.find(slab.begin);
        if (!space || !space->isFree() || space->range != space->slab ||
            space->pool != pool)
          continue;
        slab = space->slab;
        heap.removeSlab(slab);
        lock.unlock();
        giveBack(*pool, slab);
        any = true;
        lock.lock();
      }
    }
  }
  return any;
}

std::optional<backend::PointerInfo> Allocator::locate(Address address,
                                                      size_t bytes) {
  std::lock_guard lock(mutex);
  const Heap::Segment *segment = find(address);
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

bool Allocator::allOnDevice(std::span<const Address> addresses) {
  if (addresses.empty())
    return true;
  std::lock_guard lock(mutex);
  return std::ranges::all_of(addresses, [&](Address address) {
    const Heap::Segment *segment = find(address);
    return segment && !segment->pool->managed;
  });
}

void Allocator::prefetch(std::span<const Address> arguments,
                         const Target &target) {
  for (Address address : arguments) {
    std::unique_lock lock(mutex);
    Heap::Segment *block = heap.find(address);
    if (!block || !block->pool->managed || block->isFree() ||
        block->dedicated || std::exchange(block->prefetched, true))
      continue;
    Range range = block->range;
    lock.unlock();
    attempt([&] { hint(range, Side::Device, target); });
  }
}

void Allocator::hint(Range block, Side to, const Target &target) {
  scheduler.submit(target, Work{}, [&] {
    target.device.memory().prefetch(block, to, target.handle);
  });
}

} // namespace mgpu
