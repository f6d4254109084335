// What the allocator tells of its blocks.

#include "Runtime/Memory/Allocator.h"

namespace mgpu {

std::optional<backend::PointerInfo> Allocator::locate(Address address,
                                                      size_t bytes) {
  Lock lock(mutex);
  const Block *found = blocks.find(address);
  if (!found)
    return std::nullopt;
  Range block = found->range();
  bool isInBlock = found->state == Block::Live && block.begin <= address;
  bool fits = isInBlock && address <= block.end && bytes <= block.end - address;
  // Without the pool, programs are invited to use the driver's own free.
  if (fits && isPooled())
    return found->info();
  backend::PointerInfo info = found->info();
  lock.unlock();
  if (forgetIfStale(address))
    return std::nullopt;
  if (!isInBlock)
    refuse(formatAddress(address),
           " is in no block: it was freed, or lies past the end of one");
  if (!fits)
    refuse(bytes, " bytes at offset ", address - block.begin,
           " run past the end of the block of ", block.size(), " bytes at ",
           formatAddress(block.begin));
  return info;
}

std::optional<backend::PointerInfo> Allocator::find(Address address) {
  Lock lock(mutex);
  const Block *block = blocks.find(address);
  if (!block || block->state != Block::Live ||
      !block->range().contains({address, address + 1}))
    return std::nullopt;
  return block->info();
}

std::optional<bool> Allocator::isLive(Address address) {
  Lock lock(mutex);
  const Block *block = blocks.find(address);
  return block ? std::optional(block->state == Block::Live) : std::nullopt;
}

bool Allocator::wasGivenBack(Address address) {
  Lock lock(mutex);
  return blocks.wasRemoved(address);
}

Range Allocator::takePrefetch(Address address) {
  Lock lock(mutex);
  Block *block = blocks.find(address);
  if (!block || block->state != Block::Live || !isPrefetchable(*block))
    return {};
  block->isPrefetched = true;
  --unprefetchedCount;
  return block->allocation;
}

DeviceSet Allocator::usersOf(const backend::PointerInfo &block) const {
  if (block.kind != backend::MemoryKind::Device)
    return allDevices;
  return DeviceSet{1} << block.device | peers[block.device];
}

MgpuMemoryUsage Allocator::usage(Device &device, BlockKind kind) {
  size_t free = device.memory().freeBytes();
  Lock lock(mutex);
  const Pool &pool = poolOf(device, kind);
  return {pool.inUse, pool.reserved - pool.inUse, pool.peakInUse, free};
}

std::string Allocator::describeLeaks() {
  constexpr size_t shown = 10;
  std::vector<Block> leaks;
  Lock lock(mutex);
  blocks.forEach([&](const Block &block) {
    if (block.state == Block::Live && !block.isPermanent)
      leaks.push_back(block);
  });
  lock.unlock();
  std::ranges::sort(leaks, [](const Block &left, const Block &right) {
    return std::pair(right.bytes, left.allocation.begin) <
           std::pair(left.bytes, right.allocation.begin);
  });
  size_t bytes = 0;
  std::string lines;
  for (size_t listed = 0; const Block &block : leaks) {
    bytes += block.bytes;
    if (listed++ < shown)
      lines +=
          concat("  ", formatBytes(block.bytes), " of ", nameOf(block.kind),
                 " memory on device ", block.device->info.ordinal, " at ",
                 formatAddress(block.range().begin), '\n');
  }
  return concat("blocks never freed: ", leaks.size(),
                leaks.empty() ? "" : concat(", with ", formatBytes(bytes)),
                leaks.size() > shown ? "; the largest are\n" : "\n", lines);
}

} // namespace mgpu
