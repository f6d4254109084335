// NVML for up to four devices of the simulated driver, in the opposite order.
// Devices 0 and 1 share a PCIe switch, a NUMA node and two NVLinks; so do 2 and
// 3, but their links are down. MGPU_SIM_NVML may be:
//
//   refusing  it does not start
//   virtual   it finds the devices, but supports no query about them
//   mig       it knows the devices by their bus ids only
//   lost      it does not find device 0

#include "Backend/Cuda/Nvml.h"

#include <cstdio>
#include <cstdlib>
#include <string_view>

using mgpu::backend::cuda::Nvml;

namespace {

enum Status {
  Success,
  NotStarted,
  Invalid,
  Unsupported,
  NotFound = 6,
  Mismatch = 18
};

/// CUDA's ordinals, by NVML's index. A handle points at one.
int ordinals[] = {3, 2, 1, 0};
bool started = false;

bool modeIs(std::string_view mode) {
  const char *value = std::getenv("MGPU_SIM_NVML");
  return value && value == mode;
}

int lookUp(const char *text, const char *format, int **gpu) {
  if (!started)
    return NotStarted;
  unsigned ordinal = 0;
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): one digit.
  if (std::sscanf(text, format, &ordinal) != 1 || ordinal > 3 ||
      (ordinal == 0 && modeIs("lost")))
    return NotFound;
  *gpu = &ordinals[3 - ordinal];
  return Success;
}

template <typename Value>
int reply(Value *out, std::type_identity_t<Value> value) {
  if (modeIs("virtual"))
    return Unsupported;
  *out = value;
  return Success;
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are NVML's.
extern "C" {

const char *nvmlErrorString(int status) {
  return status == Mismatch ? "Driver/library version mismatch" : "Unknown";
}

int nvmlInit_v2() {
  started = !modeIs("refusing");
  return started ? Success : Mismatch;
}

int nvmlSystemGetDriverVersion(char *text, unsigned size) {
  std::snprintf(text, size, "580.1.2");
  return Success;
}

int nvmlDeviceGetHandleByUUID(const char *uuid, int **gpu) {
  return modeIs("mig") ? NotFound : lookUp(uuid, "GPU-0%1u", gpu);
}

int nvmlDeviceGetHandleByPciBusId_v2(const char *busId, int **gpu) {
  return lookUp(busId, "0000:1%1u", gpu);
}

int nvmlDeviceGetCurrPcieLinkGeneration(int *gpu, unsigned *out) {
  return reply(out, 1 + *gpu);
}
int nvmlDeviceGetMaxPcieLinkGeneration(int *, unsigned *out) {
  return reply(out, 5);
}
int nvmlDeviceGetCurrPcieLinkWidth(int *, unsigned *out) {
  return reply(out, 8);
}
int nvmlDeviceGetMaxPcieLinkWidth(int *, unsigned *out) {
  return reply(out, 16);
}

int nvmlDeviceGetMemoryAffinity(int *gpu, unsigned, unsigned long *mask,
                                unsigned) {
  return reply(mask, 1UL << *gpu / 2);
}

int nvmlDeviceGetCpuAffinityWithinScope(int *gpu, unsigned words,
                                        unsigned long *mask, unsigned) {
  return words < 2 ? Invalid : reply(&mask[*gpu / 2], 0x10f);
}

/// Link 1 is always down, and link 3 leads to a switch that is hidden.
int nvmlDeviceGetNvLinkState(int *gpu, unsigned link, unsigned *active) {
  return link > 3 ? Invalid : reply(active, *gpu < 2 && link != 1);
}

int nvmlDeviceGetNvLinkRemoteDeviceType(int *, unsigned link, unsigned *type) {
  return reply(type, link == 3 ? 2 : 0);
}

int nvmlDeviceGetNvLinkRemotePciInfo_v2(int *gpu, unsigned link,
                                        Nvml::PciInfo *pci) {
  return reply(pci, {.domain = link == 3 ? ~0U : 0, .bus = 16U + (*gpu ^ 1)});
}

int nvmlDeviceGetTopologyCommonAncestor(int *gpu, int *peer, unsigned *level) {
  return reply(level, *gpu / 2 == *peer / 2 ? 10 : 50);
}

} // extern "C"
// NOLINTEND(readability-identifier-naming)
