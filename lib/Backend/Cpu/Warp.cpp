#include "Backend/Cpu/Warp.h"

#include <algorithm>

namespace mgpu::backend::cpu {

static uint64_t withPredicate(uint32_t result, bool predicate) {
  return result | uint64_t{predicate} << 32;
}

/// As PTX defines shfl. A lane that takes no part gives the reader's own value.
static uint64_t shuffle(const Thread *lanes, uint32_t group, int lane) {
  const Thread &self = lanes[lane];
  int operand = self.count % warpSize;
  int segmentMask = (self.clamp >> 8) % warpSize;
  int first = lane & segmentMask;
  int bound = first | (self.clamp % warpSize & ~segmentMask);
  int source = self.stop == Stop::ShuffleUp     ? lane - operand
               : self.stop == Stop::ShuffleDown ? lane + operand
               : self.stop == Stop::ShuffleXor
                   ? lane ^ operand
                   : first | (operand & ~segmentMask);
  bool inRange =
      self.stop == Stop::ShuffleUp ? source >= bound : source <= bound;
  bool readable = inRange && (group >> source & 1);
  return withPredicate(lanes[readable ? source : lane].value, inRange);
}

static uint32_t combine(Stop reduction, uint32_t a, uint32_t b) {
  switch (reduction) {
  case Stop::ReduceAdd:
    return a + b;
  case Stop::ReduceMin:
    return std::min<int32_t>(a, b);
  case Stop::ReduceMax:
    return std::max<int32_t>(a, b);
  case Stop::ReduceUnsignedMin:
    return std::min(a, b);
  case Stop::ReduceUnsignedMax:
    return std::max(a, b);
  case Stop::ReduceAnd:
    return a & b;
  case Stop::ReduceOr:
    return a | b;
  default:
    return a ^ b;
  }
}

void exchangeInWarp(Thread *lanes, uint32_t group) {
  uint32_t leader = std::countr_zero(group);
  Stop operation = lanes[leader].stop;
  auto giveEach = [&](auto result) {
    forEachBit(group,
               [&](uint32_t lane) { lanes[lane].result = result(lane); });
  };
  auto giveAll = [&](uint64_t result) {
    giveEach([&](uint32_t) { return result; });
  };
  auto holding = [&](uint64_t value) {
    uint32_t mask = 0;
    forEachBit(group, [&](uint32_t lane) {
      mask |= uint32_t{lanes[lane].value == value} << lane;
    });
    return mask;
  };

  switch (operation) {
  case Stop::WarpSync:
    return;
  case Stop::ActiveMask:
    return giveAll(group);
  case Stop::Elect:
    return giveEach(
        [&](uint32_t lane) { return withPredicate(leader, lane == leader); });
  case Stop::ShuffleIndex:
  case Stop::ShuffleUp:
  case Stop::ShuffleDown:
  case Stop::ShuffleXor:
    return giveEach([&](uint32_t lane) { return shuffle(lanes, group, lane); });
  case Stop::VoteAll:
    return giveAll(holding(1) == group);
  case Stop::VoteAny:
    return giveAll(holding(1) != 0);
  case Stop::VoteUniform:
    return giveAll(holding(lanes[leader].value) == group);
  case Stop::VoteBallot:
    return giveAll(holding(1));
  case Stop::MatchAny:
    return giveEach([&](uint32_t lane) { return holding(lanes[lane].value); });
  case Stop::MatchAll: {
    bool same = holding(lanes[leader].value) == group;
    return giveAll(withPredicate(same ? group : 0, same));
  }
  default: {
    uint32_t total = lanes[leader].value;
    forEachBit(group & (group - 1), [&](uint32_t lane) {
      total = combine(operation, total, lanes[lane].value);
    });
    return giveAll(total);
  }
  }
}

} // namespace mgpu::backend::cpu
