#include "Runtime/Core/Devices.h"

#include "Backend/Bundle.h"
#include "Support/Descriptors.h"
#include "Support/Threads.h"

#include <cstdio>
#include <numeric>
#include <utility>

namespace mgpu {

static constexpr int notChosen = -1;
static thread_local int threadDevice = notChosen;

std::string describe(const Device &device) {
  return concat("device ", device.info.ordinal, " (", device.info.name, ")");
}

/// Fails if the program has nothing for the GPU that it starts on, but has for
/// another kind of device.
static void requireFit(backend::Platform &gpus, int device,
                       std::span<const std::string> chips) {
  if (chips.empty())
    return;
  const std::string architecture =
      gpus.inspect(device % gpus.deviceCount()).architecture;
  if (backend::bestFit(chips, architecture))
    return;
  for (const std::string &chip : chips)
    if (!chip.starts_with(architecture.substr(0, 2)))
      fail(Failure::InvalidImage, "the GPU is ", architecture,
           ", and the program holds code for ", join(chips));
}

static std::unique_ptr<backend::Platform>
open(const Settings &settings, std::span<const std::string> chips) {
  using enum Settings::Backend;
  reserveStandardDescriptors();
  std::vector<std::string> whyNoGpu;
  bool isBuildToBlame = false;
  for (auto [kind, openGpu] : {std::pair(Cuda, &backend::openCudaPlatform),
                               std::pair(Hip, &backend::openHipPlatform)}) {
    if (settings.backend != kind && settings.backend != Auto)
      continue;
    try {
      std::unique_ptr<backend::Platform> gpus = openGpu();
      if (settings.backend == Auto)
        requireFit(*gpus, settings.device, chips);
      return gpus;
    } catch (const Error &error) {
      if (settings.backend == kind || error.failure == Failure::DriverGone)
        throw;
      isBuildToBlame |= error.failure == Failure::NotBuilt ||
                        error.failure == Failure::InvalidImage;
      whyNoGpu.emplace_back(error.what());
    }
  }
  std::string why = join(whyNoGpu, ". Also, ");
  if (isBuildToBlame)
    std::fprintf(stderr, "mgpu: using the CPU device, since %s\n", why.c_str());
  return backend::openCpuPlatform(settings.cpuDevices, why, settings.checks);
}

backend::Platform &Devices::platform() {
  if (!openPlatform) {
    touched = true;
    Lock lock(mutex);
    if (!openPlatform)
      openPlatform = open(settings, chips).release();
  }
  return *openPlatform;
}

void Devices::expectChips(std::vector<std::string> held) {
  Lock lock(mutex);
  if (chips.empty())
    chips = std::move(held);
}

int Devices::count() { return std::min(platform().deviceCount(), maxDevices); }

void Devices::requireExisting(int ordinal) {
  if (ordinal < 0 || ordinal >= count())
    fail(Failure::Unavailable, "device ", ordinal, " does not exist; ",
         count() == 1 ? "the only device is 0"
                      : concat("the devices are 0 to ", count() - 1));
}

Device &Devices::get(int ordinal) {
  if (ordinal >= 0 && ordinal < maxDevices)
    if (Device *device = devices[ordinal])
      return *device;
  requireExisting(ordinal);
  Lock lock(mutex);
  if (!devices[ordinal]) {
    devices[ordinal] =
        withContext([&] { return platform().open(ordinal).release(); },
                    [&] { return concat("cannot open device ", ordinal); });
    openSet |= bitOf(*devices[ordinal]);
  }
  return *devices[ordinal];
}

int Devices::currentOrdinal() {
  if (int chosen = threadDevice; chosen != notChosen)
    return chosen;
  int usual =
      settings.deviceIsRank ? settings.device % count() : settings.device;
  return scopedDevices == 0 ? usual : defaultAmongScopes(usual);
}

int Devices::defaultAmongScopes(int usual) {
  uint64_t scoped = scopedDevices;
  if (scoped == 0 || !isAsyncWorker())
    return usual;
  if (!std::has_single_bit(scoped))
    refuse(
        "streams of several devices are pushed, and async.execute cannot tell "
        "which it works for; put gpu.set_default_device in its region");
  return std::countr_zero(scoped);
}

void Devices::setCurrent(int ordinal) {
  requireExisting(ordinal);
  threadDevice = ordinal;
}

int Devices::exchangeCurrent(int ordinal) {
  return std::exchange(threadDevice, ordinal);
}

std::vector<int> Devices::select(int device) {
  if (device != MGPU_ALL_DEVICES) {
    int ordinal = device == MGPU_THREAD_DEVICE ? currentOrdinal() : device;
    requireExisting(ordinal);
    return {ordinal};
  }
  std::vector<int> ordinals(count());
  std::iota(ordinals.begin(), ordinals.end(), 0);
  return ordinals;
}

Device &Devices::any() {
  int ordinal = currentOrdinal();
  DeviceSet open = opened();
  bool isOpen = ordinal < maxDevices && devices[ordinal];
  return get(isOpen || open == 0 ? ordinal : std::countr_zero(open));
}

} // namespace mgpu
