// 2:4 products, which only a GPU has.

#include "Unit/Sparse/Problem.h"

#include <algorithm>
#include <array>
#include <dlfcn.h>

using namespace mgpu::test;

namespace {

struct Shape {
  Type type = F16;
  Mode modeA = Plain, modeB = Plain;
  int32_t prune = 0;
  int64_t rows = 64, depth = 96, columns = 32;
};

/// Each four in a row hold 1 to 4 with any signs, so pruning has one answer.
HostMatrix withoutTies(int64_t rows, int64_t columns, Random &random) {
  HostMatrix matrix(rows, columns);
  std::array<float, 4> sizes{1, 2, 3, 4};
  for (size_t at = 0; at < matrix.values.size(); ++at) {
    if (at % 4 == 0)
      std::shuffle(sizes.begin(), sizes.end(), random);
    matrix.values[at] = random() % 2 ? sizes[at % 4] : -sizes[at % 4];
    matrix.isStored[at] = sizes[at % 4] > 2;
  }
  return matrix;
}

/// A descriptor in storage of the size that the lowering reserves.
class Stored {
public:
  Stored(const HostMatrix &matrix, Type type, bool isSparse, MgpuStream stream)
      : storage(isSparse ? 44104 : 11032, pattern), isSparse(isSparse) {
    values.assign(encode(matrix.values, type), stream);
    (isSparse ? mgpuCusparseLtCreate2To4SpMat : mgpuCreateCuSparseLtDnMat)(
        get(), matrix.rows, matrix.columns, values.data, type, stream);
  }

  ~Stored() {
    (isSparse ? mgpuDestroyCuSparseLtSpMat
              : mgpuDestroyCuSparseLtDnMat)(get(), nullptr);
    EXPECT_TRUE(std::all_of(storage.begin() + sizeof(void *), storage.end(),
                            [](uint8_t byte) { return byte == pattern; }))
        << "more than a pointer of the storage was written";
  }

  void *get() { return storage.data(); }

  Array values;

private:
  static constexpr uint8_t pattern = 0xa5;
  Bytes storage;
  bool isSparse;
};

class StructuredProblem {
public:
  StructuredProblem(const Shape &shape, MgpuStream stream)
      : shape(shape), stream(stream),
        trace(__FILE__, __LINE__,
              testing::Message()
                  << nameOf(shape.type) << ", modes " << "NT"[shape.modeA]
                  << "NT"[shape.modeB] << ", prune " << shape.prune << ", "
                  << shape.rows << " x " << shape.depth << " x "
                  << shape.columns) {}

  void plan() {
    mgpuCuSparseLtSpMMBufferSize(sizes, shape.modeA, shape.modeB, a.get(),
                                 b.get(), c.get(), shape.type == I8,
                                 shape.prune, stream);
    for (int i = 0; i < 3; ++i)
      buffers[i].assignGarbage(sizes[i], stream);
  }

  void multiply() {
    mgpuCuSparseLtSpMM(a.get(), b.get(), c.get(), buffers[0].data,
                       buffers[1].data, buffers[2].data, stream);
  }

  void check(int times = 1) {
    HostMatrix result = sum, expected = sum;
    result.values = decode(c.values.read(stream), sumType);
    for (int i = 0; i < times; ++i)
      expected.addProduct(pruned(), right);
    EXPECT_EQ(result.differenceFrom(expected), "");
  }

  void checkPruned() {
    HostMatrix expected = pruned().in(shape.modeA), result = expected;
    result.values = decode(a.values.read(stream), shape.type);
    EXPECT_EQ(result.differenceFrom(expected), "") << "in A";
  }

private:
  HostMatrix pruned() const {
    HostMatrix matrix = left;
    matrix.zeroWhatIsNotStored();
    return matrix;
  }

  const Shape shape;
  MgpuStream stream;
  testing::ScopedTrace trace;
  Random random{1};
  Type sumType = shape.type == I8 ? I32 : shape.type;
  HostMatrix left = withoutTies(shape.rows, shape.depth, random);
  HostMatrix right =
      HostMatrix::random(shape.depth, shape.columns, {}, 100, random);
  HostMatrix sum =
      HostMatrix::random(shape.rows, shape.columns, {}, 100, random);
  size_t sizes[3] = {};
  Array buffers[3];

public:
  Stored a{(shape.prune ? left : pruned()).in(shape.modeA), shape.type,
           /*isSparse=*/true, stream};
  Stored b{right.in(shape.modeB), shape.type, /*isSparse=*/false, stream};
  Stored c{sum, sumType, /*isSparse=*/false, stream};
};

class Structured : public SparseFixture {
protected:
  void SetUp() override {
    if (!onCpu() && !dlopen("libcusparseLt.so.0", RTLD_LAZY))
      GTEST_SKIP() << "needs cuSPARSELt";
  }

  void solve(const Shape &shape = {}) {
    StructuredProblem problem(shape, stream);
    problem.plan();
    problem.multiply();
    problem.check();
  }
};

TEST_F(Structured, IsRightInEveryTypeModeAndKindOfPruning) {
  for (Type type : {F16, BF16, I8})
    for (Mode modeA : {Plain, Transpose})
      for (Mode modeB : {Plain, Transpose})
        for (int32_t prune : {0, 1, 2}) {
          StructuredProblem problem({type, modeA, modeB, prune}, stream);
          if (auto refusal = refusalOf([&] { problem.plan(); })) {
            note(refusal->message);
            EXPECT_TRUE(type == I8 && (modeA != Plain || modeB != Transpose))
                << refusal->message;
            EXPECT_THAT(refusal->message, testing::HasSubstr(nameOf(type)));
            problem.check(/*times=*/0);
            continue;
          }
          problem.multiply();
          problem.check();
          problem.checkPruned();
        }
}

// With the pool off, compute-sanitizer sees any read past a buffer here.
TEST_F(Structured, IsRightInWholeAndPartTiles) {
  for (auto [rows, depth] : {std::pair{32, 32}, {256, 256}, {288, 288}}) {
    solve({.rows = rows, .depth = depth});
    solve({.type = I8, .modeB = Transpose, .rows = rows, .depth = depth});
  }
}

TEST_F(Structured, APlanOutlivesItsFirstRunAndTheEnvironment) {
  mgpuCreateSparseLtEnv();
  mgpuCreateSparseLtEnv();
  StructuredProblem problem({}, stream);
  problem.plan();
  problem.multiply();
  mgpuDestroySparseLtEnv();
  problem.multiply();
  problem.check(/*times=*/2);
  solve();
}

TEST_F(Structured, PruningAndTheProductRunOnTheirStream) {
  // The library's first calls wait for the device, which would hide a race.
  solve({.prune = 2});
  for (auto late : {&StructuredProblem::a, &StructuredProblem::b}) {
    StructuredProblem problem({}, stream);
    problem.plan();
    LateInput input((problem.*late).values, stream);
    input.arrive(stream);
    problem.multiply();
    problem.check();
  }
  for (int32_t prune : {1, 2}) {
    StructuredProblem problem({.prune = prune}, stream);
    LateInput input(problem.a.values, stream);
    input.arrive(stream);
    problem.plan();
    problem.multiply();
    problem.check();
    problem.checkPruned();
  }
}

TEST_F(Structured, BadSizesAndFlagsAreRefused) {
  const std::pair<Shape, const char *> cases[] = {
      {{.rows = 20}, "multiples of 16"},
      {{.depth = 20}, "multiples of 16"},
      {{.columns = 3}, "multiples of 8"},
      {{.type = I8, .modeB = Transpose, .depth = 24}, "multiples of 32"},
      {{.prune = 3}, "pruning flag"}};
  for (const auto &[shape, part] : cases) {
    StructuredProblem problem(shape, stream);
    expectRefusal([&] { problem.plan(); }, part);
    expectRefusal([&] { problem.multiply(); }, "not planned");
    problem.check(/*times=*/0);
  }
  solve();
}

} // namespace
