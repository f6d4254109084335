// Calls that arrive while the process exits, or after it has forked.

#include "EveryEntryPoint.h"

#include <atomic>
#include <thread>
#include <unistd.h>

using namespace mgpu::test;
using testing::Eq;
using testing::ExitedWithCode;
using testing::MatchesRegex;

namespace {

/// One of everything that a program gives back, with work still queued.
struct Holdings {
  Holdings() {
    mgpuMemHostRegister(registered, sizeof registered);
    mgpuMemHostRegisterMemRef(0, &memref, sizeof scalar);
    launch(stream, bump, device);
    mgpuEventRecord(event, stream);
  }

  void wait() const {
    mgpuEventRecord(event, stream);
    mgpuStreamWaitEvent(nullptr, event);
    mgpuEventSynchronize(event);
    mgpuStreamSynchronize(stream);
    mgpuDeviceSynchronize();
  }

  void tearDown() {
    mgpuMemHostUnregisterMemRef(0, &memref, sizeof scalar);
    mgpuMemHostUnregister(registered);
    mgpuMemFree(managed, nullptr);
    mgpuMemFree(device, stream);
    mgpuEventDestroy(event);
    mgpuStreamDestroy(stream);
    mgpuModuleUnload(module);
  }

  MgpuModule module = loadBump();
  MgpuFunction bump = mgpuModuleGetFunction(module, "bump");
  MgpuStream stream = mgpuStreamCreate();
  MgpuEvent event = mgpuEventCreate();
  uint32_t *device = deviceWords(1);
  uint32_t *managed = sharedWords(1);
  uint32_t registered[4] = {};
  uint32_t scalar = 0;
  MgpuMemRef memref{&scalar, &scalar, 0};
};

void exitWithTestResult() { std::exit(testing::Test::HasFailure() ? 2 : 0); }

/// Makes death tests fork without exec.
class Fork : public testing::Test {
  void SetUp() override { GTEST_FLAG_SET(death_test_style, "fast"); }
};

constexpr const char *forkedMessage =
    "mgpu: error in mgpuStreamCreate: [^\n]*forked[^\n]*exec[^\n]*\n";

} // namespace

TEST(Shutdown, TeardownAfterTheDriversExitHandlerIsSilent) {
  for (const char *pool : {"on", "off"}) {
    auto program = [&] {
      setenv("MGPU_POOL", pool, /*overwrite=*/1);
      // Registered before the driver's handler, so it runs after it.
      static Holdings *holdings = nullptr;
      std::atexit([] {
        holdings->wait();
        holdings->tearDown();
        std::fputs("done", stderr);
      });
      holdings = new Holdings;
      std::exit(0);
    };
    EXPECT_EXIT(program(), ExitedWithCode(0), Eq("done")) << pool;
  }
}

TEST(Shutdown, EveryCallWorksInAnExitHandlerThatRunsBeforeTheDrivers) {
  auto program = [] {
    mgpuStreamCreate();
    std::atexit([] {
      useEveryEntryPoint();
      std::fputs(testing::Test::HasFailure() ? "failed" : "done", stderr);
    });
    std::exit(0);
  };
  EXPECT_EXIT(program(), ExitedWithCode(0), Eq("done"));
}

TEST(Shutdown, WorkThatNobodyWaitedForStillPrints) {
  auto program = [] {
    dup2(STDERR_FILENO, STDOUT_FILENO);
    MgpuModule module = loadHello();
    launch(mgpuStreamCreate(), mgpuModuleGetFunction(module, "hello"), 7u);
    std::exit(0);
  };
  EXPECT_EXIT(program(), ExitedWithCode(0), Eq("hello 7\n"));
}

TEST(Shutdown, TeardownLeavesNoErrorOnceTheDriverIsGone) {
  REQUIRE_SIMULATOR();
  Holdings holdings;
  // With its work still queued, unlike at an orderly exit.
  simulator()->deinitialize();
  holdings.wait();
  holdings.tearDown();
  EXPECT_EQ(mgpuTakeLastError(), nullptr);
}

TEST(Shutdown, NewWorkIsAClearErrorOnceTheDriverIsGone) {
  REQUIRE_SIMULATOR();
  Holdings holdings;
  simulator()->deinitialize();
  const std::function<void()> calls[] = {
      [&] { launch(holdings.stream, holdings.bump, holdings.device); },
      [&] { mgpuMemset32(holdings.device, 0, 1, holdings.stream); },
      [&] { download(holdings.device, 1, holdings.stream); },
      [] { deviceWords(size_t{1} << 28); }};
  for (const auto &call : calls)
    expectError(call, MGPU_ERROR_UNAVAILABLE, {"driver has shut down"});
}

TEST(Shutdown, FirstUseIsAClearErrorOnceTheDriverIsGone) {
  REQUIRE_SIMULATOR();
  setenv("MGPU_BACKEND", onHip() ? "hip" : "cuda", /*overwrite=*/1);
  simulator()->deinitialize();
  mgpuDeviceSynchronize();
  expectError(mgpuStreamCreate, MGPU_ERROR_UNAVAILABLE,
              {"driver has shut down"});
}

TEST_F(Fork, ChildGetsOneClearErrorAndTheParentCarriesOn) {
  // Even a stream that the pool could give without the driver is refused.
  mgpuStreamDestroy(mgpuStreamCreate());
  EXPECT_EXIT(mgpuStreamCreate(), ExitedWithCode(1),
              MatchesRegex(forkedMessage));
  useEveryEntryPoint();
}

TEST_F(Fork, ChildsWaitIsAnErrorAndItsTeardownIsSilent) {
  Holdings holdings;
  auto child = [&] {
    expectError([&] { mgpuStreamSynchronize(holdings.stream); },
                MGPU_ERROR_UNAVAILABLE, {"forked"});
    holdings.tearDown();
    // The leak check cannot run in a child that has lost the device's workers.
    if (onCpu())
      _exit(HasFailure() ? 2 : 0);
    exitWithTestResult();
  };
  EXPECT_EXIT(child(), ExitedWithCode(0), Eq(""));
  EXPECT_EQ(download(holdings.device, 1, holdings.stream), Words{42});
  holdings.tearDown();
}

TEST_F(Fork, ChildDoesNotHangOnTheLocksOfOtherThreads) {
  mgpuStreamCreate();
  std::atomic<bool> stop = false;
  std::jthread busy([&] {
    while (!stop) {
      mgpuSetErrorHandler(nullptr, nullptr);
      mgpuStreamDestroy(mgpuStreamCreate());
    }
  });
  for (int i = 0; i < 10; ++i)
    EXPECT_EXIT((alarm(10), mgpuStreamCreate()), ExitedWithCode(1),
                MatchesRegex(forkedMessage));
  stop = true;
}

TEST_F(Fork, BothSidesWorkIfItComesBeforeTheFirstUse) {
  // Global constructors have loaded modules before any program can fork.
  MgpuModule module = loadBump();
  auto useModule = [&] {
    uint32_t *out = deviceWords(1);
    run(mgpuModuleGetFunction(module, "bump"), out);
    EXPECT_EQ(download(out, 1, nullptr), Words{42});
  };
  EXPECT_EXIT((useModule(), exitWithTestResult()), ExitedWithCode(0), Eq(""));
  useModule();
}
