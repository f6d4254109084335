// Devices with other properties than an H100 on Linux has, such as those of
// WSL2, Jetson and Grace Hopper.

#include "Support/RuntimeFixture.h"
#include "Support/Simulator.h"

#include <sys/mman.h>

namespace mgpu::test {
namespace {

class OtherMachines : public testing::Test {
protected:
  void SetUp() override {
    if (!simulator() || onHip())
      GTEST_SKIP() << "needs the simulated CUDA driver";
  }

  static void set(const char *name, const char *value) {
    setenv(name, value, /*overwrite=*/1);
  }

  /// A registered page of constants that start with 7.
  static uint32_t *registeredConstants() {
    auto *page =
        static_cast<uint32_t *>(mmap(nullptr, 4096, PROT_READ | PROT_WRITE,
                                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    *page = 7;
    mprotect(page, 4096, PROT_READ);
    mgpuMemHostRegister(page, 4096);
    return page;
  }

  /// The host touches managed memory only where LLVM's runtime has waited.
  static void useManagedMemoryInTurns() {
    set("MGPU_SIM_CONCURRENT_MANAGED", "0");
    uint32_t *elsewhere = deviceWords(1);
    for (uint32_t turn = 0; turn < 20; ++turn) {
      uint32_t *block = sharedWords(1);
      *block = turn;
      run(kernel("add"), block, 1u, 1u);
      run(kernel("add"), elsewhere, 1u, 1u);
      EXPECT_EQ(*block, turn + 1);
      launch(nullptr, kernel("add"), elsewhere, 1u, 1u);
      mgpuMemFree(block, nullptr);
    }
  }
};

using OtherMachinesDeathTest = OtherMachines;

TEST_F(OtherMachinesDeathTest,
       TheSimulatedHostFaultsOnManagedMemoryBesideAKernel) {
  set("MGPU_SIM_CONCURRENT_MANAGED", "0");
  auto touch = [] {
    volatile uint32_t *block = sharedWords(1);
    launch(nullptr, kernel("wait_for"), block);
    *block = 1;
  };
  EXPECT_DEATH(touch(), "");
}

TEST_F(OtherMachines,
       ManagedMemoryIsNeitherPooledNorPrefetchedWithoutConcurrentAccess) {
  useManagedMemoryInTurns();
  EXPECT_EQ(simulator()->calls("cuMemAllocManaged"), 20u);
  EXPECT_EQ(simulator()->calls("cuMemPrefetchAsync"), 0u);
}

TEST_F(OtherMachines, AFreeInAScopeWaitsWithoutConcurrentAccess) {
  mgpuStreamPush((set("MGPU_SIM_CONCURRENT_MANAGED", "0"), mgpuStreamCreate()));
  useManagedMemoryInTurns();
  mgpuStreamPop();
}

TEST_F(OtherMachines, NoWaitIsDroppedWithoutConcurrentAccess) {
  set("MGPU_SYNC", "deferred");
  useManagedMemoryInTurns();
  // Other code's managed memory is not known to the runtime.
  uint32_t *words = deviceWords(1);
  for (int turn = 0; turn < 40; ++turn) {
    run(kernel("add"), words, 1u, 1u);
    ASSERT_EQ(simulator()->pendingWork(), 0u);
  }
}

TEST_F(OtherMachines, RegisteredMemoryMayHaveAnotherAddress) {
  set("MGPU_SIM_HOST_ALIAS", "1");
  std::vector<int32_t> words{1, 2, 3, 4};
  mgpuMemHostRegister(words.data(), 16);
  void *seen =
      mgpuMemGetDeviceMemRef1dInt32(words.data(), words.data(), 0, 4, 1)
          .start.aligned;
  ASSERT_NE(seen, words.data());
  run(kernel("add"), seen, 10u, 2u);
  mgpuMemset32(&words[3], 9, 1, nullptr);
  mgpuStreamSynchronize(nullptr);
  EXPECT_THAT(words, testing::ElementsAre(11, 12, 3, 9));
}

TEST_F(OtherMachines, ConstantsThatCannotBePinnedCanStillBeCopied) {
  set("MGPU_SIM_READ_ONLY", "0");
  uint32_t *constants = registeredConstants(), *copy = deviceWords(1);
  EXPECT_EQ(simulator()->live(allDevices).registrations, 0u);
  mgpuMemcpy(copy, constants, 4, nullptr);
  EXPECT_EQ(download(copy, 1, nullptr), Words{7});
  mgpuMemHostUnregister(constants);
}

TEST_F(OtherMachines, ConstantsNeedNoFlagWithTheHostsPageTables) {
  set("MGPU_SIM_READ_ONLY", "0");
  set("MGPU_SIM_HOST_PAGE_TABLES", "1");
  uint32_t *constants = registeredConstants(), *copy = deviceWords(1);
  run(kernel("copy"), copy, constants, 1u);
  EXPECT_EQ(download(copy, 1, nullptr), Words{7});
}

TEST_F(OtherMachines, TheFaultsOfNewerChipsAreKernelFaults) {
  MgpuStream stream = mgpuStreamCreate();
  for (auto [result, name] :
       {std::pair(226, "CONTAINED"), {721, "TENSOR_MEMORY_LEAK"}}) {
    launch(stream, kernel("empty"));
    simulator()->failCall("cuStreamSynchronize", 1, result);
    expectError([&] { mgpuStreamSynchronize(stream); }, MGPU_ERROR_KERNEL_FAULT,
                {name, "'empty'"});
  }
}

} // namespace
} // namespace mgpu::test
