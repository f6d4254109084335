// How an error reaches the user or the host, and what is not an error.

#include "EveryEntryPoint.h"

#include <csignal>
#include <iostream>
#include <latch>
#include <thread>
#include <unistd.h>

using namespace mgpu::test;
using testing::ExitedWithCode;
using testing::HasSubstr;
using testing::MatchesRegex;

namespace {

/// A pattern for one line of standard error.
std::string message(const std::string &entryPoint, const std::string &part) {
  return "mgpu: error in " + entryPoint + ": [^\n]*" + part + "[^\n]*\n";
}

void chooseMissingDevice() { mgpuSetDefaultDevice(99); }

std::string missingDevice() {
  return message("mgpuSetDefaultDevice", "device 99");
}

/// Leaves text in the buffer of standard output, where a death test will see it
/// only if it is flushed.
void printUnflushed() {
  dup2(STDERR_FILENO, STDOUT_FILENO);
  std::printf("from C, ");
  std::cout << "from C++, ";
}

void recordErrorsIn(std::vector<std::string> &entryPoints) {
  mgpuSetErrorHandler(
      [](const MgpuError *error, void *list) {
        static_cast<std::vector<std::string> *>(list)->push_back(
            error->entryPoint);
      },
      &entryPoints);
}

/// A failed allocation, and what compiled code then does with null.
void failAndUseNullHandles() {
  uint32_t word = 0;
  void *block = mgpuMemAlloc(uint64_t{1} << 50, nullptr, /*hostShared=*/0);
  mgpuMemcpy(block, &word, sizeof word, nullptr);
  mgpuMemcpy(&word, block, sizeof word, nullptr);
  mgpuMemset32(block, 0, 1, nullptr);
  mgpuMemFree(block, nullptr);
  MgpuModule module = mgpuModuleLoad(nullptr, 0);
  launch(nullptr, mgpuModuleGetFunction(module, "empty"));
  mgpuModuleUnload(module);
  mgpuEventRecord(nullptr, nullptr);
  mgpuStreamWaitEvent(nullptr, nullptr);
  mgpuEventSynchronize(nullptr);
  mgpuEventDestroy(nullptr);
}

/// On a GPU the delay keeps the fault from showing before the next wait.
void launchFault(MgpuStream stream) {
  launch(stream, kernel("delay"), 50'000u);
  launch(stream, kernel("fault"));
}

} // namespace

TEST(ErrorPolicy, DefaultIsFlushedOutputOneMessageAndStatus1) {
  auto program = [] {
    // Exit handlers must not run: one may wait for the thread that failed.
    std::atexit([] { std::fputs("exit handler\n", stderr); });
    printUnflushed();
    chooseMissingDevice();
  };
  EXPECT_EXIT(program(), ExitedWithCode(1),
              MatchesRegex("from C, from C\\+\\+, " + missingDevice()));
}

TEST(ErrorPolicy, ExitFlushesOtherFilesToo) {
  auto program = [] {
    if (std::FILE *file = fdopen(dup(STDERR_FILENO), "w"))
      std::fputs("results", file);
    chooseMissingDevice();
  };
  EXPECT_EXIT(program(), ExitedWithCode(1), HasSubstr("results"));
}

TEST(ErrorPolicy, WorkersThatFailTogetherExitWithOneMessage) {
  auto program = [] {
    // Plain exit would make a worker join itself.
    static std::vector<std::jthread> pool(8);
    static std::latch start(9);
    printUnflushed();
    for (std::jthread &worker : pool)
      worker = std::jthread([] {
        start.arrive_and_wait();
        chooseMissingDevice();
      });
    start.count_down();
    sleep(30);
  };
  EXPECT_EXIT(program(), ExitedWithCode(1),
              MatchesRegex("from C, from C\\+\\+, " + missingDevice()));
}

TEST(ErrorPolicy, AbortRaisesTheSignalAfterTheMessage) {
  setenv("MGPU_ON_ERROR", "abort", /*overwrite=*/1);
  EXPECT_EXIT((printUnflushed(), chooseMissingDevice()),
              testing::KilledBySignal(SIGABRT),
              MatchesRegex("from C, from C\\+\\+, " + missingDevice()));
}

TEST(ErrorPolicy, ContinuePrintsEachFailureButNotItsNullHandles) {
  setenv("MGPU_ON_ERROR", "continue", /*overwrite=*/1);
  testing::internal::CaptureStderr();
  failAndUseNullHandles();
  chooseMissingDevice();
  EXPECT_THAT(
      testing::internal::GetCapturedStderr(),
      MatchesRegex(message("mgpuMemAlloc", "out of memory") + missingDevice()));
  EXPECT_NE(mgpuTakeLastError(), nullptr);
  useEveryEntryPoint();
  EXPECT_EQ(mgpuTakeLastError(), nullptr);
}

TEST(ErrorHandler, ReplacesTheMessageAndThePolicyOnEveryThread) {
  setenv("MGPU_ON_ERROR", "abort", /*overwrite=*/1);
  std::vector<std::string> seen;
  recordErrorsIn(seen);
  testing::internal::CaptureStderr();
  chooseMissingDevice();
  std::thread([] { EXPECT_EQ(mgpuModuleLoad(nullptr, 0), nullptr); }).join();
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  EXPECT_THAT(seen,
              testing::ElementsAre("mgpuSetDefaultDevice", "mgpuModuleLoad"));
}

TEST(ErrorHandler, NullRestoresThePolicy) {
  ignoreErrors();
  mgpuSetErrorHandler(nullptr, nullptr);
  EXPECT_EXIT(chooseMissingDevice(), ExitedWithCode(1),
              MatchesRegex(missingDevice()));
}

TEST(ErrorHandler, MayCallTheRuntimeAndEvenFail) {
  static int calls = 0;
  static std::thread::id thread;
  mgpuSetErrorHandler(
      [](const MgpuError *, void *) {
        ++calls;
        thread = std::this_thread::get_id();
        useEveryEntryPoint();
        chooseMissingDevice();
        mgpuSetErrorHandler(nullptr, nullptr);
      },
      nullptr);
  // This one is found under the allocator's lock.
  mgpuMemFree(deviceWords(4) + 1, nullptr);
  EXPECT_EQ(calls, 1);
  EXPECT_EQ(thread, std::this_thread::get_id());
}

TEST(LastError, IsTheLatestAndIsKeptUntilItIsTaken) {
  ignoreErrors();
  EXPECT_EQ(mgpuTakeLastError(), nullptr);
  mgpuModuleLoad(nullptr, 0);
  chooseMissingDevice();
  mgpuDeviceSynchronize();
  const MgpuError *error = mgpuTakeLastError();
  ASSERT_NE(error, nullptr);
  EXPECT_EQ(mgpuTakeLastError(), nullptr);
  EXPECT_EQ(error->code, MGPU_ERROR_UNAVAILABLE);
  EXPECT_STREQ(error->entryPoint, "mgpuSetDefaultDevice");
  EXPECT_THAT(error->message, HasSubstr("device 99"));
}

TEST(LastError, BelongsToItsThread) {
  ignoreErrors();
  chooseMissingDevice();
  std::thread([] {
    EXPECT_EQ(mgpuTakeLastError(), nullptr);
    mgpuModuleLoad(nullptr, 0);
  }).join();
  const MgpuError *error = mgpuTakeLastError();
  ASSERT_NE(error, nullptr);
  EXPECT_STREQ(error->entryPoint, "mgpuSetDefaultDevice");
}

TEST(LastError, IsNotReplacedByTheNullHandlesThatItLeft) {
  ignoreErrors();
  failAndUseNullHandles();
  const MgpuError *error = mgpuTakeLastError();
  ASSERT_NE(error, nullptr);
  EXPECT_EQ(error->code, MGPU_ERROR_OUT_OF_MEMORY);
  expectError([] { launch(nullptr, nullptr); }, MGPU_ERROR_INVALID_ARGUMENT,
              {"the function is null"});
}

TEST(LastError, LongMessageIsCutShort) {
  ignoreErrors();
  kernel(std::string(20'000, 'x').c_str());
  const MgpuError *error = mgpuTakeLastError();
  ASSERT_NE(error, nullptr);
  EXPECT_LT(std::string_view(error->message).size(), 8192u);
}

TEST(HarmlessCalls, AreNotErrors) {
  std::vector<std::string> seen;
  recordErrorsIn(seen);
  MgpuStream stream = mgpuStreamCreate();
  mgpuLaunchKernel(kernel("fault"), 0, 1, 1, 1, 1, 1, 0, stream, nullptr,
                   nullptr, 0);
  EXPECT_EQ(mgpuMemAlloc(0, stream, /*hostShared=*/0), nullptr);
  mgpuMemcpy(nullptr, nullptr, 0, stream);
  mgpuMemset32(nullptr, 1, 0, stream);
  mgpuMemFree(nullptr, stream);
  Words words(4);
  mgpuMemHostRegister(words.data(), 16);
  mgpuMemHostRegister(words.data(), 16);
  mgpuMemHostUnregister(words.data());
  mgpuMemHostUnregister(words.data());
  mgpuStreamDestroy(stream);
  mgpuStreamDestroy(stream);
  mgpuDeviceSynchronize();
  EXPECT_THAT(seen, testing::IsEmpty());
}

TEST(BadSetting, EndsTheProgramAndListsTheValues) {
  struct Case {
    const char *name, *understood;
  };
  for (Case setting :
       {Case{"MGPU_BACKEND", "auto, cuda, hip, cpu"},
        Case{"MGPU_DEVICE", "ordinal, local-rank or auto"},
        Case{"MGPU_ON_ERROR", "exit, abort, continue"},
        Case{"MGPU_POOL", "on, off, or a size"}, Case{"MGPU_SYNC", "strict"}})
    EXPECT_EXIT(
        (setenv(setting.name, "bogus", /*overwrite=*/1), mgpuStreamCreate()),
        ExitedWithCode(1),
        MatchesRegex(message("mgpuStreamCreate", setting.name +
                                                     std::string("='bogus'.*") +
                                                     setting.understood)));
}

TEST(BadSetting, FailsEveryCallUnderAHandler) {
  setenv("MGPU_POOL", "2X", /*overwrite=*/1);
  expectError(mgpuStreamCreate, MGPU_ERROR_INVALID_SETTING, {"MGPU_POOL"});
  expectError([] { deviceWords(1); }, MGPU_ERROR_INVALID_SETTING, {"'2X'"});
}

TEST(KernelFaultReport, EndsTheProgramWithOneMessage) {
  auto program = [] {
    MgpuStream stream = mgpuStreamCreate();
    launchFault(stream);
    mgpuStreamSynchronize(stream);
  };
  EXPECT_EXIT(program(), ExitedWithCode(1),
              MatchesRegex(message("mgpuStreamSynchronize", "'fault'")));
}

TEST(KernelFaultReport, NamesTheKernelsOfAllStreamsSinceTheLastGoodWait) {
  uint32_t *data = deviceWords(1);
  MgpuStream stream = mgpuStreamCreate(), other = mgpuStreamCreate();
  launch(stream, kernel("fill"), data, 1u, 1u);
  mgpuStreamSynchronize(stream);
  launch(other, kernel("empty"));
  mgpuDeviceSynchronize();
  launch(other, kernel("add"), data, 1u, 1u);
  launchFault(stream);
  ignoreErrors();
  mgpuStreamSynchronize(stream);
  const MgpuError *error = mgpuTakeLastError();
  ASSERT_NE(error, nullptr);
  EXPECT_EQ(error->code, MGPU_ERROR_KERNEL_FAULT);
  EXPECT_THAT(error->message,
              HasSubstr(onCpu() ? "illegal memory access"
                                : "CUDA_ERROR_ILLEGAL_ADDRESS"));
  EXPECT_THAT(error->message, testing::EndsWith(": 'add', 'delay', 'fault'"));
}

TEST(KernelFaultReport, NamesAKernelOnTheNullStream) {
  launchFault(nullptr);
  expectError([] { mgpuStreamSynchronize(nullptr); }, MGPU_ERROR_KERNEL_FAULT,
              {"'fault'"});
}

TEST(KernelFaultReport, ComesFromTheUnloadOfTheKernelsModule) {
  MgpuModule module = loadStateless();
  launch(mgpuStreamCreate(), mgpuModuleGetFunction(module, "fault"));
  expectError([&] { mgpuModuleUnload(module); }, MGPU_ERROR_KERNEL_FAULT,
              {"'fault'"});
}

TEST(KernelFaultReport, LaterWorkFailsButTeardownAddsNothing) {
  uint32_t *data = sharedWords(1);
  Words registered(4);
  mgpuMemHostRegister(registered.data(), 16);
  MgpuStream stream = mgpuStreamCreate();
  launchFault(stream);
  expectError(mgpuDeviceSynchronize, MGPU_ERROR_KERNEL_FAULT, {"'fault'"});
  expectError([&] { launch(stream, kernel("empty")); }, MGPU_ERROR_KERNEL_FAULT,
              {"'fault'"});
  mgpuMemFree(data, stream);
  mgpuMemHostUnregister(registered.data());
  mgpuStreamDestroy(stream);
  EXPECT_EQ(mgpuTakeLastError(), nullptr);
}

TEST(KernelFaultReport, TeardownReportsAFaultThatNobodyHasSeen) {
  uint32_t *data = sharedWords(1);
  launchFault(mgpuStreamCreate());
  expectError([&] { mgpuMemFree(data, nullptr); }, MGPU_ERROR_KERNEL_FAULT,
              {"'fault'"});
}

TEST(KernelFaultReport, FaultThatNobodyWaitedForIsReportedAtExit) {
  EXPECT_EXIT((launchFault(mgpuStreamCreate()), std::exit(0)),
              ExitedWithCode(1), MatchesRegex(message("exit", "'fault'")));
}

TEST(KernelFaultReport, FaultAtExitIsPrintedInsteadOfCallingTheHandler) {
  mgpuSetErrorHandler([](const MgpuError *, void *) { std::abort(); }, nullptr);
  EXPECT_EXIT((launchFault(mgpuStreamCreate()), std::exit(0)),
              ExitedWithCode(0), MatchesRegex(message("exit", "'fault'")));
}

TEST(KernelFaultReport, IsNotRepeatedAtExit) {
  setenv("MGPU_ON_ERROR", "continue", /*overwrite=*/1);
  EXPECT_EXIT(
      (launchFault(mgpuStreamCreate()), mgpuDeviceSynchronize(), std::exit(0)),
      ExitedWithCode(0),
      MatchesRegex(message("mgpuDeviceSynchronize", "'fault'")));
}
