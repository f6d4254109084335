// What runs at the same time. A kernel that waits in vain gives up, so missing
// concurrency shows as a wrong count.

#include "Unit/Cpu/CpuFixture.h"

#include <random>
#include <sched.h>

using namespace mgpu::test;

namespace {

/// Each test runs on all of the process's cores, and on one.
class Concurrency : public CpuFixture,
                    public testing::WithParamInterface<bool> {
protected:
  void SetUp() override {
    cpu_set_t allowed{};
    if (GetParam()) {
      CPU_SET(sched_getcpu(), &allowed);
      ASSERT_EQ(sched_setaffinity(0, sizeof allowed, &allowed), 0);
    }
    ASSERT_EQ(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    cores = CPU_COUNT(&allowed);
  }

  static void gatherCooperatively(uint32_t blocks, uint32_t threads,
                                  uint32_t *counters, uint32_t goal,
                                  MgpuStream stream) {
    void *params[] = {&counters, &goal};
    mgpuLaunchKernelCooperative(kernel("gather"), blocks, 1, 1, 0, 0, 0,
                                threads, 1, 1, 0, stream, params, nullptr);
  }

  uint32_t cores = 0;
};

INSTANTIATE_TEST_SUITE_P(, Concurrency, testing::Bool(), [](const auto &info) {
  return info.param ? "OneCore" : "AllCores";
});

TEST_P(Concurrency, AKernelRunsBesideTheHostThoughNobodyWaits) {
  uint32_t *counters = zeroedWords(2);
  gather(mgpuStreamCreate(), 1, counters, /*goal=*/2);
  spinUntil(counters, 1);
  bump(counters);
  mgpuDeviceSynchronize();
  EXPECT_EQ(peek(counters + 1), 1u);
}

TEST_P(Concurrency, WithoutAWaitAnotherStreamSeesOldData) {
  MgpuStream writer = mgpuStreamCreate(), reader = mgpuStreamCreate();
  uint32_t *gate = zeroedWords(1), *word = zeroedWords(1);
  launch(writer, kernel("wait_for"), gate);
  launch(writer, kernel("fill"), word, 7u, 1u);
  EXPECT_EQ(download(word, 1, reader), Words{0});
  mgpuStreamWaitEvent(reader, writer);
  bump(gate);
  EXPECT_EQ(download(word, 1, reader), Words{7});
}

TEST_P(Concurrency, BlocksRunOnAllCoresAtOnce) {
  EXPECT_THAT(mgpuGetDeviceInfo(0)->name,
              testing::HasSubstr(" " + std::to_string(cores) + " core"));
  uint32_t *counters = zeroedWords(2);
  gather(nullptr, cores, counters, /*goal=*/cores);
  EXPECT_EQ(download(counters, 2, nullptr), Words(2, cores));
}

TEST_P(Concurrency, KernelsOnManyStreamsMayWaitForEachOther) {
  for (uint32_t streams : {2, 20}) {
    uint32_t *counters = zeroedWords(2);
    for (uint32_t i = 0; i < streams; ++i)
      gather(mgpuStreamCreate(), 1, counters, /*goal=*/streams);
    mgpuDeviceSynchronize();
    EXPECT_EQ(peek(counters + 1), streams);
  }
}

TEST_P(Concurrency, AllThreadsOfACooperativeGridMayWaitForEachOther) {
  for (auto [blocks, threads] : {std::pair{3u, 70u}, {256u, 1u}}) {
    uint32_t *counters = zeroedWords(2), all = blocks * threads;
    gatherCooperatively(blocks, threads, counters, all, nullptr);
    EXPECT_EQ(download(counters, 2, nullptr), Words(2, all));
  }
  expectError([] { gatherCooperatively(257, 1, zeroedWords(2), 0, nullptr); },
              MGPU_ERROR_INVALID_ARGUMENT, {"257 blocks", "limit is 256"});
}

TEST_P(Concurrency, TwoCooperativeGridsRunTogetherThoughNobodyWaits) {
  uint32_t *counters = zeroedWords(2);
  for (uint32_t blocks : {5, 9})
    gatherCooperatively(blocks, 1, counters, /*goal=*/14, mgpuStreamCreate());
  spinUntil(counters, 14);
  mgpuDeviceSynchronize();
  EXPECT_EQ(peek(counters + 1), 14u);
}

// A host that took up one of those blocks could never let it go.
TEST_P(Concurrency, AWaitNeverRunsUnrelatedWork) {
  MgpuStream held = mgpuStreamCreate(), first = mgpuStreamCreate(),
             second = mgpuStreamCreate();
  uint32_t *counters = zeroedWords(2), blocks = 8 * cores, goal = 1 << 20;
  gather(held, blocks, counters, goal);
  for (int i = 0; i < 20; ++i) {
    launch(first, kernel("delay"), 300u);
    mgpuStreamWaitEvent(second, first);
    mgpuStreamSynchronize(second);
  }
  std::atomic_ref(*behindTheScenes(counters)) += goal;
  mgpuStreamSynchronize(held);
  EXPECT_EQ(peek(counters + 1), blocks);
}

TEST_P(Concurrency, NoLaunchIsMissedWhileWorkersFallAsleep) {
  MgpuStream streams[] = {mgpuStreamCreate(), mgpuStreamCreate()};
  uint32_t *counters = zeroedWords(2);
  std::mt19937 random(cores);
  for (uint32_t goal = 2; goal <= 200; goal += 2) {
    for (MgpuStream stream : streams)
      gather(stream, 1, counters, goal);
    spinUntil(counters + 1, goal);
    std::this_thread::sleep_for(std::chrono::microseconds(random() % 400));
  }
  EXPECT_EQ(peek(counters), 200u);
}

TEST_P(Concurrency, ALongBacklogRunsWhole) {
  MgpuStream stream = mgpuStreamCreate();
  uint32_t *gate = zeroedWords(1), *sum = zeroedWords(1);
  MgpuFunction add = kernel("add");
  launch(stream, kernel("wait_for"), gate);
  for (int i = 0; i < 4000; ++i)
    launch(stream, add, sum, 1u, 1u);
  EXPECT_EQ(peek(sum), 0u);
  // From here on the host is held back, so that the queue stays bounded.
  launch(stream, kernel("delay"), 50'000u);
  bump(gate);
  for (int i = 0; i < 16'000; ++i)
    launch(stream, add, sum, 1u, 1u);
  EXPECT_GT(peek(sum), 15'000u);
  EXPECT_EQ(download(sum, 1, stream), Words{20'000});
}

// Under a sanitizer, this fails if the kernel runs from a freed module.
TEST_P(Concurrency, AModuleUnloadedInAScopeOutlivesItsKernel) {
  MgpuStream stream = mgpuStreamCreate();
  uint32_t *out = zeroedWords(1);
  MgpuModule module = loadBitcode("bump");
  launch(stream, kernel("delay"), 100'000u);
  launch(stream, mgpuModuleGetFunction(module, "bump"), out);
  mgpuStreamPush(stream);
  mgpuModuleUnload(module);
  mgpuStreamPop();
  EXPECT_EQ(download(out, 1, stream), Words{42});
}

TEST_P(Concurrency, UploadsAreNotSetAsideWithoutBound) {
  MgpuStream stream = mgpuStreamCreate();
  Words source(1 << 19);
  uint32_t *block = deviceWords(source.size()), *done = zeroedWords(1);
  launch(stream, kernel("delay"), 500'000u);
  launch(stream, kernel("fill"), done, 1u, 1u);
  for (uint32_t i = 1; i <= 40; ++i) {
    source[0] = i;
    mgpuMemcpy(block, source.data(), source.size() * sizeof(uint32_t), stream);
  }
  EXPECT_EQ(peek(done), 1u);
  EXPECT_EQ(download(block, 1, stream), Words{40});
}

} // namespace
