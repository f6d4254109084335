#include "Backend/Cpu/Warp.h"

#include <gmock/gmock.h>

using namespace mgpu::backend::cpu;

namespace {

using Results = std::vector<uint64_t>;

constexpr uint64_t yes = uint64_t{1} << 32;
/// The clamp of a shuffle within groups of four lanes, and of one upwards.
constexpr uint32_t fours = 28 << 8 | 31, foursUp = 28 << 8;

/// What the lanes of `group` get. The others must be left alone.
Results exchange(Stop stop, uint32_t group, const Results &values,
                 uint32_t operand = 0, uint32_t clamp = 31) {
  constexpr uint64_t untouched = 0xdead;
  std::vector<Thread> lanes;
  for (uint64_t value : values)
    lanes.push_back({stop, group, operand, clamp, value, untouched});
  exchangeInWarp(lanes.data(), group);
  Results results;
  for (size_t lane = 0; lane < lanes.size(); ++lane) {
    if (group >> lane & 1)
      results.push_back(lanes[lane].result);
    else
      EXPECT_EQ(lanes[lane].result, untouched);
  }
  return results;
}

TEST(Warp, ShufflesStayInTheirSegmentAndSayWhetherTheyDid) {
  auto shuffle = [](Stop stop, uint32_t operand, uint32_t clamp) {
    return exchange(stop, 0xff, {0, 1, 2, 3, 4, 5, 6, 7}, operand, clamp);
  };
  EXPECT_EQ(shuffle(Stop::ShuffleUp, 3, foursUp),
            (Results{0, 1, 2, yes | 0, 4, 5, 6, yes | 4}));
  EXPECT_EQ(shuffle(Stop::ShuffleDown, 3, fours),
            (Results{yes | 3, 1, 2, 3, yes | 7, 5, 6, 7}));
  EXPECT_EQ(shuffle(Stop::ShuffleIndex, 5, fours),
            (Results{yes | 1, yes | 1, yes | 1, yes | 1, yes | 5, yes | 5,
                     yes | 5, yes | 5}));
  // As PTX has it, a butterfly may read earlier segments.
  EXPECT_EQ(shuffle(Stop::ShuffleXor, 4, fours),
            (Results{0, 1, 2, 3, yes | 0, yes | 1, yes | 2, yes | 3}));
}

TEST(Warp, AShuffleFromALaneThatIsNotThereGivesTheReadersValue) {
  EXPECT_EQ(exchange(Stop::ShuffleDown, 0b1011, {5, 6, 7, 8}, 1),
            (Results{yes | 6, yes | 6, yes | 8}));
}

TEST(Warp, VotesCountOnlyTheGroup) {
  struct Case {
    uint32_t group;
    uint64_t all, any, uniform, ballot;
  };
  for (Case c : {Case{0b0101, 1, 1, 1, 0b0101},
                 {0b1010, 0, 0, 1, 0},
                 {0b0110, 0, 1, 0, 0b0100}}) {
    auto vote = [&](Stop stop) {
      return exchange(stop, c.group, {1, 0, 1, 0});
    };
    EXPECT_EQ(vote(Stop::VoteAll), Results(2, c.all));
    EXPECT_EQ(vote(Stop::VoteAny), Results(2, c.any));
    EXPECT_EQ(vote(Stop::VoteUniform), Results(2, c.uniform));
    EXPECT_EQ(vote(Stop::VoteBallot), Results(2, c.ballot));
    EXPECT_EQ(vote(Stop::ActiveMask), Results(2, c.group));
  }
  EXPECT_EQ(exchange(Stop::VoteBallot, ~0U, Results(32, 1)), Results(32, ~0U));
}

TEST(Warp, MatchesCompareAllSixtyFourBits) {
  const Results values{7, 7 + (uint64_t{1} << 40), 7};
  EXPECT_EQ(exchange(Stop::MatchAny, 7, values), (Results{5, 2, 5}));
  EXPECT_EQ(exchange(Stop::MatchAll, 7, values), Results(3, 0));
  EXPECT_EQ(exchange(Stop::MatchAll, 5, values), Results(2, yes | 5));
}

TEST(Warp, OneLaneIsElected) {
  EXPECT_EQ(exchange(Stop::Elect, 0b1100, Results(4)), (Results{yes | 2, 2}));
}

TEST(Warp, ReductionsWrapAndMindTheSign) {
  const std::pair<Stop, uint32_t> cases[] = {
      {Stop::ReduceAdd, 7},          {Stop::ReduceMin, -2},
      {Stop::ReduceMax, 6},          {Stop::ReduceUnsignedMin, 3},
      {Stop::ReduceUnsignedMax, -2}, {Stop::ReduceAnd, 2},
      {Stop::ReduceOr, -1},          {Stop::ReduceXor, -5}};
  for (auto [stop, total] : cases)
    EXPECT_EQ(exchange(stop, 0b1110, {100, 6, 0xfffffffe, 3}),
              Results(3, total));
}

} // namespace
