// Every stream that mgpu has made or seen, by handle. Thread safe; finding one
// takes no lock.

#ifndef MGPU_RUNTIME_ORDER_STREAMTABLE_H
#define MGPU_RUNTIME_ORDER_STREAMTABLE_H

#include "Runtime/Order/Stream.h"

#include <deque>

namespace mgpu {

class StreamTable {
public:
  explicit StreamTable(Devices &devices) : devices(devices) {}

  Stream &create(Device &device, int priority);

  /// The stream that a call was given. A default stream is that of `home`, or
  /// else of the thread's device.
  Stream &resolve(void *handle, Device *home);

  /// The latest stream to have had this handle, or null.
  Stream *find(const void *handle) const;

  /// Those with work that is not known to have finished.
  std::vector<Stream *> unfinished();

private:
  std::atomic<Stream *> &bucketOf(const void *handle) const;
  Stream *findForeign(const void *handle, const Device &device) const;
  Stream &add(Device &device, backend::Stream handle, bool isOwn, int priority)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);

  Devices &devices;
  static constexpr int bucketBits = 11;
  /// A chain only grows, at its head.
  mutable std::array<std::atomic<Stream *>, 1 << bucketBits> buckets{};
  SpinLock mutex;
  std::deque<Stream> streams ABSL_GUARDED_BY(mutex);
};

} // namespace mgpu

#endif
