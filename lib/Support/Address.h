// Arithmetic on addresses, which may belong to a device.

#ifndef MGPU_SUPPORT_ADDRESS_H
#define MGPU_SUPPORT_ADDRESS_H

#include <cstddef>
#include <cstdint>
#include <unistd.h>

namespace mgpu {

using Address = uintptr_t;

constexpr size_t mebibyte = size_t{1} << 20;

inline Address addressOf(const void *pointer) {
  return reinterpret_cast<Address>(pointer);
}

inline void *pointerTo(Address address) {
  return reinterpret_cast<void *>(address);
}

/// `unit` is a power of two.
constexpr size_t roundDown(size_t value, size_t unit) {
  return value & ~(unit - 1);
}

constexpr size_t roundUp(size_t value, size_t unit) {
  return roundDown(value + unit - 1, unit);
}

inline size_t pageSize() { return static_cast<size_t>(getpagesize()); }

/// Asks the kernel whether the host can read that byte. True when in doubt.
bool isReadable(Address address);
/// False if the system cannot tell.
bool isReadOnly(Address address);

/// Asks the kernel too, but faster, and is also true of a page with no access.
bool isMapped(Address address);

/// The bytes from `begin` up to `end`.
struct Range {
  Address begin = 0;
  Address end = 0;

  size_t size() const { return end - begin; }
  bool empty() const { return begin >= end; }
  bool contains(Range inner) const {
    return begin <= inner.begin && inner.end <= end;
  }
  bool intersects(Range other) const {
    return begin < other.end && other.begin < end;
  }
  bool operator==(const Range &) const = default;
};

} // namespace mgpu

#endif
