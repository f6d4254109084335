// What only the HIP back end does, against each version of HIP.

#include "Support/RuntimeFixture.h"
#include "Support/View.h"

#include <dlfcn.h>
#include <numeric>

namespace mgpu::test {
namespace {

class Hip : public testing::TestWithParam<int> {
protected:
  void SetUp() override {
    if (!onHip() || !simulator())
      GTEST_SKIP() << "needs the simulated HIP";
    set("MGPU_SIM_HIP_VERSION", std::to_string(GetParam()));
  }

  static void set(const char *name, const std::string &value) {
    setenv(name, value.c_str(), /*overwrite=*/1);
  }

  /// Calls HIP, as the program around mgpu would.
  template <typename... Arguments>
  static int call(const char *name, Arguments... arguments) {
    void *function = dlsym(dlopen(driverFile(), RTLD_NOW), name);
    return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
  }

  static void expectInvalid(std::string_view image,
                            std::initializer_list<std::string> parts) {
    expectError([&] { mgpuModuleGetFunction(load(image), "empty"); },
                MGPU_ERROR_INVALID_IMAGE, parts);
  }

  static MgpuMemRef1d onDevice(Words &words, int64_t offset, int64_t size) {
    auto *data = reinterpret_cast<int32_t *>(words.data());
    return mgpuMemGetDeviceMemRef1dInt32(data, data, offset, size, 1);
  }
};

TEST_P(Hip, DescribesItsDevice) {
  set("MGPU_SIM_CHIP", "gfx942");
  const MgpuDeviceInfo &info = *mgpuGetDeviceInfo(1);
  EXPECT_STREQ(info.backend, "hip");
  EXPECT_STREQ(info.architecture, "gfx942");
  EXPECT_STREQ(info.uuid, "GPU-0123456789abcde1");
  EXPECT_EQ(info.driverVersion, GetParam() * 1000 + 20);
}

TEST_P(Hip, TellsKindsOfForeignMemoryApart) {
  char *device = nullptr, *managed = nullptr, *pinned = nullptr;
  ASSERT_EQ(call("hipMalloc", &device, size_t{8192}), 0);
  ASSERT_EQ(call("hipMallocManaged", &managed, size_t{8192}, 1), 0);
  ASSERT_EQ(call("hipHostMalloc", &pinned, size_t{8192}, 0), 0);
  std::vector<char> registered(8192);
  ASSERT_EQ(call("hipHostRegister", registered.data(), registered.size(), 0),
            0);
  for (auto [base, kind] : {std::pair(device, MGPU_MEMORY_DEVICE),
                            {managed, MGPU_MEMORY_HOST_SHARED},
                            {pinned, MGPU_MEMORY_PINNED},
                            {registered.data(), MGPU_MEMORY_PINNED}}) {
    const MgpuBlock *block = mgpuMemFindBlock(base + 100);
    ASSERT_NE(block, nullptr);
    EXPECT_EQ(block->kind, kind);
    EXPECT_EQ(block->base, base);
    EXPECT_EQ(block->sizeBytes, 8192u);
  }
  EXPECT_EQ(mgpuMemFindBlock(&device), nullptr);
}

TEST_P(Hip, LeavesTheCallersDeviceAndNoError) {
  ASSERT_EQ(call("hipSetDevice", 1), 0);
  MgpuModule module = loadBump();
  run(mgpuModuleGetFunction(module, "bump"), deviceWords(1));
  ignoreErrors();
  EXPECT_EQ(mgpuModuleGetGlobal(module, "missing", nullptr), nullptr);
  EXPECT_EQ(call("hipPeekAtLastError"), 0);
  EXPECT_EQ(mgpuMemFindBlock(&module), nullptr);
  EXPECT_EQ(call("hipPeekAtLastError"), 0);
  int current = 0;
  ASSERT_EQ(call("hipGetDevice", &current), 0);
  EXPECT_EQ(current, 1);
  EXPECT_EQ(simulator()->live(1).contexts, 0u);
}

TEST_P(Hip, RegisteredMemoryMayHaveAnotherAddress) {
  set("MGPU_SIM_HOST_ALIAS", "1");
  Words words(8);
  std::iota(words.begin(), words.end(), 0);
  mgpuMemHostRegister(&words[2], 6 * sizeof(uint32_t));
  auto *seen = static_cast<uint32_t *>(onDevice(words, 2, 6).start.aligned);
  ASSERT_NE(seen, words.data());
  run(kernel("add"), seen + 2, 10u, 2u);
  mgpuMemset32(&words[6], 9, 1, nullptr);
  EXPECT_EQ(download(seen + 2, 6, nullptr), (Words{12, 13, 4, 5, 9, 7}));

  // The simulator runs none of mgpu's kernels, so only the host can do this.
  uint32_t *dense = deviceWords(3);
  mgpuMemRefCopy(1, Descriptors(dense, {0, {3}, {1}}), 1,
                 Descriptors(words.data(), {2, {3}, {2}}), 4, nullptr);
  EXPECT_EQ(download(dense, 3, nullptr), (Words{12, 4, 9}));
  expectError([&] { onDevice(words, 1, 6); }, MGPU_ERROR_INVALID_ARGUMENT,
              {"not registered"});
}

TEST_P(Hip, ACopyBetweenPinnedBlocksIsCompleteOnReturn) {
  auto *words = static_cast<uint32_t *>(mgpuMemAllocHost(8));
  MgpuStream stream = mgpuStreamCreate();
  words[0] = 1, words[1] = 0;
  launch(stream, kernel("delay"), 10'000u);
  mgpuMemcpy(&words[1], words, 4, stream);
  EXPECT_EQ(words[1], 1u);
}

TEST_P(Hip, EachLoadSeesFreshGlobalsAndNoKernelLosesItsCode) {
  uint32_t *out = deviceWords(1);
  MgpuStream stream = mgpuStreamCreate();
  for (int i = 0; i < 3; ++i) {
    MgpuModule module = loadBump();
    launch(stream, kernel("delay"), 2'000u);
    launch(stream, mgpuModuleGetFunction(module, "bump"), out);
    mgpuModuleUnload(module);
    mgpuMemTrim();
    EXPECT_EQ(download(out, 1, stream)[0], 42u);
  }
}

TEST_P(Hip, AModuleWithoutGlobalsIsLoadedOnce) {
  for (int i = 0; i < 3; ++i) {
    MgpuModule module = loadStateless();
    run(mgpuModuleGetFunction(module, "empty"));
    mgpuModuleUnload(module);
  }
  EXPECT_EQ(simulator()->calls("cuModuleLoadDataEx"), 1u);
}

TEST_P(Hip, ReadsKernelsFromTheCodeObject) {
  expectError([] { kernel("missing"); }, MGPU_ERROR_INVALID_ARGUMENT,
              {"add, copy, delay"});
  expectError([] { run(kernel("fill"), deviceWords(1)); },
              MGPU_ERROR_INVALID_ARGUMENT, {"takes 3 arguments"});
}

TEST_P(Hip, RefusesOtherImages) {
  expectInvalid(statelessModule().ptx, {"is PTX", "rocdl-attach-target"});
  expectInvalid(statelessModule().cubinSm90, {"is a cubin"});
  expectInvalid(statelessModule().fatbin, {"is a CUDA fatbin"});
  expectInvalid("CCOB", {"compressed offload bundle"});
  std::string image = codeObject("stateless");
  for (size_t size : {size_t{20}, image.size() / 2, image.size() - 1})
    expectInvalid(image.substr(0, size), {"truncated"});
  // An array that is longer than the metadata.
  image.replace(image.find("amdhsa.kernels") + 14, 3, "\xdc\xff\xff");
  expectInvalid(image, {"metadata is corrupt"});
}

TEST_P(Hip, NamesBothChips) {
  set("MGPU_SIM_CHIP", "gfx1100");
  expectInvalid(codeObject("stateless"),
                {"for gfx90a", "device is gfx1100", "chip=gfx1100"});
}

TEST_P(Hip, NamesTheFeaturesOfAnImageThatHipRefuses) {
  std::string image = codeObject("stateless");
  std::string_view other = "gfx90a:xnack+";
  image.replace(image.find("amdhsa--gfx90a") + 1, other.size(), other);
  expectInvalid(image, {"HIP cannot load", "xnack+", "xnack-"});
}

TEST_P(Hip, RefusesMoreThreadsThanFitIn32Bits) {
  auto launchGrid = [](intptr_t blocks) {
    mgpuLaunchKernel(kernel("empty"), blocks, 1, 1, 1024, 1, 1, 0, nullptr,
                     nullptr, nullptr, 0);
  };
  launchGrid((1 << 22) - 1);
  expectError([&] { launchGrid(1 << 22); }, MGPU_ERROR_INVALID_ARGUMENT,
              {"4294967296 threads along x"});
}

TEST_P(Hip, IsNotCalledAfterItsTeardown) {
  static uint32_t registered = 0;
  auto exitWithLateCalls = [] {
    std::atexit([] {
      uint64_t before = simulator()->calls(nullptr);
      mgpuMemHostUnregister(&registered);
      mgpuDeviceSynchronize();
      _exit(simulator()->calls(nullptr) == before ? 0 : 2);
    });
    mgpuMemHostRegister(&registered, sizeof registered);
    std::exit(3);
  };
  EXPECT_EXIT(exitWithLateCalls(), testing::ExitedWithCode(0), "^$");
}

TEST_P(Hip, NamesWhatItLacks) {
  auto lacks = [](const char *feature, auto use) {
    expectError(use, MGPU_ERROR_UNAVAILABLE, {feature});
  };
  MgpuFunction empty = kernel("empty");
  lacks("clusters", [&] {
    mgpuLaunchClusterKernel(empty, 2, 1, 1, 2, 1, 1, 1, 1, 1, 0, nullptr,
                            nullptr, nullptr);
  });
  lacks("memory export", [] { mgpuMemAllocExportable(4); });
  lacks("graphs", mgpuGraphBegin);
  lacks("sparse", mgpuCreateSparseEnv);
  lacks("tensor maps", [] {
    const int64_t box = 8;
    mgpuTensorMapEncodeTiledMemref(
        1, Descriptors(deviceWords(8), {0, {8}, {1}}), 2, 0, 0, 0, 0, &box);
  });
  if (GetParam() == 5)
    lacks("cooperative", [&] {
      mgpuLaunchKernelCooperative(empty, 1, 1, 1, 0, 0, 0, 1, 1, 1, 0, nullptr,
                                  nullptr, nullptr);
    });
}

INSTANTIATE_TEST_SUITE_P(Version, Hip, testing::Values(5, 6, 7),
                         testing::PrintToStringParamName());

} // namespace
} // namespace mgpu::test
