// Facts about the CUDA driver that the runtime relies on. DriverTruth runs on
// both drivers, which is what shows that the simulated one tells the truth.

#include "Support/DriverFixture.h"
#include "Support/Simulator.h"

#include <set>
#include <thread>

using namespace mgpu::test;

namespace {

constexpr CUresult invalidValue = CUDA_ERROR_INVALID_VALUE;

using DriverTruth = DriverFixture;

TEST_F(DriverTruth, AnUnknownFunctionIsNullAndNoError) {
  void *function = this;
  CUdriverProcAddressQueryResult status{};
  EXPECT_CUDA(getProcAddress("cuNoSuchThing", &function, 12000, &status));
  EXPECT_EQ(function, nullptr);
  EXPECT_EQ(status, CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
}

TEST_F(DriverTruth, FreeAndUnregisterWaitForTheDevice) {
  uint32_t *device = deviceMemory(), *host = pageableMemory();
  ASSERT_CUDA(pin(host, 64));
  expectWaits([&] { return DRIVER(cuMemFree)(devicePointer(device)); });
  expectWaits([&] { return DRIVER(cuMemHostUnregister)(host); });
}

TEST_F(DriverTruth, LoadsAndUnloadsWaitForTheDevice) {
  CUmodule other = nullptr;
  CUfunction add = nullptr;
  auto getAdd = [&] {
    return DRIVER(cuModuleGetFunction)(&add, module, "add");
  };
  std::string ptx = answerPtx(1);
  expectWaits([&] { return DRIVER(cuModuleLoadData)(&other, ptx.c_str()); });
  expectWaits([&] { return DRIVER(cuModuleUnload)(other); });
  expectWaits(getAdd);
  expectDoesNotWait(getAdd);
}

TEST_F(DriverTruth, AllocateAndRegisterDoNotWait) {
  CUdeviceptr pointer = 0;
  expectDoesNotWait([&] { return DRIVER(cuMemAlloc)(&pointer, 64 << 20); });
  expectDoesNotWait([&] { return pin(pageableMemory(), 64); });
}

TEST_F(DriverTruth, RegistrationsShareAPageButNoByte) {
  uint32_t *host = pageableMemory();
  ASSERT_CUDA(pin(host + 4, 100));
  ASSERT_CUDA(pin(host + 29, 100));
  EXPECT_EQ(pin(host + 8, 4), CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
  EXPECT_EQ(pin(host, 4000), CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
  EXPECT_CUDA(run(kernel("fill"), host + 4, 7u, 50u));
  EXPECT_CUDA(DRIVER(cuMemHostUnregister)(host + 4));
  EXPECT_CUDA(run(kernel("add"), host + 29, 1u, 1u));
  EXPECT_EQ(host[29], 8u);
}

TEST_F(DriverTruth, OnlyWritablePageableMemoryRegisters) {
  for (void *memory : {deviceMemory(), managedMemory(), pinnedMemory()})
    EXPECT_EQ(pin(memory, 64), invalidValue);
  uint32_t *readOnly = pageableMemory(PROT_READ), *gone = pageableMemory();
  munmap(gone, page);
  EXPECT_EQ(pin(gone, 64), invalidValue);
  EXPECT_EQ(pin(readOnly, 64), invalidValue);
  EXPECT_CUDA(pin(readOnly, 64, CU_MEMHOSTREGISTER_READ_ONLY));
}

TEST_F(DriverTruth, ATransferCannotLeaveARegistration) {
  uint32_t *device = deviceMemory(), *host = pageableMemory();
  ASSERT_CUDA(pin(host + 4, 100));
  ASSERT_CUDA(pin(host + 29, 100));
  EXPECT_EQ(copy(device, host + 4, 200), invalidValue);
  EXPECT_EQ(fill(host + 4, 0, 50), invalidValue);
  EXPECT_CUDA(fill(host + 4, 0, 25));
  EXPECT_CUDA(copy(device, host, 64));
  EXPECT_CUDA(synchronize());
}

TEST_F(DriverTruth, HostMemoryIsNotDeviceMemory) {
  EXPECT_EQ(fill(pageableMemory(), 0), invalidValue);
  for (void *host : {pageableMemory(), pinnedMemory()})
    EXPECT_EQ(DRIVER(cuMemFree)(devicePointer(host)), invalidValue);
}

TEST_F(DriverTruth, APageKeepsItsOldMappingWhileAnyRegistrationLives) {
  REQUIRE_REAL_GPU();
  uint32_t *host = pageableMemory(), *word = host + 256;
  ASSERT_CUDA(pin(host, 64));
  ASSERT_EQ(pageableMemory(PROT_READ | PROT_WRITE, host), host);
  *word = 5;
  ASSERT_CUDA(pin(word, 64));
  EXPECT_CUDA(run(kernel("add"), word, 1u, 1u));
  EXPECT_EQ(*word, 5u);

  EXPECT_CUDA(DRIVER(cuMemHostUnregister)(host));
  EXPECT_CUDA(DRIVER(cuMemHostUnregister)(word));
  ASSERT_CUDA(pin(word, 64));
  EXPECT_CUDA(run(kernel("add"), word, 1u, 1u));
  EXPECT_EQ(*word, 6u);
}

TEST_F(DriverTruth, PointersKnowTheirKind) {
  auto kindOf = [](void *pointer) {
    std::pair<unsigned, unsigned> kind{9, 0};
    CUpointer_attribute attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                        CU_POINTER_ATTRIBUTE_IS_MANAGED};
    void *values[] = {&kind.first, &kind.second};
    EXPECT_CUDA(DRIVER(cuPointerGetAttributes)(2, attributes, values,
                                               devicePointer(pointer)));
    return kind;
  };
  using Kind = std::pair<unsigned, unsigned>;
  EXPECT_EQ(kindOf(pageableMemory()), Kind(0, 0));
  EXPECT_EQ(kindOf(pinnedMemory()), Kind(CU_MEMORYTYPE_HOST, 0));
  EXPECT_EQ(kindOf(deviceMemory() + 1), Kind(CU_MEMORYTYPE_DEVICE, 0));
  EXPECT_EQ(kindOf(managedMemory()), Kind(CU_MEMORYTYPE_DEVICE, 1));
}

TEST_F(DriverTruth, APageableUploadTakesASnapshot) {
  for (uint32_t *target : {deviceMemory(), managedMemory()}) {
    uint32_t *host = pageableMemory();
    *host = 7;
    expectDoesNotWait([&] {
      CUresult result = copy(target, host);
      *host = 8;
      return result;
    });
    EXPECT_CUDA(copy(host, target));
    EXPECT_EQ(*host, 7u);
  }
}

TEST_F(DriverTruth, WhichCopiesWait) {
  uint32_t *device = deviceMemory(), *managed = managedMemory(),
           *pinned = pinnedMemory(), *pageable = pageableMemory();
  for (uint32_t *from : {device, managed, pinned, pageable})
    expectWaits([&] { return copy(pageable + 64, from); });
  for (uint32_t *from : {pinned, pageable})
    expectWaits([&] { return copy(pinned + 64, from); });
  for (uint32_t *to : {pinned, managed})
    expectDoesNotWait([&] { return copy(to + 64, managed); });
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

TEST_F(DriverTruth, KernelsOnTwoStreamsRunAtOnce) {
  uint32_t *counter = deviceMemory(), *met = pinnedMemory();
  CUstream other = newStream();
  EXPECT_CUDA(run(kernel("fill"), counter, 0u, 1u));
  EXPECT_CUDA(launch(stream, kernel("meet"), counter, met));
  EXPECT_CUDA(launch(other, kernel("meet"), counter, met + 1));
  EXPECT_CUDA(DRIVER(cuCtxSynchronize)());
  EXPECT_EQ(met[0] + met[1], 2u);
}

TEST_F(DriverTruth, AWaitOutlivesItsEvent) {
  uint32_t *data = pinnedMemory();
  CUfunction store = kernel("fill"), add = kernel("add");
  CUstream first = newStream();
  CUevent event = newEvent();
  EXPECT_CUDA(launch(first, kernel("delay"), 20'000u));
  EXPECT_CUDA(launch(first, store, data, 1u, 1u));
  EXPECT_CUDA(DRIVER(cuEventRecord)(event, first));
  EXPECT_CUDA(DRIVER(cuStreamWaitEvent)(stream, event, 0));
  EXPECT_CUDA(DRIVER(cuEventDestroy)(event));
  EXPECT_CUDA(DRIVER(cuStreamDestroy)(first));
  EXPECT_CUDA(run(add, data, 1u, 1u));
  EXPECT_EQ(*data, 2u);
}

TEST_F(DriverTruth, TheNullStreamWaitsForBlockingStreams) {
  uint32_t *data = pinnedMemory();
  CUfunction store = kernel("fill"), add = kernel("add");
  CUstream blocking = newStream(CU_STREAM_DEFAULT);
  EXPECT_CUDA(launch(blocking, kernel("delay"), 20'000u));
  EXPECT_CUDA(launch(blocking, store, data, 1u, 1u));
  EXPECT_CUDA(launch(nullptr, add, data, 1u, 1u));
  EXPECT_CUDA(DRIVER(cuStreamSynchronize)(nullptr));
  EXPECT_EQ(*data, 2u);
}

TEST_F(DriverTruth, CapturedWorkDoesNotRun) {
  uint32_t *data = pinnedMemory();
  CUfunction store = kernel("fill");
  CUstreamCaptureStatus status{};
  CUgraph graph = nullptr;
  ASSERT_CUDA(
      DRIVER(cuStreamBeginCapture)(stream, CU_STREAM_CAPTURE_MODE_RELAXED));
  EXPECT_CUDA(launch(stream, store, data, 1u, 1u));
  EXPECT_CUDA(DRIVER(cuStreamIsCapturing)(stream, &status));
  EXPECT_EQ(status, CU_STREAM_CAPTURE_STATUS_ACTIVE);
  ASSERT_CUDA(DRIVER(cuStreamEndCapture)(stream, &graph));
  EXPECT_CUDA(DRIVER(cuGraphDestroy)(graph));
  EXPECT_CUDA(synchronize());
  EXPECT_EQ(*data, 0u);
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

TEST_F(DriverTruth, TensorMapsAreCheckedAndRepeatable) {
  uint32_t *data = deviceMemory();
  auto encode = [&](CUtensorMap &map, void *address, cuuint32_t boxWidth) {
    cuuint64_t sizes[] = {32, 32}, strides[] = {128};
    cuuint32_t box[] = {boxWidth, 8}, steps[] = {1, 1};
    return DRIVER(cuTensorMapEncodeTiled)(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32,
                                          2, address, sizes, strides, box,
                                          steps, {}, {}, {}, {});
  };
  CUtensorMap a{}, b{};
  EXPECT_CUDA(encode(a, data, 8));
  EXPECT_CUDA(encode(b, data, 8));
  EXPECT_EQ(std::memcmp(a.opaque, b.opaque, sizeof(a.opaque)), 0);
  EXPECT_EQ(a.opaque[0], devicePointer(data));
  EXPECT_EQ(encode(a, data + 1, 8), invalidValue);
  EXPECT_EQ(encode(a, data, 3), invalidValue);
  EXPECT_EQ(encode(a, data, 260), invalidValue);
}

TEST(DriverTruthAtExit, HandlersFromBeforeInitFindTheDriverGone) {
  auto program = [] {
    static auto getCount = DRIVER(cuDeviceGetCount);
    static auto getName = DRIVER(cuGetErrorName);
    std::atexit([] {
      int count = 0;
      const char *name = nullptr;
      std::fprintf(stderr, "count %d, name %d", getCount(&count),
                   getName(CUDA_SUCCESS, &name));
    });
    CUcontext context = nullptr;
    DRIVER(cuInit)(0);
    std::exit(DRIVER(cuDevicePrimaryCtxRetain)(&context, 0));
  };
  EXPECT_EXIT(program(), testing::ExitedWithCode(0), "count 4, name 4");
}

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
    EXPECT_EQ(synchronize(), CUDA_ERROR_INVALID_CONTEXT);
  }).join();
  enterDevice(1);
  EXPECT_EQ(synchronize(), CUDA_ERROR_INVALID_CONTEXT);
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

} // namespace
