#include "Backend/Cpu/Device.h"

#include <utility>

namespace mgpu::backend::cpu {

/// With a gap, so that the end of one is not the start of the next.
static size_t paddedSize(size_t bytes) { return roundUp(bytes + 16, 256); }

static Address cutSmall(Host &host, size_t bytes)
    ABSL_EXCLUSIVE_LOCKS_REQUIRED(host.mutex) {
  if (auto freed = host.freedSmall.extract(bytes))
    return freed.mapped();
  if (host.uncut.size() < bytes) {
    Address pages = Arena::get().map(2 * mebibyte);
    host.uncut = {pages, pages + 2 * mebibyte};
  }
  return std::exchange(host.uncut.begin, host.uncut.begin + bytes);
}

Address Host::map(size_t bytes, MemoryKind kind, int device, int file) {
  Arena &arena = Arena::get();
  Lock lock(mutex);
  // The system would promise more than it has, and kill the process later.
  if (bytes > hostMemoryBytes() - allocatedBytes)
    fail(Failure::OutOfMemory, "out of host memory");
  Address begin = bytes < pageSize() ? cutSmall(*this, paddedSize(bytes))
                                     : arena.map(bytes, file);
  // A freed block may have been there.
  if (sanitizer)
    sanitizer->remove({begin, begin + bytes});
  if (kind == MemoryKind::Device)
    begin = arena.aliasOf(begin);
  allocations[begin + bytes] = {kind, device, {begin, begin + bytes}};
  allocatedBytes += bytes;
  return begin;
}

bool Host::unmap(Address address) {
  Lock lock(mutex);
  auto found = allocations.upper_bound(address);
  if (found == allocations.end() || found->second.isVariable ||
      found->second.allocation.begin != address)
    return false;
  const size_t bytes = found->second.allocation.size();
  if (sanitizer)
    sanitizer->noteFree(found->second.allocation);
  if (bytes < pageSize())
    freedSmall.emplace(paddedSize(bytes), translate(address));
  else
    Arena::get().unmap(translate(address));
  allocatedBytes -= bytes;
  allocations.erase(found);
  return true;
}

PointerInfo Host::describe(Address address) {
  Lock lock(mutex);
  auto next = allocations.upper_bound(address);
  if (next == allocations.end() || address < next->second.allocation.begin)
    return {};
  return next->second;
}

Range Host::findReachable(Address address) {
  if (Range allocation = describe(address).allocation; !allocation.empty())
    return allocation;
  Lock lock(mutex);
  auto next = pins.upper_bound(address);
  return next != pins.end() && next->second.begin <= address ? next->second
                                                             : Range{};
}

} // namespace mgpu::backend::cpu
