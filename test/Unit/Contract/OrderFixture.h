// A fixture for tests of what runs behind what. One stream writes a word late,
// and whoever is ordered behind that write must see it.

#ifndef MGPU_TEST_UNIT_CONTRACT_ORDERFIXTURE_H
#define MGPU_TEST_UNIT_CONTRACT_ORDERFIXTURE_H

#include "Support/Driver.h"
#include "Support/RuntimeFixture.h"
#include "Support/ThreadPool.h"

#include <algorithm>
#include <atomic>

namespace mgpu::test {

/// From so many streams on, any that is idle may be shared.
constexpr size_t sharingStreams = 1024;

enum class StreamKind { Pooled, Foreign, Null };

/// Those that the device has.
inline std::vector<StreamKind> streamKinds() {
  if (onCpu())
    return {StreamKind::Pooled, StreamKind::Null};
  return {StreamKind::Pooled, StreamKind::Foreign, StreamKind::Null};
}

inline const auto allStreamKinds = testing::ValuesIn(streamKinds());

inline std::ostream &operator<<(std::ostream &out, StreamKind kind) {
  constexpr const char *names[] = {"Pooled", "Foreign", "Null"};
  return out << names[static_cast<int>(kind)];
}

inline CUstream native(MgpuStream stream) {
  return static_cast<CUstream>(stream);
}

/// A kernel of the stateless module, loaded without mgpu.
inline CUfunction ownKernel(const char *name) {
  static CUmodule module = nullptr;
  if (!module) {
    EXPECT_CUDA(
        DRIVER(cuModuleLoadData)(&module, &statelessModule().ptx.front()));
  }
  CUfunction function = nullptr;
  EXPECT_CUDA(DRIVER(cuModuleGetFunction)(&function, module, name));
  return function;
}

/// Starts with device 0 current and the kernels loaded, and takes no stream
/// from the pool. It also plays another library, which uses the driver itself.
/// The CPU device has no driver, so there such work goes through mgpu, and the
/// host looks straight at the word and the streams.
class OrderFixture : public testing::Test {
protected:
  void SetUp() override {
    if (onCpu())
      gate = deviceWords(1);
    else
      ASSERT_NO_FATAL_FAILURE(startDriver());
    *gateOnHost() = 0;

    delay = kernel("delay");
    fill = kernel("fill");
    word = deviceWords(1);
    if (onCpu()) {
      *behindTheScenes(word) = ++latest;
      return;
    }
    writeDirectly(observer);
    ASSERT_CUDA(DRIVER(cuStreamSynchronize)(native(observer)));
  }

  void TearDown() override {
    if (gate)
      openGate();
  }

  static MgpuStream makeStream(StreamKind kind) {
    if (kind == StreamKind::Pooled)
      return mgpuStreamCreate();
    CUstream stream = nullptr;
    if (kind == StreamKind::Foreign) {
      EXPECT_CUDA(DRIVER(cuStreamCreate)(&stream, CU_STREAM_NON_BLOCKING));
    }
    return stream;
  }

  static MgpuEvent foreignEvent() {
    CUevent event = nullptr;
    EXPECT_CUDA(DRIVER(cuEventCreate)(&event, CU_EVENT_DISABLE_TIMING));
    return event;
  }

  static std::vector<MgpuStream> takeStreams(size_t count) {
    std::vector<MgpuStream> streams(count);
    std::ranges::generate(streams, mgpuStreamCreate);
    return streams;
  }

  /// Lets the pool reuse the streams that have been destroyed so far.
  static void endRestOfStreams() {
    std::ranges::for_each(takeStreams(2), mgpuStreamDestroy);
  }

  static void waitDirectly(MgpuStream stream) {
    if (onCpu())
      return mgpuStreamSynchronize(stream);
    EXPECT_CUDA(DRIVER(cuStreamSynchronize)(native(stream)));
  }

  static bool isBusy(MgpuStream stream) {
    if (auto *queue = static_cast<mgpu::TaskQueue *>(stream); queue && onCpu())
      return queue->completed != queue->queued;
    return DRIVER(cuStreamQuery)(native(stream)) == CUDA_ERROR_NOT_READY;
  }

  /// Queues a new value for the word.
  void writeNow(MgpuStream stream) { launch(stream, fill, word, ++latest, 1u); }

  /// The same, behind a slow kernel.
  void writeLate(MgpuStream stream) {
    launch(stream, delay, lateMicroseconds);
    writeNow(stream);
  }

  /// The same, unknown to mgpu.
  void writeLateDirectly(MgpuStream stream) {
    if (onCpu())
      return writeLate(stream);
    launchDirectly(stream, ownDelay, lateMicroseconds);
    writeDirectly(stream);
  }

  /// The word as new work on `stream` sees it.
  uint32_t seenOn(MgpuStream stream) const {
    return download(word, 1, stream)[0];
  }

  /// The word as it is now, or as work that others queue on `stream` sees it.
  uint32_t seenNow() const {
    return onCpu() ? *behindTheScenes(word) : seenDirectlyOn(observer);
  }
  uint32_t seenDirectlyOn(MgpuStream stream) const {
    if (onCpu())
      return seenOn(stream);
    uint32_t value = 0;
    EXPECT_CUDA(DRIVER(cuMemcpyAsync)(devicePointer(&value),
                                      devicePointer(word), 4, native(stream)));
    EXPECT_CUDA(DRIVER(cuStreamSynchronize)(native(stream)));
    return value;
  }

  /// Holds up a stream until the gate opens. mgpu is not told, so a call that
  /// waits for the stream's later work by mistake fails the test.
  void holdAtGate(MgpuStream stream) const {
    if (onCpu())
      return launchGate(stream);
    launchDirectly(stream, ownWaitFor, gate);
  }
  /// The same, through mgpu.
  void launchGate(MgpuStream stream) const {
    launch(stream, kernel("wait_for"), gate);
  }
  uint32_t *gateOnHost() const {
    return onCpu() ? behindTheScenes(gate) : gate;
  }
  void openGate() const { std::atomic_ref(*gateOnHost()).store(1); }

  /// Checks that a kernel on `stream` runs while `held` is at the gate.
  void expectRunsBeside(MgpuStream stream, MgpuStream held) {
    writeNow(stream);
    mgpuStreamSynchronize(stream);
    EXPECT_TRUE(isBusy(held));
    openGate();
    EXPECT_EQ(seenNow(), latest);
  }

  /// Both a stream and the host can wait for `stream` through the event.
  void expectEventOrders(MgpuEvent event, MgpuStream stream,
                         MgpuStream waiter) {
    writeLate(stream);
    mgpuEventRecord(event, stream);
    mgpuStreamWaitEvent(waiter, event);
    EXPECT_EQ(seenOn(waiter), latest);
    writeLate(stream);
    mgpuEventRecord(event, stream);
    mgpuEventSynchronize(event);
    EXPECT_EQ(seenNow(), latest);
  }

  template <typename... Arguments>
  static void launchDirectly(MgpuStream stream, CUfunction function,
                             Arguments... arguments) {
    void *params[] = {&arguments...};
    EXPECT_CUDA(DRIVER(cuLaunchKernel)(function, 1, 1, 1, 1, 1, 1, 0,
                                       native(stream), params, nullptr));
  }

  static constexpr uint32_t lateMicroseconds = 20'000;
  MgpuFunction delay = nullptr, fill = nullptr;
  uint32_t *word = nullptr;
  /// What the word holds once all writes have run.
  uint32_t latest = 0;

private:
  void startDriver() {
    CUcontext context = nullptr;
    ASSERT_CUDA(DRIVER(cuInit)(0));
    ASSERT_CUDA(DRIVER(cuDevicePrimaryCtxRetain)(&context, 0));
    ASSERT_CUDA(DRIVER(cuCtxSetCurrent)(context));
    ownDelay = ownKernel("delay");
    ownWaitFor = ownKernel("wait_for");
    ASSERT_CUDA(DRIVER(cuMemHostAlloc)(reinterpret_cast<void **>(&gate), 4, 0));
    observer = makeStream(StreamKind::Foreign);
  }

  void writeDirectly(MgpuStream stream) {
    EXPECT_CUDA(DRIVER(cuMemsetD32Async)(devicePointer(word), ++latest, 1,
                                         native(stream)));
  }

  CUfunction ownDelay = nullptr, ownWaitFor = nullptr;
  uint32_t *gate = nullptr;
  MgpuStream observer = nullptr;
};

} // namespace mgpu::test

#endif
