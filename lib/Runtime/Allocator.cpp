// Allocating and freeing blocks.

#include "Runtime/Allocator.h"

#include "Runtime/Streams.h"
#include "Support/Undo.h"

#include <fcntl.h>

namespace mgpu {

using Side = backend::Memory::Side;

backend::Sharing &Allocator::sharingOf(Device &device) {
  if (!device.sharing())
    fail(Failure::Unavailable, describe(device), " has no memory export");
  return *device.sharing();
}

Allocator::Allocator(const Settings &settings, Devices &devices, Scopes &scopes,
                     Scheduler &scheduler, Streams &streams)
    : checker(settings.checks ? std::make_unique<Checker>(devices) : nullptr),
      cacheLimit(settings.cacheLimit), defersWaits(settings.defersWaits),
      devices(devices), scopes(scopes), scheduler(scheduler), streams(streams) {
  for (int ordinal = 0; ordinal < maxDevices; ++ordinal) {
    for (int use = 0; use < Heap::UseCount; ++use)
      pools[use][ordinal] = {ordinal, Heap::Use(use)};
    pools[Heap::Managed][ordinal].granularity = pageSize();
    // Others expect the other blocks to start where the driver's memory does.
    if (checker && cacheLimit != 0)
      for (Heap::Use use : {Heap::OnDevice, Heap::Managed, Heap::Pinned})
        pools[use][ordinal].guardBytes = Checker::guardBytes;
  }
}

void Allocator::forget(const Heap::Segment &block) {
  if (block.pool->use != Heap::OnDevice && !block.isFree())
    --visibleBlocks[block.pool->use];
}

std::optional<Heap::Segment> Allocator::find(Address address) {
  std::optional<Heap::Segment> segment = heap.find(address);
  // With the pool off, others may free our blocks and get the addresses again.
  if (segment && cacheLimit == 0 && segment->pool->use != Heap::Exportable &&
      devices.platform().describe(address).allocation != segment->slab) {
    forget(*segment);
    heap.removeSlab(segment->slab);
    segment.reset();
  }
  return segment;
}

MGPU_ASIDE Address Allocator::checked(Address address) {
  std::unique_lock lock(mutex);
  std::optional<Heap::Segment> block = heap.find(address);
  lock.unlock();
  Undo giveUp([&] {
    lock.lock();
    heap.release(*block);
  });
  if (block)
    checker->adopt(*block);
  return address;
}

void *Allocator::allocate(size_t bytes, void *stream, bool managed) {
  if (bytes == 0)
    return nullptr;
  Target target = streams.resolve(stream);
  if (managed)
    return pointerTo(takeVisible(target.device, bytes, Heap::Managed));
  if (target.capture)
    return pointerTo(takeCaptured(bytes, target));
  return pointerTo(
      allocate(bytes, target, !target.handle && !scopes.own() && !defersWaits));
}

/// A block's free has waited for all work that could touch it.
Address Allocator::takeVisible(Device &device, size_t bytes, Heap::Use use) {
  bool dedicated = cacheLimit == 0 || use == Heap::Exportable ||
                   (use == Heap::Managed && bytes > largestPooledManaged);
  Address address =
      take(pools[use].of(device), bytes,
           dedicated ? Heap::Dedicated : Heap::slabKindFor(bytes));
  ++visibleBlocks[use];
  return address;
}

void *Allocator::allocate(size_t bytes, Heap::Use use) {
  if (bytes == 0)
    return nullptr;
  Device &device = devices.current();
  if (use == Heap::Exportable)
    sharingOf(device);
  return pointerTo(takeVisible(device, bytes, use));
}

int Allocator::exportBlock(Address block) {
  requireNonNull(pointerTo(block), "the block");
  std::optional<backend::PointerInfo> info = locate(block, /*bytes=*/0);
  if (!info || !info->isShared || info->allocation.begin != block)
    refuse("cannot export ", formatAddress(block),
           ": it is not the start of a block from mgpuMemAllocExportable");
  return sharingOf(devices.get(info->device)).exportDescriptor(block);
}

void *Allocator::import(int descriptor, size_t bytes) {
  Device &device = devices.current();
  backend::Sharing &sharing = sharingOf(device);
  size_t mapped = roundUp(bytes, device.info.granularity);
  Address base = naming(
      [&] {
        if (fcntl(descriptor, F_GETFD) < 0)
          refuse("it is not open");
        if (bytes == 0 || bytes > largestBlock)
          refuse("the export has another size");
        return sharing.import(descriptor, mapped);
      },
      [&] {
        return concat("cannot import ", formatBytes(bytes),
                      " from file descriptor ", descriptor);
      });
  ++visibleBlocks[Heap::Exportable];
  return pointerTo(adopt(pools[Heap::Exportable].of(device),
                         {base, base + mapped}, bytes, Heap::Dedicated));
}

Address Allocator::allocate(size_t bytes, const Target &target, bool isForAll) {
  Address address =
      take(pools[Heap::OnDevice].of(target.device), bytes,
           cacheLimit == 0 ? Heap::Dedicated : Heap::slabKindFor(bytes));
  try {
    // Others may use the block too, and they know nothing of barriers.
    if (isForAll)
      scheduler.finishBarriers();
    else if (target.lane || !target.device.queues().isCapturing(target.handle))
      scheduler.join(target);
  } catch (const Error &) {
    std::unique_lock lock(mutex);
    std::optional<Heap::Segment> block = heap.find(address);
    if (block && block->pool->guardBytes != 0)
      attempt([&] { retire(*block, lock); });
    else if (block)
      heap.release(*block);
    throw;
  }
  return address;
}

Address Allocator::allocateForGood(Device &device, size_t bytes) {
  Address address =
      take(pools[Heap::OnDevice].of(device), bytes, Heap::Dedicated);
  std::lock_guard lock(mutex);
  heap.flag(address);
  return address;
}

void Allocator::free(void *pointer, void *stream) {
  if (!pointer)
    return;
  scheduler.barrier();
  if (Capture *capture = scopes.capture())
    return freeCaptured(addressOf(pointer), *capture);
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
  if (!found->isLive())
    refuse("double free of ", pointer, ": it is not allocated");
  if (found->flagged && found->pool->use == Heap::OnDevice)
    refuse("cannot free ", pointer, ": it is a tensor map, which mgpu keeps");
  if (Address begin = found->block().begin; begin != address)
    refuse("cannot free ", pointer, ": it lies ",
           address < begin ? "before"
                           : formatBytes(address - begin) + " inside",
           " the block at ", formatAddress(begin));

  if (auto held = holds.find(address); held != holds.end()) {
    if (std::exchange(held->second.isFreed, true))
      refuse("double free of ", pointer, ": only a graph still holds it");
    return;
  }

  forget(*found);
  if (found->pool->guardBytes != 0)
    return retire(*found, lock);
  recycle(*found, stream, lock);
}

MGPU_ASIDE void Allocator::retire(const Heap::Segment &block,
                                  std::unique_lock<SpinLock> &lock) {
  heap.retire(block);
  tracePool(*block.pool);
  lock.unlock();
  backend::RelaxedRules relaxed(devices.get(block.pool->device).graphs());
  scheduler.drain();
  Checker::Finding finding;
  checker->retire(block, finding);
  evictResting(/*takesAll=*/false, finding);
}

void Allocator::evictResting(bool takesAll, Checker::Finding &finding) {
  while (std::optional<Address> address = checker->evict(takesAll, finding)) {
    std::unique_lock lock(mutex);
    if (std::optional<Heap::Segment> block = heap.find(*address))
      recycle(*block, /*stream=*/nullptr, lock);
  }
  Checker::report(finding);
}

void Allocator::recycle(const Heap::Segment &block, void *stream,
                        std::unique_lock<SpinLock> &lock) {
  Heap::Pool &pool = *block.pool;
  heap.release(block);
  tracePool(pool);
  if (block.slabKind == Heap::Dedicated)
    return giveBack(block, lock);
  if (shrink(pool, cacheLimit, lock) && !heap.find(block.range.begin))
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

MGPU_ASIDE void Allocator::freeForeign(Address address) {
  backend::PointerInfo info = devices.platform().describe(address);
  if (isOnHost(info.kind) || info.isVariable ||
      info.allocation.begin != address)
    refuse("cannot free ", formatAddress(address),
           ": it is not the start of a device allocation, or this is a double "
           "free");
  scheduler.drain();
  devices.get(info.device).memory().free(address, info.kind);
}

MGPU_ASIDE void Allocator::prefetch(std::span<const Address> arguments,
                                    const Target &target) {
  for (Address address : arguments) {
    std::unique_lock lock(mutex);
    std::optional<Heap::Segment> block = heap.find(address);
    if (!block || block->pool->use != Heap::Managed || block->isFree() ||
        block->slabKind == Heap::Dedicated || block->flagged)
      continue;
    heap.flag(block->range.begin);
    lock.unlock();
    attempt([&] { hint(block->range, Side::Device, target); });
  }
}

MGPU_ASIDE void Allocator::hint(Range block, Side to, const Target &target) {
  if (target.capture)
    return;
  scheduler.submit(target, Work{}, [&] {
    target.device.memory().prefetch(block, to, target.handle);
  });
}

} // namespace mgpu
