// The calls in which stock's host waits for the whole device.

#include "Unit/Contract/OrderFixture.h"

#include <functional>

using namespace mgpu::test;

namespace {

enum class Call { Free, Load, Unload, Unregister, GraphDestroy };

std::ostream &operator<<(std::ostream &out, Call call) {
  constexpr const char *names[] = {"Free", "Load", "Unload", "Unregister",
                                   "GraphDestroy"};
  return out << names[static_cast<int>(call)];
}

const auto allCalls = testing::Values(Call::Free, Call::Load, Call::Unload,
                                      Call::Unregister, Call::GraphDestroy);

class WaitingCall : public OrderFixture,
                    public testing::WithParamInterface<Call> {
protected:
  /// Makes what the call needs. None of the calls reaches the driver's own free
  /// or unload, whose wait would hide a missing one.
  std::function<void()> prepare() {
    if (GetParam() == Call::Free)
      return [block = deviceWords(1)] { mgpuMemFree(block, nullptr); };
    if (GetParam() == Call::Load)
      return loadStateless;
    if (GetParam() == Call::Unload)
      return [module = loadStateless()] { mgpuModuleUnload(module); };
    if (GetParam() == Call::Unregister) {
      static uint32_t host = 0;
      mgpuMemHostRegister(&host, sizeof host);
      mgpuMemHostRegister(&host, sizeof host);
      return [] { mgpuMemHostUnregister(&host); };
    }
    skipOnHip("graphs");
    mgpuGraphBegin();
    run(kernel("empty"));
    return [graph = mgpuGraphEnd()] { mgpuGraphDestroy(graph); };
  }

  void expectWaitsForOutsideWork() {
    for (StreamKind kind : streamKinds()) {
      MgpuStream stream = makeStream(kind);
      auto call = prepare();
      writeLateDirectly(stream);
      call();
      EXPECT_EQ(seenNow(), latest) << kind;
    }
  }
};

TEST_P(WaitingCall, WaitsForOutsideWorkOnAnyStream) {
  expectWaitsForOutsideWork();
}

TEST_P(WaitingCall, WaitsForEveryBusyStreamEvenADestroyedOne) {
  for (int slow = 0; slow < 3; ++slow) {
    auto call = prepare();
    for (int i = 0; i < 3; ++i) {
      MgpuStream stream = mgpuStreamCreate();
      if (i == slow)
        writeLate(stream);
      launch(stream, kernel("empty"));
      mgpuStreamDestroy(stream);
    }
    call();
    EXPECT_EQ(seenNow(), latest) << slow;
  }
}

TEST_P(WaitingCall, AddsNoOrderToLaterWork) {
  MgpuStream first = mgpuStreamCreate();
  auto call = prepare();
  writeNow(first);
  call();
  launchGate(first);
  expectRunsBeside(mgpuStreamCreate(), first);
}

INSTANTIATE_TEST_SUITE_P(, WaitingCall, allCalls,
                         testing::PrintToStringParamName());

/// One without cuCtxRecordEvent.
class WaitingCallOnAnOldDriver : public WaitingCall {
  void SetUp() override {
    REQUIRE_SIMULATOR();
    setenv("MGPU_SIM_DRIVER_VERSION", "12040", /*overwrite=*/1);
    WaitingCall::SetUp();
  }
};

TEST_P(WaitingCallOnAnOldDriver, WaitsForOutsideWorkOnAnyStream) {
  expectWaitsForOutsideWork();
}

INSTANTIATE_TEST_SUITE_P(, WaitingCallOnAnOldDriver, allCalls,
                         testing::PrintToStringParamName());

class Free : public OrderFixture {
protected:
  static MgpuStream streamOfSecondDevice() {
    mgpuSetDefaultDevice(1);
    MgpuStream stream = mgpuStreamCreate();
    mgpuSetDefaultDevice(0);
    return stream;
  }
};

TEST_F(Free, LetsOutsideWorkReadTheBlockBeforeItsNextOwnerWrites) {
  MgpuStream owner = mgpuStreamCreate(), next = mgpuStreamCreate();
  CUfunction copy = ownKernel("copy"), wait = ownKernel("delay");
  for (MgpuStream reader : {owner, makeStream(StreamKind::Foreign)}) {
    uint32_t *block = deviceWords(1, owner);
    mgpuMemset32(block, ++latest, 1, owner);
    mgpuStreamSynchronize(owner);
    launchDirectly(reader, wait, lateMicroseconds);
    launchDirectly(reader, copy, word, block, 1u);
    mgpuMemFree(block, owner);
    ASSERT_EQ(deviceWords(1, next), block);
    mgpuMemset32(block, 0, 1, next);
    mgpuStreamSynchronize(next);
    EXPECT_EQ(seenDirectlyOn(reader), latest);
  }
}

TEST_F(Free, OfADeviceBlockDoesNotWaitForAnotherDevice) {
  REQUIRE_TWO_DEVICES();
  MgpuStream near = mgpuStreamCreate(), far = streamOfSecondDevice();
  uint32_t *block = deviceWords(1, far);
  launchGate(near);
  mgpuMemFree(block, far);
  EXPECT_TRUE(isBusy(near));
}

TEST_F(Free, WaitsForADeviceThatCopiesFromTheBlock) {
  REQUIRE_TWO_DEVICES();
  MgpuStream near = mgpuStreamCreate(), far = streamOfSecondDevice();
  uint32_t *block = deviceWords(1, far);
  mgpuMemset32(block, ++latest, 1, far);
  mgpuStreamSynchronize(far);
  launch(near, delay, lateMicroseconds);
  mgpuMemcpy(word, block, 4, near);
  mgpuMemFree(block, far);
  EXPECT_EQ(seenNow(), latest);
}

TEST_F(Free, OfWhatTheHostSeesWaitsForEveryOpenDevice) {
  REQUIRE_TWO_DEVICES();
  MgpuStream near = mgpuStreamCreate();
  mgpuSetDefaultDevice(1);
  for (void *block : {mgpuMemAllocHost(4), mgpuMemAlloc(4, nullptr, 1)}) {
    writeLateDirectly(near);
    mgpuMemFree(block, nullptr);
    EXPECT_EQ(seenNow(), latest);
  }
  uint32_t host = 0;
  mgpuMemHostRegister(&host, sizeof host);
  writeLateDirectly(near);
  mgpuMemHostUnregister(&host);
  EXPECT_EQ(seenNow(), latest);
}

TEST_F(Free, WaitsThroughTheContextsEvent) {
  REQUIRE_SIMULATOR();
  skipOnHip("cuCtxRecordEvent");
  uint32_t *block = deviceWords(1);
  uint64_t records = simulator()->calls("cuCtxRecordEvent");
  uint64_t slowWaits = simulator()->calls("cuCtxSynchronize");
  mgpuMemFree(block, nullptr);
  EXPECT_EQ(simulator()->calls("cuCtxRecordEvent"), records + 1);
  EXPECT_EQ(simulator()->calls("cuCtxSynchronize"), slowWaits);
}

} // namespace
