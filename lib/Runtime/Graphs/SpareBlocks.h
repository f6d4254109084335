// The device blocks that a batch has freed with no wait. Only its own later
// work is ordered behind their last use, so it keeps them for that. Not thread
// safe.

#ifndef MGPU_RUNTIME_GRAPHS_SPAREBLOCKS_H
#define MGPU_RUNTIME_GRAPHS_SPAREBLOCKS_H

#include "Runtime/Memory/Allocator.h"

#include <map>
#include <set>

namespace mgpu {

class SpareBlocks {
public:
  explicit SpareBlocks(Allocator &allocator) : allocator(&allocator) {}

  bool empty() const { return blocks.empty(); }
  /// Comes before the allocator's free. False past a share of the pool's limit.
  bool add(Address block, Devices &devices);
  /// 0 if there is none of that size.
  Address take(const Device &device, size_t bytes);
  SpareBlocks takeAll() {
    return std::exchange(*this, SpareBlocks(*allocator));
  }
  /// Only the work before `fences` may still be using them. This may wait.
  void giveBack(const Fences &fences);

private:
  Allocator *allocator;
  std::set<Address> blocks;
  /// By device and size, the latest last.
  std::multimap<std::pair<int, size_t>, Address> bySize;
  size_t totalBytes = 0;
};

} // namespace mgpu

#endif
