// The blocks that graphs hold.

#include "Runtime/Allocator.h"

namespace mgpu {

/// A block that the capture has freed is behind that barrier in every replay.
MGPU_ASIDE Address Allocator::takeCaptured(size_t bytes, const Target &target) {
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

MGPU_ASIDE void Allocator::freeCaptured(Address address, Capture &capture) {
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

} // namespace mgpu
