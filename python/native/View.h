// Strided memory, and its form as the words of a memref.

#ifndef MGPU_PYTHON_VIEW_H
#define MGPU_PYTHON_VIEW_H

#include "ExecutionEngine/Hosting.h"
#include "mgpu/MemRef.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

namespace mgpu::python {

struct View {
  static constexpr int highestRank = 8;
  /// The words of a descriptor. Its sizes come next, and then its strides.
  enum { Allocated, Aligned, Offset, Sizes };

  struct Descriptor {
    explicit Descriptor(const View &view) {
      view.describe(words.data(), /*offset=*/0);
    }
    operator const MgpuMemRef *() const {
      return reinterpret_cast<const MgpuMemRef *>(words.data());
    }
    std::array<int64_t, Sizes + 2 * highestRank> words;
  };

  static View of(const int64_t *words, int rank, int64_t elementBytes) {
    View view{
        std::bit_cast<char *>(words[Aligned] + words[Offset] * elementBytes),
        rank, elementBytes};
    std::copy_n(words + Sizes, rank, view.shape.begin());
    std::copy_n(words + Sizes + rank, rank, view.strides.begin());
    return view;
  }

  /// With nothing allocated, so that a function cannot free the memory.
  void describe(int64_t *words, int64_t offset) const {
    words[Allocated] = 0;
    words[Aligned] = std::bit_cast<int64_t>(data) - offset * elementBytes;
    words[Offset] = offset;
    std::copy_n(shape.begin(), rank, words + Sizes);
    std::copy_n(strides.begin(), rank, words + Sizes + rank);
  }

  /// On the pushed stream.
  void copyFrom(const View &source) const {
    mgpuMemRefCopy(rank, Descriptor(*this), rank, Descriptor(source),
                   elementBytes, /*stream=*/nullptr);
  }

  bool overlaps(const View &other) const {
    return bytes() != 0 && other.bytes() != 0 &&
           hosting::overlap(rank, Descriptor(*this), elementBytes, other.rank,
                            Descriptor(other), other.elementBytes);
  }

  bool overlapsItself() const {
    return bytes() != 0 &&
           hosting::overlapsItself(rank, Descriptor(*this), elementBytes);
  }

  size_t bytes() const {
    return std::reduce(shape.begin(), shape.begin() + rank, elementBytes,
                       std::multiplies());
  }

  /// The same shape, row-major and with no gaps.
  View dense() const {
    View view = *this;
    for (int64_t i = rank - 1, stride = 1; i >= 0; stride *= shape[i--])
      view.strides[i] = stride;
    return view;
  }

  /// Whether each element is as far from the first as in `other`.
  bool liesLike(const View &other) const {
    for (int i = 0; i < rank; ++i)
      if (shape[i] > 1 && strides[i] != other.strides[i])
        return false;
    return true;
  }

  bool repeatsElements() const {
    for (int i = 0; i < rank; ++i)
      if (shape[i] > 1 && strides[i] == 0)
        return bytes() != 0;
    return false;
  }

  bool operator==(const View &) const = default;

  /// Of the first element.
  char *data = nullptr;
  int rank = 0;
  int64_t elementBytes = 0;
  std::array<int64_t, highestRank> shape{}, strides{};
};

} // namespace mgpu::python

#endif
