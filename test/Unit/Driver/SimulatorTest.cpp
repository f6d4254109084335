// What only the simulated driver does: late work, strictness and its controls.

#include "Support/Simulator.h"
#include "Support/DriverFixture.h"

#include <set>
#include <thread>

using namespace mgpu::test;

namespace {

class SimulatedDriver : public DriverFixture {
  void SetUp() override {
    REQUIRE_SIMULATOR();
    DriverFixture::SetUp();
  }
};

TEST_F(SimulatedDriver, WorkIsLateAndTheBacklogBounded) {
  uint32_t *data = pinnedMemory();
  CUfunction add = kernel("add");
  EXPECT_CUDA(launch(stream, add, data, 1u, 1u));
  EXPECT_EQ(*data, 0u);
  EXPECT_EQ(simulator()->pendingWork(), 1u);
  for (int i = 1; i < 5000; ++i)
    ASSERT_CUDA(launch(stream, add, data, 1u, 1u));
  EXPECT_LE(simulator()->pendingWork(), 1024u);
  while (DRIVER(cuStreamQuery)(stream) == CUDA_ERROR_NOT_READY)
    continue;
  EXPECT_EQ(*data, 5000u);
}

TEST_F(SimulatedDriver, TheSeedDecidesARace) {
  uint32_t *data = pinnedMemory();
  CUstream other = newStream();
  auto winner = [&](uint64_t seed) {
    simulator()->reseed(seed);
    EXPECT_CUDA(launch(other, kernel("fill"), data, 1u, 1u));
    EXPECT_CUDA(run(kernel("fill"), data, 2u, 1u));
    EXPECT_CUDA(DRIVER(cuCtxSynchronize)());
    return *data;
  };
  std::set<uint32_t> winners;
  for (uint64_t seed = 0; seed < 64; ++seed) {
    winners.insert(winner(seed));
    EXPECT_EQ(winner(seed), winner(seed));
  }
  EXPECT_EQ(winners.size(), 2u);
}

TEST_F(SimulatedDriver, MisuseIsAViolation) {
  CUevent event = newEvent();
  CUstream dead = newStream();
  EXPECT_CUDA(DRIVER(cuStreamDestroy)(dead));
  EXPECT_EQ(DRIVER(cuStreamQuery)(dead), CUDA_ERROR_INVALID_HANDLE);
  EXPECT_EQ(DRIVER(cuStreamQuery)(reinterpret_cast<CUstream>(event)),
            CUDA_ERROR_INVALID_HANDLE);
  std::thread([&] {
    EXPECT_EQ(DRIVER(cuStreamQuery)(stream), CUDA_ERROR_INVALID_CONTEXT);
  }).join();
  enterDevice(1);
  EXPECT_EQ(DRIVER(cuStreamQuery)(stream), CUDA_ERROR_INVALID_CONTEXT);
  EXPECT_EQ(simulator()->takeViolations(), 4u);
}

TEST_F(SimulatedDriver, DevicesShareOnlyWaits) {
  CUevent event = newEvent();
  CUfunction empty = kernel("empty");
  enterDevice(1);
  CUstream other = newStream();
  EXPECT_EQ(launch(other, empty), CUDA_ERROR_INVALID_HANDLE);
  EXPECT_EQ(DRIVER(cuEventRecord)(event, other), CUDA_ERROR_INVALID_HANDLE);
  EXPECT_CUDA(DRIVER(cuStreamWaitEvent)(other, event, 0));
}

TEST_F(SimulatedDriver, OtherThreadsGoOnDuringAWait) {
  uint32_t *flag = pinnedMemory();
  ASSERT_CUDA(launch(stream, kernel("wait_for"), flag));
  std::jthread releaser([&] {
    while (simulator()->calls("cuStreamSynchronize") == 0)
      std::this_thread::yield();
    enterDevice(0);
    EXPECT_CUDA(
        DRIVER(cuMemsetD32Async)(devicePointer(flag), 1, 1, newStream()));
  });
  EXPECT_CUDA(synchronize());
}

TEST_F(SimulatedDriver, AnEndlessWaitIsAViolation) {
  EXPECT_EQ(run(kernel("wait_for"), pinnedMemory()), CUDA_ERROR_LAUNCH_TIMEOUT);
  EXPECT_EQ(simulator()->takeViolations(), 1u);
}

TEST_F(SimulatedDriver, FailsTheChosenCallOnce) {
  simulator()->failCall("cuStreamSynchronize", 2, CUDA_ERROR_UNKNOWN);
  EXPECT_CUDA(run(kernel("empty")));
  EXPECT_EQ(simulator()->failedCall(), nullptr);
  EXPECT_EQ(synchronize(), CUDA_ERROR_UNKNOWN);
  EXPECT_CUDA(synchronize());
  simulator()->failCall(/*name=*/nullptr, 1, CUDA_ERROR_UNKNOWN);
  EXPECT_EQ(DRIVER(cuCtxSynchronize)(), CUDA_ERROR_UNKNOWN);
  EXPECT_STREQ(simulator()->failedCall(), "cuCtxSynchronize");
}

TEST_F(SimulatedDriver, CountsWhatLives) {
  constexpr uint64_t size = uint64_t{50} << 30;
  CUdeviceptr pointer = 0;
  EXPECT_CUDA(DRIVER(cuMemAlloc)(&pointer, size));
  EXPECT_EQ(DRIVER(cuMemAlloc)(&pointer, size), CUDA_ERROR_OUT_OF_MEMORY);
  EXPECT_EQ(simulator()->live(0), (LiveObjects{.allocations = 1,
                                               .allocatedBytes = size,
                                               .modules = 1,
                                               .streams = 1,
                                               .contexts = 1}));
  EXPECT_EQ(simulator()->live(1), LiveObjects{});
  EXPECT_CUDA(DRIVER(cuDevicePrimaryCtxRelease)(0));
  EXPECT_EQ(simulator()->live(allDevices), LiveObjects{});
}

TEST(SimulatedDriverSettings, ComeFromTheEnvironment) {
  REQUIRE_SIMULATOR();
  setenv("MGPU_SIM_DEVICES", "3", 1);
  setenv("MGPU_SIM_ARCH", "90,80", 1);
  setenv("MGPU_SIM_DRIVER_VERSION", "12020", 1);
  int major = 0;
  void *function = nullptr;
  ASSERT_CUDA(DRIVER(cuInit)(0));
  EXPECT_CUDA(DRIVER(cuDeviceGetAttribute)(
      &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 2));
  EXPECT_EQ(major, 8);
  EXPECT_CUDA(getProcAddress("cuFuncGetParamInfo", &function, 12040));
  EXPECT_EQ(function, nullptr);
}

TEST_F(SimulatedDriver, WaitsForThousandsOfBusyStreamsAndBlocks) {
  constexpr uint32_t count = 2000;
  CUfunction add = kernel("add");
  uint32_t *sum = pinnedMemory();
  std::vector<uint32_t *> blocks(count);
  for (uint32_t *&block : blocks) {
    block = deviceMemory();
    ASSERT_CUDA(launch(newStream(), add, sum, 1u, 1u));
  }
  for (uint32_t *block : blocks) {
    ASSERT_CUDA(DRIVER(cuMemFree)(devicePointer(block)));
    ASSERT_EQ(*sum, count);
  }
}

} // namespace
