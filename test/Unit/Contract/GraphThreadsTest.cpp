// What other threads may do while one captures.

#include "Unit/Contract/GraphFixture.h"
#include "Unit/Contract/MemoryHelpers.h"

#include <functional>
#include <latch>
#include <thread>

using namespace mgpu::test;

namespace {

/// mgpu knows the threads of async.execute by their name.
void onWorker(const std::function<void()> &body) {
  std::thread([&] {
    pthread_setname_np(pthread_self(), "llvm-worker-0");
    body();
  }).join();
}

enum class Capturer { Mgpu, Driver };

std::ostream &operator<<(std::ostream &out, Capturer capturer) {
  return out << (capturer == Capturer::Mgpu ? "ByMgpu" : "ByTheCaller");
}

class BesideCapture : public Graph,
                      public testing::WithParamInterface<Capturer> {
protected:
  void SetUp() override {
    setenv("MGPU_SIM_MEMORY", "64M", /*overwrite=*/1);
    Graph::SetUp();
    skipOnHip("graphs");
    stream = mgpuStreamCreate();
    if (GetParam() == Capturer::Driver)
      captured = makeStream(StreamKind::Foreign);
  }

  /// Runs `body` while another thread captures, and checks that thread's graph.
  void duringCapture(const std::function<void()> &body) {
    std::latch begun(1), finished(1);
    auto code = [&] {
      addThree();
      begun.count_down();
      finished.wait();
      addThree();
    };
    std::thread capturing([&] {
      if (GetParam() == Capturer::Mgpu)
        mgpuGraphLaunch(capture(code), stream);
      else
        captureThroughDriver(code);
    });
    begun.wait();
    body();
    finished.count_down();
    capturing.join();
    EXPECT_EQ(seenOn(stream), latest += 6);
  }

  MgpuStream stream = nullptr;

private:
  void captureThroughDriver(const std::function<void()> &code) {
    memory::enterContext();
    EXPECT_CUDA(DRIVER(cuStreamBeginCapture)(
        native(captured), CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));
    mgpuStreamPush(captured);
    code();
    mgpuStreamPop();
    CUgraph graph = nullptr;
    CUgraphExec executable = nullptr;
    ASSERT_CUDA(DRIVER(cuStreamEndCapture)(native(captured), &graph));
    ASSERT_CUDA(DRIVER(cuGraphInstantiateWithFlags)(&executable, graph, 0));
    EXPECT_CUDA(DRIVER(cuGraphLaunch)(executable, native(stream)));
  }

  MgpuStream captured = nullptr;
};

TEST_P(BesideCapture, WaitsForTheDeviceStillCoverOutsideWork) {
  uint32_t *block = deviceWords(1), host = 0;
  MgpuModule module = loadStateless();
  mgpuMemHostRegister(&host, sizeof host);
  const std::pair<const char *, std::function<void()>> calls[] = {
      {"synchronize", mgpuDeviceSynchronize},
      {"free", [&] { mgpuMemFree(block, nullptr); }},
      {"load", loadStateless},
      {"unload", [&] { mgpuModuleUnload(module); }},
      {"unregister", [&] { mgpuMemHostUnregister(&host); }}};
  duringCapture([&] {
    for (const auto &[name, call] : calls) {
      writeLateDirectly(stream);
      call();
      EXPECT_EQ(seenNow(), latest) << name;
    }
  });
}

TEST_P(BesideCapture, AFreeWorksOnAFullDevice) {
  REQUIRE_SIMULATOR();
  uint32_t *block = deviceWords(1);
  duringCapture([&] {
    std::vector<CUdeviceptr> ballast;
    for (size_t bytes = size_t{64} << 20; bytes != 0;)
      if (CUdeviceptr taken = 0; DRIVER(cuMemAlloc)(&taken, bytes))
        bytes /= 2;
      else
        ballast.push_back(taken);
    writeLate(stream);
    mgpuMemFree(block, stream);
    EXPECT_EQ(seenNow(), latest);
    for (CUdeviceptr taken : ballast)
      EXPECT_CUDA(DRIVER(cuMemFree)(taken));
  });
}

TEST_P(BesideCapture, EventsOfAnyMakerAreWaitedFor) {
  std::vector<MgpuEvent> events{mgpuEventCreate()};
  if (!onCpu())
    events.push_back(foreignEvent());
  MgpuStream waiter = mgpuStreamCreate();
  duringCapture([&] {
    for (MgpuEvent event : events)
      expectEventOrders(event, stream, waiter);
  });
}

TEST_P(BesideCapture, TheAsyncExecuteOfAnotherThreadRuns) {
  duringCapture([&] {
    MgpuEvent token = nullptr;
    onWorker([&] {
      MgpuStream own = mgpuStreamCreate();
      writeLate(own);
      mgpuEventRecord(token = mgpuEventCreate(), own);
      mgpuStreamDestroy(own);
    });
    mgpuEventSynchronize(token);
    mgpuEventDestroy(token);
    EXPECT_EQ(seenNow(), latest);
  });
}

INSTANTIATE_TEST_SUITE_P(, BesideCapture,
                         onCpu() ? testing::ValuesIn({Capturer::Mgpu})
                                 : testing::ValuesIn({Capturer::Mgpu,
                                                      Capturer::Driver}),
                         testing::PrintToStringParamName());

void expectSpoiledByAsyncExecute() {
  expectError([] { EXPECT_EQ(mgpuGraphEnd(), nullptr); },
              MGPU_ERROR_INVALID_ARGUMENT, {"incomplete", "async.execute"});
}

void expectRefusedOnWorker(const std::function<void()> &call) {
  onWorker([&] {
    expectError(call, MGPU_ERROR_INVALID_ARGUMENT, {"async.execute"});
  });
  expectSpoiledByAsyncExecute();
}

TEST_F(Graph, RefusesAWorkerThatNoOtherThreadCanHaveStarted) {
#ifdef __SANITIZE_THREAD__
  GTEST_SKIP() << "the sanitizer has a thread of its own";
#endif
  mgpuGraphBegin();
  expectRefusedOnWorker([] { launch(nullptr, kernel("empty")); });
}

// In these two the main thread, too, might have started the worker.

TEST_F(Graph, RefusesAWorkerThatUsesWhatWasMadeInside) {
  MgpuStream earlier = mgpuStreamCreate();
  std::thread([&] {
    mgpuGraphBegin();
    expectRefusedOnWorker(
        [stream = mgpuStreamCreate()] { launch(stream, kernel("empty")); });

    mgpuGraphBegin();
    MgpuEvent event = mgpuEventCreate();
    mgpuEventRecord(event, mgpuStreamCreate());
    expectRefusedOnWorker([&] { mgpuStreamWaitEvent(earlier, event); });

    mgpuGraphBegin();
    expectRefusedOnWorker(
        [&, block = deviceWords(1)] { mgpuMemset32(block, 1, 1, earlier); });

    mgpuGraphBegin();
    expectRefusedOnWorker(
        [&, block = deviceWords(1)] { launch(earlier, fill, block, 1u, 1u); });
  }).join();
}

TEST_F(Graph, IsSpoiledByAWaitForAWorkersEvent) {
  std::thread([] {
    mgpuGraphBegin();
    MgpuEvent token = nullptr;
    onWorker([&] {
      mgpuEventRecord(token = mgpuEventCreate(), mgpuStreamCreate());
    });
    expectError([&] { mgpuEventSynchronize(token); },
                MGPU_ERROR_INVALID_ARGUMENT, {"async.execute"});
    expectSpoiledByAsyncExecute();
  }).join();
}

} // namespace
