// Registered host memory. Programs register ranges that repeat and overlap; the
// driver takes only disjoint ones, which are called pins here. Thread safe.

#ifndef MGPU_RUNTIME_MEMORY_PINS_H
#define MGPU_RUNTIME_MEMORY_PINS_H

#include "Runtime/Memory/PageMarks.h"
#include "Runtime/Memory/RangeCounter.h"
#include "Runtime/Order/DirectQueue.h"

#include <shared_mutex>

namespace mgpu {

class Pins {
public:
  using Use = std::shared_lock<ReadWriteLock>;

  /// The start of a range that is either all in one pin or all in none.
  struct Run {
    size_t bytes;
    bool isPinned = false, isReadOnly = false;
  };

  Pins(Devices &devices, DirectQueue &queue) : devices(devices), queue(queue) {}

  void add(Address begin, size_t bytes);
  /// Ends the registration at `begin` that has `bytes`, else the latest there.
  void remove(Address begin, std::optional<size_t> bytes);

  bool any() const { return isAnyRegistered; }
  /// If so, another thread may be registering any pageable memory just now.
  bool wasEverUsed() const { return hasEverAdded; }
  /// Keeps each pin as it is while work that may use it is queued. New ones may
  /// come meanwhile.
  Use use() { return any() ? Use(repinLock) : Use(); }

  Run firstRun(Address begin, size_t bytes);

private:
  struct Pin {
    Range range;
    Device *device;
    bool isReadOnly = false;
  };

  struct Registration {
    size_t bytes;
    size_t count;
  };

  std::vector<Pin> pinsIn(Range range);
  bool isAccessibleAlready(Range range);
  std::vector<Pin> stalePins(Range range)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(changeMutex);
  bool isStale(Range page) ABSL_EXCLUSIVE_LOCKS_REQUIRED(changeMutex);
  void quiesce(std::unique_lock<ReadWriteLock> &noNewWork);
  void pin(Pin pin) ABSL_EXCLUSIVE_LOCKS_REQUIRED(changeMutex);
  void unpin(const Pin &pin) ABSL_EXCLUSIVE_LOCKS_REQUIRED(changeMutex);
  void replace(const std::vector<Pin> &old, const std::vector<Pin> &kept,
               std::optional<Pin> added)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(changeMutex);

  Devices &devices;
  DirectQueue &queue;
  std::atomic<bool> isAnyRegistered = false, hasEverAdded = false;

  /// Held through a register or an unregister, and taken first.
  Mutex changeMutex;
  /// By first address; the latest comes last.
  std::map<Address, std::vector<Registration>>
      registrations ABSL_GUARDED_BY(changeMutex);
  RangeCounter counts ABSL_GUARDED_BY(changeMutex);
  PageMarks marks ABSL_GUARDED_BY(changeMutex);

  ReadWriteLock repinLock;

  SpinLock mutex ABSL_ACQUIRED_AFTER(changeMutex);
  /// By end address.
  std::map<Address, Pin> pins ABSL_GUARDED_BY(mutex);
};

} // namespace mgpu

#endif
