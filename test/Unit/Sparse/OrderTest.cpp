// Products among streams, threads and devices, and the lives of what they use.

#include "Unit/Sparse/Problem.h"

#include <latch>
#include <thread>

using namespace mgpu::test;

namespace {

/// COO-AoS is here because a GPU queues extra work for it.
constexpr Case everyKind[] = {{SpMV},         {SpMV, CooAoS}, {SpMM},
                              {SpMM, CooAoS}, {SDDMM},        {SpGEMM}};

class Order : public SparseFixture {
protected:
  void solveEveryKind(MgpuStream on) {
    for (const Case &given : everyKind)
      expectRightOrRefused(given, on);
  }

  /// A library's first calls wait for the device, which would hide a race.
  void warmUp() { solveEveryKind(stream); }

  void expectOrderOn(MgpuStream on) {
    for (const Case &given : everyKind)
      for (Operand Problem::*late : {&Problem::a, &Problem::b}) {
        Problem problem(given, on);
        problem.prepare(on);
        LateInput input((problem.*late).values, on);
        input.arrive(on);
        problem.issue(on);
        Array consumed;
        consumed.bytes = problem.c.values.bytes;
        consumed.data = mgpuMemAlloc(consumed.bytes, on, /*hostShared=*/0);
        copyByKernel(consumed, problem.c.values, on);
        problem.check(on, /*times=*/1, &consumed);
      }
  }
};

TEST_F(Order, AProductRunsBetweenItsNeighboursOnTheStream) {
  warmUp();
  expectOrderOn(stream);
}

TEST_F(Order, AGraphHoldsAProductButNoSpGemm) {
  warmUp();
  Problem product({SpMV}, stream), steps({SpGEMM}, stream);
  product.prepare(stream);
  mgpuGraphBegin();
  product.issue(stream);
  MgpuGraph graph = mgpuGraphEnd();
  mgpuGraphLaunch(graph, mgpuGraphLaunch(graph, stream));
  product.check(stream, /*times=*/2);
  mgpuGraphBegin();
  expectRefusal([&] { steps.estimate({}, stream); }, "SpGEMM, whose sizes");
  expectRefusal([&] { steps.copy(stream); }, "cannot hold SpGEMM");
  expectRefusal(mgpuGraphEnd, "incomplete");
}

TEST_F(Order, TheNullStreamIsAStreamLikeAnyOther) {
  solveEveryKind(nullptr);
  expectOrderOn(nullptr);
}

TEST_F(Order, AFreeOrdersAProductBehindAnotherStream) {
  warmUp();
  MgpuStream writer = mgpuStreamCreate();
  for (const Case &given : everyKind) {
    Problem problem(given, stream);
    problem.prepare(stream);
    Array freed;
    freed.assignGarbage(4, stream);
    LateInput input(problem.b.values, stream);
    input.arrive(writer);
    freed.reset();
    problem.issue(stream);
    problem.check(stream);
  }
  mgpuStreamDestroy(writer);
}

TEST_F(Order, OperandsMayBeDestroyedAndFreedRightAfterTheCall) {
  warmUp();
  MgpuStream other = mgpuStreamCreate();
  for (const Case &given : everyKind) {
    Problem problem(given, stream);
    problem.prepare(stream);
    keepBusy(stream);
    problem.issue(stream);
    if (given.operation == SpGEMM) {
      mgpuSpGEMMDestroyDescr(std::exchange(problem.steps, nullptr), stream);
    }
    for (Operand *operand : {&problem.a, &problem.b, &problem.c})
      operand->destroy();
    // Each block is freed, and likely taken again and spoilt at once.
    for (Array *array : {&problem.a.outer, &problem.a.inner, &problem.a.values,
                         &problem.b.outer, &problem.b.inner, &problem.b.values,
                         &problem.buffer, &problem.secondBuffer})
      array->assignGarbage(array->bytes, other);
    problem.check(stream);
  }
  mgpuStreamDestroy(other);
}

TEST_F(Order, EightThreadsMayShareAMatrix) {
  constexpr int threadCount = 8, rounds = 5;
  for (const Case &given : everyKind) {
    Problem shared(given, stream);
    mgpuStreamSynchronize(stream);
    std::latch start(threadCount);
    std::vector<std::jthread> threads;
    threads.reserve(threadCount);
    for (int i = 0; i < threadCount; ++i)
      threads.emplace_back([&, i] {
        MgpuStream own = mgpuStreamCreate();
        Case mine = given;
        mine.seed += i;
        Problem problem(mine, shared.a.host, Problem(mine, own).b.host, own);
        void *unused = std::exchange(problem.a.handle, shared.a.handle);
        start.arrive_and_wait();
        problem.prepare(own);
        for (int round = 0; round < rounds; ++round)
          problem.issue(own);
        problem.check(own, rounds);
        problem.a.handle = unused;
        mgpuStreamDestroy(own);
      });
  }
}

TEST_F(Order, EachDeviceRunsItsOwnProducts) {
  REQUIRE_TWO_DEVICES();
  std::vector<std::jthread> threads;
  for (int device : {0, 1})
    threads.emplace_back([&, device] {
      mgpuSetDefaultDevice(device);
      MgpuStream own = mgpuStreamCreate();
      expectOrderOn(own);
      // The stream decides, whichever device the thread has.
      mgpuSetDefaultDevice(1 - device);
      solveEveryKind(own);
      mgpuStreamDestroy(own);
    });
}

TEST_F(Order, TheEnvironmentMayBeForgottenRepeatedOrDestroyed) {
  mgpuDestroySparseEnv();
  solveEveryKind(stream);
  mgpuCreateSparseEnv();
  mgpuCreateSparseEnv();
  solveEveryKind(stream);

  Problem queued({SpMM}, stream);
  keepBusy(stream);
  queued.solve(stream);
  mgpuDestroySparseEnv();
  mgpuDestroySparseEnv();
  queued.check(stream);

  solveEveryKind(stream);
  mgpuCreateSparseEnv();
  solveEveryKind(stream);
}

} // namespace
