// Facts about the driver's modules, launches and faults, on both drivers.

#include "Support/DriverFixture.h"

using namespace mgpu::test;

namespace {

using DriverTruth = DriverFixture;

TEST_F(DriverTruth, LoadsAndUnloadsWaitForTheDevice) {
  CUmodule other = nullptr;
  CUfunction add = nullptr;
  auto getAdd = [&] {
    return DRIVER(cuModuleGetFunction)(&add, module, "add");
  };
  std::string ptx = answerPtx(1);
  // The driver may put off the load until a kernel is asked for.
  expectWaits("a load", [&] {
    other = load(ptx);
    CUfunction answer = nullptr;
    return DRIVER(cuModuleGetFunction)(&answer, other, "answer");
  });
  expectWaits("an unload", [&] { return DRIVER(cuModuleUnload)(other); });
  // A kernel's first use may wait too; the simulated driver's always does.
  EXPECT_CUDA(getAdd());
  expectDoesNotWait(getAdd);
}

TEST_F(DriverTruth, AStoreToNullIsAStickyFault) {
  CUdeviceptr pointer = 0;
  EXPECT_EQ(run(kernel("fault")), CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_EQ(synchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_EQ(DRIVER(cuMemAlloc)(&pointer, 4), CUDA_ERROR_ILLEGAL_ADDRESS);
}

TEST_F(DriverTruth, AKernelFaultsOnPageableMemory) {
  int allowed = 0;
  ASSERT_CUDA(DRIVER(cuDeviceGetAttribute)(
      &allowed, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, 0));
  EXPECT_EQ(run(kernel("fill"), pageableMemory(), 1u, 1u),
            allowed ? CUDA_SUCCESS : CUDA_ERROR_ILLEGAL_ADDRESS);
}

TEST_F(DriverTruth, AKernelFaultsOnFreedMemory) {
  // Large, so that it shares its pages with no other allocation.
  CUdeviceptr pointer = 0;
  CUfunction store = kernel("fill");
  ASSERT_CUDA(DRIVER(cuMemAlloc)(&pointer, 64 << 20));
  ASSERT_CUDA(DRIVER(cuMemFree)(pointer));
  EXPECT_EQ(run(store, pointer + (32 << 20), 1u, 1u),
            CUDA_ERROR_ILLEGAL_ADDRESS);
}

TEST_F(DriverTruth, StaticSharedMemoryCountsAgainstBothLimits) {
  CUfunction shared = kernel("shared");
  uint32_t *out = pinnedMemory();
  int fixed = 0, optIn = 0;
  ASSERT_CUDA(DRIVER(cuFuncGetAttribute)(
      &fixed, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, shared));
  ASSERT_CUDA(DRIVER(cuDeviceGetAttribute)(
      &optIn, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 0));
  EXPECT_EQ(fixed, 16); // One byte, padded to the dynamic memory's alignment.
  auto runWith = [&](unsigned bytes) {
    sharedBytes = bytes;
    return run(shared, out, bytes);
  };
  auto allow = [&](int bytes) {
    return DRIVER(cuFuncSetAttribute)(
        shared, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, bytes);
  };
  EXPECT_CUDA(runWith((48 << 10) - fixed));
  EXPECT_EQ(runWith((48 << 10) - fixed + 1), invalidValue);
  EXPECT_EQ(allow(optIn - fixed + 1), invalidValue);
  EXPECT_CUDA(allow(optIn - fixed));
  EXPECT_CUDA(runWith(optIn - fixed));
  EXPECT_EQ(*out, sharedBytes);
}

TEST_F(DriverTruth, KernelsMatchTheirTwins) {
  uint32_t *data = pinnedMemory();
  auto **slot = reinterpret_cast<uint32_t **>(pinnedMemory());
  *slot = data + 5;
  EXPECT_CUDA(run(kernel("empty")));
  EXPECT_CUDA(run(kernel("fill"), data, 3u, 2u));
  EXPECT_CUDA(run(kernel("add"), data + 1, 4u, 2u));
  EXPECT_CUDA(run(kernel("copy"), data + 3, data, 2u));
  EXPECT_CUDA(run(kernel("store_through"), slot, 9u));
  EXPECT_CUDA(run(kernel("answer", load(answerPtx(1234))), data + 6));
  EXPECT_EQ(std::vector(data, data + 8),
            (std::vector<uint32_t>{3, 7, 4, 3, 7, 9, 1234, 0}));

  testing::internal::CaptureStdout();
  EXPECT_CUDA(run(kernel("hello", load(helloPtx())), 5u));
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "hello 5\n");
}

TEST_F(DriverTruth, ClustersDivideTheGrid) {
  uint32_t *out = pinnedMemory();
  CUfunction geometry = kernel("geometry", load(geometryPtx()));
  CUlaunchAttribute cluster{.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION};
  cluster.value.clusterDim = {2, 3, 1};
  CUlaunchConfig config{4, 6, 5, 7, 8, 9, 0, stream, &cluster, 1};
  void *params[] = {&out};
  EXPECT_CUDA(DRIVER(cuLaunchKernelEx)(&config, geometry, params, nullptr));
  EXPECT_CUDA(synchronize());
  EXPECT_EQ(std::vector(out, out + 9),
            (std::vector<uint32_t>{4, 6, 5, 7, 8, 9, 2, 3, 1}));
  config.gridDimX = 3;
  EXPECT_EQ(DRIVER(cuLaunchKernelEx)(&config, geometry, params, nullptr),
            CUDA_ERROR_INVALID_CLUSTER_SIZE);
}

TEST_F(DriverTruth, EachLoadHasItsOwnGlobals) {
  uint32_t *out = pinnedMemory();
  ModuleImages images = bumpModule();
  for (auto image : {images.ptx, images.ptx, images.cubinSm90, images.fatbin}) {
    CUfunction bump = kernel("bump", load(image));
    EXPECT_CUDA(run(bump, out));
    EXPECT_CUDA(run(bump, out));
    EXPECT_EQ(*out, 43u);
  }
}

TEST_F(DriverTruth, ModulesDescribeTheirKernels) {
  for (CUmodule loaded : {module, load(statelessModule().cubinSm90)}) {
    unsigned count = 0;
    size_t offset = 0, size = 0;
    const char *name = nullptr;
    CUfunction function = kernel("copy", loaded);
    EXPECT_CUDA(DRIVER(cuModuleGetFunctionCount)(&count, loaded));
    EXPECT_EQ(count, 10u);
    EXPECT_CUDA(DRIVER(cuFuncGetName)(&name, function));
    EXPECT_STREQ(name, "copy");
    EXPECT_CUDA(DRIVER(cuFuncGetParamInfo)(function, 2, &offset, &size));
    EXPECT_EQ(offset, 16u);
    EXPECT_EQ(size, 4u);
    EXPECT_EQ(DRIVER(cuFuncGetParamInfo)(function, 3, &offset, &size),
              invalidValue);
    EXPECT_EQ(DRIVER(cuModuleGetFunction)(&function, loaded, "missing"),
              CUDA_ERROR_NOT_FOUND);
  }
}

TEST_F(DriverTruth, BadImagesAreRefused) {
  char log[1024] = "";
  auto tryLoad = [&](std::string_view image) {
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER,
                              CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log, reinterpret_cast<void *>(sizeof(log))};
    return DRIVER(cuModuleLoadDataEx)(&module, &image.front(), 2, options,
                                      values);
  };
  EXPECT_EQ(tryLoad(answerPtx(1) + ".entry f() { bogus.u32 a; }"),
            CUDA_ERROR_INVALID_PTX);
  EXPECT_NE(std::strstr(log, "bogus"), nullptr) << log;
  EXPECT_EQ(tryLoad(".version 8.7\n.target sm_120\n.address_size 64\n"
                    ".entry f() { ret; }"),
            CUDA_ERROR_INVALID_PTX);
  EXPECT_EQ(tryLoad(statelessModule().cubinSm80), CUDA_ERROR_NO_BINARY_FOR_GPU);
}

} // namespace
