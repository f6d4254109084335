// Reading MLIR's ranked memref descriptors.

#ifndef MGPU_RUNTIME_OPS_MEMREF_H
#define MGPU_RUNTIME_OPS_MEMREF_H

#include "Support/Address.h"
#include "mgpu/Types.h"

#include <span>

namespace mgpu {

/// A view of a descriptor, which must outlive it.
struct MemRef {
  /// Fails if the descriptor cannot describe memory.
  MemRef(int64_t rank, const MgpuMemRef *descriptor, int64_t elementBytes);

  /// From the lowest byte to the highest; empty, at `first`, if a size is 0.
  Range span() const;
  int64_t strideBytes(size_t dimension) const;

  /// The pointer that the offset counts from.
  Address base;
  /// The element whose indices are all 0.
  Address first;
  int64_t elementBytes;
  std::span<const int64_t> sizes;
  std::span<const int64_t> strides;
};

} // namespace mgpu

#endif
