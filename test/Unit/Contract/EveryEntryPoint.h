// A program that calls every entry point which can fail, for rules that hold of
// all of them. It checks its results and gives back all that it takes.

#ifndef MGPU_TEST_UNIT_CONTRACT_EVERYENTRYPOINT_H
#define MGPU_TEST_UNIT_CONTRACT_EVERYENTRYPOINT_H

#include "Support/RuntimeFixture.h"
#include "Support/View.h"

#include <functional>
#include <unistd.h>

namespace mgpu::test {

/// Runs a statement that calls one entry point, and is given its source text.
/// A statement that failed may be run again.
using StepRunner =
    std::function<void(std::string_view text, const std::function<void()> &)>;

inline void runPlainly(std::string_view, const std::function<void()> &call) {
  call();
}

#define STEP(...) step(#__VA_ARGS__, [&] { __VA_ARGS__; })

inline void useEveryEntryPoint(const StepRunner &step = runPlainly) {
  constexpr uint32_t count = 256;
  constexpr size_t bytes = count * sizeof(uint32_t);
  std::string image = onCpu()   ? bitcode("stateless")
                      : onHip() ? codeObject("stateless")
                                : std::string(statelessModule().fatbin);
  MgpuModule stateless = nullptr, stateful = nullptr;
  MgpuFunction copy = nullptr, empty = nullptr, bump = nullptr;
  MgpuStream first = nullptr, second = nullptr;
  MgpuEvent event = nullptr;
  void *data = nullptr, *managed = nullptr;

  // One module loads with the device and one after it.
  STEP(stateless = mgpuModuleLoad(image.data(), image.size()));
  STEP(first = mgpuStreamCreate());
  STEP(second = mgpuStreamCreate());
  STEP(event = mgpuEventCreate());
  std::string bumpImage = onHip() ? codeObject("bump") : "";
  if (onCpu())
    stateful = loadBump();
  else if (onHip())
    STEP(stateful = mgpuModuleLoad(bumpImage.data(), bumpImage.size()));
  else
    STEP(stateful = mgpuModuleLoadJIT(&bumpModule().ptx.front(), 2));
  STEP(copy = mgpuModuleGetFunction(stateless, "copy"));
  STEP(empty = mgpuModuleGetFunction(stateless, "empty"));
  STEP(bump = mgpuModuleGetFunction(stateful, "bump"));
  STEP(data = mgpuMemAlloc(bytes, first, /*hostShared=*/0));
  STEP(managed = mgpuMemAlloc(bytes, nullptr, /*hostShared=*/1));

  // The second registration overlaps the first, and is unregistered last.
  Words registered(count), expected(count, 5);
  struct {
    MgpuMemRef head;
    int64_t size, stride;
  } half{{registered.data(), registered.data(), count / 2}, count / 2, 1},
      tensor{{data, data, 0}, count, 1};
  STEP(mgpuMemHostRegister(registered.data(), bytes));
  STEP(mgpuMemHostRegisterMemRef(1, &half.head, sizeof(uint32_t)));
  auto *integers = reinterpret_cast<int32_t *>(registered.data());
  auto *floats = reinterpret_cast<float *>(registered.data());
  STEP(mgpuMemGetDeviceMemRef1dInt32(integers, integers, 0, count, 1));
  STEP(mgpuMemGetDeviceMemRef1dFloat(floats, floats, 0, count, 1));

  STEP(mgpuMemcpy(data, expected.data(), bytes, first));
  STEP(mgpuMemset32(data, 7, 3, first));
  STEP(mgpuMemset16(data, 0x0202, 4, first));
  STEP(mgpuMemset8(data, 1, 4, first));
  std::ranges::copy(Words{0x01010101, 0x02020202, 7}, expected.begin());
  STEP(mgpuEventRecord(event, first));
  STEP(mgpuStreamWaitEvent(second, event));
  // HIP has no clusters or tensor maps.
  if (!onHip())
    STEP(mgpuLaunchClusterKernel(empty, 2, 1, 1, 2, 1, 1, 1, 1, 1, 0, second,
                                 nullptr, nullptr));
  STEP(mgpuLaunchKernelCooperative(empty, 2, 1, 1, 0, 0, 0, 1, 1, 1, 64 << 10,
                                   second, nullptr, nullptr));
  uint32_t length = count;
  void *params[] = {&managed, &data, &length};
  STEP(mgpuLaunchKernel(copy, 1, 1, 1, count, 1, 1, 0, second, params, nullptr,
                        3));
  STEP(mgpuStreamWaitEvent(nullptr, second));
  STEP(mgpuMemcpy(registered.data(), managed, bytes, nullptr));
  STEP(mgpuStreamSynchronize(nullptr));
  EXPECT_EQ(registered, expected);
  STEP(mgpuEventSynchronize(event));

  // The simulated driver does not run these kernels, so nothing checks them.
  uint32_t row = 1;
  Descriptors evens(data, {8, {4}, {2}}), odds(data, {9, {4}, {2}});
  Descriptors onHost(expected.data(), {0, {4}, {3}}), index(&row, {});
  Descriptors one(data, {20});
  STEP(mgpuMemRefCopy(1, evens, 1, onHost, 4, first));
  STEP(mgpuMemRefCopyBatch(1, 1, onHost, odds, 4, first));
  STEP(mgpuMemRefFill(1, odds, &row, 4, first));
  STEP(mgpuMemRefGather(0, one, 1, odds, 0, index, 4, 4, first));
  STEP(mgpuMemRefScatter(1, onHost, 0, one, 0, index, 4, 4, first));
  STEP(mgpuMemRefReduce(1, odds, 1, evens, MGPU_TYPE_I32, MGPU_REDUCE_ADD,
                        first));
  STEP(mgpuMemRefScatterReduce(1, odds, 0, one, 0, index, MGPU_TYPE_I32,
                               MGPU_REDUCE_ADD, 4, first));

  // The simulated drivers have no kernel for a product.
  Descriptors nothing(data, View::dense({0, 1, 1, 1})),
      pixel(data, View::dense({1, 1, 1, 1})), noRows(data, View::dense({0, 0}));
  STEP(mgpuDenseMatMul(2, noRows, 2, noRows, 2, noRows, MGPU_TYPE_F32,
                       MGPU_TYPE_F32, 0, first));
  STEP(mgpuDenseConv2D(4, nothing, 4, nothing, 4, pixel, 1, 1, 1, 1, 0, 0,
                       MGPU_TYPE_F32, 0, first));
  STEP(mgpuDenseWarmUp(/*convolutions=*/0));

  constexpr int32_t uint32Type = 2;
  alignas(64) char hostMap[128];
  const uint64_t size = count;
  const uint32_t box = 8, stride = 1;
  const int64_t wideBox = box;
  void *deviceMap = nullptr;
  if (!onHip()) {
    STEP(mgpuTensorMapEncodeTiled(hostMap, uint32Type, 1, data, &size, nullptr,
                                  &box, &stride, 0, 0, 0, 0));
    STEP(deviceMap = mgpuTensorMapEncodeTiledMemref(1, &tensor.head, uint32Type,
                                                    0, 0, 0, 0, &wideBox));
    EXPECT_NE(deviceMap, nullptr);
  }

  void *pinned = nullptr, *exported = nullptr, *imported = nullptr;
  MgpuStream urgent = nullptr;
  MgpuEvent timed = nullptr;
  int descriptor = -1;
  STEP(mgpuGetDeviceCount());
  STEP(mgpuGetDeviceInfo(MGPU_ALL_DEVICES));
  STEP(mgpuDeviceWarmUp(MGPU_THREAD_DEVICE));
  STEP(mgpuModuleGetGlobal(stateful, "counter", nullptr));
  STEP(pinned = mgpuMemAllocHost(bytes));
  if (onHip()) {
    STEP(exported = mgpuMemAlloc(bytes, nullptr, /*hostShared=*/0));
  } else {
    STEP(exported = mgpuMemAllocExportable(bytes));
    STEP(descriptor = mgpuMemExport(exported));
    STEP(imported = mgpuMemImport(descriptor, bytes));
    close(descriptor);
  }
  STEP(mgpuMemFindBlock(&descriptor));
  STEP(mgpuMemGetUsage(MGPU_THREAD_DEVICE, MGPU_MEMORY_PINNED));
  STEP(urgent = mgpuStreamCreateWithPriority(-1));
  STEP(timed = mgpuEventCreateTimed());
  // A step may have a thread to itself.
  STEP(mgpuStreamPush(urgent); mgpuMemset32(exported, 3, count, nullptr);
       mgpuStreamPop());
  STEP(mgpuMemcpy(pinned, onHip() ? exported : imported, bytes, urgent));
  STEP(mgpuEventRecord(timed, urgent));
  STEP(mgpuEventElapsedSeconds(timed, timed));
  EXPECT_EQ(*static_cast<uint32_t *>(pinned), 3u);
  STEP(mgpuEventDestroy(timed));
  STEP(mgpuStreamDestroy(urgent));
  for (void *block : {pinned, exported, imported})
    STEP(mgpuMemFree(block, nullptr));
  STEP(mgpuDeviceSynchronizeAll());

  // The unload is all that orders the download behind the kernel.
  uint32_t bumped = 0;
  STEP(mgpuLaunchKernel(bump, 1, 1, 1, 1, 1, 1, 0, first, &params[1], nullptr,
                        1));
  STEP(mgpuModuleUnload(stateful));
  STEP(mgpuMemcpy(&bumped, data, sizeof bumped, second));
  EXPECT_EQ(bumped, 42u);

  STEP(mgpuMemHostUnregister(registered.data()));
  STEP(mgpuMemHostUnregisterMemRef(1, &half.head, sizeof(uint32_t)));
  STEP(mgpuMemFree(managed, nullptr));
  STEP(mgpuMemFree(data, second));
  STEP(mgpuModuleUnload(stateless));
  STEP(mgpuEventDestroy(event));
  STEP(mgpuStreamDestroy(first));
  STEP(mgpuStreamDestroy(second));
  STEP(mgpuSetDefaultDevice(0));
  STEP(mgpuDeviceSynchronize());
}

#undef STEP

} // namespace mgpu::test

#endif
