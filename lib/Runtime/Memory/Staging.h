// Copies between pageable and device memory, through pinned buffers. The driver
// does the same on one thread, at a fraction of the bus's speed. Here the host
// fills or empties one chunk while the device works on the others, and a lone
// large copy has several threads to do that. Thread safe.

#ifndef MGPU_RUNTIME_MEMORY_STAGING_H
#define MGPU_RUNTIME_MEMORY_STAGING_H

#include "Runtime/Memory/HostView.h"
#include "Runtime/Order/Stream.h"
#include "Support/ThreadPool.h"

#include <deque>

namespace mgpu {

class Staging {
public:
  /// False if the driver is as fast.
  static bool suits(const backend::Copy &copy, Device &device);

  /// Does what Memory::copy would, for a copy that suits; a view stands for its
  /// pageable side. False, with nothing queued, if the driver must do it.
  bool tryCopy(const backend::Copy &copy, const HostView *view, Stream &stream);

private:
  /// Pinned memory for a few chunks, which one copy has at a time.
  struct Ring {
    static constexpr size_t slotCount = 4;

    Address memory;
    /// Behind the device's last use of each slot.
    std::array<std::optional<Fence>, slotCount> fences;
    /// Behind a use that a kernel may hold up for any time.
    std::optional<Fence> blockedUntil;
  };

  /// Pinning is slow, so a program gets a ring only of a size that it needs.
  struct Size {
    size_t longestCopy, slotBytes, ringLimit;
  };
  static constexpr std::array<Size, 3> sizes{{{mebibyte, mebibyte / 4, 16},
                                              {32 * mebibyte, mebibyte, 16},
                                              {SIZE_MAX, 8 * mebibyte, 1}}};

  class Transfer;

  std::optional<Ring> takeRing(size_t size, Device &device);
  ThreadPool *takeThreads();

  std::atomic<uint32_t> smallCopyCount = 0, activeCount = 0;

  SpinLock mutex;
  /// Those that may be blocked come first.
  std::array<std::deque<Ring>, sizes.size()> spareRings ABSL_GUARDED_BY(mutex);
  std::array<size_t, sizes.size()> ringCounts ABSL_GUARDED_BY(mutex){};

  /// Only for the thread that has set this.
  std::atomic<bool> areThreadsTaken = false;
  std::unique_ptr<ThreadPool> threads;
  Fault neverSet;
  TaskQueue tasks{neverSet};
};

} // namespace mgpu

#endif
