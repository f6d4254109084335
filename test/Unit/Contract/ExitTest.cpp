// Work and callbacks that are still pending when the program ends.

#include "Support/RuntimeFixture.h"

#include <atomic>
#include <future>
#include <sys/mman.h>
#include <thread>
#include <unistd.h>

using namespace mgpu::test;

namespace {

MgpuStream streamBusyFor(uint32_t microseconds) {
  MgpuStream stream = mgpuStreamCreate();
  launch(stream, kernel("delay"), microseconds);
  return stream;
}

TEST(Exit, RunsAPendingCallback) {
  auto program = [] {
    mgpuStreamAddCallback([](void *) { std::fputs("called", stderr); }, nullptr,
                          streamBusyFor(100'000));
    std::exit(0);
  };
  EXPECT_EXIT(program(), testing::ExitedWithCode(0), "^called$");
}

TEST(Exit, RunsACallbackThatAnotherAdds) {
  auto program = [] {
    auto first = [](void *) {
      usleep(50'000);
      mgpuStreamAddCallback([](void *) { std::fputs("second", stderr); },
                            nullptr, streamBusyFor(50'000));
    };
    mgpuStreamAddCallback(first, nullptr, streamBusyFor(50'000));
    std::exit(0);
  };
  EXPECT_EXIT(program(), testing::ExitedWithCode(0), "^second$");
}

TEST(Exit, LeavesOutACallbackWhoseCodeIsGone) {
  auto program = [] {
    // Far from where the system would map something else.
    void *code =
        mmap(reinterpret_cast<void *>(0x5000'0000), 1, PROT_READ | PROT_EXEC,
             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MgpuStream stream = streamBusyFor(300'000);
    mgpuStreamAddCallback(reinterpret_cast<void (*)(void *)>(code), nullptr,
                          stream);
    munmap(code, 1);
    mgpuStreamAddCallback([](void *) { std::fputs("called", stderr); }, nullptr,
                          stream);
    std::exit(0);
  };
  EXPECT_EXIT(program(), testing::ExitedWithCode(0), "called");
}

TEST(Exit, GivesUpOnEndlessWorkAndSaysSo) {
  if (!simulator() || onHip())
    GTEST_SKIP() << "takes five seconds, so it runs on one device";
  auto program = [] {
    streamBusyFor(60'000'000);
    alarm(20);
    std::exit(0);
  };
  EXPECT_EXIT(program(), testing::ExitedWithCode(0), "^mgpu: .*exit");
}

// A JIT unloads its modules just before it frees the callbacks' code.
TEST(LastUnload, WaitsForCallbacks) {
  MgpuModule module = loadStateless();
  static std::atomic<bool> hasRun = false;
  mgpuStreamAddCallback(
      [](void *) {
        std::this_thread::sleep_for(std::chrono::milliseconds(50));
        hasRun = true;
      },
      nullptr, mgpuStreamCreate());
  mgpuModuleUnload(module);
  EXPECT_TRUE(hasRun);
}

TEST(LastUnload, GivesUpOnACallbackThatWaitsForIt) {
  MgpuModule module = loadStateless();
  static std::promise<void> unloaded;
  static std::future_status status{};
  mgpuStreamAddCallback(
      [](void *) {
        status = unloaded.get_future().wait_for(std::chrono::seconds(10));
      },
      nullptr, mgpuStreamCreate());
  mgpuModuleUnload(module);
  unloaded.set_value();
  mgpuDeviceSynchronize();
  EXPECT_EQ(status, std::future_status::ready);
}

} // namespace
