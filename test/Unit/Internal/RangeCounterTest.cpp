#include "Runtime/Memory/RangeCounter.h"

#include <gtest/gtest.h>
#include <random>

using namespace mgpu;

namespace {

using Runs = std::vector<Range>;

constexpr Range everything{0, UINTPTR_MAX};

Runs runsOf(const std::vector<int> &counts, Range within) {
  Runs runs;
  for (Address at = within.begin; at < within.end; ++at) {
    if (counts[at] == 0)
      continue;
    if (at == within.begin || counts[at - 1] == 0)
      runs.push_back({at, at});
    ++runs.back().end;
  }
  return runs;
}

} // namespace

TEST(RangeCounter, EmptyRangesCoverNothing) {
  RangeCounter coverage;
  coverage.add({5, 5}, 1);
  EXPECT_EQ(coverage.covered(everything), Runs{});
  coverage.add({0, 10}, 1);
  EXPECT_EQ(coverage.covered({5, 5}), Runs{});
}

TEST(RangeCounter, RangesThatTouchOrOverlapMakeOneRun) {
  RangeCounter coverage;
  for (Range range : Runs{{10, 20}, {20, 30}, {25, 40}, {41, 50}})
    coverage.add(range, 1);
  EXPECT_EQ(coverage.covered(everything), (Runs{{10, 40}, {41, 50}}));
}

TEST(RangeCounter, RunsAreCutToTheRangeAskedAbout) {
  RangeCounter coverage;
  coverage.add({10, 20}, 1);
  coverage.add({30, 40}, 1);
  EXPECT_EQ(coverage.covered({15, 35}), (Runs{{15, 20}, {30, 35}}));
  EXPECT_EQ(coverage.covered({20, 30}), Runs{});
}

TEST(RangeCounter, AnAddressIsCoveredUntilItsCountIsZero) {
  RangeCounter coverage;
  coverage.add({10, 40}, 2);
  coverage.add({20, 30}, 1);
  coverage.add({10, 40}, -1);
  EXPECT_EQ(coverage.covered(everything), (Runs{{10, 40}}));
  coverage.add({10, 40}, -1);
  EXPECT_EQ(coverage.covered(everything), (Runs{{20, 30}}));
  coverage.add({20, 30}, -1);
  EXPECT_EQ(coverage.covered(everything), Runs{});
}

TEST(RangeCounter, AgreesWithACountForEachAddress) {
  constexpr size_t size = 48;
  for (unsigned seed : {1, 2, 3}) {
    std::mt19937 random(seed);
    auto pick = [&](size_t longest) {
      Address begin = random() % size;
      return Range{begin, std::min(size, begin + random() % longest)};
    };
    RangeCounter coverage;
    std::vector<int> counts(size);
    Runs live;
    for (int step = 0; step < 2000; ++step) {
      int times = random() % 16 >= live.size() ? 1 : -1;
      Range range = times > 0 ? pick(12) : live[random() % live.size()];
      if (times > 0)
        live.push_back(range);
      else
        live.erase(std::ranges::find(live, range));
      coverage.add(range, times);
      for (Address at = range.begin; at < range.end; ++at)
        counts[at] += times;

      for (Range within : {Range{0, size}, pick(size)})
        ASSERT_EQ(coverage.covered(within), runsOf(counts, within))
            << "seed " << seed << ", step " << step;
    }
  }
}
