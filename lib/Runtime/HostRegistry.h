// Registered host memory. Programs register ranges that repeat and overlap; the
// driver takes only disjoint ones, which are called pins here. Thread safe.

#ifndef MGPU_RUNTIME_HOSTREGISTRY_H
#define MGPU_RUNTIME_HOSTREGISTRY_H

#include "Runtime/Coverage.h"
#include "Runtime/Scheduler.h"

#include <shared_mutex>

namespace mgpu {

class HostRegistry {
public:
  /// Keeps the pins as they are while work that may use them is queued.
  using Hold = std::shared_lock<std::shared_mutex>;

  /// The start of a range that is either all in one pin or all in none.
  struct Run {
    size_t bytes;
    bool pinned;
  };

  HostRegistry(Devices &devices, Scopes &scopes, Scheduler &scheduler)
      : devices(devices), scopes(scopes), scheduler(scheduler) {}

  void add(Address begin, size_t bytes);
  /// Ends the registration at `begin` that has `bytes`, else the latest there.
  void remove(Address begin, std::optional<size_t> bytes);

  Hold hold() { return Hold(mutex); }
  /// False if nothing is registered. Only for work that a new pin cannot upset.
  Hold holdIfInUse() { return inUse ? hold() : Hold(); }
  Run firstRun(const Hold &hold, Address begin, size_t bytes) const;
  /// True if a graph would keep one of the pins for the driver's copy between
  /// these addresses. The caller has a Hold.
  bool wouldCapturePin(Device &device, Address to, Address from) const;

private:
  struct Pin {
    Range range;
    Device *device;
  };

  struct Registration {
    size_t bytes;
    size_t count;
  };

  std::vector<Pin> pinsIn(Range range) const;
  bool isAccessibleAlready(Range range);
  void pin(const Pin &pin);
  void replace(const std::vector<Pin> &old, const std::vector<Pin> &kept,
               std::optional<Pin> added);

  Devices &devices;
  Scopes &scopes;
  Scheduler &scheduler;
  std::atomic<bool> inUse = false;

  std::shared_mutex mutex;
  /// By first address; the latest comes last.
  std::map<Address, std::vector<Registration>> registrations;
  Coverage coverage;
  /// By end address.
  std::map<Address, Pin> pins;
};

} // namespace mgpu

#endif
