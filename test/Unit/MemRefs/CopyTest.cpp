// Copies and fills, against a plain loop.

#include "Buffer.h"

#include <cstring>

using namespace mgpu::test;

namespace {

testing::AssertionResult copies(Buffer &&to, Buffer &&from) {
  EXPECT_EQ(mgpuMemRefCopy(to.view.rank(), to.descriptor(), from.view.rank(),
                           from.descriptor(), to.elementBytes, stream()),
            stream());
  copyInModel(to, to.view, from, from.view);
  return to.matchesModel() << " from " << from;
}

testing::AssertionResult fills(Buffer &&to, const std::string &pattern) {
  EXPECT_EQ(mgpuMemRefFill(to.view.rank(), to.descriptor(), pattern.data(),
                           to.elementBytes, stream()),
            stream());
  for (int64_t offset : to.view.offsets())
    pattern.copy(to.at(offset), pattern.size());
  return to.matchesModel();
}

int64_t randomElementBytes(Random &random) {
  return random.pick({1, 2, 4, 4, 8, 16, 3, 6, 12, 24, 100});
}

int64_t randomSkew(Random &random) {
  return random.oneIn(4) ? random.upTo(15) : 0;
}

TEST(MemRefCopy, RandomLayoutsOfEveryRankAndKind) {
  Random random(1);
  for (int round = 0; round < 900; ++round) {
    int64_t bytes = randomElementBytes(random);
    Numbers sizes = randomSizes(random, round % 9, random.pick({20, 3000}));
    ASSERT_TRUE(copies({randomKind(random), View::random(random, sizes, false),
                        bytes, randomSkew(random)},
                       {randomKind(random), View::random(random, sizes, true),
                        bytes, randomSkew(random)}));
  }
}

TEST(MemRefCopy, LongRowsAtEveryAlignment) {
  for (int64_t skew : {0, 1, 2, 4, 8})
    for (int64_t width : {1024, 4096, 4112})
      ASSERT_TRUE(copies(
          {Kind::Device, {0, {3, 5, width}, {40000, 4160, 1}}, 1},
          {Kind::Device, {0, {3, 5, width}, {4160, 16000, 1}}, 1, skew}));
}

class MemRefTranspose : public testing::TestWithParam<int64_t> {};

TEST_P(MemRefTranspose, NarrowSquareAndBatched) {
  const Numbers shapes[] = {{1, 3000, 3},  {1, 2, 4500}, {3, 17, 200},
                            {2, 63, 130},  {2, 300, 65}, {1, 33, 128},
                            {1, 129, 131}, {2, 256, 128}};
  for (const Numbers &sizes : shapes)
    ASSERT_TRUE(
        copies({Kind::Device, View::dense(sizes, {0, 2, 1}), GetParam()},
               {Kind::Device, View::dense(sizes), GetParam()}));
}

// Rows are read in words and columns written in sectors, so every misalignment
// of both sides is a case.
TEST_P(MemRefTranspose, AnyOffsetsAndPitches) {
  Random random(2);
  for (int round = 0; round < 32; ++round) {
    int64_t rows = random.pick({128, 256, 512, 513, 515, 639});
    int64_t columns = random.pick({64, 65, 127, 128, 131, 256, 257});
    View read{random.upTo(3), {rows, columns}, {columns + random.upTo(3), 1}};
    int64_t slack = round % 4 == 0 ? 0 : 31;
    View written{
        random.upTo(slack), {rows, columns}, {1, rows + random.upTo(slack)}};
    if (random.oneIn(3))
      read.offset +=
          (rows - 1) * std::exchange(read.strides[0], -read.strides[0]);
    ASSERT_TRUE(copies({Kind::Device, written, GetParam()},
                       {Kind::Device, read, GetParam()}));
  }
}

INSTANTIATE_TEST_SUITE_P(, MemRefTranspose, testing::Values(1, 2, 4, 8, 16));

// Large enough for the pinned chunks of a GPU, whose edges cut through runs.
TEST(MemRefCopy, LargePageableViewsEachWay) {
  Numbers sizes = {700, 301};
  View onHost{5, sizes, {310, 1}};
  for (const View &other : {View::dense(sizes), View::dense(sizes, {1, 0})}) {
    ASSERT_TRUE(
        copies({Kind::Device, other, 24}, {Kind::Pageable, onHost, 24}));
    ASSERT_TRUE(
        copies({Kind::Pageable, onHost, 24}, {Kind::Device, other, 24}));
  }
}

TEST(MemRefCopy, InterleavedViewsOfOneBufferAreNoOverlap) {
  const std::pair<View, View> pairs[] = {
      {{0, {10}, {10}}, {8, {10}, {10}}},
      {{0, {50}, {2}}, {99, {50}, {-2}}},
      {{0, {10, 2}, {10, 1}}, {6, {10, 2}, {10, 1}}},
  };
  for (Kind kind : allKinds)
    for (const auto &[written, read] : pairs) {
      Buffer grid(kind, View::dense({10, 10}), 4);
      mgpuMemRefCopy(written.rank(), Descriptors(grid.base(), written),
                     read.rank(), Descriptors(grid.base(), read), 4, stream());
      copyInModel(grid, written, grid, read);
      ASSERT_TRUE(grid.matchesModel());
    }
}

TEST(MemRefCopy, TheStrideOfASizeOfOneMayBeAnything) {
  View odd{0, {1, 5}, {INT64_MAX, 2}};
  ASSERT_TRUE(copies({Kind::Device, odd, 4}, {Kind::Device, odd, 4}));
}

TEST(MemRefFill, RandomLayoutsAndPatterns) {
  Random random(3);
  for (int round = 0; round < 600; ++round) {
    std::string pattern(randomElementBytes(random), '\0');
    size_t period = random.pick({1, 2, 4, 8, 100, 100});
    for (size_t i = 0; i < pattern.size(); ++i)
      pattern[i] = i < period ? char(random()) : pattern[i - period];
    Numbers sizes = randomSizes(random, round % 9, random.pick({20, 3000}));
    ASSERT_TRUE(fills({randomKind(random), View::random(random, sizes, false),
                       int64_t(pattern.size()), randomSkew(random)},
                      pattern));
  }
}

TEST(MemRefFill, APatternOfManyKibibytes) {
  std::string pattern(70001, '\0');
  std::ranges::generate(pattern, Random(4));
  for (Kind kind : allKinds)
    ASSERT_TRUE(fills({kind, {1, {3}, {2}}, 70001}, pattern));
}

TEST(MemRefFill, ThePatternMayBeAnElementOfTheDestination) {
  Buffer to(Kind::Pageable, {0, {3000}, {2}}, 12);
  mgpuMemRefFill(1, to.descriptor(), to.base() + 5, 12, stream());
  std::string pattern(to.at(0) + 5, 12);
  for (int64_t offset : to.view.offsets())
    pattern.copy(to.at(offset), 12);
  EXPECT_TRUE(to.matchesModel());
}

} // namespace
