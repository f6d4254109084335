// Copies and fills, on any kind of memory. Thread safe.

#ifndef MGPU_RUNTIME_TRANSFERS_H
#define MGPU_RUNTIME_TRANSFERS_H

#include "Runtime/Allocator.h"
#include "Runtime/HostRegistry.h"
#include "Runtime/MemRefs/OwnKernels.h"
#include "Runtime/Staging.h"
#include "Runtime/Streams.h"

namespace mgpu {

class Transfers {
public:
  Transfers(Devices &devices, Scheduler &scheduler, Streams &streams,
            Allocator &allocator, HostRegistry &hostRegistry,
            memrefs::OwnKernels &ownKernels)
      : devices(devices), scheduler(scheduler), streams(streams),
        allocator(allocator), hostRegistry(hostRegistry),
        ownKernels(ownKernels) {}

  /// The start of a range that the driver can take in one call.
  struct Piece {
    backend::MemoryKind kind;
    size_t bytes;
    /// The host, or someone else's work, can see it.
    bool hostVisible;
    /// None for host memory.
    std::optional<int> device;
    /// The block, or the driver's allocation, that it starts in; else empty.
    Range allocation;
  };

  void copy(void *destination, const void *source, size_t bytes, void *stream);
  void fill(const backend::Fill &fill, void *stream);

  /// What to add to an address in `span` for kernels on the thread's device.
  Address deviceShift(Range span);

  /// `side` names the range in messages.
  Piece firstPiece(const HostRegistry::Hold &hold, const char *side,
                   Address begin, size_t bytes);
  /// Others may map several allocations side by side, and use them as one.
  bool continuesTo(Address end, Range allocation, backend::MemoryKind kind,
                   std::optional<int> device);
  /// Queues a copy of one piece. A view stands for its pageable side, and the
  /// driver then never sees that memory.
  void submit(const backend::Copy &copy, const HostView *view,
              const Target &target, const Work &work);
  /// The same with no view, given the devices of the two sides. The caller has
  /// a Hold.
  void submit(const backend::Copy &copy, std::optional<int> to,
              std::optional<int> from, const Target &target, const Work &work);
  void submit(const backend::Fill &fill, const Target &target,
              const Work &work);

private:
  void fillEachPin(const HostRegistry::Hold &hold, const backend::Fill &fill,
                   const Target &target);
  void submitAsKernel(const backend::Copy &copy, const Target &target,
                      const Work &work);
  void submitAcross(const backend::Copy &copy, Device &to, Device &from,
                    const Target &target, const Work &work);

  Devices &devices;
  Scheduler &scheduler;
  Streams &streams;
  Allocator &allocator;
  HostRegistry &hostRegistry;
  memrefs::OwnKernels &ownKernels;
  Staging staging;
  /// A bit for each peer.
  PerDevice<std::atomic<uint64_t>> peersTried{};
};

} // namespace mgpu

#endif
