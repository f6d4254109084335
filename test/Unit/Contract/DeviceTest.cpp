// Describing devices, and using several.

#include "MemoryHelpers.h"

#include <thread>

using namespace mgpu::test;
using testing::MatchesRegex;

namespace {

uint32_t bumpOn(MgpuModule module) {
  uint32_t *out = deviceWords(1);
  run(mgpuModuleGetFunction(module, "bump"), out);
  return download(out, 1, nullptr)[0];
}

TEST(DeviceInfo, AgreesWithTheDriver) {
  skipOnHip("CUDA's attributes");
  const MgpuDeviceInfo *info = mgpuGetDeviceInfo(MGPU_THREAD_DEVICE);
  ASSERT_EQ(info, mgpuGetDeviceInfo(0));
  EXPECT_GE(info->multiprocessors, 1);
  EXPECT_GE(info->sharedBytes, 48 << 10);
  EXPECT_GE(info->allocationGranularity, 4096);
  EXPECT_GE(uint64_t(info->totalBytes),
            mgpuMemGetUsage(0, MGPU_MEMORY_DEVICE)->freeBytes);

  auto attribute = [](CUdevice_attribute which) {
    int value = 0;
    EXPECT_CUDA(DRIVER(cuDeviceGetAttribute)(&value, which, 0));
    return value;
  };
  int count = 0;
  EXPECT_CUDA(DRIVER(cuDeviceGetCount)(&count));
  EXPECT_EQ(mgpuGetDeviceCount(), count);
  EXPECT_EQ(info->computeCapability,
            10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
  EXPECT_EQ(info->architecture,
            "sm_" + std::to_string(info->computeCapability));
  EXPECT_EQ(info->multiprocessors,
            attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT));
  EXPECT_THAT(info->uuid,
              MatchesRegex("GPU-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"));
}

TEST(DeviceInfo, TheMinimumIsTakenFieldByFieldAndOpensNoDevice) {
  skipOnHip("CUDA's attributes");
  REQUIRE_SIMULATOR();
  setenv("MGPU_SIM_DEVICES", "3", /*overwrite=*/1);
  setenv("MGPU_SIM_ARCH", "90,86,120", /*overwrite=*/1);
  setenv("MGPU_SIM_MEMORY", "4000000000,8000000000,2G", /*overwrite=*/1);
  EXPECT_EQ(mgpuGetDeviceCount(), 3);
  EXPECT_STREQ(mgpuGetDeviceInfo(2)->architecture, "sm_120");
  EXPECT_STREQ(mgpuGetDeviceInfo(1)->uuid,
               "GPU-01112131-4151-6171-8191-a1b1c1d1e1f1");
  const MgpuDeviceInfo *least = mgpuGetDeviceInfo(MGPU_ALL_DEVICES);
  EXPECT_STREQ(least->architecture, "sm_86");
  EXPECT_EQ(least->computeCapability, 86);
  EXPECT_EQ(least->totalBytes, int64_t{2} << 30);
  EXPECT_EQ(simulator()->live(allDevices).contexts, 0u);
  EXPECT_EQ(mgpuMemGetUsage(MGPU_ALL_DEVICES, MGPU_MEMORY_DEVICE)->freeBytes,
            uint64_t{2} << 30);
}

TEST(DeviceInfo, AnUnknownDeviceIsRefused) {
  for (int device : {-3, mgpuGetDeviceCount(), INT32_MAX}) {
    std::string cause = "device " + std::to_string(device) + " does not exist";
    expectError([&] { EXPECT_EQ(mgpuGetDeviceInfo(device), nullptr); },
                MGPU_ERROR_UNAVAILABLE, {cause});
    expectError([&] { mgpuDeviceWarmUp(device); }, MGPU_ERROR_UNAVAILABLE,
                {cause});
    expectError([&] { mgpuMemGetUsage(device, MGPU_MEMORY_DEVICE); },
                MGPU_ERROR_UNAVAILABLE, {cause});
  }
}

TEST(WarmUp, LeavesTheFirstLaunchNothingToPrepare) {
  MgpuModule module = loadStateless();
  mgpuDeviceWarmUp(MGPU_THREAD_DEVICE);
  auto live = [] {
    return simulator() ? simulator()->live(allDevices) : LiveObjects{};
  };
  LiveObjects before = live();
  run(mgpuModuleGetFunction(module, "empty"));
  EXPECT_EQ(live(), before);
  EXPECT_EQ(before.contexts, simulator() ? 1u : 0u);
}

TEST(WarmUp, StartsTheCompilerOnEveryDeviceAskedFor) {
  REQUIRE_SIMULATOR();
  mgpuDeviceWarmUp(MGPU_ALL_DEVICES);
  EXPECT_EQ(simulator()->live(0).modules, 1u);
  EXPECT_EQ(simulator()->live(1).modules, 1u);
}

TEST(SynchronizeAll, WaitsForEveryDevice) {
  std::vector<uint32_t *> words;
  for (int device = 0; device < mgpuGetDeviceCount(); ++device) {
    mgpuSetDefaultDevice(device);
    words.push_back(static_cast<uint32_t *>(mgpuMemAllocHost(4)));
    *words.back() = 0;
    memory::fillLate(mgpuStreamCreate(), words.back(), 7, 1);
  }
  mgpuDeviceSynchronizeAll();
  for (uint32_t *word : words)
    EXPECT_EQ(*word, 7u);
}

TEST(Globals, AreReadAndWrittenByName) {
  MgpuModule module = loadBump();
  uint64_t bytes = 0;
  void *counter = mgpuModuleGetGlobal(module, "counter", &bytes);
  EXPECT_EQ(bytes, 4u);
  EXPECT_EQ(download(counter, 1, nullptr), Words{41});
  EXPECT_EQ(mgpuMemFindBlock(counter)->kind, MGPU_MEMORY_DEVICE);
  mgpuMemset32(counter, 100, 1, nullptr);
  mgpuStreamSynchronize(nullptr);
  EXPECT_EQ(bumpOn(module), 101u);
  mgpuModuleUnload(module);
  EXPECT_EQ(
      download(mgpuModuleGetGlobal(loadBump(), "counter", nullptr), 1, nullptr),
      Words{41});
}

TEST(Globals, CannotBeFreedOrOverrun) {
  MgpuModule module = loadBump();
  void *counter = mgpuModuleGetGlobal(module, "counter", nullptr);
  ignoreErrors();
  mgpuMemFree(counter, nullptr);
  EXPECT_NE(mgpuTakeLastError(), nullptr);
  mgpuMemset32(counter, 0, 1 << 22, nullptr);
  EXPECT_NE(mgpuTakeLastError(), nullptr);
  EXPECT_EQ(bumpOn(module), 42u);
}

TEST(Globals, EachDeviceHasItsOwn) {
  REQUIRE_TWO_DEVICES();
  MgpuModule module = loadBump();
  EXPECT_EQ(bumpOn(module), 42u);
  std::jthread([&] {
    mgpuSetDefaultDevice(1);
    void *counter = mgpuModuleGetGlobal(module, "counter", nullptr);
    EXPECT_EQ(mgpuMemFindBlock(counter)->device, 1);
    EXPECT_EQ(download(counter, 1, nullptr), Words{41});
    EXPECT_EQ(bumpOn(module), 42u);
  }).join();
  EXPECT_EQ(bumpOn(module), 43u);
}

TEST(Globals, AnUnknownNameOrModuleIsRefused) {
  MgpuModule module = loadBump();
  for (const char *name : {"count", "bump", ""})
    expectError(
        [&] { EXPECT_EQ(mgpuModuleGetGlobal(module, name, nullptr), nullptr); },
        MGPU_ERROR_INVALID_ARGUMENT, {"no global '" + std::string(name) + "'"});
  mgpuModuleUnload(module);
  expectError([&] { mgpuModuleGetGlobal(module, "counter", nullptr); },
              MGPU_ERROR_INVALID_ARGUMENT, {"was unloaded"});
}

/// Copies from device 1 to device 0 on the stream of each, behind an event.
void copyBetweenDevices() {
  uint32_t *near = deviceWords(64);
  MgpuStream first = mgpuStreamCreate();
  mgpuSetDefaultDevice(1);
  uint32_t *far = deviceWords(64);
  MgpuStream second = mgpuStreamCreate();
  MgpuEvent filled = mgpuEventCreate();
  for (uint32_t value = 5; MgpuStream stream : {first, second}) {
    memory::fillLate(second, far, ++value, 64);
    mgpuEventRecord(filled, second);
    mgpuStreamWaitEvent(stream, filled);
    mgpuMemcpy(near, far, 256, stream);
    EXPECT_EQ(download(near, 64, stream), Words(64, value));
  }
}

TEST(PeerCopy, GoesDirectlyBetweenPeers) {
  REQUIRE_TWO_DEVICES();
  copyBetweenDevices();
  if (simulator()) {
    EXPECT_EQ(simulator()->calls("cuMemcpyPeerAsync"), 2u);
    EXPECT_EQ(simulator()->calls("cuCtxEnablePeerAccess"), 2u);
    EXPECT_EQ(simulator()->stagedPeerCopies(), 0u);
  }
}

TEST(PeerCopy, IsInOrderOnTheNullStream) {
  REQUIRE_TWO_DEVICES();
  uint32_t *near = deviceWords(1);
  mgpuSetDefaultDevice(1);
  uint32_t *far = deviceWords(1);
  for (uint32_t value = 1; value < 9; ++value) {
    mgpuSetDefaultDevice(0);
    memory::fillLate(nullptr, near, value, 1);
    mgpuSetDefaultDevice(value % 2);
    mgpuMemcpy(far, near, 4, nullptr);
    EXPECT_EQ(download(far, 1, nullptr), Words{value});
  }
}

TEST(PeerCopy, GoesThroughTheHostBetweenOthers) {
  REQUIRE_SIMULATOR();
  setenv("MGPU_SIM_PEERS", "0", /*overwrite=*/1);
  copyBetweenDevices();
  EXPECT_EQ(simulator()->stagedPeerCopies(), 2u);
}

TEST(PeerCopy, WorksIfAPeerCannotBeEnabled) {
  REQUIRE_SIMULATOR();
  simulator()->failCall("cuCtxEnablePeerAccess", 1, CUDA_ERROR_UNKNOWN);
  copyBetweenDevices();
  EXPECT_STREQ(simulator()->failedCall(), "cuCtxEnablePeerAccess");
}

} // namespace
