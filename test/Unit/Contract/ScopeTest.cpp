// Compiled code that runs on its caller's stream.

#include "OrderFixture.h"

#include <thread>

using namespace mgpu::test;

namespace {

class PushedStream : public OrderFixture,
                     public testing::WithParamInterface<StreamKind> {
protected:
  /// Adds 1 to the word, as async MLIR code would, and does not wait.
  void compiledCode() {
    MgpuStream first = mgpuStreamCreate(), second = mgpuStreamCreate();
    uint32_t *temporary = deviceWords(1, first);
    launch(first, delay, lateMicroseconds);
    mgpuMemcpy(temporary, word, 4, first);
    mgpuStreamWaitEvent(second, first);
    mgpuStreamDestroy(first);
    launch(second, kernel("add"), temporary, 1u, 1u);
    mgpuMemcpy(word, temporary, 4, second);
    mgpuMemFree(temporary, second);
    mgpuStreamDestroy(second);
    ++latest;
  }
};

TEST_P(PushedStream, TakesAllWorkInOrderWithTheCallers) {
  MgpuStream stream = makeStream(GetParam());
  writeLateDirectly(stream);
  mgpuStreamPush(stream);
  EXPECT_EQ(mgpuStreamCreateWithPriority(-1), stream);
  compiledCode();
  mgpuStreamPop();
  EXPECT_EQ(seenDirectlyOn(stream), latest);
  EXPECT_NE(mgpuStreamCreate(), stream);
}

TEST_P(PushedStream, DoesNotMakeTheHostWait) {
  MgpuStream stream = makeStream(GetParam());
  holdAtGate(stream);
  mgpuStreamPush(stream);
  MgpuStream own = mgpuStreamCreate();
  mgpuStreamWaitEvent(own, mgpuStreamCreate());
  mgpuMemset32(word, ++latest, 1, nullptr);
  mgpuStreamDestroy(own);
  mgpuStreamPop();
  openGate();
  EXPECT_EQ(seenDirectlyOn(stream), latest);
}

TEST_P(PushedStream, FreesLoadsAndUnloadsDoNotMakeTheHostWait) {
  MgpuStream stream = makeStream(GetParam());
  holdAtGate(stream);
  mgpuStreamPush(stream);
  MgpuModule module = loadStateless();
  uint32_t *block = deviceWords(1);
  launch(nullptr, mgpuModuleGetFunction(module, "fill"), block, ++latest, 1u);
  mgpuMemcpy(word, block, 4, nullptr);
  mgpuMemFree(block, nullptr);
  mgpuModuleUnload(module);
  EXPECT_EQ(deviceWords(1), block);
  mgpuMemset32(block, 0, 1, nullptr);
  mgpuStreamPop();
  openGate();
  EXPECT_EQ(seenDirectlyOn(stream), latest);
}

TEST_P(PushedStream, AFreedBlockGoesElsewhereOnlyOnceAllWorkHasEnded) {
  MgpuStream stream = makeStream(GetParam());
  MgpuStream busy = mgpuStreamCreate(), other = mgpuStreamCreate();
  uint32_t *block = deviceWords(1);
  launchGate(busy);
  launch(busy, fill, block, 1u, 1u);
  mgpuStreamPush(stream);
  mgpuMemFree(block, nullptr);
  mgpuStreamPop();
  EXPECT_NE(deviceWords(1, other), block);
  openGate();
  mgpuDeviceSynchronize();
  EXPECT_EQ(deviceWords(1, other), block);
}

TEST_P(PushedStream, AFreedBlockGoesElsewhereOnlyBehindTheCallersWork) {
  MgpuStream stream = makeStream(GetParam()), other = mgpuStreamCreate();
  uint32_t *block = deviceWords(1);
  holdAtGate(stream);
  mgpuStreamPush(stream);
  mgpuMemFree(block, nullptr);
  mgpuStreamPop();
  EXPECT_NE(deviceWords(1, other), block);
  mgpuStreamPush(other);
  EXPECT_NE(deviceWords(1), block);
  mgpuStreamPop();
}

TEST_P(PushedStream, TheHostDoesNotGetAFreedBlockThatIsStillInUse) {
  MgpuStream stream = makeStream(GetParam());
  mgpuStreamPush(stream);
  uint32_t *block = sharedWords(1);
  launch(nullptr, delay, lateMicroseconds);
  launch(nullptr, fill, block, 1u, 1u);
  mgpuMemFree(block, nullptr);
  uint32_t *next = sharedWords(1);
  *next = 2;
  mgpuStreamPop();
  mgpuDeviceSynchronize();
  EXPECT_EQ(*next, 2u);
}

TEST_P(PushedStream, OrdersTheThreadsOfAsyncExecuteAndNoOthers) {
  MgpuStream stream = makeStream(GetParam());
  writeLateDirectly(stream);
  mgpuStreamPush(stream);
  std::jthread([&] { EXPECT_NE(mgpuStreamCreate(), stream); }).join();
  std::jthread([&] {
    pthread_setname_np(pthread_self(), "llvm-worker-0");
    compiledCode();
  }).join();
  mgpuStreamPop();
  EXPECT_EQ(seenDirectlyOn(stream), latest);
}

TEST_P(PushedStream, OrdersTheWorkOfAnotherDevice) {
  REQUIRE_TWO_DEVICES();
  MgpuStream stream = makeStream(GetParam());
  writeLateDirectly(stream);
  mgpuStreamPush(stream);
  mgpuSetDefaultDevice(1);
  compiledCode();
  mgpuStreamPop();
  EXPECT_EQ(mgpuGetDeviceInfo(MGPU_THREAD_DEVICE)->ordinal, 0);
  EXPECT_EQ(seenDirectlyOn(stream), latest);
}

INSTANTIATE_TEST_SUITE_P(, PushedStream, allStreamKinds,
                         testing::PrintToStringParamName());

TEST(Scopes, NestAndFollowTheirStreamsDevice) {
  MgpuStream outer = mgpuStreamCreate();
  int last = mgpuGetDeviceCount() - 1;
  mgpuSetDefaultDevice(last);
  MgpuStream inner = mgpuStreamCreate();
  mgpuStreamPush(outer);
  mgpuStreamPush(inner);
  EXPECT_EQ(mgpuStreamCreate(), inner);
  mgpuStreamPop();
  EXPECT_EQ(mgpuStreamCreate(), outer);
  EXPECT_EQ(mgpuMemFindBlock(deviceWords(1))->device, 0);
  mgpuStreamPop();
  EXPECT_EQ(mgpuMemFindBlock(deviceWords(1))->device, last);
  expectError(mgpuStreamPop, MGPU_ERROR_INVALID_ARGUMENT, {"pushed no stream"});
}

TEST(Scopes, TakeAsyncExecuteToTheirDevice) {
  REQUIRE_TWO_DEVICES();
  mgpuSetDefaultDevice(1);
  mgpuStreamPush(mgpuStreamCreate());
  std::jthread([] {
    EXPECT_EQ(mgpuGetDeviceInfo(MGPU_THREAD_DEVICE)->ordinal, 0);
    pthread_setname_np(pthread_self(), "llvm-worker-0");
    EXPECT_EQ(mgpuMemFindBlock(deviceWords(1, mgpuStreamCreate()))->device, 1);
  }).join();
}

TEST(Scopes, KeepTheOrderOfANullStreamOnAnotherDevice) {
  REQUIRE_TWO_DEVICES();
  MgpuStream stream = mgpuStreamCreate();
  uint32_t *near = deviceWords(1);
  mgpuSetDefaultDevice(1);
  uint32_t *far = deviceWords(1);
  launch(stream, kernel("delay"), 20'000u);
  launch(stream, kernel("fill"), near, 3u, 1u);
  mgpuMemcpy(far, near, 4, stream);
  mgpuStreamPush(stream);
  EXPECT_EQ(download(far, 1, nullptr), Words{3});
  mgpuMemset32(far, 4, 1, nullptr);
  mgpuSetDefaultDevice(1);
  launch(nullptr, kernel("delay"), 20'000u);
  mgpuMemcpy(near, far, 4, nullptr);
  EXPECT_EQ(download(near, 1, nullptr), Words{4});
  mgpuStreamPop();
  EXPECT_EQ(download(near, 1, stream), Words{4});
}

TEST(Scopes, NullIsTheDefaultStreamOfTheCallersContext) {
  REQUIRE_SIMULATOR();
  CUcontext context = nullptr, after = nullptr;
  ASSERT_CUDA(DRIVER(cuInit)(0));
  ASSERT_CUDA(DRIVER(cuDevicePrimaryCtxRetain)(&context, 1));
  ASSERT_CUDA(DRIVER(cuCtxSetCurrent)(context));
  for (CUstream stream : {CUstream(), CU_STREAM_LEGACY, CU_STREAM_PER_THREAD}) {
    mgpuStreamPush(stream);
    run(kernel("fill"), deviceWords(1), 1u, 1u);
    mgpuStreamPop();
  }
  EXPECT_EQ(simulator()->live(0).contexts, 0u);
  EXPECT_CUDA(DRIVER(cuCtxGetCurrent)(&after));
  EXPECT_EQ(after, context);
}

} // namespace
