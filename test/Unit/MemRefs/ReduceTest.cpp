// Reductions, against a plain loop.

#include "Floats.h"
#include "Indices.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <thread>

using namespace mgpu::test;

namespace {

template <typename T>
T reduced(int reduction, T a, T b) {
  switch (reduction) {
  case MGPU_REDUCE_ADD:
    return a + b;
  case MGPU_REDUCE_MULTIPLY:
    return a * b;
  default:
    return reduction % 2 == 0 ? std::min(a, b) : std::max(a, b);
  }
}

class MemRefReduce : public testing::TestWithParam<int> {
protected:
  const int type = GetParam();
  const bool isFloat = type >= MGPU_TYPE_F16;
  const int64_t bytes = sizeOfType[type];
  Random random{uint64_t(type)};

  void put(Buffer &buffer, int64_t offset, uint64_t bits) const {
    std::memcpy(buffer.at(offset), &bits, bytes);
  }

  /// Gives each pair of elements values, calls `run`, and checks the result.
  /// Floats are chosen so that it is exact in any order.
  void check(Buffer &to, Buffer &from,
             const std::vector<std::pair<int64_t, int64_t>> &pairs,
             int reduction, const std::function<MgpuStream()> &run) {
    std::map<int64_t, double> held, given;
    for (auto [target, origin] : pairs) {
      if (!isFloat)
        break;
      given[origin] = reduction == MGPU_REDUCE_MULTIPLY
                          ? random.pick({-1, 1})
                          : random.upTo(4) * 0.5 - 0.75;
      held[target] = random.upTo(8) - 4.125;
      put(from, origin, encode(type, given[origin]));
      put(to, target, encode(type, held[target]));
    }
    to.store();
    from.store();
    EXPECT_EQ(run(), stream());
    for (auto [target, origin] : pairs) {
      if (isFloat)
        held[target] = reduced(reduction, held[target], given[origin]);
      put(to, target,
          isFloat ? encode(type, held[target])
                  : reducedBits(reduction, to.at(target), from.at(origin)));
    }
    ASSERT_TRUE(to.matchesModel())
        << "reduction " << reduction << " of " << from;
  }

  uint64_t reducedBits(int reduction, const char *held,
                       const char *given) const {
    uint64_t a = 0, b = 0;
    std::memcpy(&a, held, bytes);
    std::memcpy(&b, given, bytes);
    bool isSigned =
        reduction == MGPU_REDUCE_MIN || reduction == MGPU_REDUCE_MAX;
    uint64_t flip = uint64_t{isSigned} << (8 * bytes - 1);
    return reduced(reduction, a ^ flip, b ^ flip) ^ flip;
  }

  int randomReduction() {
    return random.upTo(isFloat ? MGPU_REDUCE_MAX : MGPU_REDUCE_UNSIGNED_MAX);
  }

  MgpuStream reduce(const Buffer &to, const Buffer &from, int reduction) const {
    return mgpuMemRefReduce(to.view.rank(), to.descriptor(), from.view.rank(),
                            from.descriptor(), type, reduction, stream());
  }
};

TEST_P(MemRefReduce, RandomLayoutsWithAndWithoutIndices) {
  for (int round = 0; round < 60 && !HasFailure(); ++round) {
    // Whole, aligned rows go in vectors.
    bool inVectors = round % 2 == 0;
    Numbers sizes =
        inVectors ? Numbers{9, 48} : randomSizes(random, round % 9, 600);
    Buffer to(randomKind(random),
              inVectors ? View{0, sizes, {64, 1}}
                        : View::random(random, sizes, false),
              bytes);
    Buffer from(randomKind(random),
                inVectors ? View::dense(sizes)
                          : View::random(random, sizes, true),
                bytes);
    std::vector<std::pair<int64_t, int64_t>> pairs;
    for (Numbers origins = from.view.offsets(); int64_t at : to.view.offsets())
      pairs.emplace_back(at, origins[pairs.size()]);
    int reduction = randomReduction();
    int atomic = round % 3 == 0 ? MGPU_REDUCE_ATOMIC : 0;
    check(to, from, pairs, reduction,
          [&] { return reduce(to, from, reduction + atomic); });

    IndexedProblem problem(random, bytes,
                           atomic ? IndexedProblem::ScatterWithRepeats
                                  : IndexedProblem::Scatter);
    Buffer &rows = problem.rows, &plain = problem.plain;
    check(rows, plain, problem.pairs(), reduction, [&] {
      return mgpuMemRefScatterReduce(
          rows.view.rank(), rows.descriptor(), plain.view.rank(),
          plain.descriptor(), problem.indices.view.rank(),
          problem.indices.descriptor(), type, reduction + atomic,
          problem.indices.elementBytes, stream());
    });
  }
}

INSTANTIATE_TEST_SUITE_P(, MemRefReduce, testing::Range(0, 8));

using MemRefReduceFloats = MemRefReduce;

TEST_P(MemRefReduceFloats, NanWinsAndZerosAreOrdered) {
  const double cases[][4] = {// held, given, minimum, maximum
                             {NAN, 1, NAN, NAN},
                             {1, NAN, NAN, NAN},
                             {0.0, -0.0, -0.0, 0.0},
                             {-0.0, 0.0, -0.0, 0.0},
                             {INFINITY, -INFINITY, -INFINITY, INFINITY}};
  for (const auto &values : cases)
    for (int reduction : {MGPU_REDUCE_MIN, MGPU_REDUCE_MAX}) {
      Buffer to(Kind::Device, {}, bytes), from(Kind::Device, {}, bytes);
      put(to, 0, encode(type, values[0]));
      put(from, 0, encode(type, values[1]));
      to.store();
      from.store();
      reduce(to, from, reduction + MGPU_REDUCE_ATOMIC);
      put(to, 0, encode(type, values[reduction]));
      EXPECT_TRUE(to.matchesModel()) << values[0] << " and " << values[1];
    }
}

INSTANTIATE_TEST_SUITE_P(, MemRefReduceFloats, testing::Range(4, 8));

TEST(MemRefReduceAtomic, APartlyPinnedViewAndItsPinnedPartLoseNoUpdate) {
  constexpr uint32_t rounds = 300;
  const int64_t half = getpagesize() / 2;
  Words sums(3 * half);
  uint32_t *one = deviceWords(1);
  mgpuMemset32(one, 1, 1, stream());
  mgpuStreamSynchronize(stream());
  mgpuMemHostRegister(sums.data(), half * sizeof sums[0]);
  auto addTo = [&](int64_t count) {
    MgpuStream own = mgpuStreamCreate();
    for (uint32_t round = 0; round < rounds; ++round)
      mgpuMemRefReduce(1, Descriptors(sums.data(), View::dense({count})), 1,
                       Descriptors(one, {0, {count}, {0}}), MGPU_TYPE_I32,
                       MGPU_REDUCE_ADD + MGPU_REDUCE_ATOMIC, own);
    mgpuStreamSynchronize(own);
  };
  {
    std::jthread part(addTo, half), whole(addTo, 3 * half);
  }
  mgpuMemHostUnregister(sums.data());
  Words expected(sums.size(), rounds);
  std::fill_n(expected.begin(), half, 2 * rounds);
  EXPECT_EQ(sums, expected);
}

TEST(MemRefReduceAtomic, ThreadsAndStreamsLoseNoUpdate) {
  constexpr int threadCount = 4, rounds = 50;
  for (Kind kind : {Kind::Device, Kind::Pageable}) {
    Buffer to(kind, {0, {3000}, {2}}, 2),
        from(Kind::Device, {0, {3000}, {1}}, 2);
    mgpuStreamSynchronize(stream());
    std::vector<std::jthread> threads(threadCount);
    for (std::jthread &thread : threads)
      thread = std::jthread([&] {
        MgpuStream own = mgpuStreamCreate();
        for (int round = 0; round < rounds; ++round)
          mgpuMemRefReduce(1, to.descriptor(), 1, from.descriptor(),
                           MGPU_TYPE_I16, MGPU_REDUCE_ADD + MGPU_REDUCE_ATOMIC,
                           own);
        mgpuStreamSynchronize(own);
      });
    threads.clear();
    for (int64_t i = 0; i < 3000; ++i)
      to.as<uint16_t>(2 * i) += threadCount * rounds * from.as<uint16_t>(i);
    EXPECT_TRUE(to.matchesModel());
  }
}

} // namespace
