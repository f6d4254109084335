// Batches of copies, against a plain loop.

#include "Buffer.h"

#include <list>

using namespace mgpu::test;

namespace {

TEST(MemRefBatch, RandomLayoutsAndKinds) {
  Random random(1);
  for (int round = 0; round < 45; ++round) {
    int64_t rank = round % 9, bytes = random.pick({1, 2, 4, 8, 12, 16});
    std::list<Buffer> written, read;
    Descriptors destinations, sources;
    View to, from;
    for (int i = 0; i < 20; ++i) {
      // Copies that are laid out alike share their plan, if aligned alike.
      if (i == 0 || random.oneIn(3)) {
        Numbers sizes = randomSizes(random, rank, random.pick({10, 2000}));
        to = View::random(random, sizes, /*mayBroadcast=*/false);
        from = View::random(random, sizes, /*mayBroadcast=*/true);
      }
      written.emplace_back(randomKind(random), to, bytes,
                           random.pick({0, 0, 4}));
      read.emplace_back(randomKind(random), from, bytes,
                        random.pick({0, 0, 1}));
      destinations.add(written.back().base(), to);
      sources.add(read.back().base(), from);
      copyInModel(written.back(), to, read.back(), from);
    }
    EXPECT_EQ(
        mgpuMemRefCopyBatch(20, rank, destinations, sources, bytes, stream()),
        stream());
    for (const Buffer &buffer : written)
      ASSERT_TRUE(buffer.matchesModel());
  }
}

void copyWithin(Buffer &buffer,
                const std::vector<std::pair<View, View>> &views) {
  Descriptors destinations, sources;
  for (const auto &[written, read] : views) {
    destinations.add(buffer.base(), written);
    sources.add(buffer.base(), read);
    copyInModel(buffer, written, buffer, read);
  }
  mgpuMemRefCopyBatch(views.size(), 1, destinations, sources,
                      buffer.elementBytes, stream());
}

TEST(MemRefBatch, EmptyLongAndShortCopiesMix) {
  Buffer buffer(Kind::Device, View::dense({50000}), 64);
  auto run = [](int64_t to, int64_t from, int64_t size) {
    return std::pair(View{to, {size}, {1}}, View{from, {size}, {1}});
  };
  copyWithin(buffer, {run(0, 100, 9), run(0, 0, 0), run(30000, 200, 17000),
                      run(10, 100, 9), run(20, 100, 80), run(48000, 0, 0)});
  EXPECT_TRUE(buffer.matchesModel());
}

TEST(MemRefBatch, ColumnsOfOneMatrixAreIndependent) {
  Buffer matrix(Kind::Device, View::dense({20, 200}), 4);
  std::vector<std::pair<View, View>> views;
  for (int64_t column = 0; column < 200; column += 2)
    views.push_back({{column, {20}, {200}}, {199 - column, {20}, {200}}});
  copyWithin(matrix, views);
  EXPECT_TRUE(matrix.matchesModel());
}

TEST(MemRefBatch, MoreCopiesThanOneLaunchTakes) {
  constexpr int64_t count = 66000;
  Buffer to(Kind::Device, View::dense({count}), 4);
  Buffer from(Kind::Device, {count - 1, {count}, {-1}}, 4);
  Descriptors destinations, sources;
  for (int64_t i = 0; i < count; ++i) {
    destinations.add(to.base(), {i});
    sources.add(from.base(), {count - 1 - i});
  }
  mgpuMemRefCopyBatch(count, 0, destinations, sources, 4, stream());
  copyInModel(to, to.view, from, from.view);
  EXPECT_TRUE(to.matchesModel());
}

} // namespace
