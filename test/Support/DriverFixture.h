// A fixture for tests that use the driver API alone. It frees nothing, since
// each test has its own process.

#ifndef MGPU_TEST_SUPPORT_DRIVERFIXTURE_H
#define MGPU_TEST_SUPPORT_DRIVERFIXTURE_H

#include "Support/Driver.h"
#include "Support/TestKernels.h"

#include <atomic>
#include <cstring>
#include <gtest/gtest.h>
#include <sys/mman.h>

namespace mgpu::test {

constexpr CUresult invalidValue = CUDA_ERROR_INVALID_VALUE;

/// Starts with device 0 current, a stream, and the stateless module loaded.
class DriverFixture : public testing::Test {
protected:
  static constexpr size_t page = 4096;

  void SetUp() override {
    ASSERT_CUDA(DRIVER(cuInit)(0));
    enterDevice(0);
    stream = newStream();
    module = load(statelessModule().ptx);
  }

  static void enterDevice(int device) {
    CUcontext context = nullptr;
    EXPECT_CUDA(DRIVER(cuDevicePrimaryCtxRetain)(&context, device));
    EXPECT_CUDA(DRIVER(cuCtxSetCurrent)(context));
  }

  static CUstream newStream(unsigned flags = CU_STREAM_NON_BLOCKING) {
    CUstream result = nullptr;
    EXPECT_CUDA(DRIVER(cuStreamCreate)(&result, flags));
    return result;
  }

  static CUevent newEvent() {
    CUevent result = nullptr;
    EXPECT_CUDA(DRIVER(cuEventCreate)(&result, CU_EVENT_DISABLE_TIMING));
    return result;
  }

  static CUmodule load(std::string_view image) {
    CUmodule result = nullptr;
    EXPECT_CUDA(DRIVER(cuModuleLoadData)(&result, &image.front()));
    return result;
  }

  CUfunction kernel(const char *name, CUmodule from = nullptr) const {
    CUfunction result = nullptr;
    EXPECT_CUDA(
        DRIVER(cuModuleGetFunction)(&result, from ? from : module, name));
    return result;
  }

  // A page of each kind of memory.

  static uint32_t *deviceMemory() {
    CUdeviceptr result = 0;
    EXPECT_CUDA(DRIVER(cuMemAlloc)(&result, page));
    return reinterpret_cast<uint32_t *>(result);
  }

  static uint32_t *managedMemory() {
    CUdeviceptr result = 0;
    EXPECT_CUDA(DRIVER(cuMemAllocManaged)(&result, page, CU_MEM_ATTACH_GLOBAL));
    return reinterpret_cast<uint32_t *>(result);
  }

  static uint32_t *pinnedMemory() {
    void *result = nullptr;
    EXPECT_CUDA(DRIVER(cuMemHostAlloc)(&result, page, 0));
    return static_cast<uint32_t *>(std::memset(result, 0, page));
  }

  static uint32_t *pageableMemory(int protection = PROT_READ | PROT_WRITE,
                                  void *at = nullptr) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | (at ? MAP_FIXED : 0);
    return static_cast<uint32_t *>(mmap(at, page, protection, flags, -1, 0));
  }

  static CUresult pin(void *pointer, size_t bytes, unsigned flags = 0) {
    return DRIVER(cuMemHostRegister)(pointer, bytes,
                                     flags | CU_MEMHOSTREGISTER_PORTABLE |
                                         CU_MEMHOSTREGISTER_DEVICEMAP);
  }

  /// Launches one thread.
  template <typename... Arguments>
  CUresult launch(CUstream on, CUfunction function, Arguments... arguments) {
    void *params[] = {&arguments..., nullptr};
    return DRIVER(cuLaunchKernel)(function, 1, 1, 1, 1, 1, 1, sharedBytes, on,
                                  params, nullptr);
  }

  /// Launches one thread on `stream` and waits for it.
  template <typename... Arguments>
  CUresult run(CUfunction function, Arguments... arguments) {
    CUresult result = launch(stream, function, arguments...);
    return result ? result : synchronize();
  }

  CUresult copy(void *to, const void *from, size_t bytes = 4) const {
    return DRIVER(cuMemcpyAsync)(devicePointer(to), devicePointer(from), bytes,
                                 stream);
  }

  CUresult fill(void *to, uint32_t value, size_t count = 1) const {
    return DRIVER(cuMemsetD32Async)(devicePointer(to), value, count, stream);
  }

  CUresult synchronize() const { return DRIVER(cuStreamSynchronize)(stream); }

  /// Checks that `call` returns only once a slow kernel on `stream` has ended.
  template <typename Call>
  void expectWaits(const char *what, Call call) {
    ASSERT_CUDA(launch(stream, kernel("delay"), 50'000u));
    EXPECT_CUDA(call());
    EXPECT_CUDA(DRIVER(cuStreamQuery)(stream)) << what << " did not wait";
  }

  /// Checks that `call` returns while `stream` is held up, then lets it finish.
  template <typename Call>
  void expectDoesNotWait(Call call) {
    uint32_t *flag = pinnedMemory();
    ASSERT_CUDA(launch(stream, kernel("wait_for"), flag));
    EXPECT_CUDA(call());
    EXPECT_EQ(DRIVER(cuStreamQuery)(stream), CUDA_ERROR_NOT_READY);
    std::atomic_ref(*flag).store(1);
    EXPECT_CUDA(synchronize());
  }

  CUstream stream = nullptr;
  CUmodule module = nullptr;
  /// The dynamic shared memory of later launches.
  unsigned sharedBytes = 0;
};

} // namespace mgpu::test

#endif
