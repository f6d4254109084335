// What the runtime passes to its own kernels. Freestanding: the host and the
// kernels both include it.

#ifndef MGPU_KERNELS_ARGUMENTS_H
#define MGPU_KERNELS_ARGUMENTS_H

// NOLINTNEXTLINE(modernize-deprecated-headers): kernels have no C++ library.
#include <stdint.h>

namespace mgpu::kernels {

/// A kernel is a family and a variant. Unless noted, the variant is the bytes
/// of a unit, which is what one access moves.
enum class Family {
  Copy,
  CopyRows,
  Gather,
  Scatter,
  /// Its only variant is 0.
  CopyBatch,
  Fill,
  Transpose,
  TransposeAligned,
  /// Writes, where a scatter would, the number of each index. Its only variant
  /// is 4.
  NumberRows,
  /// For these four, the variant is a Number.
  Multiply,
  Reduce,
  ReduceVectors,
  ReduceAtomic,
};
constexpr uint32_t familyCount = uint32_t(Family::ReduceAtomic) + 1;

enum class Number : uint32_t { I8, I16, I32, I64, F16, BF16, F32, F64 };
enum class Reduction : uint32_t { Add, Multiply, Min, Max, UMin, UMax };

constexpr uint32_t bytesOf(Number number) {
  constexpr uint32_t sizes[] = {1, 2, 4, 8, 2, 2, 4, 8};
  return sizes[uint32_t(number)];
}

enum Role { Destination, Source, Indices, RoleCount };

constexpr uint32_t blockThreads = 256;
constexpr uint32_t widestUnit = 16;
/// Those of a memref, and the bytes of its element.
constexpr uint32_t maxAxes = 9;

/// Enough loads in flight to keep memory busy.
constexpr uint32_t unitsPerThread(Family family, uint32_t unitBytes) {
  // A store is not waited for, and memory takes stores best in their order.
  if (family == Family::Fill)
    return unitBytes <= 2 ? 8 : widestUnit / unitBytes;
  // The registers for more indices would leave room for fewer threads.
  bool isIndexed = family == Family::Gather || family == Family::Scatter;
  return unitBytes > 4 ? 4 : isIndexed ? 6 : 8;
}

/// So many threads share a segment of a row. It need not be a warp.
constexpr uint32_t rowLanes = 32;
constexpr uint32_t rowUnitsPerThread(uint32_t unitBytes) {
  return unitBytes <= 2 ? 16 : unitsPerThread(Family::CopyRows, unitBytes);
}

constexpr uint32_t batchUnitsPerThread = 4;

constexpr uint32_t tileUnits(uint32_t unitBytes) {
  return unitBytes <= 4 ? 4096 : 16384 / unitBytes;
}
/// With the padding of its rows.
constexpr uint32_t paddedTileUnits(uint32_t unitBytes) {
  return tileUnits(unitBytes) + tileUnits(unitBytes) / 8;
}

/// A write to part of a sector makes the device read the rest from memory.
constexpr uint32_t sectorBytes = 32;
constexpr uint32_t alignedTileHeight(uint32_t unitBytes) {
  return unitBytes == 1 ? 128 : unitBytes == 16 ? 32 : 64;
}
constexpr uint32_t alignedTileWidth(uint32_t unitBytes) {
  return unitBytes <= 2 ? 128 : unitBytes == 4 ? 64 : 32;
}

/// Divides numbers below 2^31 by multiplying.
struct Divisor {
  static constexpr Divisor of(uint32_t value) {
    uint32_t shift = value == 1 ? 0 : 32 - __builtin_clz(value - 1);
    uint64_t excess = (uint64_t{1} << shift) - value;
    return {value, excess == 0 ? 0 : uint32_t((excess << 32) / value + 1),
            shift};
  }

  constexpr uint32_t divide(uint32_t number) const {
    return (uint32_t(uint64_t{number} * magic >> 32) + number) >> shift;
  }

  uint32_t value;
  uint32_t magic;
  uint32_t shift;
};

/// What moves along a walk: an offset in bytes for each role, none of which
/// overflows, and a counter that tells where the steps end.
constexpr uint32_t counter = RoleCount;
constexpr uint32_t trackCount = RoleCount + 1;

struct Axis {
  Divisor size;
  int32_t strides[trackCount];
};

/// Numbers the places where threads start, from 0 to below 2^31. A thread
/// divides once to find its place, and then takes equal steps for as long as
/// the counter is below the limit.
struct Walk {
  uint32_t count;
  /// At least 1.
  uint16_t rank;
  uint16_t unitBytes;
  int32_t limit;
  int32_t steps[trackCount];
  /// Innermost first. Those past the rank need not exist.
  Axis axes[maxAxes];
};

/// How an index moves the destination or the source.
struct Indexing {
  /// 4 or 8; 0 if there are no indices.
  int64_t indexBytes;
  int64_t rowCount;
  int64_t rowStride;
  /// The address of a BadIndex, or 0 to skip bad indices in silence.
  uint64_t report;
};

/// One store writes all of it.
struct alignas(16) BadIndex {
  int64_t index;
  /// So that it is 0 only while no index was bad.
  int64_t rowCountPlusOne;
};

/// How threads cover a tile as they read or write it. Each array has a value
/// for going along that side's lines, and one for going across them.
struct Sweep {
  /// The threads along a line, and how many lines they take at once.
  Divisor lanes;
  uint32_t lines;
  /// One of them is 0.
  uint32_t steps[2];
  /// In bytes.
  int32_t strides[2];
  /// In units of shared memory.
  uint32_t heldStrides[2];
};

/// A tile's rows lie along the source, and its columns along the destination.
/// The walk numbers the tiles. Its first axis goes down the columns and its
/// second along the rows.
struct Tiles {
  uint32_t width, height;
  uint32_t totalWidth, totalHeight;
  Sweep sweeps[2];
};

/// The work of one block of a batch.
struct BatchEntry {
  uint64_t first[2];
  uint32_t firstPlace;
  /// In bytes from the first entry.
  uint32_t walkOffset;
};

struct Arguments {
  /// For a batch, the source is its entries.
  uint64_t first[RoleCount];
  Indexing indexing;
  Reduction reduction;
  /// Repeated to the widest unit.
  uint32_t pattern[widestUnit / 4];
  Tiles tiles;
  Walk walk;
};

} // namespace mgpu::kernels

#endif
