#include "Runtime/Ops/MemRefs/Planner.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <optional>
#include <span>

namespace mgpu::memrefs {

using kernels::blockThreads;
using kernels::counter;
using kernels::Divisor;
using kernels::Family;
using kernels::Walk;

static int64_t divideUp(int64_t number, int64_t divisor) {
  return (number + divisor - 1) / divisor;
}

bool suitsDriver(const Action &action, const Layout &layout) {
  return layout.dimensions.size() == 1 && !action.hasIndices() &&
         action.kind != Action::Reduce && action.period <= 4;
}

bool suitsGatherInstead(const Action &action, const Layout &layout) {
  // Less than this stays in a GPU's cache.
  constexpr int64_t fewestBytes = 32 * mebibyte;
  if (action.kind != Action::Copy || action.indexed != Destination ||
      layout.dimensions.size() != 2 || layout.bytes() < fewestBytes)
    return false;
  const int64_t rowBytes = layout.dimensions[0].size;
  const int64_t rowCount = action.indexing.rowCount;
  const Dimension &picks = layout.dimensions[1];
  return picks.strides[Destination] == 0 &&
         action.indexing.rowStride == rowBytes &&
         rowBytes > kernels::sectorBytes &&
         (rowBytes | layout.first[Destination]) % kernels::sectorBytes != 0 &&
         picks.size >= rowCount - rowCount / 4 && picks.size <= INT32_MAX;
}

/// The widest access for which every address is aligned.
static uint32_t widestUnitOf(const Layout &layout, int64_t rowStride) {
  uint64_t bits = kernels::widestUnit | layout.dimensions[0].size | rowStride |
                  layout.first[Destination] | layout.first[Source];
  for (size_t i = 1; i < layout.dimensions.size(); ++i)
    bits |= layout.dimensions[i].strides[Destination] |
            layout.dimensions[i].strides[Source];
  return bits & -bits;
}

static Dimensions inUnits(Dimensions dimensions, uint32_t unitBytes) {
  Dimension &run = dimensions[0];
  run.size >>= std::countr_zero(unitBytes);
  for (int64_t &stride : run.strides)
    stride *= unitBytes;
  if (run.size == 1 && dimensions.size() > 1)
    dimensions.erase(dimensions.begin());
  return dimensions;
}

/// Every `every`th place of a dimension.
static Dimension strided(Dimension dimension, int64_t every) {
  dimension.size = divideUp(dimension.size, every);
  for (int64_t &stride : dimension.strides)
    stride *= dimension.size > 1 ? every : 0;
  return dimension;
}

static Walk walkOver(const Dimensions &dimensions, uint32_t unitBytes) {
  Walk walk{.count = 1, .unitBytes = uint16_t(unitBytes)};
  for (const auto &[size, strides] : dimensions) {
    kernels::Axis &axis = walk.axes[walk.rank++];
    axis.size = Divisor::of(size);
    std::ranges::copy(strides, axis.strides);
    walk.count *= size;
  }
  return walk;
}

/// Cuts one dimension into `stepCount` slabs, and starts threads in the first.
/// An outer one keeps neighbouring threads on neighbouring units.
static Walk walkInSteps(Dimensions dimensions, uint32_t unitBytes,
                        int64_t stepCount) {
  Dimension *cut = std::ranges::max_element(dimensions, {}, &Dimension::size);
  for (Dimension &dimension : dimensions)
    if (dimension.size >= 4 * stepCount)
      cut = &dimension;
  int64_t whole = cut->size;
  cut->size = divideUp(whole, stepCount);
  // So that each step leaves the threads' writes aligned as they were.
  if (cut->size > kernels::rowLanes * (cut == dimensions.data() ? 1 : 32))
    cut->size = roundUp(cut->size, kernels::rowLanes);

  Walk walk = walkOver(dimensions, unitBytes);
  kernels::Axis &axis = walk.axes[cut - dimensions.data()];
  axis.strides[counter] = 1;
  walk.limit = whole;
  for (uint32_t track = 0; track < kernels::trackCount; ++track)
    walk.steps[track] = axis.strides[track] * cut->size;
  return walk;
}

static bool planRows(Dimensions dimensions, Plan &plan) {
  const int64_t unitBytes = plan.variant;
  const int64_t segment =
      kernels::rowLanes * kernels::rowUnitsPerThread(unitBytes);
  Dimension row = dimensions[0];
  if (row.strides[Destination] != unitBytes ||
      row.strides[Source] != unitBytes || row.size < segment / 2)
    return false;
  dimensions[0] = strided(row, segment);
  Walk &walk = plan.arguments.walk = walkOver(dimensions, unitBytes);
  walk.axes[0].strides[counter] = segment;
  walk.limit = row.size;
  plan.family = Family::CopyRows;
  plan.blocks = divideUp(walk.count, blockThreads / kernels::rowLanes);
  return true;
}

/// Covers `lineCount` lines of that length, if `stepCount` steps can.
static std::optional<kernels::Sweep>
planSweep(uint32_t length, uint32_t lineCount, uint32_t stepCount) {
  if (uint32_t lines = blockThreads / length; lines * stepCount >= lineCount)
    return {{Divisor::of(length), lines, {0, lines}}};
  // Fewer lanes than this would not fill a sector of memory.
  if (uint32_t lanes = roundDown(blockThreads / lineCount, 8);
      lanes * stepCount >= length)
    return {{Divisor::of(lanes), lineCount, {lanes, 0}}};
  return std::nullopt;
}

/// A tile spans all of a short side, and as much of the other as it can hold.
static void shapeTiles(kernels::Tiles &tiles, uint32_t unitBytes) {
  constexpr uint32_t banks = 32;
  const uint32_t capacity = kernels::tileUnits(unitBytes);
  const uint32_t square = capacity >= 4096 ? 64 : 32;
  const bool isTall = tiles.totalWidth <= tiles.totalHeight;
  uint32_t &narrow = isTall ? tiles.width : tiles.height;
  uint32_t &extended = isTall ? tiles.height : tiles.width;
  narrow = std::min(tiles.totalWidth, tiles.totalHeight);
  if (narrow > 2 * square)
    narrow = square;
  for (extended = roundDown(capacity / narrow, 8);; extended -= 8) {
    // So that the lines which threads take at once start in different banks.
    uint32_t skew = divideUp(banks, narrow);
    uint32_t pitch =
        extended + (narrow > banks ? 1 : (skew - extended) % banks);
    auto reader = planSweep(tiles.width, tiles.height, capacity / blockThreads);
    auto writer = planSweep(tiles.height, tiles.width, capacity / blockThreads);
    if (!reader || !writer ||
        narrow * pitch > kernels::paddedTileUnits(unitBytes))
      continue;
    reader->heldStrides[0] = writer->heldStrides[1] = isTall ? pitch : 1;
    reader->heldStrides[1] = writer->heldStrides[0] = isTall ? 1 : pitch;
    tiles.sweeps[Source] = *reader;
    tiles.sweeps[Destination] = *writer;
    return;
  }
}

/// Shapes the tiles of the aligned kernel, unless they would be mostly empty.
static bool shapeAlignedTiles(kernels::Tiles &tiles, uint32_t unitBytes) {
  const uint32_t height = kernels::alignedTileHeight(unitBytes);
  const uint32_t widest = kernels::alignedTileWidth(unitBytes);
  // The other kernel moves small units one by one.
  bool fills = tiles.totalHeight >= 4 * height ||
               (unitBytes < 4 && tiles.totalHeight % height == 0);
  if (!fills || tiles.totalWidth < widest / 2)
    return false;
  tiles.height = height;
  tiles.width = roundUp(
      divideUp(tiles.totalWidth, divideUp(tiles.totalWidth, widest)), 8);
  return true;
}

static bool planTranspose(const Dimensions &dimensions, Plan &plan) {
  // Below this, a tile would be mostly empty, and caches do as well.
  constexpr int64_t smallestArea = 1024;
  const int64_t unitBytes = plan.variant;
  const Dimension &down = dimensions[0];
  const Dimension &across =
      *std::ranges::min_element(dimensions, {}, [](const Dimension &one) {
        return uint64_t(std::abs(one.strides[Source])) - 1;
      });
  if (&across == &down || down.strides[Source] == 0 ||
      down.size * across.size < smallestArea)
    return false;

  kernels::Tiles &tiles = plan.arguments.tiles;
  tiles.totalWidth = across.size;
  tiles.totalHeight = down.size;
  Dimension covered = down;
  if (across.strides[Source] == unitBytes &&
      down.strides[Destination] == unitBytes &&
      shapeAlignedTiles(tiles, unitBytes)) {
    plan.family = Family::TransposeAligned;
    // A column that starts inside a sector ends that much further down.
    uint64_t bits = plan.arguments.first[Destination];
    for (const Dimension &outer : std::span(dimensions).subspan(1))
      bits |= outer.strides[Destination];
    if (bits % kernels::sectorBytes != 0)
      covered.size += kernels::sectorBytes / unitBytes - 1;
  } else {
    plan.family = Family::Transpose;
    shapeTiles(tiles, unitBytes);
  }
  for (Role role : {Destination, Source}) {
    int32_t *strides = tiles.sweeps[role].strides;
    strides[0] = (role == Source ? across : down).strides[role];
    strides[1] = (role == Source ? down : across).strides[role];
  }

  Dimensions grid = {strided(covered, tiles.height),
                     strided(across, tiles.width)};
  for (const Dimension &other : dimensions)
    if (&other != &down && &other != &across)
      grid.push_back(other);
  plan.arguments.walk = walkOver(grid, unitBytes);
  plan.blocks = plan.arguments.walk.count;
  return true;
}

Plan planKernel(const Action &action, const Layout &layout) {
  uint32_t unitBytes = widestUnitOf(layout, action.indexing.rowStride);
  Plan plan{.variant = unitBytes,
            .arguments = {.indexing = action.indexing,
                          .reduction = action.reduction}};
  std::ranges::copy(layout.first, plan.arguments.first);
  std::memcpy(plan.arguments.pattern, action.pattern.data(),
              action.pattern.size());
  if (action.kind == Action::Reduce) {
    plan.family = action.isAtomic                    ? Family::ReduceAtomic
                  : unitBytes == kernels::widestUnit ? Family::ReduceVectors
                                                     : Family::Reduce;
    plan.variant = uint32_t(action.number);
    if (plan.family != Family::ReduceVectors)
      unitBytes = bytesOf(action.number);
  } else {
    plan.family = action.kind == Action::Fill         ? Family::Fill
                  : action.kind == Action::NumberRows ? Family::NumberRows
                  : action.indexed == Source          ? Family::Gather
                  : action.indexed == Destination     ? Family::Scatter
                                                      : Family::Copy;
  }

  Dimensions dimensions = inUnits(layout.dimensions, unitBytes);
  if (plan.family == Family::Copy &&
      (planRows(dimensions, plan) || planTranspose(dimensions, plan)))
    return plan;
  plan.arguments.walk = walkInSteps(
      dimensions, unitBytes, kernels::unitsPerThread(plan.family, unitBytes));
  plan.blocks = divideUp(plan.arguments.walk.count, blockThreads);
  return plan;
}

Walk planBatchCopy(const Layout &layout) {
  uint32_t unitBytes = widestUnitOf(layout, /*rowStride=*/0);
  return walkInSteps(inUnits(layout.dimensions, unitBytes), unitBytes,
                     kernels::batchUnitsPerThread);
}

} // namespace mgpu::memrefs
