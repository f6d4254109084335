// The one order that mgpu adds between streams: a pageable upload precedes the
// same thread's later work, unless a kernel is unfinished ahead of it.

#include "Unit/Contract/OrderFixture.h"

#include <chrono>
#include <thread>

using namespace mgpu::test;

namespace {

class Upload : public OrderFixture {
protected:
  /// A late upload shows in only some of the simulator's orders.
  static constexpr int rounds = 16;

  void upload(MgpuStream stream) {
    uint32_t value = ++latest;
    mgpuMemcpy(word, &value, sizeof value, stream);
  }

  /// Checks that `queue` does not make an earlier upload run.
  template <typename Queue>
  void expectPassesUpload(Queue queue) {
    MgpuStream stream = mgpuStreamCreate();
    int passed = 0;
    for (int round = 0; round < rounds; ++round) {
      upload(stream);
      queue();
      // The simulator's memory is the host's.
      passed += *word != latest;
      mgpuDeviceSynchronize();
    }
    EXPECT_GT(passed, 0);
  }

  /// Checks that launches do not sit out the 200 ms that they may wait for an
  /// upload.
  void expectUploadsHoldUpNoLaunch(MgpuStream held) {
    MgpuStream other = mgpuStreamCreate();
    auto start = std::chrono::steady_clock::now();
    for (int round = 0; round < rounds; ++round) {
      upload(held);
      launch(other, kernel("empty"));
      mgpuStreamSynchronize(other);
    }
    EXPECT_LT(std::chrono::steady_clock::now() - start,
              rounds * std::chrono::milliseconds(100));
    EXPECT_TRUE(isBusy(held));
    openGate();
    EXPECT_EQ(seenOn(held), latest);
  }
};

TEST_F(Upload, BehindAKernelHoldsUpNoOtherStream) {
  MgpuStream held = mgpuStreamCreate();
  launchGate(held);
  expectUploadsHoldUpNoLaunch(held);
}

TEST_F(Upload, BehindAnOutsideKernelHoldsUpNoOtherStream) {
  MgpuStream held = mgpuStreamCreate();
  holdAtGate(held);
  expectUploadsHoldUpNoLaunch(held);
}

TEST_F(Upload, DoesNotWaitForAKernelOnAnotherStream) {
  MgpuStream held = mgpuStreamCreate(), stream = mgpuStreamCreate();
  launchGate(held);
  upload(stream);
  EXPECT_EQ(seenOn(mgpuStreamCreate()), latest);
  EXPECT_TRUE(isBusy(held));
}

TEST_F(Upload, KeepsItsOrderOnceAnEventBehindTheKernelWasAwaited) {
  MgpuStream writer = mgpuStreamCreate(), reader = mgpuStreamCreate();
  MgpuEvent event = mgpuEventCreate();
  // More rounds than mgpu would ask the driver in.
  for (int round = 0; round < 300; ++round) {
    launch(writer, delay, 0u);
    mgpuEventRecord(event, writer);
    mgpuEventSynchronize(event);
    upload(writer);
    ASSERT_EQ(seenOn(reader), latest);
  }
}

TEST_F(Upload, KernelsBehindItHoldUpNoOtherStream) {
  MgpuStream held = mgpuStreamCreate();
  upload(held);
  launchGate(held);
  expectRunsBeside(mgpuStreamCreate(), held);
}

TEST_F(Upload, IsPassedByCopiesAndFillsOfOtherBytes) {
  REQUIRE_SIMULATOR();
  MgpuStream other = mgpuStreamCreate();
  uint32_t *elsewhere = deviceWords(3);
  expectPassesUpload([&] {
    mgpuMemset32(elsewhere, 1, 1, other);
    mgpuMemcpy(elsewhere + 1, elsewhere, 4, other);
    mgpuMemcpy(elsewhere + 2, &latest, 4, other);
  });
}

TEST_F(Upload, IsPassedByOtherThreads) {
  REQUIRE_SIMULATOR();
  MgpuStream other = mgpuStreamCreate();
  expectPassesUpload(
      [&] { std::thread([&] { launch(other, kernel("empty")); }).join(); });
}

class UploadBetween
    : public Upload,
      public testing::WithParamInterface<std::tuple<StreamKind, StreamKind>> {
protected:
  /// Checks the word after an upload and `queue`, which adds `added` to it.
  template <typename Queue>
  void expectBehindUpload(const char *name, uint32_t added, Queue queue) {
    for (int round = 0; round < rounds; ++round) {
      upload(writer);
      queue();
      mgpuStreamSynchronize(reader);
      mgpuStreamSynchronize(writer);
      ASSERT_EQ(seenNow(), latest += added) << name;
    }
  }

  MgpuStream writer = nullptr, reader = nullptr;
};

TEST_P(UploadBetween, PrecedesLaunchesCopiesAndFills) {
  writer = makeStream(std::get<0>(GetParam()));
  reader = makeStream(std::get<1>(GetParam()));
  expectBehindUpload("launch", 7,
                     [&] { launch(reader, kernel("add"), word, 7u, 1u); });
  expectBehindUpload("fill", 7,
                     [&] { mgpuMemset32(word, latest + 7, 1, reader); });
  expectBehindUpload("upload", 0, [&] { upload(reader); });
  expectBehindUpload("download", 0, [&] { EXPECT_EQ(seenOn(reader), latest); });
}

INSTANTIATE_TEST_SUITE_P(
    , UploadBetween, testing::Combine(allStreamKinds, allStreamKinds),
    [](const auto &info) {
      return testing::PrintToString(std::get<0>(info.param)) + "And" +
             testing::PrintToString(std::get<1>(info.param));
    });

} // namespace
