#include "Runtime/Allocator.h"

#include "Runtime/Streams.h"
#include "Runtime/Trace/Tracer.h"
#include "Support/Undo.h"

#include <algorithm>
#include <fcntl.h>

namespace mgpu {

using Side = backend::Memory::Side;

/// The driver maps device memory in pieces of this size.
static constexpr size_t slabUnit = 2 * mebibyte;
static constexpr size_t smallestSlab = 32 * mebibyte;
static constexpr size_t largestSlab = 512 * mebibyte;
static constexpr size_t rememberedSlabs = 256;
/// Past every address space, and small enough that sizes cannot overflow.
static constexpr size_t largestBlock = size_t{1} << 60;

/// Needs the lock.
static void tracePool(const Heap::Pool &pool) {
  if (trace::Tracer *tracer = trace::activeTracer) [[unlikely]]
    tracer->add(trace::MemorySample{pool.device, pool.name(), pool.inUse,
                                    pool.cached(), backend::now()});
}

static backend::Sharing &sharingOf(Device &device) {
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
    return std::nullopt;
  }
  return segment;
}

std::optional<Address> Allocator::takeCached(Heap::Pool &pool, size_t bytes,
                                             Heap::SlabKind kind) {
  if (kind == Heap::Dedicated)
    return std::nullopt;
  std::lock_guard lock(mutex);
  std::optional<Address> address = heap.allocate(pool, bytes, kind);
  tracePool(pool);
  return address;
}

std::optional<Address> Allocator::takeNew(Heap::Pool &pool, size_t bytes,
                                          Heap::SlabKind kind,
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
    return std::nullopt;
  }
  return adopt(pool, {base, base + slabBytes}, bytes, kind);
}

/// Adds a slab, and cuts a block that it has room for.
Address Allocator::adopt(Heap::Pool &pool, Range slab, size_t bytes,
                         Heap::SlabKind kind) {
  std::lock_guard lock(mutex);
  heap.addSlab(pool, slab, kind);
  Address address = heap.allocate(pool, bytes, kind).value_or(0);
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
  std::optional<Address> address = takeCached(pool, bytes, kind);
  if (!address && bytes <= largestBlock) {
    // The driver packs managed allocations of less than a page together.
    size_t unit = kind != Heap::Dedicated     ? slabUnit
                  : pool.use == Heap::Managed ? pool.granularity
                  : pool.use == Heap::Exportable
                      ? devices.get(pool.device).info.granularity
                      : 1;
    size_t exact = roundUp(bytes + 2 * pool.guardBytes, unit);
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
    return checker ? checked(*address) : *address;

  Device &device = devices.get(pool.device);
  size_t free = device.memory().freeBytes();
  std::lock_guard lock(mutex);
  fail(Failure::OutOfMemory, "out of ",
       pool.use == Heap::OnDevice ? "" : concat(pool.name(), ' '), "memory on ",
       describe(device), ": asked for ", formatBytes(bytes), ", with ",
       formatBytes(pool.inUse), " in use, ", formatBytes(pool.cached()),
       " cached and ", formatBytes(free), " free");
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

/// A block that the capture has freed is behind that barrier in every replay.
Address Allocator::takeCaptured(size_t bytes, const Target &target) {
  Capture &capture = *target.capture;
  if (auto spare = capture.spareBlocks.extract(bytes)) {
    std::lock_guard lock(mutex);
    holds[spare.mapped()].isFreed = false;
    return spare.mapped();
  }
  Address address = allocate(bytes, target);
  hold({&address, 1}, capture.holdings);
  capture.ownBlocks.insert(address);
  return address;
}

void Allocator::freeCaptured(Address address, Capture &capture) {
  std::optional<backend::PointerInfo> block = locate(address, /*bytes=*/0);
  if (!block)
    refuse("a graph is being captured, which cannot hold the free of ",
           formatAddress(address), ", a block that mgpu did not allocate");
  release(address);
  if (capture.ownBlocks.contains(address))
    capture.spareBlocks.emplace(block->allocation.size(), address);
}

void Allocator::hold(const Heap::Segment &block, Holdings &holdings) {
  Address begin = block.block().begin;
  if (block.isLive() && holdings.blocks.insert(begin).second)
    ++holds[begin].graphs;
}

MGPU_ASIDE void Allocator::hold(std::span<const Address> addresses,
                                Holdings &holdings) {
  std::lock_guard lock(mutex);
  for (Address address : addresses)
    if (std::optional<Heap::Segment> block = find(address))
      hold(*block, holdings);
}

void Allocator::letGo(Address block) {
  std::unique_lock lock(mutex);
  if (--holds[block].graphs != 0 || !holds.extract(block).mapped().isFreed)
    return;
  lock.unlock();
  release(block);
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

void Allocator::freeForeign(Address address) {
  backend::PointerInfo info = devices.platform().describe(address);
  if (isOnHost(info.kind) || info.isVariable ||
      info.allocation.begin != address)
    refuse("cannot free ", formatAddress(address),
           ": it is not the start of a device allocation, or this is a double "
           "free");
  scheduler.drain();
  devices.get(info.device).memory().free(address, info.kind);
}

/// Frees the slab of `segment`, and lets go of the lock to do so.
void Allocator::giveBack(const Heap::Segment &segment,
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
  if (Checker::Finding finding; checker)
    evictResting(/*takesAll=*/true, finding);
  bool any = false;
  for (Device *device : devices.opened()) {
    std::unique_lock lock(mutex);
    for (PerDevice<Heap::Pool> &ofUse : pools)
      any |= shrink(ofUse.of(*device), /*limit=*/0, lock);
  }
  return any;
}

MgpuMemoryUsage Allocator::usage(Device &device, Heap::Use use) {
  size_t free = device.memory().freeBytes();
  std::lock_guard lock(mutex);
  const Heap::Pool &pool = pools[use].of(device);
  return {pool.inUse, pool.cached(), pool.peakInUse, free};
}

std::string Allocator::describeLeaks() {
  constexpr size_t shown = 10;
  std::unique_lock lock(mutex);
  std::vector<Heap::Segment> leaks = heap.blocks();
  std::erase_if(leaks, [&](const Heap::Segment &block) {
    auto held = holds.find(block.block().begin);
    return !block.isLive() ||
           (block.flagged && block.pool->use == Heap::OnDevice) ||
           (held != holds.end() && held->second.isFreed);
  });
  lock.unlock();
  std::ranges::stable_sort(leaks, std::greater(), &Heap::Segment::requested);
  size_t bytes = 0;
  std::string lines;
  for (size_t listed = 0; const Heap::Segment &block : leaks) {
    bytes += block.requested;
    if (listed++ < shown)
      lines +=
          concat("  ", formatBytes(block.requested), " of ", block.pool->name(),
                 " memory on device ", block.pool->device, " at ",
                 formatAddress(block.block().begin), '\n');
  }
  return concat("blocks never freed: ", leaks.size(),
                leaks.empty() ? "" : concat(", with ", formatBytes(bytes)),
                leaks.size() > shown ? "; the largest are\n" : "\n", lines);
}

std::optional<backend::PointerInfo> Allocator::locate(Address address,
                                                      size_t bytes) {
  std::lock_guard lock(mutex);
  std::optional<Heap::Segment> segment = find(address);
  if (!segment)
    return std::nullopt;
  Range block = segment->block();
  if (!segment->isLive() || address < block.begin)
    refuse(formatAddress(address),
           " is in no block: it was freed, or lies past the end of one");
  if (address > block.end || bytes > block.end - address)
    refuse(bytes, " bytes at offset ", address - block.begin,
           " run past the end of the block of ", block.size(), " bytes at ",
           formatAddress(block.begin));
  if (Capture *capture = scopes.capture())
    hold(*segment, capture->holdings);
  return backend::PointerInfo{segment->pool->kind(), segment->pool->device,
                              block, segment->pool->use == Heap::Exportable};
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
    return segment && segment->pool->use == Heap::OnDevice;
  });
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

void Allocator::hint(Range block, Side to, const Target &target) {
  if (target.capture)
    return;
  scheduler.submit(target, Work{}, [&] {
    target.device.memory().prefetch(block, to, target.handle);
  });
}

} // namespace mgpu
