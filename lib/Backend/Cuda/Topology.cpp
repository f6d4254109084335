#include "Backend/Topology.h"

#include "Backend/Cuda/Nvml.h"

#include <cstdio>
#include <limits>
#include <map>

namespace mgpu::backend::cuda {
namespace {

bool answers(auto query, auto... arguments) {
  return query && query(arguments...) == Nvml::success;
}

/// For a query whose last parameter takes the answer.
template <typename Answer = unsigned>
std::optional<Answer> ask(auto query, auto... arguments) {
  Answer answer{};
  return answers(query, arguments..., &answer) ? std::optional(answer)
                                               : std::nullopt;
}

std::optional<std::string>
nameOf(std::optional<unsigned> value,
       const std::map<unsigned, std::string> &names) {
  auto found = value ? names.find(*value) : names.end();
  return found != names.end() ? std::optional(found->second) : std::nullopt;
}

std::optional<std::vector<int>> affinity(auto query, Nvml::Gpu gpu) {
  constexpr int most = 8192, bits = std::numeric_limits<unsigned long>::digits;
  unsigned long mask[most / bits] = {};
  std::vector<int> members;
  if (answers(query, gpu, most / bits, mask, Nvml::nodeScope))
    for (int i = 0; i < most; ++i)
      if (mask[i / bits] >> i % bits & 1)
        members.push_back(i);
  return members.empty() ? std::nullopt : std::optional(members);
}

class NvmlTopology final : public Topology, Nvml {
public:
  NvmlTopology() {
    if (int status = nvmlInit(); status != success)
      fail(Failure::Unavailable,
           "NVML cannot start: ", nvmlErrorString(status));
  }

  std::optional<std::string> driverRelease() override {
    char text[80] = {};
    if (!answers(nvmlSystemGetDriverVersion, text, sizeof text))
      return std::nullopt;
    return text;
  }

  Placement placementOf(const DeviceInfo &device) override {
    std::optional<Gpu> gpu = find(device);
    if (!gpu)
      fail(Failure::Unavailable, "NVML does not find it; check nvidia-smi");
    return {ask(nvmlDeviceGetCurrPcieLinkGeneration, *gpu),
            ask(nvmlDeviceGetMaxPcieLinkGeneration, *gpu),
            ask(nvmlDeviceGetCurrPcieLinkWidth, *gpu),
            ask(nvmlDeviceGetMaxPcieLinkWidth, *gpu),
            affinity(nvmlDeviceGetMemoryAffinity, *gpu),
            affinity(nvmlDeviceGetCpuAffinityWithinScope, *gpu),
            linksOf(*gpu)};
  }

  std::optional<std::string> ancestorOf(const DeviceInfo &device,
                                        const DeviceInfo &peer) override {
    std::optional<Gpu> from = find(device), to = find(peer);
    if (!from || !to)
      return std::nullopt;
    return nameOf(ask(nvmlDeviceGetTopologyCommonAncestor, *from, *to),
                  {{0, "board"},
                   {10, "switch"},
                   {20, "switches"},
                   {30, "host-bridge"},
                   {40, "numa-node"},
                   {50, "system"}});
  }

private:
  /// Never by index: NVML has its own order, and ignores CUDA_VISIBLE_DEVICES.
  /// A MIG instance has a UUID of its own, but the bus id of its GPU.
  std::optional<Gpu> find(const DeviceInfo &device) const {
    auto gpu = ask<Gpu>(nvmlDeviceGetHandleByUUID, device.uuid.c_str());
    return gpu ? gpu
               : ask<Gpu>(nvmlDeviceGetHandleByPciBusId,
                          device.pciBusId.c_str());
  }

  std::optional<std::vector<Placement::Link>> linksOf(Gpu gpu) const {
    std::optional<std::vector<Placement::Link>> links;
    for (unsigned link = 0; link < maxLinks; ++link) {
      std::optional<unsigned> active = ask(nvmlDeviceGetNvLinkState, gpu, link);
      if (!active)
        continue;
      if (!links)
        links.emplace();
      if (*active)
        links->push_back(
            {nameOf(ask(nvmlDeviceGetNvLinkRemoteDeviceType, gpu, link),
                    {{0, "gpu"}, {1, "cpu"}, {2, "switch"}}),
             remoteBusId(gpu, link)});
    }
    return links;
  }

  /// Written as CUDA writes a device's, so that the two can be compared.
  std::optional<std::string> remoteBusId(Gpu gpu, unsigned link) const {
    auto pci = ask<PciInfo>(nvmlDeviceGetNvLinkRemotePciInfo, gpu, link);
    // A switch that a virtual machine cannot see has all bits set.
    if (!pci || pci->domain == ~0U)
      return std::nullopt;
    char text[32];
    std::snprintf(text, sizeof text, "%04X:%02X:%02X.0", pci->domain, pci->bus,
                  pci->device);
    return text;
  }
};

} // namespace
} // namespace mgpu::backend::cuda

std::unique_ptr<mgpu::backend::Topology> mgpu::backend::openCudaTopology() {
  return std::make_unique<cuda::NvmlTopology>();
}
