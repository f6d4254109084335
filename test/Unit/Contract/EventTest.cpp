// Events, and the streams that compiled code passes in their place.

#include "Unit/Contract/OrderFixture.h"

#include <algorithm>
#include <set>
#include <thread>

using namespace mgpu::test;

namespace {

class Event : public OrderFixture {
protected:
  static MgpuEvent recordOn(MgpuStream stream) {
    MgpuEvent event = mgpuEventCreate();
    mgpuEventRecord(event, stream);
    return event;
  }

  static MgpuStream streamOnDevice(int device) {
    mgpuSetDefaultDevice(device);
    MgpuStream stream = mgpuStreamCreate();
    mgpuSetDefaultDevice(0);
    return stream;
  }

  /// Takes and records enough events that any destroyed earlier may be reused.
  static std::vector<MgpuEvent> churn(MgpuStream idle, size_t count = 200) {
    std::vector<MgpuEvent> events(count);
    for (MgpuEvent &event : events)
      mgpuEventDestroy(event = recordOn(idle));
    return events;
  }
};

TEST_F(Event, IsTheDriversOwn) {
  MgpuStream stream = mgpuStreamCreate();
  writeLate(stream);
  EXPECT_CUDA(
      DRIVER(cuEventSynchronize)(static_cast<CUevent>(recordOn(stream))));
  EXPECT_EQ(seenNow(), latest);
}

TEST_F(Event, WaitsCoverWhatOthersRecorded) {
  MgpuStream theirs = makeStream(StreamKind::Foreign);
  MgpuStream ours = mgpuStreamCreate();
  auto event = static_cast<CUevent>(mgpuEventCreate());
  auto recordDirectly = [&] {
    writeLateDirectly(theirs);
    EXPECT_CUDA(DRIVER(cuEventRecord)(event, native(theirs)));
  };
  recordDirectly();
  mgpuEventSynchronize(event);
  EXPECT_EQ(seenNow(), latest);
  recordDirectly();
  mgpuStreamWaitEvent(ours, event);
  EXPECT_EQ(seenOn(ours), latest);
}

TEST_F(Event, DoesNotCoverLaterWork) {
  MgpuStream stream = mgpuStreamCreate(), waiter = mgpuStreamCreate();
  writeLate(stream);
  MgpuEvent event = recordOn(stream);
  holdAtGate(stream);
  launch(stream, kernel("empty"));
  mgpuStreamWaitEvent(waiter, event);
  mgpuStreamSynchronize(waiter);
  mgpuEventSynchronize(event);
  EXPECT_TRUE(isBusy(stream));
}

TEST_F(Event, NeverRecordedIsComplete) {
  MgpuStream held = mgpuStreamCreate(), waiter = mgpuStreamCreate();
  holdAtGate(held);
  MgpuEvent event = mgpuEventCreate();
  mgpuEventSynchronize(event);
  mgpuStreamWaitEvent(waiter, event);
  mgpuStreamSynchronize(waiter);
  EXPECT_TRUE(isBusy(held));
}

TEST_F(Event, AQueuedWaitOutlivesDestroyAndReuse) {
  MgpuStream stream = mgpuStreamCreate(), waiter = mgpuStreamCreate(),
             idle = mgpuStreamCreate();
  // Like an async.execute region, on a thread that has no context.
  std::thread([&] {
    writeLate(stream);
    MgpuEvent event = recordOn(stream);
    mgpuStreamDestroy(stream);
    mgpuStreamWaitEvent(waiter, event);
    mgpuEventDestroy(event);
    churn(idle);
  }).join();
  EXPECT_EQ(seenOn(waiter), latest);
}

TEST_F(Event, ASecondUserOfADestroyedTokenStillWaitsForItsWork) {
  MgpuStream stream = mgpuStreamCreate(), idle = mgpuStreamCreate();
  holdAtGate(stream);
  writeLate(stream);
  MgpuEvent token = recordOn(stream);
  mgpuEventDestroy(token);
  EXPECT_THAT(churn(idle), testing::Not(testing::Contains(token)));
  openGate();
  mgpuEventSynchronize(token);
  EXPECT_EQ(seenNow(), latest);
}

TEST_F(Event, RestsBehind64OthersAndIsThenReused) {
  MgpuStream idle = mgpuStreamCreate();
  MgpuEvent event = recordOn(idle);
  mgpuStreamSynchronize(idle);
  mgpuEventDestroy(event);
  EXPECT_THAT(churn(idle, 64), testing::Not(testing::Contains(event)));
  EXPECT_THAT(churn(idle), testing::Contains(event));
}

TEST_F(Event, DestroyedTwiceIsHandedOutOnce) {
  MgpuEvent event = mgpuEventCreate();
  mgpuEventDestroy(event);
  mgpuEventDestroy(event);
  std::vector<MgpuEvent> events(300);
  std::ranges::generate(events, mgpuEventCreate);
  std::ranges::for_each(events, mgpuEventDestroy);
  std::ranges::generate(events, mgpuEventCreate);
  EXPECT_THAT(events, testing::Contains(event).Times(1));
}

// A late second user of a token must never give the driver a dead handle.
TEST_F(Event, IsNeverGivenBackToTheDriverAndBurstsDoNotAddUp) {
  REQUIRE_SIMULATOR();
  std::vector<MgpuEvent> events(2000);
  for (int burst = 0; burst < 3; ++burst) {
    std::ranges::generate(events, mgpuEventCreate);
    std::ranges::for_each(events, mgpuEventDestroy);
  }
  EXPECT_EQ(simulator()->calls("cuEventDestroy"), 0u);
  EXPECT_LE(simulator()->live(0).events, events.size() + 100);
}

TEST_F(Event, ATimedOneIsNeverReusedAndGoesToTheDriverMuchLater) {
  REQUIRE_SIMULATOR();
  std::set<MgpuEvent> seen;
  for (uint64_t destroyed = 0; destroyed < 300; ++destroyed) {
    MgpuEvent event = mgpuEventCreateTimed();
    ASSERT_TRUE(seen.insert(event).second);
    mgpuEventDestroy(event);
  }
  EXPECT_EQ(simulator()->calls("cuEventDestroy"), 300u - 256);
}

TEST_F(Event, MadeElsewhereIsRecordedWaitedForAndDestroyed) {
  MgpuStream stream = mgpuStreamCreate(), waiter = mgpuStreamCreate();
  MgpuEvent event = foreignEvent();
  expectEventOrders(event, stream, waiter);

  mgpuEventDestroy(event);
  if (simulator()) {
    EXPECT_EQ(simulator()->calls("cuEventDestroy"), 1u);
  }
}

TEST_F(Event, MadeElsewhereCoversNoOtherStream) {
  MgpuStream held = mgpuStreamCreate(), other = mgpuStreamCreate();
  MgpuEvent event = foreignEvent();
  EXPECT_CUDA(
      DRIVER(cuEventRecord)(static_cast<CUevent>(event), native(other)));
  launchGate(held);
  mgpuStreamWaitEvent(other, event);
  mgpuEventSynchronize(event);
  expectRunsBeside(other, held);
}

TEST_F(Event, AStreamInItsPlaceIsNotOfferedToTheDriverOnceItIsKnown) {
  REQUIRE_SIMULATOR();
  MgpuStream token = makeStream(StreamKind::Foreign);
  MgpuStream waiter = mgpuStreamCreate();
  writeLate(token);
  uint64_t waits = simulator()->calls("cuStreamWaitEvent");
  mgpuStreamWaitEvent(waiter, token);
  mgpuEventDestroy(token);
  EXPECT_EQ(seenNow(), latest);
  EXPECT_EQ(simulator()->calls("cuStreamWaitEvent"), waits);
  EXPECT_EQ(simulator()->calls("cuEventDestroy"), 0u);
  EXPECT_EQ(simulator()->calls("cuStreamDestroy"), 0u);
}

TEST_F(Event, RecordRefusesNullAndAStream) {
  MgpuStream stream = mgpuStreamCreate();
  expectError([&] { mgpuEventRecord(nullptr, stream); },
              MGPU_ERROR_INVALID_ARGUMENT, {"event", "null"});
  expectError([&] { mgpuEventRecord(stream, stream); },
              MGPU_ERROR_INVALID_ARGUMENT, {"is a stream"});
}

TEST_F(Event, OrdersAStreamOfAnotherDevice) {
  REQUIRE_TWO_DEVICES();
  MgpuStream near = streamOnDevice(0), far = streamOnDevice(1);
  writeLate(near);
  mgpuStreamWaitEvent(far, recordOn(near));
  EXPECT_EQ(seenOn(far), latest);
  writeLate(near);
  mgpuStreamWaitEvent(far, near);
  EXPECT_EQ(seenOn(far), latest);
}

// A pool thread's default device need not be that of the token it is given.
TEST_F(Event, RecordsAStreamOfAnotherDevice) {
  REQUIRE_TWO_DEVICES();
  MgpuStream stream = mgpuStreamCreate();
  holdAtGate(stream);
  writeLate(stream);
  mgpuSetDefaultDevice(1);
  MgpuEvent event = recordOn(stream);
  EXPECT_TRUE(isBusy(stream));
  openGate();
  mgpuEventSynchronize(event);
  EXPECT_EQ(seenNow(), latest);
}

TEST_F(Event, APooledStreamInItsPlaceDoesNotHoldUpTheHost) {
  MgpuStream token = mgpuStreamCreate(), waiter = mgpuStreamCreate(),
             idle = mgpuStreamCreate();
  holdAtGate(token);
  mgpuStreamWaitEvent(waiter, token);
  mgpuEventSynchronize(idle);
  EXPECT_TRUE(isBusy(waiter));
}

TEST_F(Event, DestroyReturnsAStreamInItsPlaceToThePool) {
  MgpuStream token = mgpuStreamCreate();
  mgpuEventDestroy(token);
  EXPECT_NE(mgpuEventCreate(), token);
  endRestOfStreams();
  EXPECT_THAT(takeStreams(8), testing::Contains(token));
}

class EventOnStream : public Event,
                      public testing::WithParamInterface<StreamKind> {};

TEST_P(EventOnStream, SynchronizeWaitsForTheLatestRecord) {
  MgpuStream stream = makeStream(GetParam());
  MgpuEvent event = recordOn(stream);
  mgpuEventSynchronize(event);
  writeLateDirectly(stream);
  mgpuEventRecord(event, stream);
  mgpuEventSynchronize(event);
  EXPECT_EQ(seenNow(), latest);
}

TEST_P(EventOnStream, WaitHoldsUpTheStreamAndNotTheHost) {
  MgpuStream source = mgpuStreamCreate(), waiter = makeStream(GetParam());
  holdAtGate(source);
  writeLate(source);
  MgpuEvent event = recordOn(source);
  mgpuStreamWaitEvent(waiter, event);
  mgpuEventDestroy(event);
  EXPECT_TRUE(isBusy(waiter));
  openGate();
  EXPECT_EQ(seenDirectlyOn(waiter), latest);
}

TEST_P(EventOnStream, AStreamInItsPlaceIsWaitedForAsAStream) {
  MgpuStream token = makeStream(GetParam()), waiter = mgpuStreamCreate();
  writeLateDirectly(token);
  mgpuStreamWaitEvent(waiter, token);
  mgpuEventDestroy(token);
  EXPECT_EQ(seenOn(waiter), latest);

  writeLateDirectly(token);
  mgpuEventSynchronize(token);
  mgpuEventDestroy(token);
  EXPECT_EQ(seenNow(), latest);
}

TEST_P(EventOnStream, AStreamMayWaitForItself) {
  MgpuStream stream = makeStream(GetParam());
  writeLate(stream);
  mgpuStreamWaitEvent(stream, stream);
  EXPECT_EQ(seenOn(stream), latest);
}

INSTANTIATE_TEST_SUITE_P(, EventOnStream, allStreamKinds,
                         testing::PrintToStringParamName());

} // namespace
