// Copies and fills, on any kind of memory. Thread safe.

#ifndef MGPU_RUNTIME_OPS_TRANSFERS_H
#define MGPU_RUNTIME_OPS_TRANSFERS_H

#include "Runtime/Ops/Resources.h"

namespace mgpu {

class Transfers {
public:
  explicit Transfers(Resources &resources)
      : resources(resources), devices(resources.devices) {}

  /// The start of a range that the driver can take in one call.
  struct Piece {
    backend::MemoryKind kind;
    size_t bytes;
    /// None for host memory.
    std::optional<int> device;
    /// The block, or the driver's allocation, that it starts in; else empty.
    Range allocation;
    bool isRegistered = false;
  };

  void copy(void *destination, const void *source, size_t bytes, void *stream);
  void fill(const backend::Fill &fill, void *stream);

  /// What to add to an address in `span` for kernels on the thread's device.
  Address deviceShift(Range span);

  // The caller of the rest is using the pins.

  /// `side` names the range in messages.
  Piece firstPiece(const char *side, Address begin, size_t bytes);
  /// Others may map several allocations side by side, and use them as one.
  bool continuesTo(Address end, Range allocation, backend::MemoryKind kind,
                   std::optional<int> device);
  /// True if the stream is capturing, and a graph would keep a pin for the
  /// driver's copy between these addresses.
  bool wouldCapturePin(const Stream &stream, Address to, Address from);

  /// Queues a copy of one piece. A view stands for its pageable side, and the
  /// driver then never sees that memory. `uploaded` is as in an Operation.
  void submit(const backend::Copy &copy, const HostView *view,
              const Target &target, Range uploaded = {});
  /// The same with no view, given the devices of the two sides.
  void submit(const backend::Copy &copy, std::optional<int> to,
              std::optional<int> from, const Target &target, Range uploaded);
  void submit(backend::Fill fill, const Target &target);

private:
  void fillEachPin(const backend::Fill &fill, const Target &target);
  void submitAsKernel(const backend::Copy &copy, const Target &target);
  void submitAcross(const backend::Copy &copy, Device &to, Device &from,
                    const Target &target);

  Resources &resources;
  Devices &devices;
  PerDevice<std::atomic<DeviceSet>> peersTried{};
};

} // namespace mgpu

#endif
