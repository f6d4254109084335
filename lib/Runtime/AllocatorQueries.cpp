// What the allocator tells of its blocks.

#include "Runtime/Allocator.h"

#include <algorithm>

namespace mgpu {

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
  std::ranges::sort(leaks, [](const auto &left, const auto &right) {
    return std::pair(right.requested, left.block().begin) <
           std::pair(left.requested, right.block().begin);
  });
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

MGPU_ASIDE bool Allocator::allOnDevice(std::span<const Address> addresses) {
  std::lock_guard lock(mutex);
  return std::ranges::all_of(addresses, [&](Address address) {
    std::optional<Heap::Segment> segment = find(address);
    return segment && segment->pool->use == Heap::OnDevice;
  });
}

} // namespace mgpu
