// Fails each driver call of a program in turn.

#include "EveryEntryPoint.h"
#include "Support/Driver.h"

#include <sys/wait.h>
#include <unistd.h>

using namespace mgpu::test;
using testing::HasSubstr;

namespace {

struct Injected {
  CUresult result;
  const char *name;
};

void PrintTo(const Injected &error, std::ostream *out) { *out << error.name; }

class DriverFailure : public testing::TestWithParam<Injected> {
protected:
  void SetUp() override {
    REQUIRE_SIMULATOR();
    // No other back end may stand in for one that fails to start.
    setenv("MGPU_BACKEND", onHip() ? "hip" : "cuda", /*overwrite=*/1);
    mgpuSetErrorHandler(
        [](const MgpuError *, void *count) { ++*static_cast<int *>(count); },
        &reports);
  }

  /// Runs the program, whose `nth` driver call fails, and repeats the step that
  /// this spoils. Gives the name of the call, or null if there are fewer.
  const char *runFailing(uint64_t nth) {
    SCOPED_TRACE(testing::Message() << "failing driver call " << nth);
    reports = 0;
    // A context that an earlier run failed to restore would hide some calls.
    if (simulator()->live(allDevices).contexts != 0) {
      EXPECT_CUDA(DRIVER(cuCtxSetCurrent)(nullptr));
    }
    simulator()->failCall(nullptr, nth, GetParam().result);
    useEveryEntryPoint([&](std::string_view text, const auto &call) {
      call();
      const MgpuError *error = mgpuTakeLastError();
      if (!error)
        return;
      SCOPED_TRACE(error->message);
      EXPECT_THAT(text, HasSubstr(error->entryPoint + std::string("(")));
      EXPECT_THAT(error->message,
                  testing::AnyOf(HasSubstr(GetParam().name),
                                 HasSubstr("memory on device 0")));
      call();
      error = mgpuTakeLastError();
      EXPECT_EQ(error, nullptr) << text << " fails again: " << error->message;
    });
    const char *failed = simulator()->failedCall();
    simulator()->failCall(nullptr, 0, CUDA_SUCCESS);
    EXPECT_LE(reports, failed ? 1 : 0);
    EXPECT_EQ(simulator()->takeViolations(), 0u);
    return failed;
  }

  /// What the runtime holds once it has given back its cached memory.
  static LiveObjects held() {
    mgpuMemTrim();
    return simulator()->live(allDevices);
  }

  /// As runFailing, in a process that has yet to start the driver. Says whether
  /// the call was reached and all went well.
  bool runFailingInNewProcess(uint64_t nth) {
    constexpr int notReached = 2;
    std::fflush(nullptr);
    pid_t child = fork();
    if (child == 0) {
      const char *failed = runFailing(nth);
      SCOPED_TRACE(failed ? failed : "no call");
      LiveObjects live = held();
      EXPECT_EQ(live.allocations, onHip() ? 1u : 2u)
          << "tensor maps, and bad indices";
      EXPECT_EQ(live.registrations + live.virtualParts, 0u);
      EXPECT_EQ(live.modules, onHip() ? 1u : 6u)
          << "only the runtime's own kernels";
      EXPECT_EQ(live.contexts, 1u);
      // Not _exit, so that a sanitizer looks for leaks of host memory.
      std::exit(HasFailure() ? 1 : failed ? 0 : notReached);
    }
    int status = -1;
    waitpid(child, &status, 0);
    if (testing::ExitedWithCode(notReached)(status))
      return false;
    EXPECT_EQ(status, 0) << "after failing driver call " << nth;
    return status == 0;
  }

  int reports = 0;
};

/// For errors that leave the device usable: after a kernel fault, teardown
/// calls fail silently for good.
class RepeatedDriverFailure : public DriverFailure {};

// CUDA_ERROR_INVALID_VALUE is left out: from some calls it is a valid answer.
constexpr Injected unknown{CUDA_ERROR_UNKNOWN, "CUDA_ERROR_UNKNOWN"};
constexpr Injected noMemory{CUDA_ERROR_OUT_OF_MEMORY,
                            "CUDA_ERROR_OUT_OF_MEMORY"};
constexpr Injected fault{CUDA_ERROR_ILLEGAL_ADDRESS,
                         "CUDA_ERROR_ILLEGAL_ADDRESS"};

} // namespace

TEST_P(DriverFailure, FirstRunRecoversFromAnyOneAndLeaksNothing) {
  uint64_t nth = 1;
  while (runFailingInNewProcess(nth))
    ++nth;
  EXPECT_GT(nth, 100u);
}

TEST_P(RepeatedDriverFailure,
       LaterRunsRecoverFromAnyOneAndThePoolsStopGrowing) {
  useEveryEntryPoint();
  // Pools grow to what the program needs, but a leak recurs in every sweep.
  LiveObjects before{}, after = held();
  for (int sweep = 0; sweep < 5 && after != before && !HasFailure(); ++sweep) {
    uint64_t nth = 1;
    while (runFailing(nth) && !HasFailure())
      ++nth;
    EXPECT_GT(nth, 50u);
    before = std::exchange(after, held());
  }
  EXPECT_EQ(after.allocatedBytes, before.allocatedBytes);
  EXPECT_EQ(after.registrations + after.virtualParts, 0u);
  EXPECT_EQ(after.modules, before.modules);
  EXPECT_EQ(after.streams, before.streams);
  EXPECT_EQ(after.events, before.events);
}

TEST_P(RepeatedDriverFailure, KernelNeverRunsTwice) {
  uint32_t *counter = deviceWords(1);
  MgpuFunction add = kernel("add");
  for (uint64_t nth = 1;; ++nth) {
    mgpuMemset32(counter, 0, 1, nullptr);
    // Cached memory invites the runtime to give it back and try again.
    mgpuMemFree(deviceWords(size_t{16} << 20), nullptr);
    simulator()->failCall(nullptr, nth, GetParam().result);
    launch(nullptr, add, counter, 1u, 1u);
    const char *failed = simulator()->failedCall();
    simulator()->failCall(nullptr, 0, CUDA_SUCCESS);
    uint32_t atLeast = mgpuTakeLastError() ? 0 : 1;
    uint32_t runs = download(counter, 1, nullptr)[0];
    EXPECT_TRUE(runs == 1 || runs == atLeast)
        << runs << " runs after a failure of " << failed;
    if (!failed)
      break;
  }
}

TEST_P(RepeatedDriverFailure, AReductionNeverRunsTwice) {
  Words sums(8);
  Descriptors to(sums.data(), {0, {4}, {2}});
  Descriptors from(deviceWords(4), View::dense({4}));
  for (uint64_t nth = 1;; ++nth) {
    mgpuMemFree(deviceWords(size_t{16} << 20), nullptr);
    uint64_t before = simulator()->calls("cuLaunchKernel");
    simulator()->failCall(nullptr, nth, GetParam().result);
    mgpuMemRefReduce(1, to, 1, from, MGPU_TYPE_I32, MGPU_REDUCE_ADD, nullptr);
    const char *failed = simulator()->failedCall();
    simulator()->failCall(nullptr, 0, CUDA_SUCCESS);
    bool didLaunchFail = failed && std::string_view(failed) == "cuLaunchKernel";
    EXPECT_LE(simulator()->calls("cuLaunchKernel") - before - didLaunchFail, 1u)
        << failed;
    if (!failed)
      break;
  }
}

INSTANTIATE_TEST_SUITE_P(, DriverFailure,
                         testing::Values(unknown, noMemory, fault),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(, RepeatedDriverFailure,
                         testing::Values(unknown, noMemory),
                         testing::PrintToStringParamName());
