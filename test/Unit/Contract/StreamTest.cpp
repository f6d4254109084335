// Streams: the driver's own handles, from a pool, beside those made elsewhere.

#include "Support/View.h"
#include "Unit/Contract/OrderFixture.h"

#include <set>
#include <thread>

using namespace mgpu::test;

namespace {

using Stream = OrderFixture;

TEST_F(Stream, IsTheDriversOwnInThePrimaryContext) {
  MgpuStream stream = mgpuStreamCreate();
  CUcontext owner = nullptr, primary = nullptr;
  EXPECT_CUDA(DRIVER(cuStreamGetCtx)(native(stream), &owner));
  EXPECT_CUDA(DRIVER(cuCtxGetCurrent)(&primary));
  EXPECT_EQ(owner, primary);
  writeLate(stream);
  EXPECT_EQ(seenDirectlyOn(stream), latest);
}

TEST_F(Stream, DoesNotWaitForOtherStreamsNorForNull) {
  MgpuStream held = mgpuStreamCreate(), stream = mgpuStreamCreate();
  for (MgpuStream other : {held, MgpuStream{}}) {
    holdAtGate(other);
    launch(other, kernel("empty"));
  }
  writeLate(stream);
  mgpuStreamSynchronize(stream);
  EXPECT_TRUE(isBusy(held));
  EXPECT_TRUE(isBusy(nullptr));
}

TEST_F(Stream, SynchronousLaunchesReuseOneStream) {
  std::set<MgpuStream> used;
  for (int i = 0; i < 100; ++i) {
    MgpuFunction add = kernel("add");
    MgpuStream stream = mgpuStreamCreate();
    launch(stream, add, word, 1u, 1u);
    mgpuStreamSynchronize(stream);
    mgpuStreamDestroy(stream);
    ASSERT_EQ(seenNow(), ++latest);
    used.insert(stream);
  }
  EXPECT_EQ(used.size(), 1u);
}

TEST_F(Stream, DestroyNeitherWaitsForWorkNorDropsIt) {
  MgpuStream stream = nullptr;
  // Like an async.execute region, on a thread that has no context.
  std::thread([&] { stream = mgpuStreamCreate(); }).join();
  holdAtGate(stream);
  std::thread([&] {
    writeLate(stream);
    mgpuStreamDestroy(stream);
  }).join();
  EXPECT_TRUE(isBusy(stream));
  openGate();
  mgpuDeviceSynchronize();
  EXPECT_EQ(seenNow(), latest);
}

TEST_F(Stream, DestroyedTwiceIsHandedOutOnce) {
  MgpuStream stream = mgpuStreamCreate();
  writeLate(stream);
  for (int user = 0; user < 2; ++user) {
    mgpuStreamSynchronize(stream);
    mgpuStreamDestroy(stream);
  }
  EXPECT_THAT(takeWholePool(), testing::Contains(stream).Times(1));
}

TEST_F(Stream, StillWorksAfterDestroy) {
  MgpuStream stream = mgpuStreamCreate();
  mgpuStreamSynchronize(stream);
  mgpuStreamDestroy(stream);
  writeLate(stream);
  mgpuStreamSynchronize(stream);
  EXPECT_EQ(seenNow(), latest);
}

TEST_F(Stream, IdleIsPreferredToBusy) {
  MgpuStream before = mgpuStreamCreate(), idle = mgpuStreamCreate(),
             after = mgpuStreamCreate();
  for (MgpuStream busy : {before, after}) {
    holdAtGate(busy);
    launch(busy, kernel("empty"));
  }
  for (MgpuStream stream : {before, idle, after})
    mgpuStreamDestroy(stream);
  EXPECT_EQ(mgpuStreamCreate(), idle);
  EXPECT_THAT(mgpuStreamCreate(),
              testing::Not(testing::AnyOf(before, idle, after)));
}

TEST_F(Stream, IsReusedOnceItsWorkEndsUnwatched) {
  MgpuStream stream = mgpuStreamCreate();
  writeLate(stream);
  mgpuStreamDestroy(stream);
  EXPECT_CUDA(DRIVER(cuCtxSynchronize)());
  EXPECT_EQ(mgpuStreamCreate(), stream);
}

TEST_F(Stream, AtTheCapIdleComesFirstThenUnheldThenShared) {
  std::vector<MgpuStream> all = takeWholePool();
  MgpuStream busy = all[10], finished = all[20];
  launch(finished, kernel("empty"));
  EXPECT_CUDA(DRIVER(cuStreamSynchronize)(native(finished)));
  holdAtGate(busy);
  launch(busy, kernel("empty"));
  mgpuStreamDestroy(busy);
  mgpuStreamDestroy(finished);
  for (MgpuStream expected : {finished, busy, all[0]})
    EXPECT_EQ(mgpuStreamCreate(), expected);
}

TEST_F(Stream, PastTheCapTheLeastRecentlyUsedIsShared) {
  std::vector<MgpuStream> all = takeWholePool();
  EXPECT_EQ(std::set(all.begin(), all.end()).size(), streamCap);
  launch(all[0], kernel("empty"));
  mgpuMemset32(word, 0, 1, all[2]);
  for (size_t expected : {1, 3, 4})
    EXPECT_EQ(mgpuStreamCreate(), all[expected]);
}

TEST_F(Stream, JoinedStreamsThatAreNeverDestroyedStayWithinTheCap) {
  std::set<MgpuStream> used;
  MgpuStream previous = mgpuStreamCreate();
  writeLate(previous);
  for (int step = 0; step < 300; ++step, ++latest) {
    MgpuStream next = mgpuStreamCreate();
    MgpuEvent event = mgpuEventCreate();
    mgpuEventRecord(event, previous);
    mgpuStreamWaitEvent(next, event);
    mgpuEventDestroy(event);
    launch(next, kernel("add"), word, 1u, 1u);
    used.insert(previous = next);
  }
  EXPECT_EQ(seenOn(previous), latest);
  EXPECT_EQ(used.size(), streamCap);
}

TEST_F(Stream, EachDeviceHasItsOwnPool) {
  REQUIRE_SIMULATOR();
  for (MgpuStream stream : takeWholePool())
    mgpuStreamDestroy(stream);
  mgpuSetDefaultDevice(1);
  for (MgpuStream stream : takeWholePool())
    mgpuStreamDestroy(stream);
  EXPECT_EQ(simulator()->live(1).streams, streamCap);
  EXPECT_EQ(simulator()->calls("cuStreamDestroy"), 0u);
}

TEST_F(Stream, MadeElsewhereIsNeitherDestroyedNorPooled) {
  MgpuStream foreign = makeStream(StreamKind::Foreign);
  mgpuStreamDestroy(foreign);
  mgpuStreamDestroy(nullptr);
  EXPECT_CUDA(DRIVER(cuStreamQuery)(native(foreign)));
  EXPECT_THAT(takeWholePool(),
              testing::Each(testing::Not(testing::AnyOf(foreign, nullptr))));
}

TEST_F(Stream, MadeElsewhereIsNeverTouchedAfterTheCall) {
  MgpuStream ours = mgpuStreamCreate();
  uint32_t host = 0;
  // Each of these must account for work whose stream is gone.
  auto useAndDestroy = [&] {
    MgpuStream foreign = makeStream(StreamKind::Foreign);
    writeLate(foreign);
    EXPECT_CUDA(DRIVER(cuStreamDestroy)(native(foreign)));
  };
  useAndDestroy();
  mgpuMemFree(deviceWords(1, ours), ours);
  EXPECT_EQ(seenOn(ours), latest);

  mgpuMemHostRegister(&host, sizeof host);
  useAndDestroy();
  mgpuMemHostUnregister(&host);
  EXPECT_EQ(seenNow(), latest);

  useAndDestroy();
  mgpuDeviceSynchronize();
  EXPECT_EQ(seenNow(), latest);
}

TEST_F(Stream, AnEventInItsPlaceIsRefused) {
  MgpuEvent event = mgpuEventCreate();
  expectError([&] { mgpuStreamSynchronize(event); },
              MGPU_ERROR_INVALID_ARGUMENT, {"is an event"});
  expectError([&] { launch(event, kernel("empty")); },
              MGPU_ERROR_INVALID_ARGUMENT, {"is an event"});
}

class StreamCapture : public OrderFixture {
protected:
  static void begin(MgpuStream stream) {
    EXPECT_CUDA(DRIVER(cuStreamBeginCapture)(native(stream),
                                             CU_STREAM_CAPTURE_MODE_RELAXED));
  }

  /// Fails if anything has spoiled the capture.
  static void end(MgpuStream stream) {
    CUgraph graph = nullptr;
    ASSERT_CUDA(DRIVER(cuStreamEndCapture)(native(stream), &graph));
    EXPECT_CUDA(DRIVER(cuGraphDestroy)(graph));
  }
};

TEST_F(StreamCapture, ACapturingStreamIsNeverShared) {
  MgpuStream oldest = takeWholePool()[0];
  begin(oldest);
  for (size_t i = 0; i < 2 * streamCap; ++i)
    EXPECT_NE(mgpuStreamCreate(), oldest);
  end(oldest);
}

TEST_F(StreamCapture, NorOnceItsOtherHolderHasDestroyedIt) {
  MgpuStream shared = takeWholePool()[0];
  ASSERT_EQ(mgpuStreamCreate(), shared);
  mgpuStreamDestroy(shared);
  begin(shared);
  EXPECT_NE(mgpuStreamCreate(), shared);
  end(shared);
}

TEST_F(StreamCapture, CreateFailsOnlyWhileAllAreCapturing) {
  std::vector<MgpuStream> all = takeWholePool();
  for (MgpuStream stream : all)
    begin(stream);
  expectError([] { EXPECT_EQ(mgpuStreamCreate(), nullptr); },
              MGPU_ERROR_UNAVAILABLE, {"64", "capturing"});
  MgpuStream last = all.back();
  all.pop_back();
  end(last);
  EXPECT_EQ(mgpuStreamCreate(), last);
  for (MgpuStream stream : all)
    end(stream);
}

TEST_F(StreamCapture, WorkOnAForeignCaptureIsRecordedAndNotRun) {
  MgpuStream foreign = makeStream(StreamKind::Foreign);
  MgpuStream ours = mgpuStreamCreate();
  writeLate(ours);
  begin(foreign);
  mgpuMemFree(deviceWords(1, ours), ours);
  launch(foreign, fill, word, latest + 1, 1u);
  mgpuMemFree(deviceWords(1, foreign), foreign);
  end(foreign);
  mgpuDeviceSynchronize();
  EXPECT_EQ(seenNow(), latest);
}

TEST_F(StreamCapture, TakesAStridedCopyButNoBatchOrPageableMemory) {
  Words host(4);
  uint32_t *data = deviceWords(4);
  Descriptors evens(data, {0, {2}, {2}}), odds(data, {1, {2}, {2}});
  mgpuMemRefCopy(1, evens, 1, odds, 4, nullptr);
  mgpuDeviceSynchronize();
  for (StreamKind kind : {StreamKind::Foreign, StreamKind::Pooled}) {
    MgpuStream stream = makeStream(kind);
    begin(stream);
    if (kind == StreamKind::Foreign)
      mgpuMemRefCopy(1, evens, 1, odds, 4, stream);
    expectError([&] { mgpuMemRefCopyBatch(1, 1, evens, odds, 4, stream); },
                MGPU_ERROR_INVALID_ARGUMENT, {"capturing", "a batch"});
    expectError(
        [&] {
          mgpuMemRefCopy(1, evens, 1, Descriptors(host.data(), {0, {2}, {2}}),
                         4, stream);
        },
        MGPU_ERROR_INVALID_ARGUMENT, {"capturing", "pageable"});
    end(stream);
  }
}

class AnyStream : public OrderFixture,
                  public testing::WithParamInterface<StreamKind> {};

TEST_P(AnyStream, TakesEveryKindOfWorkInOrderOnANewThread) {
  MgpuStream stream = makeStream(GetParam());
  Words result;
  std::thread([&] {
    uint32_t *data = deviceWords(4, stream);
    launch(stream, delay, lateMicroseconds);
    mgpuMemcpy(data, Words{1, 2, 3, 4}.data(), 16, stream);
    mgpuMemset32(data + 1, 20, 1, stream);
    launch(stream, kernel("add"), data, 100u, 3u);
    result = download(data, 4, stream);
    mgpuMemFree(data, stream);
    mgpuStreamSynchronize(stream);
    mgpuStreamDestroy(stream);
  }).join();
  EXPECT_EQ(result, (Words{101, 120, 103, 4}));
}

TEST_P(AnyStream, SynchronizeWaitsForWorkThatOthersQueued) {
  MgpuStream stream = makeStream(GetParam());
  writeLate(stream);
  mgpuStreamSynchronize(stream);
  EXPECT_EQ(seenNow(), latest);
  // For all that mgpu knows, the stream is now idle.
  writeLateDirectly(stream);
  mgpuStreamSynchronize(stream);
  EXPECT_EQ(seenNow(), latest);
}

TEST_P(AnyStream, DeviceSynchronizeWaitsForWorkThatOthersQueued) {
  MgpuStream stream = makeStream(GetParam());
  mgpuDeviceSynchronize();
  writeLateDirectly(stream);
  mgpuDeviceSynchronize();
  EXPECT_EQ(seenNow(), latest);
}

INSTANTIATE_TEST_SUITE_P(, AnyStream, allStreamKinds,
                         testing::PrintToStringParamName());

} // namespace
