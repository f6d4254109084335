#include "Runtime/Ops/LaunchLimits.h"

#include <algorithm>

namespace mgpu {

using backend::Dim3;
using backend::Launch;
using backend::volume;

[[noreturn]] static void refuseSize(const char *what, int axis, int64_t size,
                                    int64_t low, int64_t limit) {
  refuse(what, " size ", "xyz"[axis], " is ", size, ", but must be from ", low,
         " to the limit of ", limit);
}

static void checkEach(const char *what, const Dim3 &size, int64_t low,
                      const Dim3 &limit) {
  for (int i = 0; i < 3; ++i)
    if (size[i] < low || size[i] > limit[i])
      refuseSize(what, i, size[i], low, limit[i]);
}

static void checkClusters(const Launch &launch,
                          const backend::DeviceInfo &device) {
  int64_t limit = device.maxClusterBlocks;
  if (limit == 0)
    fail(Failure::Unavailable, "the device is ", device.architecture,
         ", but clusters need a GPU of sm_90 or later");
  checkEach("cluster", launch.cluster, 1, {limit, limit, limit});
  if (volume(launch.cluster) > limit)
    refuse("a cluster of ", volume(launch.cluster),
           " blocks is over the limit of ", limit);
  for (int i = 0; i < 3; ++i)
    if (launch.grid[i] % launch.cluster[i] != 0)
      refuse("grid size ", "xyz"[i], " is not a multiple of the cluster's");
}

static void checkArguments(const Launch &launch, size_t given,
                           size_t expected) {
  if (launch.extra || expected == 0)
    return;
  if (!launch.params || (given != 0 && given < expected))
    refuse("the kernel takes ", expected, " arguments, but was given ",
           launch.params ? given : 0);
  if (void **null = std::find(launch.params, launch.params + expected, nullptr);
      null != launch.params + expected)
    refuse("the pointer to argument ", null - launch.params, " is null");
}

bool isEmpty(const Launch &launch) {
  auto hasZero = [](const Dim3 &size) {
    return !size[0] || !size[1] || !size[2];
  };
  return hasZero(launch.grid) || hasZero(launch.block);
}

void checkLaunch(const Launch &launch, size_t paramCount,
                 const backend::Kernel &kernel,
                 const backend::DeviceInfo &device) {
  // An empty launch may be as wide as it likes in its other dimensions.
  auto isNegative = [](int64_t size) { return size < 0; };
  if (isEmpty(launch) && launch.sharedBytes >= 0 &&
      std::ranges::none_of(launch.grid, isNegative) &&
      std::ranges::none_of(launch.block, isNegative))
    return;

  checkEach("grid", launch.grid, 0, device.maxGrid);
  checkEach("block", launch.block, 0, device.maxBlock);
  int64_t sharedLimit = device.maxSharedBytes - kernel.staticSharedBytes;
  if (sharedLimit < 0)
    refuse("the kernel's ", kernel.staticSharedBytes,
           " bytes of workgroup memory are over the device's limit of ",
           device.maxSharedBytes);
  if (launch.sharedBytes < 0 || launch.sharedBytes > sharedLimit)
    refuse("dynamic shared memory must be from 0 to the limit of ", sharedLimit,
           " bytes (the device's ", device.maxSharedBytes,
           " less the kernel's static ", kernel.staticSharedBytes, ")");
  if (volume(launch.block) > kernel.maxThreads)
    refuse("a block of ", volume(launch.block),
           " threads is over this kernel's limit of ", kernel.maxThreads);
  if (launch.hasClusters())
    checkClusters(launch, device);
  if (kernel.paramSizes)
    checkArguments(launch, paramCount, kernel.paramSizes->size());
}

std::string describe(const Launch &launch) {
  return concat(
      launch.cooperative ? "cooperative " : "", "grid ",
      join(launch.grid, " x "),
      launch.hasClusters() ? ", cluster " + join(launch.cluster, " x ") : "",
      ", block ", join(launch.block, " x "), ", ", launch.sharedBytes,
      " bytes of dynamic shared memory");
}

} // namespace mgpu
