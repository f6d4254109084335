// Facts about the CUDA driver that the runtime relies on. DriverTruth runs on
// both drivers, which is what shows that the simulated one tells the truth.
// This file has lookup, streams and exit.

#include "Support/DriverFixture.h"

using namespace mgpu::test;

namespace {

using DriverTruth = DriverFixture;

TEST_F(DriverTruth, AnUnknownFunctionIsNullAndNoError) {
  void *function = this;
  CUdriverProcAddressQueryResult status{};
  EXPECT_CUDA(getProcAddress("cuNoSuchThing", &function, 12000, &status));
  EXPECT_EQ(function, nullptr);
  EXPECT_EQ(status, CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
}

TEST_F(DriverTruth, KernelsOnTwoStreamsRunAtOnce) {
  uint32_t *counter = deviceMemory(), *met = pinnedMemory();
  CUstream other = newStream();
  EXPECT_CUDA(run(kernel("fill"), counter, 0u, 1u));
  EXPECT_CUDA(launch(stream, kernel("meet"), counter, met));
  EXPECT_CUDA(launch(other, kernel("meet"), counter, met + 1));
  EXPECT_CUDA(DRIVER(cuCtxSynchronize)());
  EXPECT_EQ(met[0] + met[1], 2u);
}

TEST_F(DriverTruth, ALaunchACopyAndAWaitTakeTheContextFromTheStream) {
  int version = 0;
  ASSERT_CUDA(DRIVER(cuDriverGetVersion)(&version));
  if (version < 13000)
    GTEST_SKIP() << "an older driver may refuse";
  uint32_t *word = deviceMemory(), seen = 0;
  CUfunction fill = kernel("fill");
  ASSERT_CUDA(DRIVER(cuCtxSetCurrent)(nullptr));
  EXPECT_CUDA(run(fill, word, 7u, 1u));
  EXPECT_CUDA(copy(&seen, word));
  EXPECT_EQ(seen, 7u);
}

TEST_F(DriverTruth, AWaitOutlivesItsEvent) {
  uint32_t *data = pinnedMemory();
  CUfunction store = kernel("fill"), add = kernel("add");
  CUstream first = newStream();
  CUevent event = newEvent();
  EXPECT_CUDA(launch(first, kernel("delay"), 20'000u));
  EXPECT_CUDA(launch(first, store, data, 1u, 1u));
  EXPECT_CUDA(DRIVER(cuEventRecord)(event, first));
  EXPECT_CUDA(DRIVER(cuStreamWaitEvent)(stream, event, 0));
  EXPECT_CUDA(DRIVER(cuEventDestroy)(event));
  EXPECT_CUDA(DRIVER(cuStreamDestroy)(first));
  EXPECT_CUDA(run(add, data, 1u, 1u));
  EXPECT_EQ(*data, 2u);
}

TEST_F(DriverTruth, TheNullStreamWaitsForBlockingStreams) {
  uint32_t *data = pinnedMemory();
  CUfunction store = kernel("fill"), add = kernel("add");
  CUstream blocking = newStream(CU_STREAM_DEFAULT);
  EXPECT_CUDA(launch(blocking, kernel("delay"), 20'000u));
  EXPECT_CUDA(launch(blocking, store, data, 1u, 1u));
  EXPECT_CUDA(launch(nullptr, add, data, 1u, 1u));
  EXPECT_CUDA(DRIVER(cuStreamSynchronize)(nullptr));
  EXPECT_EQ(*data, 2u);
}

TEST_F(DriverTruth, CapturedWorkDoesNotRun) {
  uint32_t *data = pinnedMemory();
  CUfunction store = kernel("fill");
  CUstreamCaptureStatus status{};
  CUgraph graph = nullptr;
  ASSERT_CUDA(
      DRIVER(cuStreamBeginCapture)(stream, CU_STREAM_CAPTURE_MODE_RELAXED));
  EXPECT_CUDA(launch(stream, store, data, 1u, 1u));
  EXPECT_CUDA(DRIVER(cuStreamIsCapturing)(stream, &status));
  EXPECT_EQ(status, CU_STREAM_CAPTURE_STATUS_ACTIVE);
  ASSERT_CUDA(DRIVER(cuStreamEndCapture)(stream, &graph));
  EXPECT_CUDA(DRIVER(cuGraphDestroy)(graph));
  EXPECT_CUDA(synchronize());
  EXPECT_EQ(*data, 0u);
}

TEST_F(DriverTruth, AStreamInAnEventsPlaceIsRefused) {
  CUstream other = newStream();
  auto *posing = reinterpret_cast<CUevent>(other);
  constexpr CUresult refusal = CUDA_ERROR_CONTEXT_IS_DESTROYED;
  EXPECT_EQ(DRIVER(cuEventQuery)(posing), refusal);
  EXPECT_EQ(DRIVER(cuEventSynchronize)(posing), refusal);
  EXPECT_EQ(DRIVER(cuStreamWaitEvent)(stream, posing, 0), refusal);
  EXPECT_EQ(DRIVER(cuEventDestroy)(posing), refusal);
  EXPECT_CUDA(launch(other, kernel("empty")));
  EXPECT_CUDA(DRIVER(cuStreamSynchronize)(other));
}

TEST(DriverTruthAtExit, HandlersFromBeforeInitFindTheDriverGone) {
  auto program = [] {
    static auto getCount = DRIVER(cuDeviceGetCount);
    static auto getName = DRIVER(cuGetErrorName);
    std::atexit([] {
      int count = 0;
      const char *name = nullptr;
      std::fprintf(stderr, "count %d, name %d", getCount(&count),
                   getName(CUDA_SUCCESS, &name));
    });
    CUcontext context = nullptr;
    DRIVER(cuInit)(0);
    std::exit(DRIVER(cuDevicePrimaryCtxRetain)(&context, 0));
  };
  EXPECT_EXIT(program(), testing::ExitedWithCode(0), "count 4, name 4");
}

} // namespace
