// Bad input gets a message, and changes nothing.

#include "Unit/Sparse/Problem.h"

using namespace mgpu::test;

#define EXPECT_REFUSED(call, ...)                                              \
  do {                                                                         \
    SCOPED_TRACE(#call);                                                       \
    expectRefusal([&] { call; }, __VA_ARGS__);                                 \
  } while (false)

namespace {

class BadInput : public SparseFixture {
protected:
  /// Expects both the query and the product to refuse `bad` as each operand
  /// in turn, and the product to work afterwards.
  void expectRefusedAsAnyOperand(Operation operation, void *bad,
                                 const std::string &part) {
    Problem problem({operation}, stream);
    for (Operand *operand : {&problem.a, &problem.b, &problem.c}) {
      void *good = std::exchange(operand->handle, bad);
      EXPECT_REFUSED(problem.solve(stream), part);
      EXPECT_REFUSED(problem.issue(stream), part);
      operand->handle = good;
    }
    problem.solve(stream);
    problem.check(stream);
  }
};

TEST_F(BadInput, ShapesMustAgree) {
  for (Operation operation : operations) {
    Problem problem({operation}, stream);
    Problem other({.operation = operation, .rows = 5, .depth = 7}, stream);
    for (Operand Problem::*which : {&Problem::a, &Problem::b, &Problem::c}) {
      std::swap((problem.*which).handle, (other.*which).handle);
      EXPECT_REFUSED(problem.solve(stream), "shapes do not agree");
      EXPECT_REFUSED(problem.issue(stream), "shapes do not agree");
      std::swap((problem.*which).handle, (other.*which).handle);
    }
    problem.solve(stream);
    problem.check(stream);
  }
}

TEST_F(BadInput, HandlesMustBeLiveAndOfTheRightKind) {
  void *destroyed = mgpuCreateDnVec(0, nullptr, F32, stream);
  mgpuDestroyDnVec(destroyed, stream);
  void *steps = mgpuSpGEMMCreateDescr(stream);
  Operand vector({3, 1}, {Vector}, stream);
  for (Operation operation : operations) {
    expectRefusedAsAnyOperand(operation, nullptr, "null");
    expectRefusedAsAnyOperand(operation, destroyed, "destroyed");
    expectRefusedAsAnyOperand(operation, steps, "not a descriptor of that");
    if (operation != SpMV)
      expectRefusedAsAnyOperand(operation, vector.handle, "formats");
  }
  int64_t size = 0;
  EXPECT_REFUSED(mgpuDestroyDnVec(destroyed, stream), "destroyed");
  EXPECT_REFUSED(mgpuSpMatGetSize(destroyed, &size, &size, &size, stream),
                 "destroyed");
  EXPECT_REFUSED(
      mgpuSetCsrPointers(vector.handle, nullptr, nullptr, nullptr, stream),
      "not CSR");
  mgpuSpGEMMDestroyDescr(steps, stream);
  EXPECT_REFUSED(mgpuSpGEMMDestroyDescr(steps, stream), "destroyed");
  mgpuDestroySpMat(nullptr, stream);
  mgpuSpGEMMDestroyDescr(nullptr, stream);
}

TEST_F(BadInput, ArraysMustFitTheirBlocks) {
  constexpr intptr_t n = 1024;
  Array small, large;
  small.assignGarbage(4 * n, stream);
  large.assignGarbage(64 * n, stream);
  void *tight = small.data, *roomy = large.data;
  const char *part = "out of bounds";
  mgpuDestroyDnVec(mgpuCreateDnVec(n, tight, F32, stream), stream);
  EXPECT_REFUSED(mgpuCreateDnVec(n + 1, tight, F32, stream), part);
  EXPECT_REFUSED(mgpuCreateDnMat(2, n / 2, tight, F64, stream), part);
  EXPECT_REFUSED(
      mgpuCreateCoo(n, n, n, tight, roomy, roomy, Index64, F32, stream), part);
  EXPECT_REFUSED(
      mgpuCreateCoo(n, n, n, roomy, tight, roomy, Index64, F32, stream), part);
  EXPECT_REFUSED(mgpuCreateCooAoS(n, n, n, tight, roomy, Index32, F32, stream),
                 part);
  EXPECT_REFUSED(mgpuCreateCsr(n, 1, 1, tight, roomy, roomy, Index32, Index32,
                               F32, stream),
                 part);
  EXPECT_REFUSED(mgpuCreateCsc(1, n, 1, tight, roomy, roomy, Index32, Index32,
                               F32, stream),
                 part);
  EXPECT_REFUSED(mgpuCreateBsr(n, n, n, 2, 2, roomy, roomy, tight, Index32,
                               Index32, F32, stream),
                 part);
  void *csr = mgpuCreateCsr(n, n, n, roomy, roomy, roomy, Index32, Index32, F64,
                            stream);
  EXPECT_REFUSED(mgpuSetCsrPointers(csr, roomy, roomy, tight, stream), part);
  EXPECT_REFUSED(mgpuSetCsrPointers(csr, roomy, nullptr, roomy, stream),
                 "null");
  mgpuDestroySpMat(csr, stream);
}

TEST_F(BadInput, SizesAndEnumsMustMakeSense) {
  Array array;
  array.assignGarbage(1024, stream);
  void *p = array.data;
  EXPECT_REFUSED(mgpuCreateDnVec(-1, p, F32, stream), "negative");
  EXPECT_REFUSED(mgpuCreateDnMat(INT64_MAX, 4, p, F32, stream), "overflows");
  EXPECT_REFUSED(mgpuCreateDnVec(1, p, 99, stream), "99");
  EXPECT_REFUSED(mgpuCreateCoo(0, 2, 1, p, p, p, Index32, F32, stream),
                 "1 entries");
  EXPECT_REFUSED(mgpuCreateCoo(2, 2, 1, p, p, p, 0, F32, stream), "index type");
  EXPECT_REFUSED(mgpuCreateCsr(2, 2, 1, p, p, p, 4, Index32, F32, stream),
                 "index type");
  EXPECT_REFUSED(
      mgpuCreateBsr(2, 2, 1, 0, 2, p, p, p, Index32, Index32, F32, stream),
      "blocks");

  Problem problem({SpMM}, stream);
  void *a = problem.a.handle, *b = problem.b.handle, *c = problem.c.handle;
  EXPECT_REFUSED(mgpuSpMM(3, Plain, a, b, c, F32, p, stream), "mode");
  EXPECT_REFUSED(mgpuSpMM(Plain, -1, a, b, c, F32, p, stream), "mode");
  EXPECT_REFUSED(mgpuSpMM(Plain, Plain, a, b, c, 99, p, stream), "99");
  problem.check(stream, /*times=*/0);
}

TEST_F(BadInput, TheStepsOfSpGEMMMustKeepTheirOperands) {
  Problem problem({SpGEMM}, stream);
  Problem wider({.operation = SpGEMM, .type = F64}, stream);
  Problem other({.operation = SpGEMM, .seed = 2}, stream);
  void *steps = mgpuSpGEMMCreateDescr(stream);
  void *buffer = mgpuMemAlloc(1 << 24, stream, /*hostShared=*/0);
  auto step = [&](auto function, void *a, void *c, void *room) {
    return function(steps, Plain, Plain, a, problem.b.handle, c, F32,
                    room ? 1 << 24 : 0, room, stream);
  };
  step(mgpuSpGEMMWorkEstimation, problem.a.handle, problem.c.handle, nullptr);
  step(mgpuSpGEMMWorkEstimation, problem.a.handle, problem.c.handle, buffer);
  EXPECT_REFUSED(
      step(mgpuSpGEMMCompute, problem.a.handle, wider.c.handle, nullptr),
      "not estimated with these");
  EXPECT_REFUSED(
      step(mgpuSpGEMMCompute, other.a.handle, problem.c.handle, nullptr),
      "not estimated with these");
  mgpuSetCsrPointers(problem.a.handle, buffer, buffer, buffer, stream);
  EXPECT_REFUSED(
      step(mgpuSpGEMMCompute, problem.a.handle, problem.c.handle, nullptr),
      "not estimated with these");
  mgpuSpGEMMDestroyDescr(steps, stream);
}

TEST_F(BadInput, TheStepsOfSpGEMMMustComeInOrder) {
  Problem problem({SpGEMM}, stream);
  EXPECT_REFUSED(problem.compute({}, stream), "not estimated");
  EXPECT_REFUSED(problem.copy(stream), "not estimated");
  problem.buffer.assignGarbage(problem.estimate({}, stream), stream);
  problem.estimate(problem.buffer, stream);
  EXPECT_REFUSED(problem.copy(stream), "not been computed");

  Problem other({SpGEMM}, stream);
  std::swap(problem.steps, other.steps);
  EXPECT_REFUSED(other.compute({}, stream), "not estimated");
  std::swap(problem.steps, other.steps);

  problem.secondBuffer.assignGarbage(problem.compute({}, stream), stream);
  problem.compute(problem.secondBuffer, stream);
  EXPECT_REFUSED(problem.copy(stream), "null");
  problem.c.makeRoomForResult(stream);
  problem.copy(stream);
  problem.check(stream);
}

class BadIndex : public SparseFixture,
                 public testing::WithParamInterface<Operation> {};

// A fault lasts for the rest of the process, so each has its own.
TEST_P(BadIndex, IsAFaultOnTheCpuDevice) {
  if (!onCpu())
    GTEST_SKIP() << "a GPU does not check indices";
  Problem problem({GetParam()}, stream);
  Operand &sparse = GetParam() == SDDMM ? problem.c : problem.a;
  mgpuMemset32(sparse.inner.data, sparse.host.columns, 1, stream);
  expectRefusal(
      [&] {
        problem.solve(stream);
        if (GetParam() != SpGEMM)
          mgpuStreamSynchronize(stream);
      },
      "index or position " + std::to_string(sparse.host.columns),
      MGPU_ERROR_KERNEL_FAULT);
  // Freeing its arrays reports the fault again.
  ignoreErrors();
}

INSTANTIATE_TEST_SUITE_P(Sparse, BadIndex, testing::ValuesIn(operations),
                         [](const auto &info) { return nameOf(info.param); });

} // namespace
