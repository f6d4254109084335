// The back end and its devices, each opened when a call first needs it and
// never closed. Thread safe.

#ifndef MGPU_RUNTIME_CORE_DEVICES_H
#define MGPU_RUNTIME_CORE_DEVICES_H

#include "Backend/Backend.h"
#include "Runtime/Core/Settings.h"
#include "Support/Mutex.h"
#include "mgpu/Device.h"

#include <bit>

namespace mgpu {

using backend::Device;

/// A value for each device.
template <typename Value>
class PerDevice : public std::array<Value, maxDevices> {
public:
  Value &of(const Device &device) { return (*this)[device.info.ordinal]; }
};

/// A bit for each ordinal.
using DeviceSet = uint64_t;
constexpr DeviceSet allDevices = ~DeviceSet{0};

inline DeviceSet bitOf(const Device &device) {
  return DeviceSet{1} << device.info.ordinal;
}

/// "device 0 (NVIDIA H100)".
std::string describe(const Device &device);

class Devices {
public:
  explicit Devices(const Settings &settings) : settings(settings) {}

  backend::Platform &platform();
  /// If the back end is yet to be chosen, it will be one that runs such code.
  void expectChips(std::vector<std::string> held);
  /// True from the moment that opening the driver begins.
  bool touchedDriver() const { return touched; }
  void restoreThread() const noexcept {
    if (backend::Platform::threadsToRestore != 0)
      openPlatform.load()->restoreThread();
  }

  Device &get(int ordinal);
  /// The calling thread's device.
  Device &current() { return get(currentOrdinal()); }
  int currentOrdinal();
  void setCurrent(int ordinal);
  /// Takes any ordinal, or what an earlier call gave.
  static int exchangeCurrent(int ordinal);

  int count();
  /// The ordinals that an ordinal, MGPU_THREAD_DEVICE or MGPU_ALL_DEVICES
  /// stands for.
  std::vector<int> select(int device);
  /// For work that any device can do: it opens one only if none is open.
  Device &any();

  DeviceSet opened() const { return openSet; }
  /// Visits those of the set that are open.
  template <typename Visit>
  void forEach(DeviceSet set, Visit visit) {
    for (set &= opened(); set != 0; set &= set - 1)
      visit(*devices[std::countr_zero(set)]);
  }

  /// The devices of all open scopes. A thread of async.execute that has chosen
  /// none follows them.
  std::atomic<DeviceSet> scopedDevices = 0;

private:
  void requireExisting(int ordinal);
  int defaultAmongScopes(int usual);

  const Settings &settings;
  /// Held to open the back end or a device.
  Mutex mutex;
  std::vector<std::string> chips ABSL_GUARDED_BY(mutex);
  std::atomic<bool> touched = false;
  std::atomic<backend::Platform *> openPlatform = nullptr;
  PerDevice<std::atomic<Device *>> devices{};
  std::atomic<DeviceSet> openSet = 0;
};

} // namespace mgpu

#endif
