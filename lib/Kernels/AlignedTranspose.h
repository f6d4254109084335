// A transpose of contiguous rows into contiguous columns that reads whole words
// and writes whole sectors, however the two are aligned.
//
// A row is read as the words that hold it, and so keeps its misalignment in
// shared memory. A column is written from the sector boundary at or above the
// tile's top, for which the halo of rows above the tile is read too.

#ifndef MGPU_KERNELS_ALIGNEDTRANSPOSE_H
#define MGPU_KERNELS_ALIGNEDTRANSPOSE_H

#include "Kernels/Transpose.h"

namespace mgpu::kernels {

template <typename Unit>
class AlignedTranspose {
public:
  explicit AlignedTranspose(const Arguments &arguments)
      : tile(arguments), rowStride(arguments.tiles.sweeps[Source].strides[1]),
        columnStride(arguments.tiles.sweeps[Destination].strides[1]),
        width(smaller(arguments.tiles.width, tile.columnsLeft)) {}

  void run() const {
    read();
    __gpu_sync_threads();
    write();
  }

private:
  static constexpr int32_t threads = blockThreads;
  static constexpr int32_t unitBytes = sizeof(Unit);
  using Word = Bits<(unitBytes < 4 ? 4 : unitBytes)>;
  static constexpr int32_t wordBytes = sizeof(Word);
  static constexpr int32_t perWord = wordBytes / unitBytes;
  static constexpr int32_t height = alignedTileHeight(unitBytes);
  static constexpr int32_t rowWords = alignedTileWidth(unitBytes) / perWord;
  static constexpr int32_t halo = sectorBytes / unitBytes;
  static constexpr int32_t heldRows = halo + height;
  /// With the word that a misaligned row spills into. It is odd, so the words
  /// of a column lie in different banks.
  static constexpr int32_t pitch = rowWords + 1;

  [[clang::loader_uninitialized]] static inline __gpu_local Word
      words[heldRows * pitch];

  uint64_t rowAt(int32_t row) const {
    return tile.from + int64_t{row} * rowStride;
  }
  /// How many units into its word an address is.
  static int32_t skewOf(uint64_t address) {
    return perWord == 1 ? 0 : uint32_t(address) % wordBytes / unitBytes;
  }

  /// Rows that are a word's units apart are kept side by side, since that is
  /// what neighbouring threads read.
  static __gpu_local Word *heldWords(int32_t row) {
    uint32_t fromHalo = row + halo;
    return &words[(fromHalo % perWord * (heldRows / perWord) +
                   fromHalo / perWord) *
                  pitch];
  }

  /// Whether the word that starts in that column lies wholly in the source.
  bool isInRow(int32_t column) const {
    return column >= -tile.left && column + perWord <= tile.columnsLeft;
  }

  /// Reads nothing outside the source.
  Word readEdge(uint64_t address, int32_t column) const {
    if (isInRow(column))
      return *at<Word>(address);
    Word value{};
    if constexpr (perWord > 1)
      MGPU_EACH(i, perWord) {
        int32_t own = column + int32_t(i);
        if (own >= -tile.left && own < tile.columnsLeft)
          value |= Word{at<Unit>(address)[i]} << i * 8 * unitBytes;
      }
    return value;
  }

  void read() const {
    constexpr int32_t rowsAtOnce = threads / rowWords;
    constexpr int32_t count = (heldRows + rowsAtOnce - 1) / rowsAtOnce;
    const uint32_t thread = __gpu_thread_id_x();
    bool needsHalo = tile.top != 0 && (tile.to | columnStride) % sectorBytes;
    int32_t first = needsHalo ? 1 - halo : 0;
    int32_t end = tile.rowsLeft < height ? tile.rowsLeft : height;
    auto isWanted = [&](int32_t row) { return row >= first && row < end; };

    // Rows that are rowsAtOnce apart are aligned alike.
    int32_t line = int32_t(thread / rowWords) - halo, word = thread % rowWords;
    int32_t column = word * perWord - skewOf(rowAt(line));
    auto readAll = [&](Word *values, auto readWord) {
      uint64_t address = rowAt(line) + column * unitBytes;
      MGPU_EACH(k, count) {
        if (isWanted(line + int32_t(k) * rowsAtOnce))
          values[k] = readWord(address + int64_t{rowStride} * rowsAtOnce * k);
      }
    };
    Word values[count], spilled{};
    if (column < width && isInRow(column))
      readAll(values, [](uint64_t address) { return *at<Word>(address); });
    else if (perWord > 1 && column < width)
      readAll(values,
              [&](uint64_t address) { return readEdge(address, column); });

    int32_t spilling = int32_t(thread) - halo;
    int32_t spill = rowWords * perWord - skewOf(rowAt(spilling));
    bool spills = perWord > 1 && isWanted(spilling) && spill < width;
    if (spills)
      spilled = readEdge(rowAt(spilling) + spill * unitBytes, spill);

    MGPU_EACH(k, count) {
      if (heldRows % rowsAtOnce == 0 || line + int32_t(k) * rowsAtOnce < height)
        heldWords(line)[word + k * (rowsAtOnce / perWord) * pitch] = values[k];
    }
    if (spills)
      heldWords(spilling)[rowWords] = spilled;
  }

  /// Writes nothing outside the destination.
  void writeEdge(__gpu_global Word *to, Word value, int32_t row) const {
    if (row >= -tile.top && row + perWord <= tile.rowsLeft)
      *to = value;
    else if constexpr (perWord > 1)
      MGPU_EACH(i, perWord) {
        if (int32_t own = row + int32_t(i);
            own >= -tile.top && own < tile.rowsLeft)
          reinterpret_cast<__gpu_global Unit *>(to)[i] =
              value >> i * 8 * unitBytes;
      }
  }

  void write() const {
    constexpr int32_t lanes = rowLanes, columnsAtOnce = threads / lanes;
    const uint32_t thread = __gpu_thread_id_x();
    // Columns that are columnsAtOnce apart are aligned alike within a word.
    int32_t line = thread / lanes, lane = thread % lanes;
    uint64_t start = tile.to + int64_t{line} * columnStride;
    int32_t top = lane * perWord - skewOf(start);
    __gpu_local Unit *held[perWord];
    MGPU_EACH(i, perWord) {
      int32_t row = top + int32_t(i);
      held[i] = reinterpret_cast<__gpu_local Unit *>(heldWords(row)) +
                skewOf(rowAt(row)) + line;
    }
    auto writeColumn = [&](int32_t step, auto writeWord) {
      uint64_t column = start + int64_t{columnStride} * step;
      int32_t lead = uint32_t(column) % sectorBytes / wordBytes;
      auto *to = at<Word>(column & -uint64_t{sectorBytes}) + lane;
      MGPU_EACH(k, height / perWord / lanes) {
        int32_t rows = (int32_t(k) * lanes - lead) * perWord;
        Word value = held[0][step + rows * pitch];
        if constexpr (perWord > 1)
          MGPU_EACH(i, perWord - 1) {
            value |= Word{held[i + 1][step + rows * pitch]}
                     << (i + 1) * 8 * unitBytes;
          }
        writeWord(to + k * lanes, value, top + rows);
      }
    };
    if (tile.top != 0 && tile.rowsLeft >= height) {
      MGPU_EACH(k, rowWords * perWord / columnsAtOnce) {
        if (int32_t step = k * columnsAtOnce; line + step < width)
          writeColumn(step, [](auto *to, Word value, int32_t) { *to = value; });
      }
      return;
    }
#pragma nounroll
    for (int32_t step = 0; line + step < width; step += columnsAtOnce)
      writeColumn(step, [&](auto *to, Word value, int32_t row) {
        writeEdge(to, value, row);
      });
  }

  Tile tile;
  int32_t rowStride, columnStride, width;
};

} // namespace mgpu::kernels

#endif
