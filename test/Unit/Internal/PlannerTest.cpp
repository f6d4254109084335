// What the planner chooses, and how layouts are simplified and cut.

#include "Runtime/Ops/MemRefs/Planner.h"
#include "Runtime/Ops/MemRefs/Operands.h"
#include "Support/View.h"

#include <gmock/gmock.h>

using namespace mgpu;
using namespace mgpu::memrefs;
using namespace mgpu::test;
using kernels::Family;

namespace {

Layout layoutOf(const View &to, const View &from, int64_t bytes) {
  Descriptors written(pointerTo(Address{1} << 40), to);
  Descriptors read(pointerTo(Address{1} << 41), from);
  return layOutCopy({to.rank(), written, bytes}, {from.rank(), read, bytes});
}

std::pair<Family, uint32_t> choice(const View &to, const View &from,
                                   int64_t bytes) {
  Plan plan = planKernel({}, layoutOf(to, from, bytes));
  return {plan.family, plan.variant};
}

TEST(Planner, WhatIsContiguousInAnyOrderGoesToTheDriver) {
  View permuted = View::dense({5, 1, 7, 3}, {2, 0, 3, 1});
  EXPECT_TRUE(suitsDriver({}, layoutOf(permuted, permuted, 12)));
  View reversed{99, {10, 10}, {-10, -1}};
  Layout layout = layoutOf(reversed, reversed, 4);
  EXPECT_TRUE(suitsDriver({}, layout));
  EXPECT_EQ(layout.first[Destination], Address{1} << 40);
  EXPECT_EQ(layout.bytes(), 400);
  EXPECT_FALSE(suitsDriver({}, layoutOf(View::dense({10, 10}), reversed, 4)));
  EXPECT_FALSE(suitsDriver({.kind = Action::Reduce}, layout));
}

TEST(Planner, PicksTheKernelAndTheWidestAccess) {
  using Choice = std::pair<Family, uint32_t>;
  auto transposed = [](const Numbers &sizes, int64_t bytes) {
    return choice(View::dense(sizes, {1, 0}), View::dense(sizes), bytes);
  };
  EXPECT_EQ(transposed({8192, 8192}, 4), Choice(Family::TransposeAligned, 4));
  EXPECT_EQ(transposed({65, 8192}, 4), Choice(Family::Transpose, 4));
  EXPECT_EQ(transposed({1 << 24, 3}, 4), Choice(Family::Transpose, 4));
  EXPECT_EQ(transposed({8191, 16385}, 2), Choice(Family::TransposeAligned, 2));
  EXPECT_EQ(transposed({1 << 20, 3}, 1), Choice(Family::Transpose, 1));
  EXPECT_EQ(transposed({4, 4}, 4), Choice(Family::Copy, 4));
  // A pair of floats moves as one unit.
  EXPECT_EQ(
      choice(View::dense({99, 99, 2}, {1, 0, 2}), View::dense({99, 99, 2}), 4),
      Choice(Family::Transpose, 8));

  View cube = View::dense({320, 320, 320});
  View interior{322 * 322 + 322 + 1, cube.sizes, {322 * 322, 322, 1}};
  EXPECT_EQ(choice(cube, interior, 8), Choice(Family::CopyRows, 8));
  ++interior.offset;
  EXPECT_EQ(choice(cube, interior, 8), Choice(Family::CopyRows, 16));
  EXPECT_EQ(choice(View::dense({4096, 64}), {0, {4096, 64}, {128, 1}}, 1),
            Choice(Family::Copy, 16));
  EXPECT_EQ(choice(View::dense({4096, 64}), {0, {4096, 64}, {1, 0}}, 4),
            Choice(Family::Copy, 4));
}

TEST(Planner, EveryTileFitsItsThreadsAndSharedMemoryAndIsMostlyFull) {
  for (uint32_t bytes : {4, 8, 16})
    for (int64_t narrow = 2; narrow <= 130; ++narrow)
      for (const Numbers &sizes :
           {Numbers{narrow, 5001}, Numbers{5001, narrow}}) {
        SCOPED_TRACE(testing::PrintToString(sizes) + std::to_string(bytes));
        // The aligned kernel takes no source with gaps.
        View gapped{0, sizes, {2 * sizes[1], 2}};
        kernels::Tiles tiles =
            planKernel({}, layoutOf(View::dense(sizes, {1, 0}), gapped, bytes))
                .arguments.tiles;
        const uint32_t *held = tiles.sweeps[Source].heldStrides;
        ASSERT_LT((tiles.width - 1) * held[0] + (tiles.height - 1) * held[1],
                  kernels::paddedTileUnits(bytes));
        ASSERT_TRUE(held[0] >= tiles.height * held[1] ||
                    held[1] >= tiles.width * held[0]);
        ASSERT_GE(tiles.width * tiles.height, kernels::tileUnits(bytes) / 2);
        for (const kernels::Sweep &sweep : tiles.sweeps)
          ASSERT_LE(sweep.lanes.value * sweep.lines, kernels::blockThreads);
      }
}

TEST(Planner, OnlyALargeDenseScatterOfRowsThatShareSectorsBecomesAGather) {
  auto suits = [](int64_t count, int64_t rowCount, int64_t rowBytes,
                  int64_t rowStride) {
    return suitsGatherInstead(
        {Action::Copy, Destination, {8, rowCount, rowStride}},
        {{}, {{rowBytes, {1, 1, 0}}, {count, {0, rowBytes, 8}}}});
  };
  EXPECT_TRUE(suits(1 << 20, 1 << 20, 252, 252));
  EXPECT_FALSE(suits(1 << 20, 1 << 20, 256, 256));
  EXPECT_FALSE(suits(1 << 20, 1 << 20, 252, 260));
  EXPECT_FALSE(suits(1 << 20, 1 << 21, 252, 252));
  EXPECT_FALSE(suits(1 << 10, 1 << 10, 252, 252));
}

TEST(Planner, DividingByMultiplyingIsExact) {
  Random random(1);
  for (int round = 0; round < 100000; ++round) {
    uint32_t value = 1 + random.upTo(int64_t{1} << random.upTo(30));
    uint32_t number = random.oneIn(2) ? INT32_MAX : random.upTo(INT32_MAX);
    for (uint32_t near : {number, number - number % value, value - 1})
      ASSERT_EQ(kernels::Divisor::of(value).divide(near), near / value);
  }
}

using Moves = std::vector<std::pair<Address, Address>>;

void addMoves(const Layout &layout, Moves &moves) {
  Moves own = {{layout.first[Destination], layout.first[Source]}};
  for (const auto &[size, strides] : layout.dimensions)
    for (size_t i = 0, end = own.size() * (size - 1); i < end; ++i)
      own.emplace_back(own[i].first + strides[Destination],
                       own[i].second + strides[Source]);
  moves.insert(moves.end(), own.begin(), own.end());
}

TEST(Layouts, PiecesMoveEachByteOnceWithinTheirLimit) {
  Random random(2);
  for (int round = 0; round < 300; ++round) {
    Numbers sizes = randomSizes(random, round % 9, 300);
    Layout layout =
        layoutOf(View::random(random, sizes, false),
                 View::random(random, sizes, true), random.pick({1, 4, 6}));
    int64_t limit = 8 + random.upTo(300);
    Moves whole, pieces;
    addMoves(layout, whole);
    auto add = [&](const Layout &piece) {
      EXPECT_LE(piece.bytes(), limit);
      if (round % 2 == 0) {
        EXPECT_LT(std::max(piece.reach(Destination), piece.reach(Source)),
                  limit);
      }
      addMoves(piece, pieces);
    };
    if (round % 2 == 0)
      splitForKernels(layout, add, limit);
    else
      splitBySize(layout, Source, limit, add);
    std::ranges::sort(whole);
    std::ranges::sort(pieces);
    ASSERT_EQ(pieces, whole);
  }
}

} // namespace
