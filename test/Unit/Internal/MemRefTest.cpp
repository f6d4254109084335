#include "Runtime/Ops/MemRef.h"

#include "Support/Error.h"

#include <algorithm>
#include <gmock/gmock.h>
#include <random>

using namespace mgpu;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

namespace {

constexpr Address origin = 0x100000;

struct Descriptor {
  /// `shape` holds the sizes, then the strides.
  Descriptor(int64_t offset, const std::array<int64_t, 6> &shape)
      : head{/*allocated=*/pointerTo(origin - 64), pointerTo(origin), offset},
        shape(shape) {}

  MgpuMemRef head;
  std::array<int64_t, 6> shape;
};

} // namespace

TEST(MemRefView, ReadsTheAlignedPointerOffsetSizesAndStrides) {
  Descriptor descriptor(/*offset=*/5, {2, 3, 10, -1});
  MemRef memref(/*rank=*/2, &descriptor.head, /*elementBytes=*/8);
  EXPECT_EQ(memref.first, origin + 40);
  EXPECT_THAT(memref.sizes, ElementsAre(2, 3));
  EXPECT_THAT(memref.strides, ElementsAre(10, -1));
  EXPECT_EQ(memref.strideBytes(0), 80);
  EXPECT_EQ(memref.strideBytes(1), -8);
}

TEST(MemRefView, RankZeroIsOneElementAndHasNoShapeToRead) {
  MgpuMemRef scalar{nullptr, pointerTo(origin), /*offset=*/3};
  EXPECT_EQ(MemRef(/*rank=*/0, &scalar, /*elementBytes=*/2).span(),
            (Range{origin + 6, origin + 8}));
}

TEST(MemRefView, ASizeOfZeroSpansNothingWhateverTheStrides) {
  Descriptor descriptor(/*offset=*/1, {7, 0, INT64_MAX, INT64_MIN});
  EXPECT_EQ(MemRef(/*rank=*/2, &descriptor.head, /*elementBytes=*/4).span(),
            (Range{origin + 4, origin + 4}));
}

TEST(MemRefView, SpansFromTheLowestElementToTheHighest) {
  for (unsigned seed = 0; seed < 500; ++seed) {
    std::mt19937 random(seed);
    auto pick = [&](int64_t low, int64_t high) -> int64_t {
      return low + random() % (high - low + 1);
    };
    int64_t rank = pick(1, 3), elementBytes = pick(1, 16);
    Descriptor descriptor(/*offset=*/pick(-50, 50), {});
    std::vector<int64_t> elements{descriptor.head.offset};
    for (int64_t i = 0; i < rank; ++i) {
      int64_t size = descriptor.shape[i] = pick(1, 4);
      int64_t stride = descriptor.shape[rank + i] = pick(-20, 20);
      for (int64_t element : std::vector(elements))
        for (int64_t index = 1; index < size; ++index)
          elements.push_back(element + index * stride);
    }
    auto [low, high] = std::ranges::minmax(elements);
    ASSERT_EQ(MemRef(rank, &descriptor.head, elementBytes).span(),
              (Range{origin + low * elementBytes,
                     origin + (high + 1) * elementBytes}))
        << seed;
  }
}

TEST(MemRefView, WhatCannotDescribeMemoryIsRefused) {
  struct Case {
    int64_t rank, elementBytes;
    Descriptor descriptor;
    const char *cause;
  };
  constexpr int64_t huge = int64_t{1} << 62;
  for (const Case &c : {Case{-1, 4, {0, {}}, "rank is -1"},
                        {1, 0, {0, {1, 1}}, "element size is 0"},
                        {1, -4, {0, {1, 1}}, "element size is -4"},
                        {2, 4, {0, {3, -2, 1, 1}}, "negative size: 3 x -2"},
                        {0, 4, {huge, {}}, "overflow"},
                        {1, 4, {0, {huge, 1}}, "overflow"},
                        {1, 4, {0, {2, huge}}, "overflow"},
                        {1, 4, {0, {2, -huge}}, "overflow"},
                        {2, 1, {0, {2, 2, huge, huge}}, "overflow"}})
    EXPECT_THAT(
        [&] { MemRef(c.rank, &c.descriptor.head, c.elementBytes).span(); },
        ThrowsMessage<Error>(HasSubstr(c.cause)));
  EXPECT_THAT([] { MemRef(0, nullptr, 4); },
              ThrowsMessage<Error>(HasSubstr("descriptor is null")));
}
