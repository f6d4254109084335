// Events, and the streams that compiled code passes in their place.

#include "Unit/Contract/OrderFixture.h"

#include <algorithm>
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

  /// Takes and records enough events that any destroyed earlier are reused.
  static void churn(MgpuStream idle) {
    for (int i = 0; i < 200; ++i)
      mgpuEventDestroy(recordOn(idle));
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
  churn(idle);
  writeLate(stream);
  MgpuEvent token = recordOn(stream);
  mgpuEventDestroy(token);
  EXPECT_NE(recordOn(idle), token);
  mgpuEventSynchronize(token);
  EXPECT_EQ(seenNow(), latest);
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

TEST_F(Event, ABurstIsNotKeptForEver) {
  REQUIRE_SIMULATOR();
  std::vector<MgpuEvent> events(5000);
  std::ranges::generate(events, mgpuEventCreate);
  std::ranges::for_each(events, mgpuEventDestroy);
  EXPECT_LE(simulator()->live(0).events, 1024u);
}

TEST_F(Event, MadeElsewhereIsAcceptedAndNeverDestroyed) {
  MgpuStream stream = mgpuStreamCreate(), waiter = mgpuStreamCreate();
  CUevent event = nullptr;
  ASSERT_CUDA(DRIVER(cuEventCreate)(&event, CU_EVENT_DEFAULT));
  writeLate(stream);
  mgpuEventRecord(event, stream);
  mgpuStreamWaitEvent(waiter, event);
  EXPECT_EQ(seenOn(waiter), latest);

  writeLate(stream);
  mgpuEventRecord(event, stream);
  mgpuEventDestroy(event);
  EXPECT_CUDA(DRIVER(cuEventSynchronize)(event));
  EXPECT_EQ(seenNow(), latest);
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
  EXPECT_EQ(mgpuStreamCreate(), token);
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
