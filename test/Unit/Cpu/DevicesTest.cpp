// Which back end is chosen, and the devices that MGPU_CPU_DEVICES gives.

#include "Unit/Cpu/CpuFixture.h"

#include <filesystem>

using namespace mgpu::test;
using testing::ExitedWithCode;
using testing::HasSubstr;

namespace {

class Devices : public CpuFixture {
protected:
  Devices() { set("MGPU_CPU_DEVICES", "3"); }

  static MgpuStream streamOn(int device) {
    mgpuSetDefaultDevice(device);
    return mgpuStreamCreate();
  }
};

TEST_F(Devices, EachDescribesItself) {
  for (int device : {2, 0, 1}) {
    mgpuSetDefaultDevice(device);
    const MgpuDeviceInfo *info = mgpuGetDeviceInfo(MGPU_THREAD_DEVICE);
    EXPECT_EQ(info->ordinal, device);
    EXPECT_EQ(info->driverVersion, 0);
    EXPECT_STREQ(info->backend, "cpu");
    EXPECT_STREQ(info->architecture, "cpu");
    EXPECT_EQ(info->whyNoGpu, nullptr);
  }
  expectError([] { mgpuSetDefaultDevice(3); }, MGPU_ERROR_UNAVAILABLE,
              {"0 to 2"});
}

TEST_F(Devices, ABadCountIsRefused) {
  set("MGPU_CPU_DEVICES", "0");
  expectError(mgpuStreamCreate, MGPU_ERROR_INVALID_SETTING,
              {"MGPU_CPU_DEVICES='0'", "1 to 64"});
}

TEST_F(Devices, EachHasItsOwnGlobals) {
  MgpuFunction next = mgpuModuleGetFunction(loadBitcode("bump"), "bump");
  Words seen;
  for (int device : {0, 0, 2, 1, 2, 0}) {
    MgpuStream stream = streamOn(device);
    uint32_t *out = deviceWords(1, stream);
    launch(stream, next, out);
    seen.push_back(download(out, 1, stream)[0]);
  }
  EXPECT_EQ(seen, (Words{42, 43, 42, 42, 43, 44}));
}

TEST_F(Devices, AFaultStopsItsOwnDeviceAndNoOther) {
  MgpuStream spared = streamOn(0);
  uint32_t *counters = zeroedWords(2), *never = zeroedWords(2);
  MgpuStream faulty = streamOn(1), beside = streamOn(1);
  gather(spared, 1, counters, /*goal=*/2);
  gather(beside, 1, never, /*goal=*/2);
  launch(faulty, kernel("fault"));
  for (MgpuStream stream : {faulty, beside})
    expectError([&] { mgpuStreamSynchronize(stream); }, MGPU_ERROR_KERNEL_FAULT,
                {"illegal memory access", "'fault'"});
  bump(counters);
  EXPECT_EQ(download(counters, 2, spared), (Words{2, 1}));
}

TEST_F(Devices, EventsAndCopiesPassDataAlong) {
  MgpuStream previous = streamOn(0);
  uint32_t *gate = zeroedWords(1), *data = zeroedWords(4);
  launch(previous, kernel("wait_for"), gate);
  launch(previous, kernel("fill"), data, 10u, 4u);
  for (int device : {1, 2}) {
    MgpuStream stream = streamOn(device);
    MgpuEvent event = mgpuEventCreate();
    mgpuEventRecord(event, previous);
    mgpuStreamWaitEvent(stream, event);
    uint32_t *copy = deviceWords(4, stream);
    mgpuMemcpy(copy, data, 16, stream);
    launch(stream, kernel("add"), copy, 1u, 4u);
    previous = stream;
    data = copy;
  }
  bump(gate);
  EXPECT_EQ(download(data, 4, previous), Words(4, 12));
}

TEST_F(Devices, AFreeWaitsForAnotherDevicesUseOfTheBlock) {
  set("MGPU_POOL", "off");
  uint32_t *block = zeroedWords(4);
  MgpuStream far = streamOn(1);
  uint32_t *copy = deviceWords(4, far);
  launch(far, kernel("delay"), 50'000u);
  mgpuMemset32(block, 5, 4, far);
  mgpuMemcpy(copy, block, 16, far);
  mgpuMemFree(block, streamOn(0));
  EXPECT_EQ(download(copy, 4, far), Words(4, 5));
}

/// Death tests, since a process reads its library path when it starts.
class BackendChoice : public CpuFixture {
protected:
  void SetUp() override {
    std::string driver = inBuildTree("simulated");
    if (!std::filesystem::exists(driver))
      GTEST_SKIP() << "needs the simulated driver";
    set("LD_LIBRARY_PATH", driver);
  }

  static void describeDevice() {
    const MgpuDeviceInfo *info = mgpuGetDeviceInfo(MGPU_THREAD_DEVICE);
    std::fprintf(stderr, "%s %s %d: %s", info->backend, info->architecture,
                 info->driverVersion, info->whyNoGpu ? info->whyNoGpu : "null");
    std::exit(0);
  }
};

TEST_F(BackendChoice, AutoTakesTheGpu) {
  set("MGPU_BACKEND", "auto");
  EXPECT_EXIT(describeDevice(), ExitedWithCode(0), "^cuda sm_90 13000: null$");
}

TEST_F(BackendChoice, AutoFallsBackWithoutAGpuAndSaysWhy) {
  set("MGPU_BACKEND", "auto");
  set("MGPU_SIM_DEVICES", "0");
  EXPECT_EXIT(describeDevice(), ExitedWithCode(0),
              "^cpu cpu 0: .*(GPU|DEVICE)");
}

TEST_F(BackendChoice, CudaNeverFallsBack) {
  set("MGPU_BACKEND", "cuda");
  set("MGPU_SIM_DEVICES", "0");
  EXPECT_EXIT(describeDevice(), ExitedWithCode(1),
              HasSubstr("error in mgpuGetDeviceInfo"));
}

TEST_F(BackendChoice, CpuIgnoresTheGpu) {
  EXPECT_EXIT(describeDevice(), ExitedWithCode(0), "^cpu cpu 0: null$");
}

TEST_F(BackendChoice, BitcodeOnAGpuSaysWhatToDo) {
  set("MGPU_BACKEND", "auto");
  EXPECT_EXIT(kernel("empty"), ExitedWithCode(1), "bitcode.*MGPU_BACKEND=cpu");
}

} // namespace
