// The operands of a memref operation as one nest of loops, in bytes.

#ifndef MGPU_RUNTIME_OPS_MEMREFS_LAYOUT_H
#define MGPU_RUNTIME_OPS_MEMREFS_LAYOUT_H

#include "Kernels/Arguments.h"
#include "Support/Address.h"

#include <absl/container/inlined_vector.h>
#include <array>
#include <functional>

namespace mgpu::memrefs {

using kernels::Role;
using enum kernels::Role;

template <typename Value>
using PerRole = std::array<Value, RoleCount>;

struct Dimension {
  bool operator==(const Dimension &) const = default;

  int64_t size;
  PerRole<int64_t> strides;
};

using Dimensions = absl::InlinedVector<Dimension, kernels::maxAxes>;

/// Never empty. The side that indices move stands at its row 0.
struct Layout {
  /// Drops dimensions of size 1, turns and sorts the rest so that they ascend
  /// in the destination, and merges those that continue each other.
  void simplify();

  int64_t bytes() const;
  /// From a role's lowest byte to its highest.
  int64_t reach(Role role) const;

  PerRole<Address> first{};
  /// Innermost first. The first is always a run of bytes: an element or more.
  Dimensions dimensions;
};

using Visit = std::function<void(const Layout &)>;

/// No kernel takes more bytes, or reaches further, so that 32 bits are enough.
constexpr int64_t kernelLimit = int64_t{1} << 30;

/// Visits simplified pieces whose bytes and reach are within `limit`.
void splitForKernels(const Layout &layout, const Visit &visit,
                     int64_t limit = kernelLimit);

/// Visits simplified pieces of at most `limit` bytes, cut so that each lies
/// close together in `role`.
void splitBySize(const Layout &layout, Role role, int64_t limit,
                 const Visit &visit);

} // namespace mgpu::memrefs

#endif
