// MGPU_SYNC=deferred: which waits return at once, and what is replayed.

#include "MemoryHelpers.h"
#include "OrderFixture.h"
#include "Support/View.h"

#include <sys/mman.h>
#include <thread>

using namespace mgpu::test;

namespace {

class Deferred : public OrderFixture {
protected:
  void SetUp() override {
    setenv("MGPU_SYNC", "deferred", /*overwrite=*/1);
    OrderFixture::SetUp();
    add = kernel("add");
    stream = mgpuStreamCreate();
  }

  /// Whether the stream is still at a slow kernel after `work` and a wait.
  template <typename Work>
  bool isPassed(Work work) {
    // A busy machine may hold up this thread for as long as the kernel takes.
    for (uint32_t microseconds : {50'000, 400'000}) {
      mgpuDeviceSynchronize();
      launch(stream, delay, microseconds);
      work();
      mgpuStreamSynchronize(stream);
      // The driver may be given the work only after a while.
      std::this_thread::sleep_for(std::chrono::microseconds(microseconds / 10));
      if (isBusy(stream))
        return true;
    }
    return false;
  }

  void addOften(uint32_t count, uint32_t addend = 1) {
    for (uint32_t i = 0; i < count; ++i)
      run(add, word, addend, 1u);
    latest += count * addend;
  }

  MgpuFunction add = nullptr;
  MgpuStream stream = nullptr;
};

TEST_F(Deferred, AWaitForDeviceWorkReturnsAtOnceAndKeepsTheOrder) {
  skipOnHip("kernels that are known to be self-contained");
  for (StreamKind kind : streamKinds()) {
    EXPECT_TRUE(isPassed([&] {
      mgpuMemset32(word, ++latest, 1, stream);
      mgpuMemFree(deviceWords(1), nullptr);
      launch(stream, add, word, 0u, 1u);
    }));
    EXPECT_EQ(seenOn(makeStream(kind)), latest);
  }
}

TEST_F(Deferred, SoDoesAWaitForAnEvent) {
  skipOnHip("kernels that are known to be self-contained");
  MgpuStream other = mgpuStreamCreate();
  MgpuEvent event = mgpuEventCreate();
  launch(stream, delay, 500'000u);
  writeLate(stream);
  mgpuEventRecord(event, stream);
  mgpuEventSynchronize(event);
  EXPECT_TRUE(isBusy(stream));
  EXPECT_EQ(seenOn(other), latest);
}

TEST_F(Deferred, AFreeIsOrderedBehindOutsideWork) {
  for (StreamKind kind : streamKinds()) {
    uint32_t *block = deviceWords(1);
    writeLateDirectly(makeStream(kind));
    mgpuMemFree(block, stream);
    EXPECT_EQ(seenOn(mgpuStreamCreate()), latest) << kind;
  }
}

TEST_F(Deferred, ADeviceWaitIsReal) {
  writeLate(stream);
  mgpuStreamSynchronize(stream);
  mgpuDeviceSynchronize();
  EXPECT_EQ(seenNow(), latest);
}

TEST_F(Deferred, AWaitIsRealBehindAKernelThatIsGivenLowHostMemory) {
  skipOnHip("kernels that are known to be self-contained");
  // Where MAP_32BIT puts it, and where only a program's own choice does.
  for (uintptr_t address : {0x5000'0000, 0x20'0000}) {
    void *wanted = reinterpret_cast<void *>(address);
    auto passIt = [&] { launch(stream, add, wanted, 0u, /*count=*/0u); };
    EXPECT_TRUE(isPassed(passIt)) << "it is only a number so far";
    ASSERT_EQ(mmap(wanted, 1, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0),
              wanted);
    EXPECT_FALSE(isPassed(passIt));
  }
}

TEST_F(Deferred, AWaitIsRealWhileOthersCanSeeAnyMemory) {
  skipOnHip("kernels that are known to be self-contained");
  auto touchOnlyTheDevice = [&] { launch(stream, add, word, 0u, 1u); };
  for (void *(*allocate)() :
       {+[] { return mgpuMemAllocHost(4); },
        +[] { return mgpuMemAllocExportable(4); },
        +[] { return mgpuMemAlloc(4, nullptr, /*hostShared=*/1); }}) {
    void *block = allocate();
    EXPECT_FALSE(isPassed(touchOnlyTheDevice));
    mgpuMemFree(block, nullptr);
  }
  uint32_t registered = 0;
  mgpuMemHostRegister(&registered, 4);
  EXPECT_FALSE(isPassed(touchOnlyTheDevice));
  mgpuMemHostUnregister(&registered);
  EXPECT_TRUE(isPassed(touchOnlyTheDevice));
}

TEST_F(Deferred, AWaitIsRealBehindAKernelThatPrintsPollsOrFollowsAPointer) {
  MgpuFunction hello = mgpuModuleGetFunction(loadHello(), "hello");
  EXPECT_FALSE(isPassed([&] { launch(stream, hello, 1u); }));
  EXPECT_FALSE(isPassed([&] { launch(stream, kernel("wait_for"), word); }));
  uint32_t *slot = deviceWords(2);
  mgpuMemcpy(slot, &word, sizeof word, stream);
  EXPECT_FALSE(
      isPassed([&] { launch(stream, kernel("store_through"), slot, 1u); }));
}

TEST_F(Deferred, AWaitIsRealBehindMemoryOrAStreamThatIsNotOurs) {
  void *foreign =
      onCpu() ? behindTheScenes(deviceWords(1)) : memory::foreignBlock(4);
  EXPECT_FALSE(isPassed([&] { launch(stream, fill, foreign, 1u, 1u); }));
  EXPECT_FALSE(isPassed([&] { mgpuMemcpy(foreign, word, 4, stream); }));
  writeLateDirectly(nullptr);
  mgpuStreamWaitEvent(stream, nullptr);
  mgpuStreamSynchronize(stream);
  EXPECT_EQ(seenNow(), latest);
  writeLate(nullptr);
  mgpuStreamSynchronize(nullptr);
  EXPECT_EQ(seenNow(), latest);
}

TEST_F(Deferred, AWaitIsRealBehindAnImageThatCannotBeRead) {
  skipUnlessCuda("cubins");
  MgpuFunction opaque =
      mgpuModuleGetFunction(load(statelessModule().cubinSm90), "fill");
  EXPECT_FALSE(isPassed([&] { launch(stream, opaque, word, 1u, 1u); }));
}

TEST_F(Deferred, AWaitIsRealIfItsStreamWaitsForVisibleWork) {
  auto *pinned = static_cast<uint32_t *>(mgpuMemAllocHost(4));
  MgpuStream other = mgpuStreamCreate();
  writeLate(other);
  mgpuMemcpy(pinned, word, 4, other);
  mgpuStreamWaitEvent(stream, other);
  mgpuStreamSynchronize(stream);
  EXPECT_EQ(*pinned, latest);
}

TEST_F(Deferred, AWaitIsRealOnceATensorMapLeadsOutside) {
  skipUnlessCuda("tensor maps");
  auto *tensor = memory::foreignBlock(256);
  const int64_t box = 8;
  mgpuTensorMapEncodeTiledMemref(1, Descriptors(tensor, View::dense({64})), 2,
                                 0, 0, 0, 0, &box);
  EXPECT_FALSE(isPassed([] {}));
}

TEST_F(Deferred, OutsideCodeMayUseAStreamAfterADeviceWait) {
  writeLate(stream);
  mgpuStreamSynchronize(stream);
  mgpuDeviceSynchronize();
  writeLateDirectly(stream);
  mgpuStreamSynchronize(stream);
  EXPECT_EQ(seenOn(mgpuStreamCreate()), latest);
}

TEST_F(Deferred, TheOrderHoldsAcrossDevices) {
  skipOnHip("kernels that are known to be self-contained");
  REQUIRE_TWO_DEVICES();
  mgpuSetDefaultDevice(1);
  MgpuStream far = mgpuStreamCreate();
  EXPECT_TRUE(isPassed([&] { writeLate(stream); }));
  EXPECT_EQ(seenOn(far), latest);
}

TEST_F(Deferred, RepeatsBehindAKernelThatPollsHoldUpNoOtherStream) {
  uint32_t *flag = deviceWords(1);
  mgpuMemset32(flag, 0, 1, stream);
  mgpuDeviceSynchronize();
  MgpuStream other = mgpuStreamCreate();
  launch(stream, kernel("wait_for"), flag);
  for (MgpuStream each : {stream, other})
    for (int i = 0; i < 300; ++i)
      launch(each, kernel("empty"));
  launch(other, fill, flag, 1u, 1u);
  EXPECT_EQ(download(flag, 1, stream), Words{1});
}

TEST_F(Deferred, KernelsThatWaitForEachOtherStillMeet) {
  uint32_t *words = deviceWords(3);
  mgpuMemset32(words, 0, 3, stream);
  mgpuStreamSynchronize(stream);
  launch(stream, kernel("meet"), words, words + 1);
  launch(mgpuStreamCreate(), kernel("meet"), words, words + 2);
  mgpuDeviceSynchronize();
  EXPECT_EQ(download(words, 3, stream), (Words{2, 1, 1}));
}

TEST_F(Deferred, AFaultThatNobodyWaitedForEndsTheProcessWithAMessage) {
  skipOnHip("kernels that are known to be self-contained");
  auto faultLate = [&] {
    launch(stream, delay, 100'000u);
    launch(stream, fill, nullptr, 1u, 1u);
    mgpuStreamSynchronize(stream);
    std::exit(0);
  };
  EXPECT_EXIT(faultLate(), testing::ExitedWithCode(1),
              "error in exit: a kernel faulted.*'fill'");
}

TEST_F(Deferred, QueuedWorkIsBounded) {
  skipOnHip("kernels that are known to be self-contained");
  REQUIRE_SIMULATOR();
  uint64_t before = simulator()->calls("cuStreamSynchronize");
  addOften(40'000);
  EXPECT_EQ(simulator()->calls("cuStreamSynchronize") - before, 2u);
  EXPECT_EQ(seenOn(stream), latest);
}

TEST_F(Deferred, RepeatedLaunchesBecomeGraphs) {
  skipOnHip("graphs");
  REQUIRE_SIMULATOR();
  // A busy machine may let the clock cut a run short, so this counts no others.
  for (int tries = 0; tries < 1000 && simulator()->calls("cuGraphLaunch") < 5;
       ++tries)
    for (uint32_t i = 0; i < 300; ++i)
      addOften(1, 1 + i % 3);
  EXPECT_GE(simulator()->calls("cuGraphLaunch"), 5u);
  EXPECT_EQ(seenOn(stream), latest);
}

TEST_F(Deferred, ARunMayChangeBreakOffOrLoseItsModuleAnywhere) {
  for (uint32_t length = 120; length < 330; length += 13) {
    addOften(length);
    addOften(1, 1000);
    addOften(length, length);
    EXPECT_EQ(seenOn(stream), latest);

    MgpuModule module = loadBump();
    for (uint32_t i = 0; i < length; ++i)
      run(mgpuModuleGetFunction(module, "bump"), word);
    mgpuModuleUnload(module);
    mgpuMemTrim();
    EXPECT_EQ(seenOn(stream), latest = 41 + length);
  }
}

TEST_F(Deferred, HeldBackLaunchesRunWithoutAFurtherCall) {
  addOften(150);
  auto isDone = [&] {
    if (onCpu())
      return std::atomic_ref(*behindTheScenes(word)) == latest;
    EXPECT_CUDA(DRIVER(cuCtxSynchronize)());
    return seenNow() == latest;
  };
  for (int tries = 0; tries < 5000 && !isDone(); ++tries)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  EXPECT_TRUE(isDone());
}

} // namespace
