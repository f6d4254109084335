// The back end and its devices, each opened when a call first needs it and
// never closed. Thread safe.

#ifndef MGPU_RUNTIME_DEVICES_H
#define MGPU_RUNTIME_DEVICES_H

#include "Backend/Backend.h"
#include "Runtime/Settings.h"
#include "Support/SpinLock.h"
#include "mgpu/Device.h"

#include <atomic>
#include <mutex>

namespace mgpu {

using backend::Device;

/// A value for each device.
template <typename Value>
class PerDevice : public std::array<Value, maxDevices> {
public:
  Value &of(const Device &device) { return (*this)[device.info.ordinal]; }
};

/// "device 0 (NVIDIA H100)".
std::string describe(const Device &device);

class Devices {
public:
  /// `prepare` runs on each device before anyone else gets it.
  Devices(const Settings &settings, std::function<void(Device &)> prepare)
      : settings(settings), prepare(std::move(prepare)) {}

  backend::Platform &platform();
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
  /// The devices of all open scopes, a bit for each. A thread of async.execute
  /// that has chosen none follows them.
  std::atomic<uint64_t> scopedDevices = 0;
  int count();
  /// The ordinals that an ordinal, MGPU_THREAD_DEVICE or MGPU_ALL_DEVICES
  /// stands for.
  std::vector<int> select(int device);
  /// For work that any device can do: it opens one only if none is open.
  Device &any();
  std::vector<Device *> opened() const;

private:
  Device &openDevice(int ordinal);
  void requireExisting(int ordinal);
  int defaultAmongScopes(int usual);

  const Settings &settings;
  std::function<void(Device &)> prepare;
  std::mutex platformMutex;
  std::mutex deviceMutex;
  std::atomic<bool> touched = false;
  std::atomic<backend::Platform *> openPlatform = nullptr;
  PerDevice<std::atomic<Device *>> devices{};
};

} // namespace mgpu

#endif
