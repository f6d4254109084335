// The operands of a seeded random gather or scatter.

#ifndef MGPU_TEST_UNIT_MEMREFS_INDICES_H
#define MGPU_TEST_UNIT_MEMREFS_INDICES_H

#include "Buffer.h"

#include <numeric>

namespace mgpu::test {

struct IndexedProblem {
  enum Use { Gather, Scatter, ScatterWithRepeats };

  IndexedProblem(Random &random, int64_t elementBytes, Use use)
      : indexSizes(randomSizes(random, random.upTo(2), 40)),
        rowSizes(randomSizes(random, random.upTo(3), 90)),
        indices(randomKind(random),
                View::random(random, indexSizes, use != Scatter),
                random.pick({4, 8})),
        rowCount(use == Scatter ? indices.view.offsets().size() + 5
                                : 1 + random.upTo(9)),
        rows(randomKind(random),
             View::random(random, joined({rowCount}), use == Gather),
             elementBytes),
        plain(randomKind(random),
              View::random(random, joined(indexSizes), use != Gather),
              elementBytes) {
    Numbers order(rowCount);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, random);
    for (size_t i = 0; int64_t offset : indices.view.offsets())
      setIndex(offset, order[i++ % rowCount]);
    indices.store();
  }

  void setIndex(int64_t offset, int64_t row) {
    if (indices.elementBytes == 4)
      indices.as<int32_t>(offset) = row;
    else
      indices.as<int64_t>(offset) = row;
  }

  /// The offsets of the elements that meet, in `rows` and in `plain`. Indices
  /// that are out of range are left out.
  std::vector<std::pair<int64_t, int64_t>> pairs() {
    Numbers inRows = rows.view.offsets(), inPlain = plain.view.offsets();
    int64_t length = inRows.size() / rowCount;
    std::vector<std::pair<int64_t, int64_t>> all;
    for (int64_t i = 0; int64_t offset : indices.view.offsets()) {
      int64_t row = indices.elementBytes == 4 ? indices.as<int32_t>(offset)
                                              : indices.as<int64_t>(offset);
      for (int64_t j = 0; j < length && row >= 0 && row < rowCount; ++j)
        all.emplace_back(inRows[row * length + j], inPlain[i * length + j]);
      ++i;
    }
    return all;
  }

  Numbers joined(Numbers outer) const {
    outer.insert(outer.end(), rowSizes.begin(), rowSizes.end());
    return outer;
  }

  Numbers indexSizes, rowSizes;
  Buffer indices;
  int64_t rowCount;
  /// The side that indices move, and the other.
  Buffer rows, plain;
};

} // namespace mgpu::test

#endif
