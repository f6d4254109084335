// NVML. It is declared here since not every toolkit has nvml.h, and mgpu-info
// asks it even in a build without a toolkit.

#ifndef MGPU_BACKEND_CUDA_NVML_H
#define MGPU_BACKEND_CUDA_NVML_H

#include "Backend/Libraries.h"

namespace mgpu::backend::cuda {

struct Nvml {
  using Gpu = struct OpaqueGpu *;
  struct PciInfo {
    char legacyBusId[16];
    unsigned domain, bus, device, deviceId, subsystemId;
    char busId[32];
  };

  static constexpr int success = 0;
  static constexpr unsigned nodeScope = 0;
  static constexpr unsigned maxLinks = 36;

  SharedLibrary library{libraries::nvml};

  const char *(*nvmlErrorString)(int) =
      library.require<const char *(int)>("nvmlErrorString");
  int (*nvmlInit)() = library.require<int()>("nvmlInit_v2");

// Each is null in a driver that is too old for it.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument names a member.
#define MGPU_FUNCTION(name, version, ...)                                      \
  int (*name)(__VA_ARGS__) = library.find<int(__VA_ARGS__)>(#name version)
  // NOLINTEND(bugprone-macro-parentheses)
  MGPU_FUNCTION(nvmlSystemGetDriverVersion, "", char *, unsigned size);
  MGPU_FUNCTION(nvmlDeviceGetHandleByUUID, "", const char *, Gpu *);
  MGPU_FUNCTION(nvmlDeviceGetHandleByPciBusId, "_v2", const char *, Gpu *);
  MGPU_FUNCTION(nvmlDeviceGetCurrPcieLinkGeneration, "", Gpu, unsigned *);
  MGPU_FUNCTION(nvmlDeviceGetMaxPcieLinkGeneration, "", Gpu, unsigned *);
  MGPU_FUNCTION(nvmlDeviceGetCurrPcieLinkWidth, "", Gpu, unsigned *);
  MGPU_FUNCTION(nvmlDeviceGetMaxPcieLinkWidth, "", Gpu, unsigned *);
  MGPU_FUNCTION(nvmlDeviceGetMemoryAffinity, "", Gpu, unsigned words,
                unsigned long *, unsigned scope);
  MGPU_FUNCTION(nvmlDeviceGetCpuAffinityWithinScope, "", Gpu, unsigned words,
                unsigned long *, unsigned scope);
  MGPU_FUNCTION(nvmlDeviceGetNvLinkState, "", Gpu, unsigned link, unsigned *);
  MGPU_FUNCTION(nvmlDeviceGetNvLinkRemoteDeviceType, "", Gpu, unsigned link,
                unsigned *);
  MGPU_FUNCTION(nvmlDeviceGetNvLinkRemotePciInfo, "_v2", Gpu, unsigned link,
                PciInfo *);
  MGPU_FUNCTION(nvmlDeviceGetTopologyCommonAncestor, "", Gpu, Gpu, unsigned *);
#undef MGPU_FUNCTION
};

} // namespace mgpu::backend::cuda

#endif
