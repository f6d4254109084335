// Which device a call uses, and what it does to the thread's context.

#include "EveryEntryPoint.h"
#include "Support/Driver.h"

#include <dlfcn.h>
#include <latch>
#include <thread>

using namespace mgpu::test;

namespace {

CUcontext primaryContext(int device) {
  CUcontext context = nullptr;
  EXPECT_CUDA(DRIVER(cuInit)(0));
  EXPECT_CUDA(DRIVER(cuDevicePrimaryCtxRetain)(&context, device));
  return context;
}

CUcontext currentContext() {
  CUcontext context = nullptr;
  EXPECT_CUDA(DRIVER(cuCtxGetCurrent)(&context));
  return context;
}

int deviceOf(const void *pointer) {
  int device = -1;
  CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL;
  void *value = &device;
  EXPECT_CUDA(DRIVER(cuPointerGetAttributes)(1, &attribute, &value,
                                             devicePointer(pointer)));
  return device;
}

int defaultDevice() { return deviceOf(deviceWords(1)); }

std::vector<int> devicesWithContexts() {
  std::vector<int> devices;
  for (int device = 0; device < 4; ++device)
    if (simulator()->live(device).contexts != 0)
      devices.push_back(device);
  return devices;
}

void expectEveryCallLeaves(CUcontext context) {
  ASSERT_CUDA(DRIVER(cuCtxSetCurrent)(context));
  useEveryEntryPoint([&](std::string_view text, const auto &call) {
    call();
    EXPECT_EQ(currentContext(), context) << text;
  });
}

/// Fills a new block on `stream`, and checks where the block is.
void expectWorksOn(int device, MgpuStream stream) {
  uint32_t *data = deviceWords(4, stream);
  EXPECT_EQ(deviceOf(data), device);
  launch(stream, kernel("fill"), data, 7u, 4u);
  EXPECT_EQ(download(data, 4, stream), Words(4, 7));
  mgpuMemFree(data, stream);
}

class ContextOfFourDevices : public testing::Test {
  void SetUp() override {
    REQUIRE_SIMULATOR();
    setenv("MGPU_SIM_DEVICES", "4", /*overwrite=*/1);
  }
};

} // namespace

TEST(Context, EveryCallWorksAsTheFirstOfItsThread) {
  useEveryEntryPoint(
      [](std::string_view, const auto &call) { std::thread(call).join(); });
}

TEST(Context, ThreadsMayRaceToTheFirstCall) {
  constexpr int count = 8;
  std::latch start(count);
  std::vector<std::jthread> threads(count);
  for (std::jthread &thread : threads)
    thread = std::jthread([&] {
      start.arrive_and_wait();
      expectWorksOn(0, mgpuStreamCreate());
    });
}

TEST(Context, NullStreamWorksFromANewThread) {
  uint32_t *data = deviceWords(4);
  std::thread([&] { mgpuMemset32(data, 5, 4, nullptr); }).join();
  std::thread([&] { launch(nullptr, kernel("add"), data, 2u, 4u); }).join();
  std::thread([] { mgpuStreamSynchronize(nullptr); }).join();
  std::thread([&] {
    EXPECT_EQ(download(data, 4, nullptr), Words(4, 7));
  }).join();
}

TEST(Context, CallsWorkFromTheDestructorsOfAThread) {
  struct Late {
    ~Late() { expectWorksOn(0, mgpuStreamCreate()); }
  };
  std::thread([] {
    // Made first, so it is destroyed after any of the runtime's own.
    thread_local Late late;
    expectWorksOn(0, nullptr);
  }).join();
}

TEST(Context, ThreadWithoutAContextIsLeftWithoutOne) {
  ASSERT_CUDA(DRIVER(cuInit)(0));
  expectEveryCallLeaves(nullptr);
}

TEST(Context, CallersContextStaysCurrent) {
  expectEveryCallLeaves(primaryContext(0));
}

TEST_F(ContextOfFourDevices, ContextOfAnotherDeviceIsRestoredAndNotUsed) {
  expectEveryCallLeaves(primaryContext(2));
  EXPECT_EQ(simulator()->live(2), LiveObjects{.contexts = 1});
}

TEST_F(ContextOfFourDevices, CallersStackOfContextsIsKept) {
  ASSERT_CUDA(DRIVER(cuCtxPushCurrent)(primaryContext(1)));
  ASSERT_CUDA(DRIVER(cuCtxPushCurrent)(primaryContext(2)));
  expectWorksOn(0, nullptr);
  for (int device : {2, 1}) {
    CUcontext popped = nullptr;
    EXPECT_CUDA(DRIVER(cuCtxPopCurrent)(&popped));
    EXPECT_EQ(popped, primaryContext(device));
  }
  EXPECT_EQ(currentContext(), nullptr);
}

TEST_F(ContextOfFourDevices, CallerMayChangeItsContextBetweenCalls) {
  for (CUcontext context :
       {primaryContext(0), primaryContext(1), CUcontext{}, primaryContext(0)}) {
    ASSERT_CUDA(DRIVER(cuCtxSetCurrent)(context));
    expectWorksOn(0, nullptr);
    EXPECT_EQ(currentContext(), context);
  }
}

TEST(Context, ContextIsRestoredBeforeAnErrorIsReported) {
  mgpuSetErrorHandler(
      [](const MgpuError *, void *) { EXPECT_EQ(currentContext(), nullptr); },
      nullptr);
  mgpuMemAlloc(uint64_t{1} << 50, nullptr, /*hostShared=*/0);
  EXPECT_NE(mgpuTakeLastError(), nullptr);
  EXPECT_EQ(currentContext(), nullptr);
}

TEST_F(ContextOfFourDevices, StreamDecidesTheDevice) {
  mgpuSetDefaultDevice(2);
  MgpuStream stream = mgpuStreamCreate();
  mgpuSetDefaultDevice(1);
  expectWorksOn(2, stream);
  mgpuStreamSynchronize(stream);
  mgpuStreamDestroy(stream);
  EXPECT_EQ(devicesWithContexts(), std::vector{2});
}

TEST_F(ContextOfFourDevices, StreamMadeElsewhereDecidesTheDevice) {
  CUstream stream = nullptr;
  ASSERT_CUDA(DRIVER(cuCtxSetCurrent)(primaryContext(3)));
  ASSERT_CUDA(DRIVER(cuStreamCreate)(&stream, CU_STREAM_NON_BLOCKING));
  ASSERT_CUDA(DRIVER(cuCtxSetCurrent)(nullptr));
  expectWorksOn(3, stream);
  EXPECT_EQ(currentContext(), nullptr);
  EXPECT_EQ(devicesWithContexts(), std::vector{3});
}

TEST_F(ContextOfFourDevices, PointerDecidesTheDeviceOfAFreeAndATensorMap) {
  setenv("MGPU_POOL", "off", /*overwrite=*/1);
  mgpuSetDefaultDevice(2);
  uint32_t *data = deviceWords(64);
  mgpuSetDefaultDevice(0);
  struct {
    MgpuMemRef head;
    int64_t size, stride;
  } memref{{data, data, 0}, 64, 1};
  int64_t box = 8;
  EXPECT_EQ(
      deviceOf(mgpuTensorMapEncodeTiledMemref(
          1, &memref.head, CU_TENSOR_MAP_DATA_TYPE_UINT32, 0, 0, 0, 0, &box)),
      2);
  uint64_t before = simulator()->live(2).allocations;
  mgpuMemFree(data, nullptr);
  EXPECT_EQ(simulator()->live(2).allocations, before - 1);
  EXPECT_EQ(devicesWithContexts(), std::vector{2});
}

TEST_F(ContextOfFourDevices, PointerDecidesTheDeviceWhenTheStreamIsNull) {
  mgpuSetDefaultDevice(2);
  uint32_t *data = deviceWords(4);
  mgpuSetDefaultDevice(0);
  mgpuMemset32(data, 7, 4, nullptr);
  EXPECT_EQ(download(data, 4, nullptr), Words(4, 7));
  EXPECT_EQ(devicesWithContexts(), std::vector{2});
}

TEST_F(ContextOfFourDevices, DefaultDeviceMayChangeAtAnyTime) {
  expectWorksOn(0, nullptr);
  for (int device : {3, 1, 0, 3}) {
    mgpuSetDefaultDevice(device);
    expectWorksOn(device, nullptr);
    MgpuStream stream = mgpuStreamCreate();
    expectWorksOn(device, stream);
    mgpuStreamDestroy(stream);
  }
}

TEST_F(ContextOfFourDevices, EachThreadStartsOnTheDeviceOfTheSetting) {
  setenv("MGPU_DEVICE", "2", /*overwrite=*/1);
  EXPECT_EQ(defaultDevice(), 2);
  mgpuSetDefaultDevice(1);
  std::thread([] {
    EXPECT_EQ(defaultDevice(), 2);
    mgpuSetDefaultDevice(3);
  }).join();
  EXPECT_EQ(defaultDevice(), 1);
}

TEST_F(ContextOfFourDevices, SettingsAreReadOnce) {
  setenv("MGPU_DEVICE", "2", /*overwrite=*/1);
  EXPECT_EQ(defaultDevice(), 2);
  setenv("MGPU_DEVICE", "1", /*overwrite=*/1);
  std::thread([] { EXPECT_EQ(defaultDevice(), 2); }).join();
}

TEST_F(ContextOfFourDevices, LocalRanksWrapAroundTheDevices) {
  setenv("MGPU_DEVICE", "local-rank", /*overwrite=*/1);
  setenv("LOCAL_RANK", "7", /*overwrite=*/1);
  EXPECT_EQ(defaultDevice(), 3);
}

TEST_F(ContextOfFourDevices, SettingLeavesOtherDevicesWithoutAContext) {
  setenv("MGPU_DEVICE", "3", /*overwrite=*/1);
  useEveryEntryPoint([](std::string_view text, const auto &call) {
    if (!text.starts_with("mgpuSetDefaultDevice"))
      call();
  });
  EXPECT_EQ(devicesWithContexts(), std::vector{3});
}

TEST_F(ContextOfFourDevices, ChoiceLeavesOtherDevicesWithoutAContext) {
  // As in compiled code, the first module loads before the choice is made.
  useEveryEntryPoint([](std::string_view text, const auto &call) {
    if (!text.starts_with("mgpuSetDefaultDevice"))
      call();
    mgpuSetDefaultDevice(3);
  });
  EXPECT_EQ(devicesWithContexts(), std::vector{3});
}

TEST_F(ContextOfFourDevices, ChoosingADeviceCreatesNoContext) {
  mgpuSetDefaultDevice(1);
  EXPECT_THAT(devicesWithContexts(), testing::IsEmpty());
}

TEST_F(ContextOfFourDevices, DeviceSynchronizeWaitsForTheThreadsDeviceOnly) {
  uint32_t *flag = sharedWords(1), *result = sharedWords(1);
  *flag = *result = 0;
  MgpuFunction fill = kernel("fill");
  launch(mgpuStreamCreate(), kernel("wait_for"), flag);
  mgpuSetDefaultDevice(1);
  launch(mgpuStreamCreate(), fill, result, 7u, 1u);
  mgpuDeviceSynchronize();
  EXPECT_EQ(*result, 7u);
  *flag = 1;
}

TEST(Context, DriverIsNotLoadedUntilACallNeedsIt) {
  auto isLoaded = [] {
    return dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD) != nullptr;
  };
  mgpuSetErrorHandler(nullptr, nullptr);
  std::string_view cubin = statelessModule().cubinSm90;
  mgpuModuleUnload(mgpuModuleLoad(&cubin.front(), cubin.size()));
  mgpuModuleLoadJIT(&bumpModule().ptx.front(), /*optLevel=*/2);
  mgpuMemFree(mgpuMemAlloc(0, nullptr, /*hostShared=*/0), nullptr);
  mgpuMemcpy(nullptr, nullptr, 0, nullptr);
  mgpuMemHostRegister(nullptr, 0);
  mgpuStreamDestroy(nullptr);
  EXPECT_EQ(mgpuTakeLastError(), nullptr);
  EXPECT_FALSE(isLoaded());
  mgpuStreamCreate();
  EXPECT_TRUE(isLoaded());
}

TEST(Context, DeviceThatDoesNotExistIsRefused) {
  for (int device : {-1, 99, INT32_MAX})
    expectError([&] { mgpuSetDefaultDevice(device); }, MGPU_ERROR_UNAVAILABLE,
                {"device " + std::to_string(device) + " does not exist"});
  expectWorksOn(0, nullptr);
}

TEST_F(ContextOfFourDevices, RefusalListsTheDevicesAndKeepsTheChoice) {
  mgpuSetDefaultDevice(3);
  expectError([] { mgpuSetDefaultDevice(4); }, MGPU_ERROR_UNAVAILABLE,
              {"device 4", "0 to 3"});
  EXPECT_EQ(defaultDevice(), 3);
}

TEST(Context, SettingOfAMissingDeviceFailsUntilAnotherIsChosen) {
  setenv("MGPU_DEVICE", "99", /*overwrite=*/1);
  expectError([] { EXPECT_EQ(mgpuStreamCreate(), nullptr); },
              MGPU_ERROR_UNAVAILABLE, {"device 99 does not exist"});
  mgpuSetDefaultDevice(0);
  expectWorksOn(0, nullptr);
}

TEST(Context, DriverWithoutDevicesIsAClearError) {
  setenv("MGPU_BACKEND", "cuda", /*overwrite=*/1);
  setenv("MGPU_SIM_DEVICES", "0", /*overwrite=*/1);
  setenv("CUDA_VISIBLE_DEVICES", "", /*overwrite=*/1);
  for (int attempt = 0; attempt < 2; ++attempt)
    expectError(mgpuStreamCreate, MGPU_ERROR_UNAVAILABLE,
                {"CUDA_ERROR_NO_DEVICE", "CUDA_VISIBLE_DEVICES"});
}

TEST(Context, EveryCallWorksOnACuda12Driver) {
  REQUIRE_SIMULATOR();
  setenv("MGPU_SIM_DRIVER_VERSION", "12000", /*overwrite=*/1);
  useEveryEntryPoint();
  EXPECT_EQ(simulator()->calls("cuFuncGetParamInfo"), 0u);
}

TEST(Context, AKernelsParametersAreReadWithNoCallThatFails) {
  REQUIRE_SIMULATOR();
  mgpuDeviceSynchronize();
  mgpuModuleGetFunction(mgpuModuleLoadJIT(bumpModule().ptx.data(), 2), "bump");
  EXPECT_EQ(simulator()->calls("cuFuncGetParamInfo"), 1u);
}

TEST(Context, DriverBeforeCuda12IsAClearError) {
  REQUIRE_SIMULATOR();
  setenv("MGPU_BACKEND", "cuda", /*overwrite=*/1);
  setenv("MGPU_SIM_DRIVER_VERSION", "11080", /*overwrite=*/1);
  expectError(mgpuStreamCreate, MGPU_ERROR_UNAVAILABLE, {"NVIDIA driver"});
}
