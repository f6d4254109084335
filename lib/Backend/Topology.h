// Where devices sit in the machine. Only mgpu-info has this code. What a system
// does not tell, as a virtual machine often does not, is left without a value.

#ifndef MGPU_BACKEND_TOPOLOGY_H
#define MGPU_BACKEND_TOPOLOGY_H

#include "Backend/Backend.h"

namespace mgpu::backend {

struct Placement {
  /// The far end of an active NVLink.
  struct Link {
    std::optional<std::string> kind, pciBusId;
  };

  std::optional<unsigned> generation, maxGeneration, width, maxWidth;
  std::optional<std::vector<int>> numaNodes, cpus;
  std::optional<std::vector<Link>> links;
};

class Topology {
public:
  virtual ~Topology() = default;

  /// Such as "580.65.06".
  virtual std::optional<std::string> driverRelease() = 0;
  /// Fails if the device is not known.
  virtual Placement placementOf(const DeviceInfo &device) = 0;
  /// The closest part of the PCIe tree that is above both.
  virtual std::optional<std::string> ancestorOf(const DeviceInfo &device,
                                                const DeviceInfo &peer) = 0;
};

/// Fails, saying why, if NVML is missing or does not start.
std::unique_ptr<Topology> openCudaTopology();

} // namespace mgpu::backend

#endif
