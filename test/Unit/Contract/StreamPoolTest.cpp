// When a stream is handed out again, and when it is shared.

#include "Unit/Contract/OrderFixture.h"

#include <set>

using namespace mgpu::test;
using testing::Contains;
using testing::Not;

namespace {

class StreamPool : public OrderFixture {
protected:
  /// The first streams are never shared, but mgpu may have used a few itself.
  static void expectFirstAreUnshared(const std::vector<MgpuStream> &streams) {
    for (size_t i = 0; i < 120; ++i)
      ASSERT_EQ(std::ranges::count(streams, streams[i]), 1) << i;
  }

  static size_t countDistinct(const std::vector<MgpuStream> &streams) {
    return std::set(streams.begin(), streams.end()).size();
  }
};

TEST_F(StreamPool, SynchronousLaunchesTakeTurnsOnThreeStreams) {
  std::vector<MgpuStream> used(100);
  for (MgpuStream &stream : used) {
    stream = mgpuStreamCreate();
    launch(stream, kernel("add"), word, 1u, 1u);
    mgpuStreamSynchronize(stream);
    mgpuStreamDestroy(stream);
    ASSERT_EQ(seenNow(), ++latest);
  }
  EXPECT_EQ(countDistinct(used), 3u);
}

TEST_F(StreamPool, AStreamRestsUntilTwoOthersAreDestroyed) {
  std::vector<MgpuStream> first = takeStreams(3);
  mgpuStreamDestroy(first[0]);
  mgpuStreamDestroy(first[1]);
  EXPECT_THAT(first, Not(Contains(mgpuStreamCreate())));
  mgpuStreamDestroy(first[2]);
  EXPECT_EQ(mgpuStreamCreate(), first[0]);
}

TEST_F(StreamPool, ASecondDestroyDoesNotGiveAwayANewStream) {
  MgpuStream token = mgpuStreamCreate();
  mgpuStreamDestroy(token);
  MgpuStream held = mgpuStreamCreate();
  mgpuStreamDestroy(token);
  endRestOfStreams();
  std::vector<MgpuStream> later = takeStreams(8);
  EXPECT_THAT(later, Not(Contains(held)));
  EXPECT_EQ(countDistinct(later), later.size());
}

TEST_F(StreamPool, AStreamIsReusedOnlyOnceOutsideWorkOnItHasEnded) {
  MgpuStream stream = mgpuStreamCreate();
  holdAtGate(stream);
  mgpuStreamDestroy(stream);
  endRestOfStreams();
  EXPECT_THAT(takeStreams(8), Not(Contains(stream)));
  openGate();
  waitDirectly(stream);
  EXPECT_THAT(takeStreams(8), Contains(stream));
}

TEST_F(StreamPool, ABusyStreamDoesNotStopTheReuseOfIdleOnes) {
  MgpuStream busy = mgpuStreamCreate();
  launchGate(busy);
  mgpuStreamDestroy(busy);
  std::vector<MgpuStream> used(100);
  for (MgpuStream &stream : used)
    mgpuStreamDestroy(stream = mgpuStreamCreate());
  EXPECT_THAT(used, Not(Contains(busy)));
  EXPECT_LE(countDistinct(used), 8u);
}

TEST_F(StreamPool, KernelsOnTheFirstAndLastOfManyStreamsMeet) {
  std::vector<MgpuStream> all = takeStreams(1000);
  EXPECT_EQ(countDistinct(all), all.size());
  launchGate(all.front());
  expectRunsBeside(all.back(), all.front());
}

TEST_F(StreamPool, ABusyStreamIsNeverShared) {
  if (!simulator() && !onCpu())
    GTEST_SKIP() << "so many waits would fill a GPU's queues";
  MgpuStream held = mgpuStreamCreate();
  MgpuEvent opened = mgpuEventCreate(), done = mgpuEventCreate();
  launchGate(held);
  mgpuEventRecord(opened, held);
  std::set<MgpuStream> all{held};
  while (all.size() < sharingStreams + 50) {
    MgpuStream stream = mgpuStreamCreate();
    ASSERT_TRUE(all.insert(stream).second) << all.size();
    mgpuStreamWaitEvent(stream, opened);
    mgpuEventRecord(done, stream);
  }
}

TEST_F(StreamPool, LeakedStreamsAreSharedFrom1024On) {
  std::vector<MgpuStream> all = takeStreams(3 * sharingStreams);
  EXPECT_LE(countDistinct(all), sharingStreams);
  expectFirstAreUnshared(all);
}

TEST_F(StreamPool, ARecordAloneDoesNotLetOneBeShared) {
  std::vector<MgpuStream> all(300);
  MgpuEvent event = mgpuEventCreate();
  for (MgpuStream &stream : all) {
    stream = mgpuStreamCreate();
    mgpuEventRecord(event, stream);
    mgpuEventSynchronize(event);
  }
  EXPECT_EQ(countDistinct(all), all.size());
}

TEST_F(StreamPool, JoinedOnesAreSharedFrom256On) {
  std::vector<MgpuStream> all(600);
  MgpuStream joiner = mgpuStreamCreate();
  MgpuEvent event = mgpuEventCreate();
  for (MgpuStream &stream : all) {
    stream = mgpuStreamCreate();
    writeNow(stream);
    mgpuEventRecord(event, stream);
    mgpuStreamWaitEvent(joiner, event);
    mgpuEventSynchronize(event);
  }
  all.insert(all.begin(), joiner);
  EXPECT_LE(countDistinct(all), 256u);
  expectFirstAreUnshared(all);
}

// MLIR joins streams so, and never destroys them.
TEST_F(StreamPool, AChainOfLeakedStreamsKeepsItsOrderAndStaysBounded) {
  std::vector<MgpuStream> all(4000);
  MgpuStream previous = mgpuStreamCreate();
  for (size_t i = 0; i < all.size(); ++i, ++latest) {
    MgpuStream next = all[i] = mgpuStreamCreate();
    MgpuEvent event = mgpuEventCreate();
    mgpuEventRecord(event, previous);
    mgpuStreamWaitEvent(next, event);
    mgpuEventDestroy(event);
    launch(previous = next, kernel("add"), word, 1u, 1u);
    // Or else a slow device would leave any number of them busy.
    if (i % 200 == 0)
      mgpuStreamSynchronize(next);
  }
  EXPECT_EQ(seenOn(previous), latest);
  EXPECT_LE(countDistinct(all), sharingStreams);
}

TEST_F(StreamPool, EachDeviceHasItsOwn) {
  REQUIRE_SIMULATOR();
  for (int device : {0, 1}) {
    mgpuSetDefaultDevice(device);
    for (MgpuStream stream : takeStreams(10))
      mgpuStreamDestroy(stream);
  }
  EXPECT_EQ(simulator()->live(1).streams, 10u);
  EXPECT_EQ(simulator()->calls("cuStreamDestroy"), 0u);
}

} // namespace
