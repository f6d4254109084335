// Checks the memrefs that a call was given, and finds where they lie.

#ifndef MGPU_RUNTIME_OPS_MEMREFS_OPERANDS_H
#define MGPU_RUNTIME_OPS_MEMREFS_OPERANDS_H

#include "Runtime/Ops/MemRef.h"
#include "Runtime/Ops/MemRefs/Layout.h"
#include "Runtime/Ops/Transfers.h"

#include <algorithm>

namespace mgpu::memrefs {

constexpr int64_t maxRank = kernels::maxAxes - 1;

/// Where all of an operand lies.
struct Residence {
  bool isPageable() const { return kind == backend::MemoryKind::Pageable; }
  bool isOutOfReach(const Device &from) const {
    return kind == backend::MemoryKind::Device && device &&
           device != from.info.ordinal;
  }

  /// Memory that is not all in one pin counts as pageable.
  backend::MemoryKind kind = backend::MemoryKind::Device;
  /// None for host memory.
  std::optional<int> device;

  /// The block, or the driver's allocation, that it lies in; else empty.
  Range allocation;
  /// Queued work may be using it, and the driver must not be given it.
  bool isPartlyPinned = false;
};

constexpr Residence pageable{backend::MemoryKind::Pageable};

/// "the destination", and so on.
const char *nameOf(Role role);

MemRef readMemRef(Role role, int64_t rank, const MgpuMemRef *descriptor,
                  int64_t elementBytes);

/// For lists so short that a call of memcmp would cost more.
inline bool areEqual(std::span<const int64_t> a, std::span<const int64_t> b) {
  return std::ranges::equal(a, b, std::equal_to());
}

/// Fails unless the sizes are equal. False if one of them is 0.
bool checkShapes(std::span<const int64_t> written,
                 std::span<const int64_t> read, int64_t elementBytes);

/// Fails if the destination overlaps itself or that operand.
void checkDestination(const MemRef &destination);
void checkApart(const MemRef &destination, const MemRef &other, Role role);

/// The simplified layout of a copy.
Layout layOutCopy(const MemRef &destination, const MemRef &source);

/// With no stream, work runs where its operands are, which are given by role.
Target chooseTarget(Resources &resources, void *stream,
                    std::span<const Residence> residences);

/// Lasts for one call, during which no memory is pinned afresh.
class Locator {
public:
  Locator(Resources &resources, Transfers &transfers)
      : resources(resources), transfers(transfers), pins(resources.pins.use()) {
  }

  /// Fails if the memref, which is not empty, leaves its block. The result
  /// lasts until the next call.
  const Residence &locate(Role role, const MemRef &memref, Range span) {
    return locate(role, memref, span, nameOf(role));
  }
  const Residence &locate(Role role, const MemRef &memref, Range span,
                          const char *name);

private:
  void checkBlock(Role role, const MemRef &memref, Range span,
                  const Transfers::Piece &piece);

  Resources &resources;
  Transfers &transfers;
  Pins::Use pins;
  /// The copies of a batch often share their blocks.
  PerRole<Residence> latest{};
  /// And their pages, each of which takes a system call to check.
  PerRole<Address> readablePages{};
};

} // namespace mgpu::memrefs

#endif
