// Copies whose source and destination run along different axes. A block reads a
// tile by rows into shared memory, and writes it by columns.

#ifndef MGPU_KERNELS_TRANSPOSE_H
#define MGPU_KERNELS_TRANSPOSE_H

#include "Kernels/Walk.h"

namespace mgpu::kernels {

/// This block's tile.
struct Tile {
  explicit Tile(const Arguments &arguments) {
    const Walk &walk = arguments.walk;
    const Tiles &tiles = arguments.tiles;
    uint32_t number = __gpu_block_id_x();
    Place place(walk, number);
    to = arguments.first[Destination] + place.offsets[Destination];
    from = arguments.first[Source] + place.offsets[Source];
    const Divisor &down = walk.axes[0].size, &across = walk.axes[1].size;
    uint32_t outer = down.divide(number);
    top = (number - outer * down.value) * tiles.height;
    left = (outer - across.divide(outer) * across.value) * tiles.width;
    rowsLeft = tiles.totalHeight - top;
    columnsLeft = tiles.totalWidth - left;
  }

  /// The addresses and the position of its first unit.
  uint64_t to, from;
  int32_t top, left;
  /// From there to the far edges of the whole.
  int32_t rowsLeft, columnsLeft;
};

template <typename Unit>
[[clang::loader_uninitialized]] static __gpu_local Unit
    sharedTile[paddedTileUnits(sizeof(Unit))];

/// A thread's share of a sweep, over a tile of that extent.
template <typename Unit>
struct Sweeper {
  Sweeper(const Sweep &sweep, uint64_t first, int32_t along, int32_t across) {
    int32_t line = sweep.lanes.divide(__gpu_thread_id_x());
    int32_t lane = __gpu_thread_id_x() - line * sweep.lanes.value;
    auto [laneStep, lineStep] = sweep.steps;
    step = laneStep + lineStep;
    if (line >= int32_t(sweep.lines) || line >= across || lane >= along)
      return;
    left = laneStep != 0 ? along - lane : across - line;
    address = first + (lane * sweep.strides[0] + line * sweep.strides[1]);
    stride = laneStep * sweep.strides[0] + lineStep * sweep.strides[1];
    held = lane * sweep.heldStrides[0] + line * sweep.heldStrides[1];
    heldStride =
        laneStep * sweep.heldStrides[0] + lineStep * sweep.heldStrides[1];
  }

  bool has(int32_t k) const { return k * step < left; }
  __gpu_global Unit *outside(int32_t k) const {
    return at<Unit>(address + int64_t{stride} * k);
  }
  __gpu_local Unit *inside(int32_t k) const {
    return &sharedTile<Unit>[held + k * heldStride];
  }

  uint64_t address = 0;
  int32_t step, left = 0, stride = 0, held = 0, heldStride = 0;
};

/// Takes tiles of any shape, so that a narrow matrix keeps the threads busy.
template <typename Unit>
void transpose(const Arguments &arguments) {
  constexpr uint32_t count = tileUnits(sizeof(Unit)) / blockThreads;
  const Tiles &tiles = arguments.tiles;
  Tile tile(arguments);
  int32_t width = smaller(tiles.width, tile.columnsLeft);
  int32_t height = smaller(tiles.height, tile.rowsLeft);

  Sweeper<Unit> reader(tiles.sweeps[Source], tile.from, width, height);
  Unit values[count];
  MGPU_EACH(k, count) {
    if (reader.has(k))
      values[k] = *reader.outside(k);
  }
  MGPU_EACH(k, count) {
    if (reader.has(k))
      *reader.inside(k) = values[k];
  }
  __gpu_sync_threads();
  Sweeper<Unit> writer(tiles.sweeps[Destination], tile.to, height, width);
  MGPU_EACH(k, count) {
    if (writer.has(k))
      *writer.outside(k) = *writer.inside(k);
  }
}

} // namespace mgpu::kernels

#endif
