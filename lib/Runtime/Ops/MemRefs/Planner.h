// Chooses how the device does a memref operation. Pure: it touches no memory
// and no driver.

#ifndef MGPU_RUNTIME_OPS_MEMREFS_PLANNER_H
#define MGPU_RUNTIME_OPS_MEMREFS_PLANNER_H

#include "Runtime/Ops/MemRefs/Layout.h"

namespace mgpu::memrefs {

struct Action {
  enum Kind { Copy, Fill, Reduce, NumberRows };

  bool hasIndices() const { return indexed != RoleCount; }

  Kind kind = Copy;
  /// The side that indices move, if any.
  Role indexed = RoleCount;
  kernels::Indexing indexing{};

  kernels::Number number{};
  kernels::Reduction reduction{};
  bool isAtomic = false;

  /// It repeats after a power of two, to which the destination is aligned.
  std::array<uint8_t, kernels::widestUnit> pattern{};
  size_t period = 0;
};

struct Plan {
  kernels::Family family;
  uint32_t variant;
  uint32_t blocks;
  kernels::Arguments arguments;
};

// The layouts are simplified.

/// True if one copy or fill of the driver's does it.
bool suitsDriver(const Action &action, const Layout &layout);

/// True for a scatter that fills most rows of a dense destination, where rows
/// share sectors. Going through that destination in order writes whole sectors.
bool suitsGatherInstead(const Action &action, const Layout &layout);

/// The layout is within kernelLimit.
Plan planKernel(const Action &action, const Layout &layout);
kernels::Walk planBatchCopy(const Layout &layout);

} // namespace mgpu::memrefs

#endif
