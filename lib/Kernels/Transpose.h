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

/// Moves small units in aligned words, however rows and columns are aligned.
/// Both must be contiguous.
///
/// A row is read as the words that hold it, and so keeps its misalignment in
/// shared memory. A column is written from the word boundary at or above the
/// tile's top, for which a few rows above the tile are read too. Tiles at the
/// edges go unit by unit, so that nothing outside the views is touched.
template <typename Unit>
class PackedTranspose {
public:
  explicit PackedTranspose(const Arguments &arguments)
      : tile(arguments), rowStride(arguments.tiles.sweeps[Source].strides[1]),
        columnStride(arguments.tiles.sweeps[Destination].strides[1]) {}

  void run() const {
    bool isWhole = tile.rowsLeft >= side && tile.columnsLeft >= side;
    if (isWhole && (isSourceAligned() ||
                    (tile.left != 0 && tile.columnsLeft >= side + halo)))
      readWords();
    else
      readUnits();
    __gpu_sync_threads();
    if (isWhole && (isDestinationAligned() || tile.top != 0))
      writeWords();
    else
      writeUnits();
  }

private:
  static constexpr int32_t threads = blockThreads;
  static constexpr int32_t side = packedTileSide;
  static constexpr int32_t unitBytes = sizeof(Unit);
  static constexpr int32_t perWord = 4 / unitBytes;
  static constexpr int32_t halo = perWord - 1;
  static constexpr int32_t lineWords = side / perWord;
  static constexpr int32_t linesAtOnce = threads / lineWords;
  /// With the word that a misaligned row spills into. It is odd, so the words
  /// of a column lie in different banks.
  static constexpr int32_t pitch = lineWords + 1;

  [[clang::loader_uninitialized]] static inline __gpu_local uint32_t
      words[perWord * pitch * pitch];

  bool isSourceAligned() const { return (tile.from | rowStride) % 4 == 0; }
  bool isDestinationAligned() const {
    return (tile.to | columnStride) % 4 == 0;
  }
  /// Negative if rows above the tile are needed.
  int32_t firstRow() const {
    return tile.top == 0 || isDestinationAligned() ? 0 : -halo;
  }
  uint64_t rowAt(int32_t row) const { return tile.from + row * rowStride; }
  uint64_t columnAt(int32_t column) const {
    return tile.to + column * columnStride;
  }

  /// Rows that are a word's units apart are kept side by side, since that is
  /// what neighbouring threads read.
  static __gpu_local uint32_t *heldWords(int32_t row) {
    uint32_t fromHalo = row + perWord;
    return &words[(fromHalo % perWord * pitch + fromHalo / perWord) * pitch];
  }
  __gpu_local Unit *heldUnits(int32_t row) const {
    return reinterpret_cast<__gpu_local Unit *>(heldWords(row)) +
           rowAt(row) % 4 / unitBytes;
  }

  void readWords() const {
    constexpr uint32_t count = side / linesAtOnce;
    uint32_t thread = __gpu_thread_id_x();
    int32_t line = thread / lineWords, word = thread % lineWords;
    auto wordsOf = [&](int32_t row) {
      return at<uint32_t>(rowAt(row) & ~3ULL);
    };
    // Lines that are linesAtOnce apart are aligned alike.
    uint32_t values[count], above = 0, spilled = 0;
    MGPU_EACH(k, count) {
      values[k] =
          (wordsOf(line) + word)[int32_t(k) * rowStride * (linesAtOnce / 4)];
    }
    int32_t rowAbove = line - halo, spilling = int32_t(thread) - halo;
    bool readsAbove = rowAbove >= firstRow() && rowAbove < 0;
    bool readsSpill =
        spilling >= firstRow() && spilling < side && rowAt(spilling) % 4 != 0;
    if (readsAbove)
      above = wordsOf(rowAbove)[word];
    if (readsSpill)
      spilled = wordsOf(spilling)[lineWords];
    MGPU_EACH(k, count) {
      (heldWords(line) + word)[k * (linesAtOnce / perWord) * pitch] = values[k];
    }
    if (readsAbove)
      heldWords(rowAbove)[word] = above;
    if (readsSpill)
      heldWords(spilling)[lineWords] = spilled;
  }

  void readUnits() const {
    int32_t column = __gpu_thread_id_x() % side;
    int32_t end = tile.rowsLeft < side ? tile.rowsLeft : side;
    if (column >= tile.columnsLeft)
      return;
#pragma unroll 8
    for (int32_t row = firstRow() + int32_t(__gpu_thread_id_x() / side);
         row < end; row += threads / side)
      heldUnits(row)[column] = at<Unit>(rowAt(row))[column];
  }

  /// How many rows above the tile that column's first word starts.
  int32_t leadOf(int32_t column) const {
    return columnAt(column) % 4 / unitBytes;
  }

  void writeWords() const {
    uint32_t thread = __gpu_thread_id_x();
    int32_t line = thread / lineWords, word = thread % lineWords;
    __gpu_local Unit *held[perWord];
    MGPU_EACH(i, perWord) {
      held[i] = heldUnits(word * perWord + i - leadOf(line)) + line;
    }
    __gpu_global uint32_t *to = at<uint32_t>(columnAt(line) & ~3ULL) + word;
    MGPU_EACH(k, side / linesAtOnce) {
      uint32_t value = 0;
      MGPU_EACH(i, perWord) {
        value |= uint32_t{held[i][k * linesAtOnce]} << i * 8 * unitBytes;
      }
      to[int32_t(k) * columnStride * (linesAtOnce / 4)] = value;
    }
    if (tile.rowsLeft == side)
      writeLastRows();
  }

  void writeUnits() const {
    int32_t end = tile.columnsLeft < side ? tile.columnsLeft : side;
#pragma unroll 4
    for (int32_t column = __gpu_thread_id_x() / side; column < end;
         column += threads / side)
      writeUnit(int32_t(__gpu_thread_id_x() % side) - leadOf(column), column);
    if (tile.rowsLeft <= side)
      writeLastRows();
  }

  /// Those that would be left to a tile below, when there is none.
  void writeLastRows() const {
    if (int32_t column = __gpu_thread_id_x();
        column < side && column < tile.columnsLeft)
      for (int32_t row = side - leadOf(column); row < side; ++row)
        writeUnit(row, column);
  }

  void writeUnit(int32_t row, int32_t column) const {
    if (row >= -tile.top && row < tile.rowsLeft)
      at<Unit>(columnAt(column))[row] = heldUnits(row)[column];
  }

  Tile tile;
  int32_t rowStride, columnStride;
};

} // namespace mgpu::kernels

#endif
