#include "Runtime/Memory/Allocator.h"

#include "Runtime/Memory/Sharing.h"
#include "Support/Undo.h"

#include <utility>

namespace mgpu {

static constexpr size_t hostCacheLimit = 512 * mebibyte;
static constexpr size_t deviceCacheLimit = 2048 * mebibyte;
/// A request may take a cached block of up to twice its size. What live blocks
/// have to spare stays within this share of the device's memory.
static constexpr size_t slackDivisor = 512;
static constexpr size_t blockAlignment = 256;

Allocator::Allocator(const Settings &settings, Streams &streams,
                     DirectQueue &queue)
    : guards(settings.checks ? std::make_unique<Guards>() : nullptr),
      cacheLimit(settings.cacheLimit), streams(streams), queue(queue) {
  caches.emplace_back(hostCacheLimit);
}

Allocator::Pool &Allocator::poolOf(const Device &device, BlockKind kind) {
  Pool &pool = pools[size_t(kind)].of(device);
  if (pool.cache)
    return pool;
  if (!cacheLimit && (kind != BlockKind::Device || device.info.usesHostMemory))
    pool.cache = &caches.front();
  else
    pool.cache = &caches.emplace_back(cacheLimit.value_or(
        std::min<size_t>(deviceCacheLimit, device.info.totalBytes / 8)));
  return pool;
}

/// Others expect a block without the pool, or an export, to start where the
/// driver's memory does.
size_t Allocator::guardBytesOf(const Device &device, BlockKind kind) const {
  return guards && isPooled(device, kind) ? Guards::guardBytes : 0;
}

/// Rounds as the driver would, so that more requests have the same size.
size_t Allocator::allocationBytes(const Device &device, BlockKind kind,
                                  size_t bytes) const {
  bytes += 2 * guardBytesOf(device, kind);
  if (kind == BlockKind::Exportable)
    return roundUp(bytes, std::max<int64_t>(device.info.granularity, 1));
  // The driver packs managed allocations of less than a page together.
  if (kind == BlockKind::Managed)
    return roundUp(bytes, pageSize());
  if (!isPooled())
    return bytes;
  return roundUp(bytes, bytes <= BlockCache::largestPacked
                            ? 2 * blockAlignment
                            : BlockCache::regionBytes);
}

bool Allocator::isCacheable(const Device &device, BlockKind kind,
                            size_t allocationBytes) const {
  return isPooled(device, kind) && (kind != BlockKind::Managed ||
                                    allocationBytes <= largestCachedManaged);
}

bool Allocator::isPrefetchable(const Block &block) const {
  return block.kind == BlockKind::Managed && !block.isPrefetched &&
         isCacheable(*block.device, block.kind, block.allocation.size());
}

void Allocator::sample(const Block &block) {
  if (!trace::isOn())
    return;
  const Pool &pool = poolOf(*block.device, block.kind);
  trace::add({block.device->info.ordinal, nameOf(block.kind), pool.inUse,
              pool.reserved - pool.inUse, steadyNanoseconds()});
}

void Allocator::count(const Block &block, int sign) {
  Pool &pool = poolOf(*block.device, block.kind);
  size_t bytes = block.allocation.size() - block.slackBytes;
  if (block.kind == BlockKind::Device || block.kind == BlockKind::Pinned)
    bytes = std::min(
        bytes, roundUp(block.bytes + 2 * block.guardBytes, blockAlignment));
  pool.inUse += sign * bytes;
  pool.peakInUse = std::max(pool.peakInUse, pool.inUse);
  pool.slack += sign * block.slackBytes;
  if (block.kind != BlockKind::Device)
    visibleCount += sign;
  if (isPrefetchable(block))
    unprefetchedCount += sign;
  sample(block);
}

Address Allocator::allocate(Device &device, BlockKind kind, size_t bytes,
                            Stream *stream) {
  if (bytes > largestBlock)
    failForMemory(device, kind, bytes);
  Address cached =
      takeCached(device, kind, bytes,
                 kind == BlockKind::Device && !guards ? stream : nullptr);
  return checked(cached ? cached : takeNew(device, kind, bytes));
}

/// 0 if no cached block is ready.
Address Allocator::takeCached(Device &device, BlockKind kind, size_t bytes,
                              Stream *stream) {
  const size_t least = allocationBytes(device, kind, bytes);
  if (!isCacheable(device, kind, least))
    return 0;
  for (bool hasAsked = false;; hasAsked = true) {
    Lock lock(mutex);
    Pool &pool = poolOf(device, kind);
    // Half of what is left, so that small blocks still find some.
    size_t slack = (device.info.totalBytes / slackDivisor - pool.slack) / 2;
    const Block *busy = nullptr;
    Block *block =
        pool.cache->find(device, kind, least, least + std::min(least, slack),
                         [&](const Block &candidate) {
                           bool isReady = std::ranges::all_of(
                               candidate.fences, [&](const Fence &fence) {
                                 return fence.isKnownFinished() ||
                                        (stream && fence.stream() == stream &&
                                         !stream->isCapturing());
                               });
                           busy = isReady ? busy : &candidate;
                           return isReady;
                         });
    if (block) {
      // The handle of a stream made elsewhere may by now be another stream's.
      if (stream && !stream->isOwn)
        for (const Fence &fence : block->fences)
          if (!fence.isKnownFinished())
            fence.precede(*stream);
      pool.cache->remove(*block);
      Fences passed = std::exchange(block->fences, {});
      block->state = Block::Live;
      block->bytes = bytes;
      block->slackBytes = block->allocation.size() - least;
      block->isPrefetched = false;
      count(*block, 1);
      Address address = block->range().begin;
      lock.unlock();
      return address;
    }
    if (!busy || hasAsked)
      return 0;
    Fences fences = busy->fences;
    lock.unlock();
    if (!std::ranges::all_of(fences, &Fence::isFinished))
      return 0;
  }
}

Address Allocator::takeNew(Device &device, BlockKind kind, size_t bytes) {
  Block block{&device, kind, {}, bytes, guardBytesOf(device, kind)};
  size_t size = allocationBytes(device, kind, bytes);
  backend::RelaxedRules relaxed(device.graphs());
  try {
    block.allocation.begin =
        kind == BlockKind::Exportable
            ? sharingOf(device).allocate(size)
            : device.memory().allocate(size, block.memoryKind());
  } catch (const Error &error) {
    if (error.failure != Failure::OutOfMemory)
      throw;
    failForMemory(device, kind, bytes);
  }
  block.allocation.end = block.allocation.begin + size;
  attempt([&] {
    block.id = streams.devices.platform().describe(block.allocation.begin).id;
  });
  return add(std::move(block));
}

Address Allocator::add(Block block) {
  Lock lock(mutex);
  // The program gave those to the driver's own free.
  while (Block *stale = blocks.find(block.allocation))
    forget(*stale);
  poolOf(*block.device, block.kind).reserved += block.allocation.size();
  count(block, 1);
  return blocks.add(std::move(block)).range().begin;
}

void Allocator::forget(Block &block) {
  Pool &pool = poolOf(*block.device, block.kind);
  if (block.state == Block::Cached)
    pool.cache->remove(block);
  else if (block.state != Block::Resting)
    count(block, -1);
  pool.reserved -= block.allocation.size();
  blocks.remove(block);
}

void Allocator::forget(Address address) {
  Lock lock(mutex);
  if (Block *block = blocks.find(address))
    forget(*block);
}

Address Allocator::checked(Address address) {
  if (!guards)
    return address;
  Lock lock(mutex);
  Block block = *blocks.find(address);
  lock.unlock();
  Undo giveUp([&] { attempt([&] { recycle(address); }); });
  guards->adopt(block);
  return address;
}

Address Allocator::allocatePermanent(Device &device, size_t bytes) {
  Address address = checked(takeNew(device, BlockKind::Device, bytes));
  Lock lock(mutex);
  blocks.find(address)->isPermanent = true;
  return address;
}

Address Allocator::adopt(Device &device, Range mapping, size_t bytes) {
  return add({&device, BlockKind::Exportable, mapping, bytes});
}

void Allocator::failForMemory(Device &device, BlockKind kind, size_t bytes) {
  MgpuMemoryUsage now = usage(device, kind);
  fail(Failure::OutOfMemory, "out of ",
       kind == BlockKind::Device ? "" : concat(nameOf(kind), ' '), "memory on ",
       describe(device), ": asked for ", formatBytes(bytes), ", with ",
       formatBytes(now.inUseBytes), " in use, ", formatBytes(now.cachedBytes),
       " cached and ", formatBytes(now.freeBytes), " free");
}

/// A program may give a block to the driver's own free, and then get its
/// address for an allocation that it makes itself.
bool Allocator::forgetIfStale(Address address) {
  backend::Platform &platform = streams.devices.platform();
  if (!platform.isOpenToOthers())
    return false;
  backend::PointerInfo actual = platform.describe(address);
  Lock lock(mutex);
  Block *block = blocks.find(address);
  if (!block || block->state != Block::Live || block->guardBytes != 0 ||
      block->kind == BlockKind::Exportable ||
      (actual.allocation == block->allocation &&
       actual.kind == block->memoryKind() &&
       (block->id == 0 || actual.id == block->id)))
    return false;
  forget(*block);
  return true;
}

static void requireFreeable(const Block *block, Address address) {
  void *pointer = pointerTo(address);
  if (block && block->state == Block::Retained)
    refuse("double free of ", pointer,
           ": only a graph or a batch still holds it");
  if (!block || block->state != Block::Live)
    refuse("double free of ", pointer, ": it is not allocated");
  if (block->isPermanent)
    refuse("cannot free ", pointer, ": it is a tensor map, which mgpu keeps");
  if (Address begin = block->range().begin; begin != address)
    refuse("cannot free ", pointer, ": it lies ",
           address < begin ? "before"
                           : formatBytes(address - begin) + " inside",
           " the block at ", formatAddress(begin));
}

std::optional<backend::PointerInfo> Allocator::inspectForFree(Address address) {
  forgetIfStale(address);
  Lock lock(mutex);
  const Block *block = blocks.find(address);
  if (!block)
    return std::nullopt;
  requireFreeable(block, address);
  return block->info();
}

void Allocator::free(Address address, Fences fences, bool mayWait) {
  Lock lock(mutex);
  Block *block = blocks.find(address);
  requireFreeable(block, address);
  block->fences = std::move(fences);
  block->state = Block::Retained;
  if (block->graphCount != 0)
    return;
  lock.unlock();
  if (block->guardBytes == 0)
    return recycle(address, mayWait);

  for (const Fence &fence : block->fences)
    fence.finish();
  lock.lock();
  block->state = Block::Resting;
  count(*block, -1);
  lock.unlock();
  Guards::Finding finding;
  guards->retire(*block, finding);
  recycleResting(/*takesAll=*/false, finding);
}

void Allocator::recycleResting(bool takesAll, Guards::Finding &finding) {
  while (std::optional<Address> address = guards->evict(takesAll, finding))
    recycle(*address);
  Guards::report(finding);
}

/// For a block that nobody else can reach. If the driver will not take it, it
/// stays in the cache for a later try.
void Allocator::recycle(Address address, bool mayWait) {
  Lock lock(mutex);
  Block &block = *blocks.find(address);
  if (block.state != Block::Resting)
    count(block, -1);
  BlockCache &cache = *poolOf(*block.device, block.kind).cache;
  if (!mayWait && block.kind == BlockKind::Device)
    return cache.add(block);
  if (!isCacheable(*block.device, block.kind, block.allocation.size()) ||
      block.allocation.size() > cache.limit) {
    std::unique_ptr<Block> leaving = blocks.remove(block);
    lock.unlock();
    attempt([&] { giveBack(std::move(leaving)); });
    return;
  }
  // Its next owner starts on the host, and would fault each page back.
  bool movesBack = block.isPrefetched && block.fences.empty();
  Device &device = *block.device;
  Range allocation = block.allocation;
  cache.add(block);
  bool isOverLimit = cache.surplus(cache.limit);
  lock.unlock();
  if (movesBack)
    attempt([&] {
      queue.submit(
          BorrowedStream(streams.pool, device).stream,
          {Operation::Prefetch{allocation, backend::Memory::Side::Host}});
    });
  if (isOverLimit)
    attempt([&] { shrink(cache, cache.limit); });
}

void Allocator::shrink(BlockCache &cache, size_t bytes) {
  for (;;) {
    Lock lock(mutex);
    Block *block = cache.surplus(bytes);
    if (!block)
      return;
    cache.remove(*block);
    std::unique_ptr<Block> leaving = blocks.remove(*block);
    lock.unlock();
    giveBack(std::move(leaving));
  }
}

void Allocator::giveBack(std::unique_ptr<Block> block) {
  Undo keep([&] {
    Lock lock(mutex);
    poolOf(*block->device, block->kind).cache->add(blocks.add(*block));
  });
  // The driver waits for no other device, and an unmap waits for none. Nor does
  // it know of launches that are held back.
  DeviceSet users = usersOf(block->info());
  queue.finish(block->kind == BlockKind::Exportable
                   ? users
                   : users & ~bitOf(*block->device));
  backend::RelaxedRules relaxed(block->device->graphs());
  if (block->kind == BlockKind::Exportable)
    sharingOf(*block->device).free(block->allocation.begin);
  else
    block->device->memory().free(block->allocation.begin, block->memoryKind());
  Lock lock(mutex);
  poolOf(*block->device, block->kind).reserved -= block->allocation.size();
  sample(*block);
}

void Allocator::shrinkAll(bool keepsLimit) {
  for (size_t i = 0;; ++i) {
    Lock lock(mutex);
    if (i == caches.size())
      return;
    BlockCache &cache = caches[i];
    lock.unlock();
    shrink(cache, keepsLimit ? cache.limit : 0);
  }
}

void Allocator::shrinkToLimits() { shrinkAll(/*keepsLimit=*/true); }

void Allocator::trim() {
  if (Guards::Finding finding; guards)
    recycleResting(/*takesAll=*/true, finding);
  shrinkAll(/*keepsLimit=*/false);
}

void Allocator::retain(Address address, std::set<Address> &kept) {
  Lock lock(mutex);
  Block *block = blocks.find(address);
  if (block && block->state == Block::Live &&
      kept.insert(block->range().begin).second)
    ++block->graphCount;
}

void Allocator::release(Address address, const Fences &later) {
  Lock lock(mutex);
  Block *block = blocks.find(address);
  if (!block || block->graphCount == 0)
    return;
  --block->graphCount;
  if (block->graphCount != 0 || block->state != Block::Retained)
    return;
  block->state = Block::Live;
  Fences fences = std::exchange(block->fences, {});
  lock.unlock();
  fences.insert(fences.end(), later.begin(), later.end());
  free(address, std::move(fences));
}

bool Allocator::revive(Address address) {
  Lock lock(mutex);
  Block *block = blocks.find(address);
  return block && block->graphCount == 1 &&
         std::exchange(block->state, Block::Live) == Block::Retained;
}

size_t Allocator::idleLimit(const Device &device) {
  Lock lock(mutex);
  return poolOf(device, BlockKind::Device).cache->limit;
}

} // namespace mgpu
