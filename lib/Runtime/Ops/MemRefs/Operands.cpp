#include "Runtime/Ops/MemRefs/Operands.h"

#include "Runtime/Ops/MemRefs/Overlap.h"

#include <algorithm>

namespace mgpu::memrefs {

using backend::MemoryKind;

const char *nameOf(Role role) {
  constexpr PerRole<const char *> names = {"the destination", "the source",
                                           "the index memref"};
  return names[role];
}

MemRef readMemRef(Role role, int64_t rank, const MgpuMemRef *descriptor,
                  int64_t elementBytes) {
  if (rank > maxRank)
    refuse(nameOf(role), " has rank ", rank, ", but the limit is ", maxRank);
  return withContext([&] { return MemRef(rank, descriptor, elementBytes); },
                     [&] { return nameOf(role); });
}

static std::string describeShape(std::span<const int64_t> sizes) {
  return "[" + join(sizes, " x ") + "]";
}

bool checkShapes(std::span<const int64_t> written,
                 std::span<const int64_t> read, int64_t elementBytes) {
  if (!areEqual(written, read))
    refuse("the shapes differ: ", describeShape(written),
           " would be written, but ", describeShape(read), " read");
  if (std::ranges::count(written, 0) != 0)
    return false;
  for (int64_t bytes = elementBytes; int64_t size : written)
    if (__builtin_mul_overflow(bytes, size, &bytes))
      refuse("the size of ", describeShape(written), " elements of ",
             elementBytes, " bytes overflows 64 bits");
  return true;
}

static std::string describeView(const MemRef &memref) {
  return concat(describeShape(memref.sizes), " at ",
                formatAddress(memref.first), ", strides [",
                join(memref.strides), "]");
}

void checkDestination(const MemRef &destination) {
  if (overlapsItself(destination))
    refuse("the destination (", describeView(destination), ") overlaps itself");
}

void checkApart(const MemRef &destination, const MemRef &other, Role role) {
  if (overlap(destination, other))
    refuse("the destination (", describeView(destination), ") overlaps ",
           nameOf(role), " (", describeView(other), ")");
}

Layout layOutCopy(const MemRef &destination, const MemRef &source) {
  Layout layout{{destination.first, source.first},
                {{destination.elementBytes, {1, 1, 0}}}};
  for (size_t i = destination.sizes.size(); i-- != 0;)
    if (destination.sizes[i] != 1)
      layout.dimensions.push_back(
          {destination.sizes[i],
           {destination.strideBytes(i), source.strideBytes(i), 0}});
  layout.simplify();
  return layout;
}

Target chooseTarget(Resources &resources, void *stream,
                    std::span<const Residence> residences) {
  std::optional<int> written = residences[Destination].device;
  // Any device can use managed memory.
  auto isFixed = [](const Residence &one) {
    return one.kind == MemoryKind::Device && one.device;
  };
  auto read = std::ranges::find_if(residences.subspan(Source), isFixed);
  bool readsFixed = read != residences.end();
  if (isFixed(residences[Destination]))
    return resources.target(stream, readsFixed ? read->device : written,
                            written);
  if (readsFixed)
    return resources.target(stream, read->device, read->device);
  return resources.target(stream, residences[Source].device, written);
}

static bool isWhole(const Transfers::Piece &piece, Range span) {
  return piece.bytes == span.size() &&
         (piece.allocation.empty() || piece.allocation.contains(span));
}

/// Transfers has checked a span that starts in one of our blocks.
void Locator::checkBlock(Role role, const MemRef &memref, Range span,
                         const Transfers::Piece &piece) {
  auto leave = [&](Range block) {
    refuse("it spans bytes ", int64_t(span.begin - block.begin), " to ",
           int64_t(span.end - block.begin), " of the block of ", block.size(),
           " bytes at ", formatAddress(block.begin));
  };
  // An offset can lead right out of one block and into another.
  if (!piece.allocation.contains({memref.base, memref.base + 1}))
    if (auto block = resources.allocator.locate(memref.base, /*bytes=*/0))
      leave(block->allocation);
  if (isOnHost(piece.kind)) {
    if (piece.kind == MemoryKind::Pinned && isWhole(piece, span))
      return;
    for (Address end : {span.begin, span.end - 1}) {
      Address last = end | (pageSize() - 1);
      if (last != readablePages[role] && !isReadable(end))
        refuse("its byte at ", formatAddress(end), " is not mapped");
      readablePages[role] = last;
    }
    return;
  }
  if (!transfers.continuesTo(span.end, piece.allocation, piece.kind,
                             piece.device))
    leave(piece.allocation);
}

const Residence &Locator::locate(Role role, const MemRef &memref, Range span,
                                 const char *name) {
  Residence &residence = latest[role];
  if (Range block = residence.allocation;
      block.contains(span) && block.contains({memref.base, memref.base + 1}))
    return residence;
  requireNonNull(pointerTo(memref.base), name);
  Transfers::Piece piece = transfers.firstPiece(name, span.begin, span.size());
  withContext([&] { checkBlock(role, memref, span, piece); },
              [&] { return concat(name, " is out of bounds"); });
  static constexpr Residence partlyPinned{.kind = MemoryKind::Pageable,
                                          .isPartlyPinned = true};
  if (isOnHost(piece.kind) && !isWhole(piece, span))
    return partlyPinned;
  // Memory that kernels know by another address takes the same way round.
  if (Devices &devices = resources.devices;
      piece.kind == MemoryKind::Pinned &&
      devices.platform().deviceAddress(span.begin, devices.currentOrdinal()) !=
          span.begin)
    return partlyPinned;
  return residence = {piece.kind, piece.device, piece.allocation};
}

} // namespace mgpu::memrefs
