// How mgpu calls cuSPARSE, as the simulated one sees it.

#include "Support/Driver.h"
#include "Support/RuntimeFixture.h"
#include "Support/SimulatedCusparse.h"

#include <cstring>
#include <dlfcn.h>
#include <latch>
#include <mutex>
#include <set>
#include <thread>
#include <unistd.h>

using namespace mgpu::test;

namespace {

enum Operation { SpMV, SpMM, SDDMM, SpGEMM };
constexpr Operation operations[] = {SpMV, SpMM, SDDMM, SpGEMM};
enum Type { F32, F64, F16, C32 = 4, C64, C16, I32 = 10, BF16 = 14, CBF16 };

/// A product of 1 x 1 operands, which share one block.
class Product {
public:
  Product(Operation operation, MgpuStream stream, Type type = F32)
      : block(deviceWords(256, stream)), operation(operation), stream(stream),
        type(type), a(describe(operation != SDDMM, block + 8)),
        b(describe(operation == SpGEMM, input())),
        c(describe(operation >= SDDMM, output())) {}

  ~Product() {
    for (void *descriptor : {a, b, c})
      mgpuDestroySpMat(descriptor, stream);
    mgpuMemFree(block, stream);
  }

  uint32_t *input() const { return block + 16; }
  uint32_t *output() const { return block + 24; }

  void issue() {
    void *buffer = block + 64;
    if (operation == SpMV)
      return mgpuSpMV(0, a, b, c, type, buffer, stream);
    if (operation != SpGEMM)
      return (operation == SpMM ? mgpuSpMM : mgpuSDDMM)(0, 0, a, b, c, type,
                                                        buffer, stream);
    void *steps = mgpuSpGEMMCreateDescr(stream);
    if (mgpuSpGEMMWorkEstimation(steps, 0, 0, a, b, c, type, 64, buffer,
                                 stream)) {
      mgpuSpGEMMCompute(steps, 0, 0, a, b, c, type, 64, buffer, stream);
      mgpuSpGEMMCopy(steps, 0, 0, a, b, c, type, stream);
    }
    mgpuSpGEMMDestroyDescr(steps, stream);
  }

private:
  void *describe(bool isSparse, void *values) const {
    constexpr int32_t index32 = 2;
    if (isSparse)
      return mgpuCreateCsr(1, 1, 1, block, block + 4, values, index32, index32,
                           type, stream);
    return operation == SpMV ? mgpuCreateDnVec(1, values, type, stream)
                             : mgpuCreateDnMat(1, 1, values, type, stream);
  }

  uint32_t *block;
  Operation operation;
  MgpuStream stream;
  Type type;
  void *a, *b, *c;
};

class Cusparse : public testing::Test {
protected:
  void SetUp() override {
    REQUIRE_SIMULATOR();
    if (void *file = dlopen(inBuildTree("simulated/libcusparse.so.12").c_str(),
                            RTLD_NOW))
      library = static_cast<SimulatedCusparse *>(
          dlsym(file, "mgpuSimulatedCusparse"));
    if (!library)
      GTEST_SKIP() << "needs a build with cuSPARSE's headers";
  }

  void TearDown() override {
    if (library) {
      EXPECT_EQ(library->descriptors, 0) << "descriptors leaked";
    }
  }

  SimulatedCusparse *library = nullptr;
};

TEST_F(Cusparse, AProductIsQueuedOnItsStreamInThatDevicesContext) {
  for (int device : {0, 1, 0})
    for (Operation operation : operations) {
      SCOPED_TRACE(testing::Message() << device << ", " << operation);
      mgpuSetDefaultDevice(device);
      MgpuStream stream = mgpuStreamCreate();
      Product product(operation, stream);
      library->onCall = [&](const CusparseCall &call) {
        CUcontext current = nullptr;
        CUdevice ordinal = -1;
        EXPECT_CUDA(DRIVER(cuCtxGetCurrent)(&current));
        EXPECT_CUDA(DRIVER(cuCtxGetDevice)(&ordinal));
        EXPECT_EQ(ordinal, device);
        EXPECT_EQ(call.context, current) << "another device's handle";
        EXPECT_EQ(call.stream, stream);
        // A copy stands in for the product.
        if (call.output) {
          EXPECT_CUDA(DRIVER(cuMemcpyAsync)(devicePointer(call.output),
                                            devicePointer(call.input), 4,
                                            CUstream(call.stream)));
        }
      };
      mgpuMemset32(product.output(), 0, 1, stream);
      launch(stream, kernel("fill"), product.input(), 7u, 1u);
      mgpuSetDefaultDevice(1 - device);
      product.issue();
      EXPECT_EQ(download(product.output(), 1, stream), Words{7});
      mgpuStreamDestroy(stream);
    }
  EXPECT_EQ(library->handles, 2);
}

TEST_F(Cusparse, AGraphCannotCopyInterleavedIndicesFromRegisteredMemory) {
  int32_t indices[2] = {};
  mgpuMemHostRegister(indices, sizeof indices);
  uint32_t *block = deviceWords(1024);
  void *a =
      mgpuCreateCooAoS(1, 1, 1, indices, block, /*indexType=*/2, F32, nullptr);
  void *x = mgpuCreateDnVec(1, block + 4, F32, nullptr);
  void *y = mgpuCreateDnVec(1, block + 8, F32, nullptr);
  void *dense = mgpuCreateDnMat(1, 1, block + 12, F32, nullptr);
  auto multiply = [&] { mgpuSpMV(0, a, x, y, F32, block + 64, nullptr); };
  multiply();
  mgpuGraphBegin();
  expectError(multiply, MGPU_ERROR_INVALID_ARGUMENT, {"interleaved indices"});
  expectError(
      [&] { mgpuSDDMM(0, 0, dense, dense, a, F32, block + 64, nullptr); },
      MGPU_ERROR_INVALID_ARGUMENT, {"interleaved indices"});
  expectError(mgpuGraphEnd, MGPU_ERROR_INVALID_ARGUMENT, {"incomplete"});
  mgpuDestroySpMat(a, nullptr);
  mgpuDestroyDnMat(dense, nullptr);
  mgpuDestroyDnVec(x, nullptr);
  mgpuDestroyDnVec(y, nullptr);
  mgpuMemHostUnregister(indices);
}

TEST_F(Cusparse, CallsInProgressNeverShareAHandle) {
  constexpr int threadCount = 4;
  std::latch allInside(threadCount);
  std::mutex mutex;
  std::set<const void *> handles;
  library->onCall = [&](const CusparseCall &call) {
    allInside.arrive_and_wait();
    std::lock_guard lock(mutex);
    handles.insert(call.handle);
  };
  std::vector<std::jthread> threads;
  std::latch allReady(threadCount), allDone(threadCount);
  threads.reserve(threadCount);
  for (int i = 0; i < threadCount; ++i)
    threads.emplace_back([&] {
      Product product(SpMV, mgpuStreamCreate());
      allReady.arrive_and_wait();
      product.issue();
      allDone.arrive_and_wait();
    });
  threads.clear();
  EXPECT_EQ(handles.size(), size_t{threadCount});

  library->onCall = nullptr;
  Product(SpMV, mgpuStreamCreate()).issue();
  EXPECT_EQ(library->handles, threadCount) << "an idle handle was not reused";
}

TEST_F(Cusparse, AlphaAndBetaAreOneInTheComputeType) {
  struct Expected {
    Type given, widened;
    /// In pieces of 16 bits.
    std::vector<uint16_t> one;
  };
  const Expected all[] = {{F32, F32, {0, 0x3f80}},
                          {F64, F64, {0, 0, 0, 0x3ff0}},
                          {F16, F32, {0x3c00}},
                          {BF16, F32, {0x3f80}},
                          {I32, I32, {1, 0}},
                          {C32, C32, {0, 0x3f80, 0, 0}},
                          {C64, C64, {0, 0, 0, 0x3ff0, 0, 0, 0, 0}},
                          {C16, C32, {0x3c00, 0}},
                          {CBF16, C32, {0x3f80, 0}}};
  MgpuStream stream = mgpuStreamCreate();
  for (Operation operation : operations)
    for (const Expected &expected : all) {
      SCOPED_TRACE(testing::Message() << operation << ", " << expected.given);
      // Only SpGEMM computes in 16 bits, and it alone overwrites its result.
      Type type = operation == SpGEMM ? expected.given : expected.widened;
      const auto &one = std::ranges::find(all, type, &Expected::given)->one;
      std::vector<uint16_t> zero(one.size());
      int calls = 0;
      library->onCall = [&](const CusparseCall &call) {
        auto read = [&](const void *scalar) {
          std::vector<uint16_t> pieces(one.size());
          std::memcpy(pieces.data(), scalar, 2 * pieces.size());
          return pieces;
        };
        ++calls;
        EXPECT_EQ(call.computeType, type);
        EXPECT_EQ(read(call.alpha), one);
        EXPECT_EQ(read(call.beta), operation == SpGEMM ? zero : one);
      };
      Product(operation, stream, expected.given).issue();
      EXPECT_EQ(calls, operation == SpGEMM ? 3 : 1);
    }
}

TEST_F(Cusparse, SpGEMMTakesWideIndicesOnAVersionThatDoesNot) {
  library->minorVersion = 5;
  constexpr int32_t index64 = 3;
  MgpuStream stream = mgpuStreamCreate();
  auto onDevice = [&](Words words) {
    uint32_t *block = deviceWords(words.size());
    mgpuMemcpy(block, words.data(), 4 * words.size(), stream);
    return block;
  };
  uint32_t *values = deviceWords(9), *positions = onDevice(Words(8, ~0u));
  void *a = mgpuCreateCsr(3, 3, 2, onDevice({0, 0, 1, 0, 1, 0, 2, 0}),
                          onDevice({2, 0, 1, 0}), values, index64, index64, F32,
                          stream);
  void *c = mgpuCreateCsr(3, 3, 0, positions, nullptr, nullptr, index64,
                          index64, F32, stream);
  library->resultEntries = 7;
  CusparseCall last{};
  library->onCall = [&](const CusparseCall &call) { last = call; };

  void *steps = mgpuSpGEMMCreateDescr(stream);
  for (auto step : {mgpuSpGEMMWorkEstimation, mgpuSpGEMMCompute}) {
    intptr_t bytes = step(steps, 0, 0, a, a, c, F32, 0, nullptr, stream);
    step(steps, 0, 0, a, a, c, F32, bytes, deviceWords(bytes / 4), stream);
  }
  EXPECT_EQ(download(last.inputIndices[0], 4, stream), (Words{0, 1, 1, 2}));
  EXPECT_EQ(download(last.inputIndices[1], 2, stream), (Words{2, 1}));

  uint32_t *indices = onDevice(Words(14, ~0u));
  mgpuSetCsrPointers(c, positions, indices, values, stream);
  mgpuStreamSynchronize(stream);
  // The simulated device's memory is the host's.
  library->onCall = [](const CusparseCall &call) {
    std::ranges::copy(Words{0, 3, 5, 7},
                      static_cast<uint32_t *>(call.outputIndices[0]));
    std::ranges::copy(Words{0, 1, 2, 1, 2, 0, 2},
                      static_cast<uint32_t *>(call.outputIndices[1]));
  };
  mgpuSpGEMMCopy(steps, 0, 0, a, a, c, F32, stream);
  EXPECT_EQ(download(positions, 8, stream), (Words{0, 0, 3, 0, 5, 0, 7, 0}));
  EXPECT_EQ(download(indices, 14, stream),
            (Words{0, 0, 1, 0, 2, 0, 1, 0, 2, 0, 0, 0, 2, 0}));
  mgpuSpGEMMDestroyDescr(steps, stream);
  mgpuDestroySpMat(a, stream);
  mgpuDestroySpMat(c, stream);
}

TEST_F(Cusparse, WhatItDoesNotSupportGetsAMessageThatNamesTheOperands) {
  constexpr int notSupported = 10;
  MgpuStream stream = mgpuStreamCreate();
  for (Operation operation : operations) {
    Product product(operation, stream, C16);
    library->refusal = notSupported;
    expectError(
        [&] { product.issue(); }, MGPU_ERROR_UNAVAILABLE,
        {"cuSPARSE does not support", "CSR 1 x 1 complex<f16>", "i32 indices"});
    library->refusal = 0;
    product.issue();
  }
  EXPECT_EQ(library->handles, 1) << "a failure lost its handle";
}

TEST_F(Cusparse, InterleavedIndicesAreSplitIntoTheBuffer) {
  MgpuStream stream = mgpuStreamCreate();
  const Words pairs{0, 3, 1, 0, 2, 1};
  uint32_t *indices = deviceWords(6, stream), *values = deviceWords(4, stream);
  mgpuMemcpy(indices, pairs.data(), 6 * sizeof(uint32_t), stream);
  void *a =
      mgpuCreateCooAoS(4, 4, 3, indices, values, /*indexType=*/2, F32, stream);
  void *x = mgpuCreateDnVec(4, values, F32, stream);
  size_t words = mgpuSpMVBufferSize(0, a, x, x, F32, stream) / sizeof(uint32_t);
  uint32_t *buffer = deviceWords(words, stream);
  mgpuSpMV(0, a, x, x, F32, buffer, stream);
  EXPECT_EQ(download(buffer, 3, stream), (Words{0, 1, 2}));
  EXPECT_EQ(download(buffer + 64, 3, stream), (Words{3, 0, 1}));
  mgpuDestroySpMat(a, stream);
  mgpuDestroyDnVec(x, stream);
}

TEST(MissingSparseLibrary, GetsAMessageThatNamesIt) {
  REQUIRE_SIMULATOR();
  if (access(inBuildTree("simulated/libcusparse.so.12").c_str(), F_OK) != 0)
    GTEST_SKIP() << "needs a build with cuSPARSE's headers";
  // Empty files hide any installed libraries from the child processes.
  std::string path =
      inBuildTree("without-cusparse") + ":" + inBuildTree("simulated");
  setenv("LD_LIBRARY_PATH", path.c_str(), /*overwrite=*/1);
  EXPECT_EXIT(Product(SpMV, mgpuStreamCreate()).issue(),
              testing::ExitedWithCode(1),
              "cuSPARSE was not found.*libcusparse.so.12.*LD_LIBRARY_PATH");
  EXPECT_EXIT(mgpuCreateSparseLtEnv(), testing::ExitedWithCode(1),
              "cuSPARSELt was not found.*libcusparseLt.so.0");
}

} // namespace
