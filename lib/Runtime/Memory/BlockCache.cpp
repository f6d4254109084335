#include "Runtime/Memory/BlockCache.h"

namespace mgpu {

void BlockCache::add(Block &block) {
  size_t bytes = block.allocation.size();
  block.state = Block::Cached;
  block.turn = ++lastTurn;
  bySize[keyOf(block)] = &block;
  if (bytes <= largestPacked) {
    packedByTurn[block.turn] = &block;
    ++regions[block.allocation.begin / regionBytes];
  } else {
    largeByTurn[block.turn] = &block;
    largeBytes += bytes;
  }
}

void BlockCache::remove(Block &block) {
  size_t bytes = block.allocation.size();
  bySize.erase(keyOf(block));
  if (bytes <= largestPacked) {
    packedByTurn.erase(block.turn);
    auto region = regions.find(block.allocation.begin / regionBytes);
    if (--region->second == 0)
      regions.erase(region);
  } else {
    largeByTurn.erase(block.turn);
    largeBytes -= bytes;
  }
}

Block *BlockCache::surplus(size_t bytes) const {
  size_t packedBytes = regions.size() * regionBytes;
  if (packedBytes + largeBytes <= bytes)
    return nullptr;
  // Or else each large block would push out thousands of small ones.
  bool takesPacked = largeByTurn.empty() || packedBytes > bytes / 4;
  return (takesPacked ? packedByTurn : largeByTurn).begin()->second;
}

} // namespace mgpu
