// Whether strided views share a byte. In general that is a hard problem, so the
// search is bounded, and what it cannot prove counts as no overlap.

#ifndef MGPU_RUNTIME_OPS_MEMREFS_OVERLAP_H
#define MGPU_RUNTIME_OPS_MEMREFS_OVERLAP_H

#include "Runtime/Ops/MemRef.h"

namespace mgpu::memrefs {

/// The memrefs are not empty, and lie within the address space.
bool overlapsItself(const MemRef &memref);
bool overlap(const MemRef &one, const MemRef &other);

} // namespace mgpu::memrefs

#endif
