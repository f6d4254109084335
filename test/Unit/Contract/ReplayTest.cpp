// The work of batches that becomes graphs.

#include "Unit/Contract/MemoryHelpers.h"
#include "Unit/Contract/OrderFixture.h"

#include <thread>

namespace mgpu::test {
namespace {

class Replay : public OrderFixture {
protected:
  void SetUp() override {
    OrderFixture::SetUp();
    add = kernel("add");
  }

  static uint64_t calls(const char *name) { return simulator()->calls(name); }

  template <typename Work>
  static void synchronously(Work work) {
    MgpuStream stream = mgpuStreamCreate();
    work(stream);
    mgpuStreamSynchronize(stream);
    mgpuStreamDestroy(stream);
  }

  /// Checks that most of a round's launches are replayed, once it has been
  /// repeated. A busy machine may let the clock cut runs short, so one such
  /// round is enough.
  template <typename Round>
  void expectReplayed(uint64_t launchesOfRound, Round round) {
    const bool canCount = simulator() && !onHip();
    bool isReplayed = !canCount;
    for (int tries = 0; tries < 10 || (tries < 2000 && !isReplayed); ++tries) {
      uint64_t before = canCount ? calls("cuLaunchKernel") : 0;
      round();
      isReplayed = isReplayed ||
                   2 * (calls("cuLaunchKernel") - before) < launchesOfRound;
    }
    EXPECT_TRUE(isReplayed);
    EXPECT_EQ(seenNow(), latest);
  }

  void addOnce(uint32_t addend) {
    run(add, word, addend, 1u);
    latest += addend;
  }

  MgpuFunction add = nullptr;
};

TEST_F(Replay, ArgumentsMayChangeOnEachTrip) {
  uint32_t step = 0;
  expectReplayed(200, [&] {
    mgpuBatchBegin();
    for (int i = 0; i < 200; ++i)
      addOnce(++step);
    mgpuBatchEnd();
  });
}

TEST_F(Replay, SoMayBuffersWithNoWaitsBetween) {
  uint32_t *from = word, *to = deviceWords(1);
  expectReplayed(204, [&] {
    mgpuBatchBegin();
    synchronously([&](MgpuStream stream) {
      for (int i = 0; i < 102; ++i, std::swap(from, to)) {
        launch(stream, kernel("copy"), to, from, 1u);
        launch(stream, add, to, 1u, 1u);
      }
    });
    mgpuBatchEnd();
    latest += 102;
  });
}

TEST_F(Replay, AShortRunTakesItsReadbackAlong) {
  uint32_t *pair = deviceWords(2);
  uint32_t trip = 0;
  uint64_t copies = 1;
  expectReplayed(2, [&] {
    uint32_t *slot = pair + ++trip % 2, seen = 0;
    uint64_t before = simulator() && !onHip() ? calls("cuMemcpyAsync") : 0;
    mgpuBatchBegin();
    addOnce(trip);
    run(kernel("copy"), slot, word, 1u);
    synchronously(
        [&](MgpuStream stream) { mgpuMemcpy(&seen, slot, 4, stream); });
    mgpuBatchEnd();
    EXPECT_EQ(seen, latest);
    copies = std::min(
        copies, simulator() && !onHip() ? calls("cuMemcpyAsync") - before : 0);
  });
  EXPECT_EQ(copies, 0u);
}

TEST_F(Replay, FillsCopiesAndTemporariesAreReplayedToo) {
  uint32_t trip = 0;
  expectReplayed(100, [&] {
    mgpuBatchBegin();
    for (int i = 0; i < 100; ++i) {
      uint32_t *temporary = nullptr, at = ++trip % 7;
      synchronously(
          [&](MgpuStream stream) { temporary = deviceWords(8, stream); });
      synchronously([&](MgpuStream stream) {
        mgpuMemset32(temporary + at, trip, 1, stream);
      });
      run(add, temporary + at, 5u, 1u);
      synchronously([&](MgpuStream stream) {
        mgpuMemcpy(word, temporary + at, 4, stream);
      });
      synchronously([&](MgpuStream stream) { mgpuMemFree(temporary, stream); });
    }
    mgpuBatchEnd();
    latest = trip + 5;
  });
}

TEST_F(Replay, AGraphOutlivesNoAllocationOfItsCopies) {
  for (uint32_t round = 1; round < 12; ++round) {
    void *block = onCpu() ? deviceWords(1) : memory::foreignBlock(4);
    for (int i = 0; i < 6; ++i) {
      mgpuBatchBegin();
      synchronously([&](MgpuStream stream) {
        mgpuMemset32(block, ++latest, 1, stream);
        mgpuMemcpy(word, block, 4, stream);
      });
      mgpuBatchEnd();
      ASSERT_EQ(seenNow(), latest);
    }
    mgpuMemFree(block, nullptr);
  }
}

TEST_F(Replay, AFunctionThatIsCalledOftenIsOneGraphInAScopeToo) {
  auto function = [&] {
    mgpuBatchBegin();
    for (uint32_t i = 0; i < 10; ++i)
      addOnce(i);
    mgpuBatchEnd();
  };
  expectReplayed(10, function);
  for (StreamKind kind : streamKinds()) {
    mgpuStreamPush(makeStream(kind));
    expectReplayed(10, function);
    mgpuStreamPop();
  }
}

TEST_F(Replay, ACubinGainsToo) {
  skipUnlessCuda("cubins");
  add = mgpuModuleGetFunction(load(statelessModule().cubinSm90), "add");
  expectReplayed(100, [&] {
    mgpuBatchBegin();
    for (int i = 0; i < 100; ++i)
      addOnce(1);
    mgpuBatchEnd();
  });
}

TEST_F(Replay, WhatNeverRepeatsBuildsNoGraphAndTheCacheIsBounded) {
  skipOnHip("graphs");
  REQUIRE_SIMULATOR();
  uint32_t *block = deviceWords(1000);
  auto fillBoth = [&](size_t count) {
    mgpuBatchBegin();
    synchronously([&](MgpuStream stream) {
      for (int i = 0; i < 2; ++i)
        mgpuMemset32(block, 1, count, stream);
    });
    mgpuBatchEnd();
  };
  for (size_t count = 1; count <= 200; ++count)
    fillBoth(count);
  EXPECT_EQ(calls("cuGraphCreate"), 0u);
  for (size_t count = 1; count <= 1000 && calls("cuGraphCreate") < 100; ++count)
    for (int i = 0; i < 5; ++i)
      fillBoth(count);
  EXPECT_EQ(calls("cuGraphCreate"), 100u);
  // Each is a draft and its executable.
  EXPECT_EQ(simulator()->live(allDevices).graphs, 2 * 64u);
  mgpuMemTrim();
  EXPECT_EQ(simulator()->live(allDevices).graphs, 0u);
}

TEST_F(Replay, AGraphThatFailsCostsNoLaunch) {
  skipOnHip("graphs");
  REQUIRE_SIMULATOR();
  for (const char *call : {"cuGraphInstantiateWithFlags",
                           "cuGraphExecKernelNodeSetParams", "cuGraphLaunch"}) {
    simulator()->failCall(call, 1, CUDA_ERROR_OUT_OF_MEMORY);
    mgpuBatchBegin();
    for (uint32_t trip = 0; trip < 100'000 && !simulator()->failedCall();
         ++trip)
      addOnce(trip);
    mgpuBatchEnd();
    EXPECT_STREQ(simulator()->failedCall(), call);
    EXPECT_EQ(seenNow(), latest);
  }
}

TEST_F(Replay, ALaunchThatTheHostWorksBesideIsNotHeldForLong) {
  REQUIRE_SIMULATOR();
  skipOnHip("counts of launches");
  bool wasIssuedAtOnce = false;
  for (int trip = 0; trip < 100; ++trip) {
    mgpuBatchBegin();
    synchronously([&](MgpuStream stream) {
      uint64_t before = calls("cuLaunchKernel");
      launch(stream, kernel("empty"));
      wasIssuedAtOnce = calls("cuLaunchKernel") != before;
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    });
    mgpuBatchEnd();
  }
  EXPECT_TRUE(wasIssuedAtOnce);
}

} // namespace
} // namespace mgpu::test
