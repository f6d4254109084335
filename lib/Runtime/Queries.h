// Answers about devices and memory, in the structs of the C API. Thread safe.

#ifndef MGPU_RUNTIME_QUERIES_H
#define MGPU_RUNTIME_QUERIES_H

#include "Runtime/Allocator.h"
#include "Runtime/HostRegistry.h"
#include "mgpu/Blocks.h"

namespace mgpu {

class Queries {
public:
  Queries(Devices &devices, Allocator &allocator, HostRegistry &hostRegistry)
      : devices(devices), allocator(allocator), hostRegistry(hostRegistry) {}

  const MgpuDeviceInfo &describe(int device);
  const MgpuMemoryUsage &usage(int device, int kind);
  const MgpuBlock *findBlock(Address address);

private:
  /// The second points into the first.
  using Description = std::pair<backend::DeviceInfo, MgpuDeviceInfo>;

  Devices &devices;
  Allocator &allocator;
  HostRegistry &hostRegistry;
  std::mutex mutex;
  std::map<std::vector<int>, Description> descriptions;
};

} // namespace mgpu

#endif
