// Sharing a process with the host: its signals, its exit and its forks.

#include "Unit/Cpu/CpuFixture.h"

#include <csignal>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

using namespace mgpu::test;
using testing::ExitedWithCode;
using testing::KilledBySignal;

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
static std::atomic<size_t> refusedBytes = SIZE_MAX;

// NOLINTNEXTLINE(misc-new-delete-overloads): the usual delete suits it.
[[gnu::noinline]] void *operator new(size_t bytes) {
  if (void *memory = bytes < refusedBytes ? std::malloc(bytes) : nullptr)
    return memory;
  throw std::bad_alloc();
}
#endif

namespace {

class Process : public CpuFixture {
protected:
  Process() {
    rlimit noCoreFiles{};
    setrlimit(RLIMIT_CORE, &noCoreFiles);
  }

  static void crash() {
    *static_cast<volatile char *>(
        mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) = 1;
  }

  /// Runs a kernel on one of the device's own threads.
  static void startWorker() {
    uint32_t *counters = zeroedWords(2);
    gather(nullptr, 1, counters, /*goal=*/1);
    spinUntil(counters + 1, 1);
  }
};

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
TEST_F(Process, TheHostsLackOfMemoryIsNoFaultOfAKernel) {
  uint32_t *counters = zeroedWords(2);
  MgpuFunction function = kernel("gather");
  auto launchWith = [&](uint32_t threads) {
    uint32_t goal = 1;
    void *params[] = {&counters, &goal};
    mgpuLaunchKernel(function, 1, 1, 1, threads, 1, 1, 0, nullptr, params,
                     nullptr, 2);
    mgpuStreamSynchronize(nullptr);
  };
  launchWith(1);
  refusedBytes = 30'000;
  expectError([&] { launchWith(1024); }, MGPU_ERROR_OUT_OF_MEMORY,
              {"the host ran out of memory"});
}
#endif

TEST_F(Process, OnlyACrashOutsideAKernelReachesTheHostsHandler) {
  auto program = [] {
    signal(SIGSEGV, [](int) { _exit(7); });
    expectError([] { run(kernel("fault")); }, MGPU_ERROR_KERNEL_FAULT, {});
    std::fputs(HasFailure() ? "failed" : "survived", stderr);
    crash();
  };
  EXPECT_EXIT(program(), ExitedWithCode(7), "survived");
}

TEST_F(Process, WithoutAHandlerTheHostsCrashStillKills) {
  EXPECT_EXIT((signal(SIGSEGV, SIG_DFL), startWorker(), crash()),
              KilledBySignal(SIGSEGV), "");
  EXPECT_EXIT((signal(SIGFPE, SIG_DFL), startWorker(), raise(SIGFPE)),
              KilledBySignal(SIGFPE), "");
#ifdef __x86_64__
  // Unlike the others, this instruction is not run again after a handler.
  auto breakpoint = [] { asm("int3"); };
  EXPECT_EXIT((startWorker(), breakpoint()), KilledBySignal(SIGTRAP), "");
#endif
}

TEST_F(Process, WorkersLeaveTheHostsSignalsAlone) {
  startWorker();
  sigset_t wanted{};
  sigaddset(&wanted, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &wanted, nullptr);
  kill(getpid(), SIGTERM);
  int received = 0;
  sigwait(&wanted, &received);
  EXPECT_EQ(received, SIGTERM);
}

TEST_F(Process, AFaultIsAnErrorThoughTheHostBlocksAllSignals) {
  sigset_t all{};
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  expectError([] { run(kernel("fault")); }, MGPU_ERROR_KERNEL_FAULT, {});
}

TEST_F(Process, AKernelThatOverflowsItsStackIsAFault) {
  MgpuModule module = loadBitcode("recurse");
  MgpuFunction recurse = mgpuModuleGetFunction(module, "recurse");
  // A new thread, like a worker, has no stack for signals.
  std::thread([&] {
    expectError([&] { run(recurse); }, MGPU_ERROR_KERNEL_FAULT, {"'recurse'"});
  }).join();
}

TEST_F(Process, ExitFinishesTheWorkInFlight) {
  auto program = [] {
    dup2(STDERR_FILENO, STDOUT_FILENO);
    MgpuFunction hello = mgpuModuleGetFunction(loadBitcode("hello"), "hello");
    for (MgpuStream stream : {mgpuStreamCreate(), MgpuStream{}}) {
      launch(stream, kernel("delay"), 50'000u);
      launch(stream, hello, 7u);
    }
    std::exit(0);
  };
  EXPECT_EXIT(program(), ExitedWithCode(0), "^hello 7\nhello 7\n$");
}

TEST_F(Process, AChildForkedBesideARunningKernelGetsAnError) {
  GTEST_FLAG_SET(death_test_style, "fast");
  uint32_t *counters = zeroedWords(2);
  gather(nullptr, 1, counters, /*goal=*/2);
  spinUntil(counters, 1);
  EXPECT_EXIT(mgpuDeviceSynchronize(), ExitedWithCode(1), "forked");
  bump(counters);
  EXPECT_EQ(download(counters, 2, nullptr), (Words{2, 1}));
}

} // namespace
