#include "Runtime/Ops/Queries.h"

#include <algorithm>

namespace mgpu {

template <typename Struct>
static void lower(Struct &least, const Struct &other, auto... fields) {
  ((least.*fields = std::min(least.*fields, other.*fields)), ...);
}

static backend::DeviceInfo minimumOf(backend::Platform &platform,
                                     const std::vector<int> &ordinals) {
  using Info = backend::DeviceInfo;
  std::vector<Info> all;
  std::ranges::transform(ordinals, std::back_inserter(all), [&](int ordinal) {
    return platform.inspect(ordinal);
  });
  Info least = std::ranges::min(all, {}, &Info::computeCapability);
  for (const Info &other : all)
    lower(least, other, &Info::ordinal, &Info::multiprocessors,
          &Info::maxSharedBytes, &Info::totalBytes, &Info::granularity);
  return least;
}

const MgpuDeviceInfo &Queries::describe(int device) {
  std::vector<int> ordinals = devices.select(device);
  Lock lock(mutex);
  if (auto known = descriptions.find(ordinals); known != descriptions.end())
    return known->second.second;
  backend::DeviceInfo inspected = minimumOf(devices.platform(), ordinals);
  auto &[info, described] = descriptions[ordinals];
  info = std::move(inspected);
  return described = {info.ordinal,
                      info.driverVersion,
                      info.backend.c_str(),
                      info.name.c_str(),
                      info.architecture.c_str(),
                      info.uuid.c_str(),
                      info.whyNoGpu.empty() ? nullptr : info.whyNoGpu.c_str(),
                      info.computeCapability,
                      info.multiprocessors,
                      info.maxSharedBytes,
                      info.totalBytes,
                      info.granularity};
}

const MgpuMemoryUsage &Queries::usage(int device, int kind) {
  if (kind < 0 || size_t(kind) >= blockKindCount)
    refuse("the kind ", kind, " is no MgpuMemoryKind");
  using Usage = MgpuMemoryUsage;
  static thread_local Usage least;
  least = {UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX};
  for (int ordinal : devices.select(device))
    lower(least, allocator.usage(devices.get(ordinal), BlockKind(kind)),
          &Usage::inUseBytes, &Usage::cachedBytes, &Usage::peakInUseBytes,
          &Usage::freeBytes);
  return least;
}

const MgpuBlock *Queries::findBlock(Address address) {
  using enum backend::MemoryKind;
  std::optional<backend::PointerInfo> info;
  // Freed memory, and the padding behind a block, are refused.
  if (!address || !attempt([&] { info = allocator.locate(address, 1); }) ||
      (pins.use(), pins.firstRun(address, 1).isPinned))
    return nullptr;
  if (!info)
    info = devices.platform().describe(address);
  if (info->kind == Pageable)
    return nullptr;
  static thread_local MgpuBlock block;
  block = {pointerTo(info->allocation.begin), info->allocation.size(),
           info->isShared          ? MGPU_MEMORY_EXPORTABLE
           : info->kind == Managed ? MGPU_MEMORY_HOST_SHARED
           : info->kind == Pinned  ? MGPU_MEMORY_PINNED
                                   : MGPU_MEMORY_DEVICE,
           info->device};
  return &block;
}

} // namespace mgpu
