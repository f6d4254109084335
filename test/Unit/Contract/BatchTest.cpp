// Batches: which waits are dropped, and that no order is lost or added.

#include "Unit/Contract/MemoryHelpers.h"
#include "Unit/Contract/OrderFixture.h"

#include <thread>

namespace mgpu::test {
namespace {

class Batch : public OrderFixture {
protected:
  /// A synchronous launch that ends only once the gate opens.
  void runGate() const {
    MgpuStream stream = mgpuStreamCreate();
    launchGate(stream);
    mgpuStreamSynchronize(stream);
    mgpuStreamDestroy(stream);
  }

  void runLateWrite() {
    run(delay, lateMicroseconds);
    run(fill, word, ++latest, 1u);
  }
};

TEST_F(Batch, DropsItsWaitsAndEndsWithARealOne) {
  mgpuBatchBegin();
  runGate();
  if (!onHip())
    mgpuMemFree(deviceWords(1), nullptr);
  runLateWrite();
  openGate();
  mgpuBatchEnd();
  EXPECT_EQ(seenNow(), latest);
}

TEST_F(Batch, LaterWorkOnAnyStreamIsBehindADroppedWait) {
  for (StreamKind kind : streamKinds()) {
    MgpuStream other = makeStream(kind);
    mgpuBatchBegin();
    runLateWrite();
    EXPECT_EQ(seenOn(other), latest) << kind;
    mgpuBatchEnd();
  }
}

TEST_F(Batch, OnlyTheOutermostEndWaits) {
  mgpuBatchBegin();
  mgpuBatchBegin();
  runGate();
  runLateWrite();
  mgpuBatchEnd();
  openGate();
  mgpuBatchEnd();
  EXPECT_EQ(seenNow(), latest);
  expectError(mgpuBatchEnd, MGPU_ERROR_INVALID_ARGUMENT, {"begun no batch"});
}

TEST_F(Batch, TheEndWaitsOnlyForWhatTheProgramWaitedFor) {
  mgpuBatchBegin();
  runLateWrite();
  MgpuStream stream = mgpuStreamCreate();
  launchGate(stream);
  mgpuBatchEnd();
  EXPECT_EQ(seenNow(), latest);
  EXPECT_TRUE(isBusy(stream));
}

TEST_F(Batch, KernelsThatWaitForEachOtherStillMeet) {
  uint32_t *words = deviceWords(3);
  // Often enough for graphs, whose launches must not be ordered either.
  for (uint32_t round = 0; round < 8; ++round) {
    mgpuBatchBegin();
    run(fill, words, 0u, 3u);
    std::vector<MgpuStream> streams;
    for (uint32_t side : {1, 2}) {
      streams.push_back(mgpuStreamCreate());
      launch(streams.back(), kernel("meet"), words, words + side);
      for (uint32_t i = 0; i < 250; ++i)
        launch(streams.back(), fill, word, round + i, /*count=*/0u);
    }
    std::ranges::for_each(streams, mgpuStreamSynchronize);
    std::ranges::for_each(streams, mgpuStreamDestroy);
    mgpuBatchEnd();
    ASSERT_EQ(download(words, 3, nullptr), (Words{2, 1, 1}));
  }
}

TEST_F(Batch, AFreeIsBehindOutsideWorkFromBeforeIt) {
  for (StreamKind kind : streamKinds()) {
    uint32_t *block = deviceWords(1);
    writeLateDirectly(makeStream(kind));
    mgpuBatchBegin();
    run(kernel("empty"));
    mgpuMemFree(block, nullptr);
    mgpuBatchEnd();
    EXPECT_EQ(seenNow(), latest) << kind;
  }
}

TEST_F(Batch, AFreedBlockGoesToNoOtherThreadBeforeTheEnd) {
  skipOnHip("a free with no wait");
  uint32_t *block = deviceWords(64);
  mgpuBatchBegin();
  run(kernel("empty"));
  mgpuMemFree(block, nullptr);
  std::thread([&] { EXPECT_NE(deviceWords(64), block); }).join();
  expectError([&] { mgpuMemFree(block, nullptr); }, MGPU_ERROR_INVALID_ARGUMENT,
              {"double free"});
  EXPECT_EQ(deviceWords(64), block);
  mgpuMemFree(block, nullptr);
  mgpuBatchEnd();
  std::thread([&] { EXPECT_EQ(deviceWords(64), block); }).join();
}

TEST(BatchMemory, KeptBlocksCostNoAllocation) {
  REQUIRE_SIMULATOR();
  setenv("MGPU_SIM_MEMORY", "256M", /*overwrite=*/1);
  mgpuBatchBegin();
  for (size_t size : {2, 4}) {
    void *block = mgpuMemAlloc(size * memory::mebibyte, nullptr, 0);
    run(kernel("fill"), block, 1u, 1u);
    mgpuMemFree(block, nullptr);
  }
  std::thread([] {
    EXPECT_NE(mgpuMemAlloc(254 * memory::mebibyte, nullptr, 0), nullptr);
  }).join();
  mgpuBatchEnd();
}

TEST_F(Batch, AnUploadReadsItsSourceOnlyAfterTheDroppedWaits) {
  if (!onCpu())
    GTEST_SKIP() << "needs kernels that reach pageable memory";
  // To mgpu, that view of a block is pageable.
  uint32_t *block = deviceWords(1);
  mgpuBatchBegin();
  run(delay, lateMicroseconds);
  run(fill, block, 7u, 1u);
  mgpuMemcpy(word, behindTheScenes(block), 4, nullptr);
  mgpuBatchEnd();
  EXPECT_EQ(seenOn(nullptr), 7u);
}

TEST_F(Batch, AWaitBehindAKernelThatPrintsIsReal) {
  MgpuFunction hello = mgpuModuleGetFunction(loadHello(), "hello");
  mgpuBatchBegin();
  runLateWrite();
  run(hello, 1u);
  EXPECT_EQ(seenNow(), latest);
  mgpuBatchEnd();
}

TEST_F(Batch, HeldWorkKeepsItsModuleAndItsRegistration) {
  uint32_t registered = 0;
  mgpuMemHostRegister(&registered, 4);
  mgpuBatchBegin();
  MgpuModule module = loadBump();
  for (int i = 0; i < 2; ++i)
    run(mgpuModuleGetFunction(module, "bump"), word);
  mgpuModuleUnload(module);
  for (int i = 0; i < 2; ++i)
    run(kernel("copy"), &registered, word, 1u);
  mgpuMemHostUnregister(&registered);
  mgpuBatchEnd();
  EXPECT_EQ(registered, 43u);
}

TEST_F(Batch, AFaultShowsByTheEndWithItsKernel) {
  ignoreErrors();
  mgpuBatchBegin();
  run(delay, lateMicroseconds);
  run(kernel("fault"));
  for (uint32_t number = 0; number < 20 && !onCpu() && !onHip(); ++number)
    run(kernel("empty"));
  mgpuBatchEnd();
  const MgpuError *error = mgpuTakeLastError();
  ASSERT_NE(error, nullptr);
  EXPECT_EQ(error->code, MGPU_ERROR_KERNEL_FAULT);
  EXPECT_THAT(error->message, testing::HasSubstr("'fault'"));
}

TEST_F(Batch, AFailedAssertionDoesNotHideAnEarlierFault) {
  ignoreErrors();
  mgpuBatchBegin();
  run(delay, lateMicroseconds);
  run(kernel("fault"));
  mgpuAssert(/*holds=*/0, "a later mistake");
  const MgpuError *error = mgpuTakeLastError();
  ASSERT_NE(error, nullptr);
  EXPECT_EQ(error->code, MGPU_ERROR_KERNEL_FAULT);
  mgpuBatchEnd();
}

TEST_F(Batch, InAScopeTheEndWaitsUnlessItIsAsync) {
  for (StreamKind kind : streamKinds()) {
    MgpuStream pushed = makeStream(kind);
    mgpuStreamPush(pushed);
    mgpuBatchBegin();
    runLateWrite();
    expectError(mgpuStreamPop, MGPU_ERROR_INVALID_ARGUMENT,
                {"mgpuBatchEnd must come first"});
    mgpuBatchEnd();
    EXPECT_EQ(seenNow(), latest) << kind;
    mgpuStreamPop();
  }

  MgpuStream pushed = makeStream(streamKinds()[onCpu() ? 0 : 1]);
  mgpuStreamPush(pushed);
  mgpuBatchBegin();
  uint32_t *block = deviceWords(1);
  runGate();
  runLateWrite();
  mgpuMemFree(block, nullptr);
  mgpuBatchEndAsync();
  mgpuStreamPop();
  EXPECT_NE(deviceWords(1), block) << "its work has not finished";
  openGate();
  EXPECT_EQ(seenDirectlyOn(pushed), latest);
}

TEST_F(Batch, OutsideAScopeAnAsyncEndWaits) {
  mgpuBatchBegin();
  runLateWrite();
  mgpuBatchEndAsync();
  EXPECT_EQ(seenNow(), latest);
}

TEST_F(Batch, AScopeInsideComesAfterItsDroppedWaits) {
  MgpuStream pushed = mgpuStreamCreate();
  mgpuBatchBegin();
  runLateWrite();
  mgpuStreamPush(pushed);
  EXPECT_EQ(seenOn(nullptr), latest);
  expectError(mgpuBatchEnd, MGPU_ERROR_INVALID_ARGUMENT,
              {"since it pushed a stream"});
  mgpuStreamPop();
  mgpuBatchEnd();
}

TEST_F(Batch, ACaptureTakesAllItsWork) {
  skipOnHip("graphs");
  mgpuGraphBegin();
  mgpuBatchBegin();
  for (int i = 0; i < 3; ++i)
    run(kernel("add"), word, 1u, 1u);
  mgpuBatchEnd();
  MgpuGraph graph = mgpuGraphEnd();
  EXPECT_EQ(seenNow(), latest);
  EXPECT_EQ(seenOn(mgpuGraphLaunch(graph, mgpuStreamCreate())), latest + 3);
}

} // namespace
} // namespace mgpu::test
