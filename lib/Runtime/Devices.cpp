#include "Runtime/Devices.h"

#include "Support/Threads.h"

#include <bit>
#include <cstdio>
#include <numeric>
#include <utility>

namespace mgpu {

static constexpr int notChosen = -1;
static thread_local int threadDevice = notChosen;

MGPU_ASIDE std::string describe(const Device &device) {
  return concat("device ", device.info.ordinal, " (", device.info.name, ")");
}

static std::unique_ptr<backend::Platform> open(const Settings &settings) {
  using enum Settings::Backend;
  std::vector<std::string> whyNoGpu;
  bool isBuildToBlame = false;
  for (auto [kind, openGpu] : {std::pair(Cuda, &backend::openCudaPlatform),
                               std::pair(Hip, &backend::openHipPlatform)}) {
    if (settings.backend != kind && settings.backend != Auto)
      continue;
    try {
      return openGpu();
    } catch (const Error &error) {
      if (settings.backend == kind || error.failure == Failure::DriverGone)
        throw;
      isBuildToBlame |= error.failure == Failure::NotBuilt;
      whyNoGpu.emplace_back(error.what());
    }
  }
  std::string why = join(whyNoGpu, ". Also, ");
  if (isBuildToBlame)
    std::fprintf(stderr, "mgpu: using the CPU device, since %s\n", why.c_str());
  return backend::openCpuPlatform(settings.cpuDevices, why);
}

MGPU_ASIDE backend::Platform &Devices::platform() {
  if (!openPlatform) {
    touched = true;
    std::lock_guard lock(platformMutex);
    if (!openPlatform)
      openPlatform = open(settings).release();
  }
  return *openPlatform;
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
  return openDevice(ordinal);
}

MGPU_ASIDE Device &Devices::openDevice(int ordinal) {
  requireExisting(ordinal);
  std::lock_guard lock(deviceMutex);
  if (!devices[ordinal]) {
    auto device =
        naming([&] { return platform().open(ordinal); },
               [&] { return concat("cannot open device ", ordinal); });
    prepare(*device);
    devices[ordinal] = device.release();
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

MGPU_ASIDE int Devices::defaultAmongScopes(int usual) {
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

MGPU_ASIDE Device &Devices::any() {
  int ordinal = currentOrdinal();
  if (ordinal >= maxDevices || !devices[ordinal])
    for (const auto &slot : devices)
      if (Device *device = slot)
        return *device;
  return get(ordinal);
}

std::vector<Device *> Devices::opened() const {
  std::vector<Device *> all;
  for (const auto &slot : devices)
    if (Device *device = slot)
      all.push_back(device);
  return all;
}

} // namespace mgpu
