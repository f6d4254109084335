#include "Runtime/Graphs/SpareBlocks.h"

namespace mgpu {

static constexpr size_t poolLimitDivisor = 4, countLimit = 1024;

bool SpareBlocks::add(Address block, Devices &devices) {
  std::optional<backend::PointerInfo> info = allocator->find(block);
  if (!info || blocks.size() == countLimit)
    return false;
  size_t bytes = info->allocation.size();
  if (totalBytes + bytes >
      allocator->idleLimit(devices.get(info->device)) / poolLimitDivisor)
    return false;
  allocator->retain(block, blocks);
  bySize.emplace(std::pair(info->device, bytes), block);
  totalBytes += bytes;
  return true;
}

Address SpareBlocks::take(const Device &device, size_t bytes) {
  auto [first, end] = bySize.equal_range({device.info.ordinal, bytes});
  if (first == end)
    return 0;
  Address block = bySize.extract(std::prev(end)).mapped();
  if (!allocator->revive(block))
    return 0;
  allocator->release(block);
  blocks.erase(block);
  totalBytes -= bytes;
  return block;
}

void SpareBlocks::giveBack(const Fences &fences) {
  bySize.clear();
  totalBytes = 0;
  // In the order of their addresses, so that the next batch gets them alike.
  while (!blocks.empty())
    allocator->release(blocks.extract(blocks.begin()).value(), fences);
}

} // namespace mgpu
