// A device's memory. Addresses are unified: each names one place, on the host
// or on one device.

#ifndef MGPU_BACKEND_MEMORY_H
#define MGPU_BACKEND_MEMORY_H

#include "Backend/Queues.h"
#include "Support/Address.h"

namespace mgpu::backend {

enum class MemoryKind { Device, Managed, Pinned, Pageable };

constexpr bool isOnHost(MemoryKind kind) {
  return kind == MemoryKind::Pinned || kind == MemoryKind::Pageable;
}

struct PointerInfo {
  MemoryKind kind = MemoryKind::Pageable;
  int device = 0;
  /// Empty for pageable memory.
  Range allocation;
  /// Another process may be using it.
  bool isShared = false;
  /// It is part of a module, and the back end does not check its bounds.
  bool isVariable = false;
  /// Tells the allocation from a later one at its address, unless it is 0.
  uint64_t id = 0;
};

struct Copy {
  Address destination;
  Address source;
  size_t bytes;
  MemoryKind destinationKind;
  MemoryKind sourceKind;

  bool operator==(const Copy &) const = default;
};

struct Fill {
  Address destination;
  uint32_t value;
  /// 1, 2 or 4.
  size_t elementBytes;
  size_t count;

  bool operator==(const Fill &) const = default;
};

class Memory {
public:
  enum class Side { Host, Device };
  /// None is for read-only memory that the device cannot pin. It stays
  /// pageable.
  enum class Access { ReadWrite, ReadOnly, None };

  virtual ~Memory() = default;

  /// Device memory is aligned to 256 bytes. Managed memory of a page or more
  /// is aligned to a page. Pinned memory suits every device.
  virtual Address allocate(size_t bytes, MemoryKind kind) = 0;
  /// Waits for the device.
  virtual void free(Address address, MemoryKind kind) = 0;
  virtual size_t freeBytes() = 0;

  /// Makes host memory, which may be read-only, usable by every device. Ranges
  /// must not overlap. Fails with InvalidArgument if the range is not mapped.
  virtual Access pin(Range range) = 0;
  /// Waits for the device.
  virtual void unpin(Range range) = 0;

  /// Neither side crosses the edge of a pinned range. A pageable source has
  /// been read on return; a copy to pageable memory, or from host to host, is
  /// complete.
  virtual void copy(const Copy &copy, Stream stream) = 0;
  /// Lets this device reach the memory of a peer that it can access.
  virtual void enablePeer(Memory &peer) = 0;
  /// From one device's memory to another's: directly if peers are enabled, else
  /// through the host. The stream is of this device, which may be a third.
  virtual void copyAcross(const Copy &copy, Memory &to, Memory &from,
                          Stream stream) = 0;
  /// True if copies from and to pinned memory are the faster.
  virtual bool prefersPinned() const = 0;
  /// True if a captured copy faults once its pin has ended, even if the range
  /// is pinned again. Captured fills and kernels keep only the address.
  virtual bool capturesPins() const { return false; }
  virtual void fill(const Fill &fill, Stream stream) = 0;
  virtual void prefetch(Range managed, Side to, Stream stream) = 0;
};

} // namespace mgpu::backend

#endif
