// From a thread's number to its places in memory.

#ifndef MGPU_KERNELS_WALK_H
#define MGPU_KERNELS_WALK_H

#include "Kernels/Arguments.h"

#include <gpuintrin.h>

/// Unrolled, so that arrays stay in registers and loads overlap.
#define MGPU_EACH(k, count)                                                    \
  _Pragma("unroll") for (uint32_t k = 0; (k) < (count); ++(k))

namespace mgpu::kernels {

template <typename Element, uint32_t Count>
using Vector [[clang::ext_vector_type(Count)]] = Element;

template <bool Condition, typename Then, typename Else>
struct Choice {
  using Type = Then;
};
template <typename Then, typename Else>
struct Choice<false, Then, Else> {
  using Type = Else;
};
template <bool Condition, typename Then, typename Else>
using Choose = typename Choice<Condition, Then, Else>::Type;

/// Plain bits of that size.
template <uint32_t Bytes>
using Bits =
    Choose<Bytes == 1, uint8_t,
           Choose<Bytes == 2, uint16_t,
                  Choose<Bytes == 4, uint32_t,
                         Choose<Bytes == 8, uint64_t, Vector<uint32_t, 4>>>>>;

template <typename T>
__gpu_global T *at(uint64_t address) {
  return reinterpret_cast<__gpu_global T *>(address);
}

inline uint32_t smaller(uint32_t a, uint32_t b) { return a < b ? a : b; }

/// A place of a walk.
struct Place {
  Place(const Walk &walk, uint32_t number) {
    uint32_t last = walk.rank - 1;
#pragma nounroll
    for (uint32_t i = 0; i < last; ++i) {
      const Axis &axis = walk.axes[i];
      uint32_t outer = axis.size.divide(number);
      advance(axis, number - outer * axis.size.value);
      number = outer;
    }
    advance(walk.axes[last], number);
  }

  int32_t offsets[trackCount] = {};

private:
  void advance(const Axis &axis, int32_t distance) {
    MGPU_EACH(track, trackCount) {
      offsets[track] += distance * axis.strides[track];
    }
  }
};

inline uint32_t threadInGrid() {
  return __gpu_block_id_x() * blockThreads + __gpu_thread_id_x();
}

/// The units that a thread steps over. Its place must exist.
template <uint32_t Count>
class Units {
public:
  Units(const Walk &walk, const uint64_t *first, uint32_t number)
      : walk(walk), first(first), place(walk, number) {
    MGPU_EACH(k, Count) {
      exists[k] = int32_t(k) * walk.steps[counter] <
                  walk.limit - place.offsets[counter];
    }
  }

  explicit Units(const Arguments &arguments)
      : Units(arguments.walk, arguments.first, threadInGrid()) {}

  template <typename T>
  __gpu_global T *in(Role role, uint32_t k) const {
    return at<T>(first[role] + place.offsets[role] +
                 int64_t{walk.steps[role]} * int32_t(k) +
                 (role == indexed ? rows[k] * rowStride : 0));
  }

  /// Lets the indices move a side. A unit with a bad one ceases to exist.
  void follow(Role side, const Indexing &indexing) {
    indexed = side;
    rowStride = indexing.rowStride;
    if (indexing.indexBytes == 0)
      return;
    if (indexing.indexBytes == 4)
      readIndices<int32_t>();
    else
      readIndices<int64_t>();
    bool anyBad = false;
    int64_t bad = 0;
    MGPU_EACH(k, Count) {
      if (uint64_t(rows[k]) >= uint64_t(indexing.rowCount)) {
        anyBad = true;
        bad = rows[k];
        exists[k] = false;
      }
    }
    if (anyBad && indexing.report != 0)
      *at<Vector<int64_t, 2>>(indexing.report) = {bad, indexing.rowCount + 1};
  }

  bool exists[Count];

private:
  /// A missing unit takes the first one's index: behind a branch, each load
  /// would wait for the one before.
  template <typename Index>
  void readIndices() {
    MGPU_EACH(k, Count) {
      int32_t step = exists[k] ? int32_t(k) * walk.steps[Indices] : 0;
      rows[k] = *at<Index>(first[Indices] + (place.offsets[Indices] + step));
    }
  }

  const Walk &walk;
  const uint64_t *first;
  Place place;
  Role indexed = RoleCount;
  int64_t rowStride = 0;
  int64_t rows[Count] = {};
};

} // namespace mgpu::kernels

#endif
