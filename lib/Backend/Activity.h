// What a vendor's profiling tools can tell, and be told.

#ifndef MGPU_BACKEND_ACTIVITY_H
#define MGPU_BACKEND_ACTIVITY_H

#include "Backend/Memory.h"
#include "Support/Clock.h"

#include <functional>
#include <memory>
#include <span>
#include <string_view>

namespace mgpu::backend {

constexpr const char *fillName = "fill";

inline const char *copyName(MemoryKind from, MemoryKind to) {
#define MGPU_COPIES(from)                                                      \
  {from " to device", from " to managed", from " to pinned",                   \
   from " to pageable"}
  static constexpr const char *names[][4] = {
      MGPU_COPIES("device"), MGPU_COPIES("managed"), MGPU_COPIES("pinned"),
      MGPU_COPIES("pageable")};
#undef MGPU_COPIES
  return names[size_t(from)][size_t(to)];
}

constexpr const char *peerCopyName = "device to peer";

/// A piece of work that a device was given.
struct Activity {
  std::string_view name;
  /// Of a copy or a fill, and 0 for all else.
  uint64_t bytes = 0;
  int device = 0;
  /// Tells the device's streams apart.
  uint64_t stream = 0;
  /// On the host's steady clock. Both are 0 if the times are not known.
  int64_t start = 0, end = 0;
  /// Tells loaded kernels apart, whatever their names.
  const void *kernel = nullptr;

  bool isTimed() const { return end != 0; }
};

/// The vendor's own record of all that the process runs on its devices. It
/// lives as long as the process.
class ActivityFeed {
public:
  /// Called on any thread, with the number of activities that were lost.
  using Receiver = std::function<void(std::span<const Activity>, size_t lost)>;

  virtual ~ActivityFeed() = default;

  virtual const char *product() const = 0;
  /// Delivers what is finished. Does not wait for a device.
  virtual void flush() = 0;
  /// Delivers the rest too, and records no more.
  virtual void stop() = 0;
};

/// Named, nested ranges of the calling thread, for Nsight.
void pushRange(const char *name);
void popRange();

} // namespace mgpu::backend

#endif
