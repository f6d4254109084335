// Large copies between pageable and device memory. The driver takes them
// through pinned memory on one thread, at a fraction of the bus's speed. Here
// several threads fill or empty one pinned chunk while the device works on the
// others. Only the caller talks to the driver, where threads would queue for a
// lock. Thread safe.

#ifndef MGPU_RUNTIME_STAGING_H
#define MGPU_RUNTIME_STAGING_H

#include "Runtime/HostView.h"
#include "Runtime/Lane.h"
#include "Support/Engine.h"

#include <memory>

namespace mgpu {

class Staging {
public:
  /// A shorter copy would not pay for waking the threads.
  static constexpr size_t shortestCopy = 2 * mebibyte;

  /// Does what Memory::copy would; a view stands for its pageable side. False,
  /// with nothing done, if the copy is not of that kind or another one is using
  /// the pinned memory.
  bool tryCopy(const backend::Copy &copy, const HostView *view,
               const Target &target) {
    return copy.bytes >= shortestCopy && tryLongCopy(copy, view, target);
  }

private:
  bool tryLongCopy(const backend::Copy &copy, const HostView *view,
                   const Target &target);

  /// Pinned memory for one chunk.
  struct Slot {
    void start(const backend::Copy &copy, const Target &target);
    void finish();

    Address memory = 0;
    PerDevice<backend::Event> events{};
    /// The device whose event follows a copy that may still be using it.
    Device *busyOn = nullptr;
  };

  struct Ring {
    /// False if the system will not pin that much.
    bool pin(Device &device);
    Slot &slotOf(size_t chunk) { return slots[chunk % slots.size()]; }

    const size_t slotBytes;
    std::array<Slot, 4> slots{};
  };

  /// False on one core. It needs the lock.
  bool startEngine();
  void upload(const backend::Copy &copy, const HostView &view,
              const Target &target, Ring &ring, size_t chunkBytes);
  void download(const backend::Copy &copy, const HostView &view,
                const Target &target, Ring &ring, size_t chunkBytes);
  template <typename Work>
  void shareOut(size_t bytes, Work work);

  /// Made at the first copy, by when a process has chosen its cores.
  std::unique_ptr<Engine> engine;
  Fault neverSet;
  Queue queue{neverSet};

  std::mutex mutex;
  /// Pinning is slow, so a program pins the large one only for a large copy.
  Ring smallRing{mebibyte};
  Ring largeRing{8 * mebibyte};
};

} // namespace mgpu

#endif
