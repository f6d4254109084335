// The ways to wait for a whole device, and what each does to a capture.

#include "Support/DriverFixture.h"

#include <thread>

using namespace mgpu::test;

namespace {

class DriverTruthOfWaits : public DriverFixture {
protected:
  void SetUp() override {
    DriverFixture::SetUp();
    ASSERT_CUDA(DRIVER(cuDriverGetVersion)(&version));
    ASSERT_CUDA(DRIVER(cuCtxGetCurrent)(&context));
    captured = newStream();
  }

  CUresult recordContext(CUevent event) const {
    return DRIVER_AT(cuCtxRecordEvent, 12050)(context, event);
  }

  /// Runs `body` on another thread in relaxed mode, during a capture. Gives the
  /// result of ending that capture.
  template <typename Body>
  CUresult besideCapture(CUstreamCaptureMode mode, Body body) {
    CUfunction empty = kernel("empty");
    EXPECT_CUDA(DRIVER(cuStreamBeginCapture)(captured, mode));
    EXPECT_CUDA(launch(captured, empty));
    std::thread([&] {
      enterDevice(0);
      CUstreamCaptureMode relaxed = CU_STREAM_CAPTURE_MODE_RELAXED;
      EXPECT_CUDA(DRIVER(cuThreadExchangeStreamCaptureMode)(&relaxed));
      body();
    }).join();
    CUgraph graph = nullptr;
    return DRIVER(cuStreamEndCapture)(captured, &graph);
  }

  static constexpr CUstreamCaptureMode modes[] = {
      CU_STREAM_CAPTURE_MODE_GLOBAL, CU_STREAM_CAPTURE_MODE_RELAXED};
  int version = 0;
  CUcontext context = nullptr;
  CUstream captured = nullptr;
};

TEST_F(DriverTruthOfWaits, AContextsEventCoversEveryStream) {
  if (version < 12050)
    GTEST_SKIP() << "needs cuCtxRecordEvent";
  uint32_t *words = pinnedMemory();
  CUfunction delay = kernel("delay"), store = kernel("fill");
  CUevent event = newEvent();
  for (uint32_t i = 0; i < 4; ++i) {
    CUstream each = newStream();
    EXPECT_CUDA(launch(each, delay, 5000 * (4 - i)));
    EXPECT_CUDA(launch(each, store, words + i, 1u, 1u));
  }
  EXPECT_CUDA(recordContext(event));
  EXPECT_CUDA(DRIVER(cuEventSynchronize)(event));
  EXPECT_EQ(words[0] + words[1] + words[2] + words[3], 4u);
}

TEST_F(DriverTruthOfWaits, AStreamCanWaitForAContextsEvent) {
  if (version < 12050)
    GTEST_SKIP() << "needs cuCtxRecordEvent";
  uint32_t *word = pinnedMemory(), *flag = pinnedMemory();
  CUfunction store = kernel("fill"), add = kernel("add");
  CUstream other = newStream();
  CUevent event = newEvent();
  EXPECT_CUDA(launch(other, kernel("wait_for"), flag));
  EXPECT_CUDA(launch(other, store, word, 1u, 1u));
  EXPECT_CUDA(recordContext(event));
  EXPECT_CUDA(DRIVER(cuStreamWaitEvent)(stream, event, 0));
  EXPECT_CUDA(launch(stream, add, word, 1u, 1u));
  EXPECT_EQ(DRIVER(cuEventQuery)(event), CUDA_ERROR_NOT_READY);
  std::atomic_ref(*flag).store(1);
  EXPECT_CUDA(synchronize());
  EXPECT_EQ(*word, 2u);
}

TEST_F(DriverTruthOfWaits, AContextsEventSpoilsAnyCapture) {
  if (version < 12050)
    GTEST_SKIP() << "needs cuCtxRecordEvent";
  CUevent event = newEvent();
  auto record = [&] {
    EXPECT_EQ(recordContext(event), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  };
  for (CUstreamCaptureMode mode : modes)
    EXPECT_EQ(besideCapture(mode, record),
              CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
}

TEST_F(DriverTruthOfWaits, ReleasesInRelaxedModeWaitAndSpoilNoCapture) {
  kernel("delay");
  for (CUstreamCaptureMode mode : modes) {
    uint32_t *device = deviceMemory(), *host = pageableMemory();
    ASSERT_CUDA(pin(host, 64));
    CUmodule other = load(answerPtx(1));
    kernel("answer", other);
    EXPECT_CUDA(besideCapture(mode, [&] {
      expectWaits("a free",
                  [&] { return DRIVER(cuMemFree)(devicePointer(device)); });
      expectWaits("an unregister",
                  [&] { return DRIVER(cuMemHostUnregister)(host); });
      expectWaits("an unload", [&] { return DRIVER(cuModuleUnload)(other); });
    }));
  }
}

} // namespace
