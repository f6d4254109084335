// Gathers and scatters, against a plain loop.

#include "Indices.h"

#include <cstring>

using namespace mgpu::test;
using Use = IndexedProblem::Use;

namespace {

class MemRefIndexed : public testing::TestWithParam<Use> {
protected:
  static bool isGather() { return GetParam() == Use::Gather; }

  static MgpuStream call(const Buffer &rows, const Buffer &plain,
                         const Buffer &indices) {
    const Buffer &to = isGather() ? plain : rows;
    const Buffer &from = isGather() ? rows : plain;
    return (isGather() ? mgpuMemRefGather : mgpuMemRefScatter)(
        to.view.rank(), to.descriptor(), from.view.rank(), from.descriptor(),
        indices.view.rank(), indices.descriptor(), to.elementBytes,
        indices.elementBytes, stream());
  }

  static testing::AssertionResult works(IndexedProblem &problem) {
    Buffer &rows = problem.rows, &plain = problem.plain;
    EXPECT_EQ(call(rows, plain, problem.indices), stream());
    for (auto [row, other] : problem.pairs())
      std::memcpy(isGather() ? plain.at(other) : rows.at(row),
                  isGather() ? rows.at(row) : plain.at(other),
                  rows.elementBytes);
    return (isGather() ? plain : rows).matchesModel()
           << " with " << (isGather() ? rows : plain) << " and "
           << problem.indices;
  }

  /// Queues one whose only index is 7, among `rowCount` rows.
  static void queueIndexSeven(int64_t rowCount) {
    Buffer rows(Kind::Device, View::dense({rowCount, 3}), 4);
    Buffer plain(Kind::Device, View::dense({3}), 4);
    Buffer index(Kind::Device, {}, 4);
    index.as<int32_t>(0) = 7;
    index.store();
    call(rows, plain, index);
    EXPECT_TRUE(rows.matchesModel());
    EXPECT_TRUE(plain.matchesModel());
  }
};

TEST_P(MemRefIndexed, RandomLayoutsAndKinds) {
  Random random(1);
  for (int round = 0; round < 400; ++round) {
    IndexedProblem problem(random, random.pick({1, 2, 4, 8, 12, 16}),
                           GetParam());
    ASSERT_TRUE(works(problem));
  }
  mgpuStreamSynchronize(stream());
}

TEST_P(MemRefIndexed, ABadIndexIsSkippedAndReportedOnceAtTheNextWait) {
  Random random(2);
  for (int round = 0; round < 100; ++round) {
    IndexedProblem problem(random, 4, GetParam());
    bool isWide = problem.indices.elementBytes == 8;
    // The last two are 0 if cut to 32 bits, or multiplied by a stride.
    auto bad = random.pick<int64_t>({-1, problem.rowCount,
                                     isWide ? int64_t{1} << 32 : INT32_MAX,
                                     isWide ? INT64_MIN : INT32_MIN});
    Numbers offsets = problem.indices.view.offsets();
    problem.setIndex(offsets[random.upTo(offsets.size() - 1)], bad);
    problem.indices.store();
    ASSERT_TRUE(works(problem));
    expectError([] { mgpuStreamSynchronize(stream()); },
                MGPU_ERROR_INVALID_ARGUMENT,
                {isGather() ? "gather" : "scatter",
                 "index " + std::to_string(bad) + ",",
                 "has " + std::to_string(problem.rowCount) + " rows"});
    mgpuStreamSynchronize(stream());
  }
}

TEST_P(MemRefIndexed, EveryKindOfWaitReports) {
  queueIndexSeven(7);
  expectError(mgpuDeviceSynchronize, MGPU_ERROR_INVALID_ARGUMENT, {"index 7"});
  queueIndexSeven(0);
  MgpuEvent event = mgpuEventCreate();
  mgpuEventRecord(event, stream());
  expectError([&] { mgpuEventSynchronize(event); }, MGPU_ERROR_INVALID_ARGUMENT,
              {"has 0 rows"});
}

TEST_P(MemRefIndexed, ExitReportsIfNoWaitDid) {
  EXPECT_EXIT((queueIndexSeven(2), std::exit(0)), testing::ExitedWithCode(1),
              "error in exit: an earlier .* had the index 7");
}

// Such a scatter runs as a gather.
TEST(MemRefScatter, MostRowsOfALargeDenseDestination) {
  constexpr int64_t rowCount = 40000, count = 36000, rowBytes = 1004;
  Buffer rows(Kind::Device, View::dense({rowCount}), rowBytes);
  Buffer plain(Kind::Device, {count - 1, {count}, {-1}}, rowBytes);
  Buffer indices(Kind::Device, {0, {count}, {2}}, 4);
  // The first index repeats, for a row of the same bytes.
  std::memcpy(plain.at(0), plain.at(count - 1), rowBytes);
  plain.store();
  for (int64_t i = 0; i < count; ++i) {
    int64_t row = indices.as<int32_t>(2 * i) =
        i == 77 ? -5 : i % (count - 1) * 7 % rowCount;
    if (row >= 0)
      std::memcpy(rows.at(row), plain.at(count - 1 - i), rowBytes);
  }
  indices.store();
  mgpuMemRefScatter(1, rows.descriptor(), 1, plain.descriptor(), 1,
                    indices.descriptor(), rowBytes, 4, stream());
  expectError([] { mgpuStreamSynchronize(stream()); },
              MGPU_ERROR_INVALID_ARGUMENT, {"scatter", "index -5,"});
  EXPECT_TRUE(rows.matchesModel());
}

INSTANTIATE_TEST_SUITE_P(, MemRefIndexed,
                         testing::Values(Use::Gather, Use::Scatter));

} // namespace
