// Barriers: the calls that order all later work behind all earlier work, mostly
// without making the host wait.

#include "Unit/Contract/OrderFixture.h"

#include <functional>

using namespace mgpu::test;

namespace {

enum class Call { Free, Load, Unload };

std::ostream &operator<<(std::ostream &out, Call call) {
  constexpr const char *names[] = {"Free", "Load", "Unload"};
  return out << names[static_cast<int>(call)];
}

const auto allCalls = testing::Values(Call::Free, Call::Load, Call::Unload);

class Barrier : public OrderFixture {
protected:
  void SetUp() override {
    OrderFixture::SetUp();
    // Made now, so that each barrier below is one call.
    for (int i = 0; i < 8; ++i) {
      blocks.push_back(deviceWords(1));
      modules.push_back(loadStateless());
    }
  }

  void barrier(Call call = Call::Free) {
    if (call == Call::Free)
      mgpuMemFree(blocks.at(used++), /*stream=*/nullptr);
    else if (call == Call::Unload)
      mgpuModuleUnload(modules.at(used++));
    else
      loadStateless();
  }

  /// Copies a new value for the word from pageable memory.
  void uploadLate(MgpuStream stream) {
    launch(stream, delay, lateMicroseconds);
    uint32_t value = ++latest;
    mgpuMemcpy(word, &value, sizeof value, stream);
  }

  static uint64_t orderingCalls() {
    uint64_t sum = 0;
    for (const char *name :
         {"cuEventCreate", "cuEventRecord", "cuEventQuery",
          "cuEventSynchronize", "cuStreamWaitEvent", "cuStreamQuery",
          "cuStreamSynchronize", "cuCtxSynchronize"})
      sum += simulator()->calls(name);
    return sum;
  }

private:
  std::vector<void *> blocks;
  std::vector<MgpuModule> modules;
  size_t used = 0;
};

TEST_F(Barrier, HoldsBackEveryKindOfWork) {
  MgpuStream first = mgpuStreamCreate(), second = mgpuStreamCreate();
  MgpuEvent event = mgpuEventCreate();
  uint32_t *scratch = deviceWords(2);
  const std::pair<const char *, std::function<void()>> kinds[] = {
      {"launch", [&] { launch(second, kernel("empty")); }},
      {"fill", [&] { mgpuMemset32(scratch, 0, 1, second); }},
      {"copy", [&] { mgpuMemcpy(scratch, scratch + 1, 4, second); }},
      {"upload", [&] { mgpuMemcpy(scratch, &latest, 4, second); }},
      {"record", [&] { mgpuEventRecord(event, second); }},
      {"allocate", [&] { deviceWords(1, second); }},
      {"synchronize", [&] { mgpuStreamSynchronize(second); }}};
  for (const auto &[name, queue] : kinds) {
    writeLate(first);
    barrier();
    queue();
    EXPECT_EQ(seenDirectlyOn(second), latest) << name;
  }
}

TEST_F(Barrier, CoversEveryBusyStreamEvenADestroyedOne) {
  for (int slow = 0; slow < 3; ++slow) {
    MgpuStream reader = mgpuStreamCreate();
    for (int i = 0; i < 3; ++i) {
      MgpuStream stream = mgpuStreamCreate();
      if (i == slow)
        writeLate(stream);
      launch(stream, kernel("empty"));
      mgpuStreamDestroy(stream);
    }
    barrier();
    EXPECT_EQ(seenOn(reader), latest) << slow;
  }
}

TEST_F(Barrier, CoversWorkOnAStreamThatWasAlreadyDestroyed) {
  MgpuStream stale = mgpuStreamCreate(), reader = mgpuStreamCreate();
  mgpuStreamDestroy(stale);
  barrier();
  writeLate(stale);
  barrier();
  EXPECT_EQ(seenOn(reader), latest);
}

TEST_F(Barrier, StillHoldsAfterAnotherStreamHasPassedIt) {
  MgpuStream writer = mgpuStreamCreate();
  writeLate(writer);
  barrier();
  launch(mgpuStreamCreate(), kernel("empty"));
  barrier();
  EXPECT_EQ(seenOn(mgpuStreamCreate()), latest);
}

TEST_F(Barrier, ReachesAcrossDevices) {
  REQUIRE_TWO_DEVICES();
  MgpuStream near = mgpuStreamCreate();
  mgpuSetDefaultDevice(1);
  MgpuStream far = mgpuStreamCreate();
  writeLate(near);
  barrier();
  EXPECT_EQ(seenOn(far), latest);
}

TEST_F(Barrier, LetsLaterWorkRunSideBySide) {
  MgpuStream first = mgpuStreamCreate(), second = mgpuStreamCreate();
  uint32_t *data = deviceWords(3);
  mgpuMemset32(data, 0, 3, first);
  barrier();
  // Each kernel ends only once the other has started.
  launch(first, kernel("meet"), data, data + 1);
  launch(second, kernel("meet"), data, data + 2);
  mgpuDeviceSynchronize();
  EXPECT_EQ(download(data, 3, first), (Words{2, 1, 1}));
}

TEST_F(Barrier, AnUploadDoesNotWaitForOtherForeignStreams) {
  MgpuStream first = makeStream(StreamKind::Foreign);
  MgpuStream second = makeStream(StreamKind::Foreign);
  uint32_t *data = deviceWords(3);
  mgpuMemset32(data, 0, 3, first);
  mgpuDeviceSynchronize();
  launch(first, kernel("meet"), data, data + 1);
  mgpuMemcpy(word, &latest, 4, second);
  launch(second, kernel("meet"), data, data + 2);
  mgpuDeviceSynchronize();
  EXPECT_EQ(download(data, 3, first), (Words{2, 1, 1}));
}

TEST_F(Barrier, LeavesWorkThatOthersQueueToThem) {
  MgpuStream theirs = makeStream(StreamKind::Foreign);
  MgpuStream ours = mgpuStreamCreate();
  writeLate(theirs);
  holdAtGate(theirs);
  barrier();
  EXPECT_EQ(seenOn(ours), latest);
  EXPECT_TRUE(isBusy(theirs));
}

TEST_F(Barrier, ABlockForANullStreamIsReadyForEverything) {
  writeLate(mgpuStreamCreate());
  barrier();
  deviceWords(1, /*stream=*/nullptr);
  EXPECT_EQ(seenNow(), latest);
}

TEST_F(Barrier, UnregisterAlwaysMakesTheHostWait) {
  uint32_t host = 0;
  // The first of the two ends no pin, so the driver does not wait for it.
  mgpuMemHostRegister(&host, sizeof host);
  mgpuMemHostRegister(&host, sizeof host);
  for (StreamKind kind :
       {StreamKind::Pooled, onCpu() ? StreamKind::Null : StreamKind::Foreign}) {
    MgpuStream stream = makeStream(kind);
    launch(stream, delay, lateMicroseconds);
    mgpuMemset32(word, ++latest, 1, stream);
    mgpuMemHostUnregister(&host);
    EXPECT_EQ(seenNow(), latest) << kind;
  }
}

TEST_F(Barrier, TheHostStopsWaitingOnceItsMemoryIsGone) {
  MgpuStream stream = mgpuStreamCreate();
  uint32_t host = 0, *managed = sharedWords(1);
  mgpuMemHostRegister(&host, sizeof host);
  launch(stream, kernel("copy"), &host, managed, 1u);
  mgpuMemHostUnregister(&host);
  mgpuMemFree(managed, stream);
  mgpuDeviceSynchronize();
  holdAtGate(stream);
  writeLate(stream);
  barrier();
  EXPECT_TRUE(isBusy(stream));
}

TEST_F(Barrier, AroundEverySynchronousLaunchAddsNoDriverCall) {
  REQUIRE_SIMULATOR();
  uint64_t before = orderingCalls();
  for (int i = 0; i < 10; ++i) {
    MgpuModule module = loadStateless();
    MgpuStream stream = mgpuStreamCreate();
    launch(stream, mgpuModuleGetFunction(module, "add"), word, 1u, 1u);
    mgpuModuleUnload(module);
    mgpuStreamSynchronize(stream);
    mgpuStreamDestroy(stream);
  }
  EXPECT_EQ(orderingCalls() - before, 10u);
  EXPECT_EQ(seenNow(), latest + 10);
}

class BarrierCall : public Barrier, public testing::WithParamInterface<Call> {
protected:
  /// Checks that the barrier returns only once `write` has reached `host`.
  template <typename Write>
  void expectHostWaits(const uint32_t *host, Write write) {
    for (StreamKind kind : streamKinds()) {
      MgpuStream stream = makeStream(kind);
      writeLate(stream);
      write(stream);
      barrier(GetParam());
      EXPECT_EQ(*host, latest) << kind;
    }
  }
};

TEST_P(BarrierCall, CostsNoDriverCallWhileOneStreamIsBusy) {
  REQUIRE_SIMULATOR();
  MgpuStream finished = mgpuStreamCreate(), stream = mgpuStreamCreate();
  launch(finished, kernel("empty"));
  mgpuStreamSynchronize(finished);
  uint64_t before = orderingCalls();
  for (int i = 0; i < 8; ++i) {
    launch(stream, fill, deviceWords(1, stream), 0u, 1u);
    uint64_t all = simulator()->calls(nullptr);
    barrier(GetParam());
    EXPECT_EQ(simulator()->calls(nullptr), all);
  }
  EXPECT_EQ(orderingCalls(), before);
}

TEST_P(BarrierCall, TheHostDoesNotWaitForWorkOnDeviceMemory) {
  MgpuStream first = mgpuStreamCreate(), second = mgpuStreamCreate();
  uint32_t *scratch = deviceWords(1);
  holdAtGate(first);
  writeLate(first);
  mgpuMemset32(scratch, 0, 1, first);
  mgpuMemcpy(scratch, word, 4, first);
  barrier(GetParam());
  launch(second, kernel("empty"));
  EXPECT_TRUE(isBusy(first));
  EXPECT_TRUE(isBusy(second));
}

TEST_P(BarrierCall, TheHostWaitsForAKernelOnManagedMemory) {
  uint32_t *host = sharedWords(1);
  expectHostWaits(
      host, [&](MgpuStream stream) { launch(stream, fill, host, latest, 1u); });
}

TEST_P(BarrierCall, TheHostWaitsForAKernelOnMemoryThatOthersPinned) {
  uint32_t *host = nullptr;
  ASSERT_CUDA(DRIVER(cuMemHostAlloc)(reinterpret_cast<void **>(&host), 4, 0));
  expectHostWaits(
      host, [&](MgpuStream stream) { launch(stream, fill, host, latest, 1u); });
}

TEST_P(BarrierCall, TheHostWaitsForAKernelThatFindsItsMemoryIndirectly) {
  uint32_t value = 0, *host = &value, *slot = deviceWords(2);
  mgpuMemHostRegister(host, sizeof value);
  mgpuMemcpy(slot, &host, sizeof host, /*stream=*/nullptr);
  expectHostWaits(host, [&](MgpuStream stream) {
    launch(stream, kernel("store_through"), slot, latest);
  });
  mgpuMemHostUnregister(host);
}

TEST_P(BarrierCall, TheHostWaitsForAKernelThatPrints) {
  MgpuModule module = loadHello();
  MgpuFunction hello = mgpuModuleGetFunction(module, "hello");
  MgpuStream stream = mgpuStreamCreate();
  writeLateDirectly(stream);
  launch(stream, hello, 1u);
  barrier(GetParam());
  EXPECT_EQ(seenNow(), latest);
}

TEST_P(BarrierCall, TheHostWaitsForCopiesAndFillsOfRegisteredMemory) {
  uint32_t host = 0;
  mgpuMemHostRegister(&host, sizeof host);
  // Kernels would make the host wait by themselves, so there are none.
  MgpuStream stream = mgpuStreamCreate();
  writeLateDirectly(stream);
  mgpuMemcpy(&host, word, sizeof host, stream);
  barrier(GetParam());
  EXPECT_EQ(host, latest);

  writeLateDirectly(stream);
  mgpuMemset32(&host, latest, 1, stream);
  barrier(GetParam());
  EXPECT_EQ(host, latest);
  mgpuMemHostUnregister(&host);
}

INSTANTIATE_TEST_SUITE_P(, BarrierCall, allCalls,
                         testing::PrintToStringParamName());

class BarrierBetween
    : public Barrier,
      public testing::WithParamInterface<std::tuple<StreamKind, StreamKind>> {};

TEST_P(BarrierBetween, LaterWorkRunsBehindEarlierWork) {
  MgpuStream writer = makeStream(std::get<0>(GetParam()));
  MgpuStream reader = makeStream(std::get<1>(GetParam()));
  for (Call call : {Call::Free, Call::Load, Call::Unload}) {
    writeLate(writer);
    barrier(call);
    EXPECT_EQ(seenOn(reader), latest) << call;
  }
}

TEST_P(BarrierBetween, LaterWorkRunsBehindAPageableUpload) {
  MgpuStream writer = makeStream(std::get<0>(GetParam()));
  uploadLate(writer);
  EXPECT_EQ(seenOn(makeStream(std::get<1>(GetParam()))), latest);
}

INSTANTIATE_TEST_SUITE_P(
    , BarrierBetween, testing::Combine(allStreamKinds, allStreamKinds),
    [](const auto &info) {
      return testing::PrintToString(std::get<0>(info.param)) + "And" +
             testing::PrintToString(std::get<1>(info.param));
    });

} // namespace
