// Streams: the driver's own handles, from a pool, beside those made elsewhere.

#include "Support/View.h"
#include "Unit/Contract/OrderFixture.h"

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

TEST_F(Stream, StillWorksAfterDestroy) {
  MgpuStream stream = mgpuStreamCreate();
  mgpuStreamSynchronize(stream);
  mgpuStreamDestroy(stream);
  writeLate(stream);
  mgpuStreamSynchronize(stream);
  EXPECT_EQ(seenNow(), latest);
}

TEST_F(Stream, MadeElsewhereIsDestroyedAndNotPooled) {
  REQUIRE_SIMULATOR();
  MgpuStream foreign = makeStream(StreamKind::Foreign);
  writeLate(foreign);
  uint64_t before = simulator()->live(0).streams;
  mgpuStreamDestroy(foreign);
  mgpuStreamDestroy(nullptr);
  EXPECT_EQ(simulator()->live(0).streams, before - 1);
  endRestOfStreams();
  EXPECT_THAT(takeStreams(8),
              testing::Each(testing::Not(testing::AnyOf(foreign, nullptr))));
  mgpuDeviceSynchronize();
  EXPECT_EQ(seenNow(), latest);
}

// Compiled code gets such a stream from mgpuStreamCreate, and may keep it.
TEST_F(Stream, MadeElsewhereIsNotDestroyedOnceItHasBeenPushed) {
  MgpuStream foreign = makeStream(StreamKind::Foreign);
  mgpuStreamPush(foreign);
  mgpuStreamDestroy(foreign);
  mgpuStreamPop();
  mgpuStreamDestroy(foreign);
  writeLateDirectly(foreign);
  EXPECT_EQ(seenDirectlyOn(foreign), latest);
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

TEST_F(Stream, OneThatWasSharedNeverServesACapture) {
  if (onHip())
    GTEST_SKIP() << "it has no graphs";
  std::vector<MgpuStream> held = takeStreams(sharingStreams);
  MgpuStream shared = mgpuStreamCreate();
  ASSERT_THAT(held, testing::Contains(shared));
  for (MgpuStream stream : {shared, held[0], held[1]})
    mgpuStreamDestroy(stream);
  mgpuGraphBegin();
  std::thread([&] { writeNow(shared); }).join();
  mgpuGraphEnd();
  EXPECT_EQ(seenOn(shared), latest);
}

TEST_F(Stream, AFreeIgnoresAnEventInItsPlace) {
  uint32_t *block = deviceWords(1);
  writeLate(mgpuStreamCreate());
  mgpuMemFree(block, mgpuEventCreate());
  EXPECT_EQ(seenNow(), latest);
}

TEST_F(Stream, ACaptureBeginsWhileAnotherThreadsFreeWaits) {
  if (onHip())
    GTEST_SKIP() << "it has no graphs";
  MgpuStream held = mgpuStreamCreate();
  uint32_t *block = deviceWords(1);
  launchGate(held);
  std::jthread frees([&] { mgpuMemFree(block, held); });
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  mgpuGraphBegin();
  EXPECT_TRUE(isBusy(held));
  openGate();
  mgpuGraphEnd();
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

TEST_F(StreamCapture, AFreeOrALoadBesideItSpoilsNothing) {
  MgpuStream captured = mgpuStreamCreate();
  MgpuFunction empty = kernel("empty");
  uint32_t *block = deviceWords(1);
  begin(captured);
  launch(captured, empty);
  mgpuMemFree(block, /*stream=*/nullptr);
  load(statelessModule().ptx);
  end(captured);
}

TEST_F(StreamCapture, ACapturingStreamIsNeverShared) {
  MgpuStream captured = takeStreams(sharingStreams)[200];
  begin(captured);
  EXPECT_THAT(takeStreams(2 * sharingStreams),
              testing::Not(testing::Contains(captured)));
  end(captured);
}

TEST_F(StreamCapture, NorOnceItsOtherHolderHasDestroyedIt) {
  std::vector<MgpuStream> all = takeStreams(sharingStreams);
  MgpuStream shared = mgpuStreamCreate();
  ASSERT_THAT(all, testing::Contains(shared));
  mgpuStreamDestroy(shared);
  begin(shared);
  endRestOfStreams();
  EXPECT_THAT(takeStreams(2 * sharingStreams),
              testing::Not(testing::Contains(shared)));
  end(shared);
}

TEST_F(StreamCapture, RecordsWorkAndSurvivesAFreeOnItsStream) {
  MgpuStream other = mgpuStreamCreate();
  for (StreamKind kind : {StreamKind::Foreign, StreamKind::Pooled}) {
    MgpuStream stream = makeStream(kind);
    writeLate(other);
    begin(stream);
    launch(stream, kernel("add"), word, 5u, 1u);
    mgpuMemFree(deviceWords(1, stream), stream);
    CUgraph graph = nullptr;
    CUgraphExec executable = nullptr;
    ASSERT_CUDA(DRIVER(cuStreamEndCapture)(native(stream), &graph));
    EXPECT_EQ(seenNow(), latest) << kind;
    ASSERT_CUDA(DRIVER(cuGraphInstantiateWithFlags)(&executable, graph, 0));
    EXPECT_CUDA(DRIVER(cuGraphLaunch)(executable, native(stream)));
    EXPECT_EQ(seenOn(stream), latest += 5) << kind;
  }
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
