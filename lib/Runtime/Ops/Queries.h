// Answers about devices and memory, in the structs of the C API. Thread safe.

#ifndef MGPU_RUNTIME_OPS_QUERIES_H
#define MGPU_RUNTIME_OPS_QUERIES_H

#include "Runtime/Ops/Resources.h"
#include "mgpu/Blocks.h"

namespace mgpu {

class Queries {
public:
  explicit Queries(Resources &resources)
      : devices(resources.devices), allocator(resources.allocator),
        pins(resources.pins) {}

  const MgpuDeviceInfo &describe(int device);
  const MgpuMemoryUsage &usage(int device, int kind);
  const MgpuBlock *findBlock(Address address);

private:
  /// The second points into the first.
  using Description = std::pair<backend::DeviceInfo, MgpuDeviceInfo>;

  Devices &devices;
  Allocator &allocator;
  Pins &pins;
  Mutex mutex;
  std::map<std::vector<int>, Description> descriptions ABSL_GUARDED_BY(mutex);
};

} // namespace mgpu

#endif
