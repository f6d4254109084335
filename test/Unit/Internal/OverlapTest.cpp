// The search for shared bytes, against marking every byte.

#include "Runtime/Ops/MemRefs/Overlap.h"
#include "Support/View.h"

#include <gmock/gmock.h>

using namespace mgpu;
using namespace mgpu::test;

namespace {

struct Case {
  explicit Case(Random &random)
      : elementBytes(random.pick({1, 2, 3, 4})), base(4096 + random.upTo(40)),
        view{0, randomSizes(random, random.upTo(3), 10)} {
    for (int64_t i = 0; i < view.rank(); ++i)
      view.strides.push_back(random.upTo(24) - 12);
    descriptor.add(pointerTo(base), view);
    for (int64_t offset : view.offsets())
      for (int64_t byte = 0; byte < elementBytes; ++byte)
        repeats |= !bytes.insert(base + offset * elementBytes + byte).second;
  }

  MemRef memref() const { return {view.rank(), descriptor, elementBytes}; }

  int64_t elementBytes;
  int64_t base;
  View view;
  Descriptors descriptor;
  std::set<int64_t> bytes;
  bool repeats = false;
};

TEST(Overlap, IsExactForSmallViews) {
  Random random(1);
  int shared = 0, repeated = 0;
  for (int round = 0; round < 5000; ++round) {
    Case one(random), other(random);
    bool expected = std::ranges::any_of(
        one.bytes, [&](int64_t byte) { return other.bytes.contains(byte); });
    ASSERT_EQ(memrefs::overlap(one.memref(), other.memref()), expected)
        << one.view << " and " << other.view;
    ASSERT_EQ(memrefs::overlapsItself(one.memref()), one.repeats) << one.view;
    shared += expected;
    repeated += one.repeats;
  }
  EXPECT_THAT(shared, testing::AllOf(testing::Gt(500), testing::Lt(4500)));
  EXPECT_THAT(repeated, testing::AllOf(testing::Gt(200), testing::Lt(4500)));
}

TEST(Overlap, TellsFacesOfALargeGridApart) {
  constexpr int64_t side = 4000;
  auto overlap = [](const View &one, const View &other) {
    Descriptors first(pointerTo(4096), one), second(pointerTo(4096), other);
    return memrefs::overlap({2, first, 8}, {2, second, 8});
  };
  View left{0, {side, side}, {side * side, side}}, right = left;
  right.offset = side - 2;
  EXPECT_FALSE(overlap(left, right));
  EXPECT_TRUE(
      overlap(right, {side * (side - 1), {side, side}, {side * side, 1}}));
}

} // namespace
