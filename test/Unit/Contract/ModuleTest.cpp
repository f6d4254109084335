// Loading images, finding their kernels, and what a bad one reports.

#include "Support/Driver.h"
#include "Support/RuntimeFixture.h"

#include <algorithm>

using namespace mgpu::test;

/// The function as MLIR 23 calls it.
extern "C" MgpuModule loadJitWithSize(const void *ptx, int32_t optLevel,
                                      size_t size) asm("mgpuModuleLoadJIT");

namespace {

MgpuModule loadJit(const std::string &ptx) {
  return mgpuModuleLoadJIT(ptx.c_str(), /*optLevel=*/2);
}

/// What a kernel writes to its only argument.
uint32_t resultOf(MgpuModule module, const char *name) {
  uint32_t *out = deviceWords(1);
  run(mgpuModuleGetFunction(module, name), out);
  return download(out, 1, /*stream=*/nullptr)[0];
}

void expectFills(MgpuModule module, uint32_t value) {
  uint32_t *data = deviceWords(3);
  run(mgpuModuleGetFunction(module, "fill"), data, value, 3u);
  EXPECT_EQ(download(data, 3, /*stream=*/nullptr), Words(3, value));
}

void expectUnusable(MgpuModule module,
                    std::initializer_list<std::string> parts) {
  expectError(
      [&] { EXPECT_EQ(mgpuModuleGetFunction(module, "fill"), nullptr); },
      MGPU_ERROR_INVALID_IMAGE, parts);
}

/// Each kernel ends only while the other runs.
void expectKernelsMeet(const std::function<MgpuFunction()> &first,
                       const std::function<MgpuFunction()> &second) {
  MgpuStream a = mgpuStreamCreate(), b = mgpuStreamCreate();
  uint32_t *counter = deviceWords(3), *met = counter + 1;
  mgpuMemset32(counter, 0, 3, a);
  mgpuStreamSynchronize(a);
  launch(a, first(), counter, met);
  launch(b, second(), counter, met + 1);
  mgpuDeviceSynchronize();
  EXPECT_EQ(download(met, 2, a), (Words{1, 1}));
}

void expectKernelsMeet(MgpuModule first, MgpuModule second) {
  expectKernelsMeet([&] { return mgpuModuleGetFunction(first, "meet"); },
                    [&] { return mgpuModuleGetFunction(second, "meet"); });
}

std::string badPtx() { return answerPtx(1) + ".entry fill() { bogus.u32 a; }"; }

TEST(ModuleLoad, EachFormatRunsFromAPrivateCopy) {
  ModuleImages images = statelessModule();
  std::vector<MgpuModule> modules;
  for (auto image : {images.ptx, images.cubinSm90, images.fatbin}) {
    // No NUL follows, and no device is in use until the bytes are gone.
    std::vector<char> bytes(image.begin(), image.end());
    bytes.push_back('!');
    modules.push_back(mgpuModuleLoad(bytes.data(), image.size()));
    std::ranges::fill(bytes, '!');
  }
  for (uint32_t value = 1; MgpuModule module : modules)
    expectFills(module, value++);
}

TEST(ModuleLoad, ASizeOfZeroIsTakenFromTheImage) {
  ModuleImages images = statelessModule();
  uint32_t value = 1;
  for (auto image : {images.ptx, images.cubinSm90, images.fatbin})
    expectFills(mgpuModuleLoad(&image.front(), /*sizeBytes=*/0), value++);
}

TEST(ModuleLoad, PtxCompilesAtEachLevel) {
  for (int level = 0; level <= 4; ++level)
    EXPECT_EQ(
        resultOf(mgpuModuleLoadJIT(answerPtx(7).c_str(), level), "answer"), 7u);
  for (int level : {-1, 5})
    expectError([&] { mgpuModuleLoadJIT(answerPtx(7).c_str(), level); },
                MGPU_ERROR_INVALID_ARGUMENT, {std::to_string(level), "0 to 4"});
}

TEST(ModuleLoad, TheSizeOfPtxIsNeverRead) {
  // Before MLIR 23, that register holds anything.
  uint32_t number = 1;
  for (size_t junk : {size_t{0}, size_t{5}, SIZE_MAX}) {
    MgpuModule module =
        loadJitWithSize(answerPtx(++number).c_str(), /*optLevel=*/2, junk);
    EXPECT_EQ(resultOf(module, "answer"), number);
  }
}

TEST(ModuleLoad, ManyModulesHoldAKernelOfOneName) {
  std::vector<MgpuModule> modules(8);
  for (uint32_t i = 0; i < modules.size(); ++i)
    modules[i] = loadJit(answerPtx(i));
  for (uint32_t i = 0; i < modules.size(); ++i)
    EXPECT_EQ(resultOf(modules[i], "answer"), i);
}

TEST(ModuleLoad, ANewImageMayTakeTheAddressOfAnOldOne) {
  std::string buffer = answerPtx(0);
  for (uint32_t number : {1, 2, 1, 3, 2}) {
    std::ranges::copy(answerPtx(number), buffer.begin());
    MgpuModule module = loadJit(buffer);
    EXPECT_EQ(resultOf(module, "answer"), number);
    mgpuModuleUnload(module);
  }
}

TEST(ModuleLoad, EachLoadSeesItsGlobalsAtTheirInitialValues) {
  ModuleImages images = bumpModule();
  for (auto image : {images.ptx, images.cubinSm90, images.fatbin}) {
    for (int round = 0; round < 2; ++round) {
      MgpuModule first = load(image);
      EXPECT_EQ(resultOf(first, "bump"), 42u);
      MgpuModule second = load(image);
      EXPECT_EQ(resultOf(second, "bump"), 42u);
      EXPECT_EQ(resultOf(first, "bump"), 43u);
      mgpuModuleUnload(first);
      mgpuModuleUnload(second);
    }
  }
}

TEST(ModuleLoad, TouchesNoDeviceUntilOneIsUsed) {
  REQUIRE_SIMULATOR();
  load(statelessModule().cubinSm90);
  loadJit(answerPtx(1));
  mgpuModuleUnload(loadJit(answerPtx(2)));
  EXPECT_EQ(simulator()->live(allDevices), LiveObjects{});

  mgpuStreamCreate();
  EXPECT_EQ(simulator()->live(0).modules, 2u);
  loadJit(answerPtx(3));
  EXPECT_EQ(simulator()->live(0).modules, 3u);
  EXPECT_EQ(simulator()->live(1), LiveObjects{});
}

TEST(ModuleLoad, KernelsLoadedBeforeTheDeviceCanWaitForEachOther) {
  MgpuModule first = load(statelessModule().ptx);
  expectKernelsMeet(first, load(statelessModule().cubinSm90));
}

TEST(ModuleLoad, KernelsThatWereCompiledTogetherCanWaitForEachOther) {
  std::vector<MgpuModule> modules(20);
  for (size_t i = 0; i < modules.size(); ++i)
    modules[i] = loadJit(std::string(statelessModule().ptx).append(i, '\n'));
  expectKernelsMeet(modules.front(), modules.back());
  if (simulator()) {
    EXPECT_EQ(simulator()->calls("cuLibraryLoadData"), modules.size());
  }
}

TEST(ModuleLoad, AModuleThatWasCompiledWithOthersOutlivesItsKernels) {
  MgpuModule module = load(bumpModule().ptx);
  MgpuFunction delay = kernel("delay");
  MgpuStream stream = mgpuStreamCreate();
  uint32_t *out = deviceWords(1);
  // Outside a scope, mgpu itself would wait.
  mgpuStreamPush(stream);
  launch(stream, delay, 20'000u);
  launch(stream, mgpuModuleGetFunction(module, "bump"), out);
  mgpuModuleUnload(module);
  mgpuStreamPop();
  EXPECT_EQ(download(out, 1, stream), Words{42});
}

TEST(ModuleLoad, CompilingTogetherSpoilsNoCapture) {
  MgpuModule first = loadJit(answerPtx(1)), second = loadJit(answerPtx(2));
  CUcontext context = nullptr;
  CUstream stream = nullptr;
  CUdeviceptr out = 0;
  CUgraph graph = nullptr;
  ASSERT_CUDA(DRIVER(cuInit)(0));
  ASSERT_CUDA(DRIVER(cuDevicePrimaryCtxRetain)(&context, 0));
  ASSERT_CUDA(DRIVER(cuCtxSetCurrent)(context));
  ASSERT_CUDA(DRIVER(cuMemAlloc)(&out, 4));
  ASSERT_CUDA(DRIVER(cuStreamCreate)(&stream, CU_STREAM_NON_BLOCKING));
  ASSERT_CUDA(
      DRIVER(cuStreamBeginCapture)(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  mgpuStreamPush(stream);
  for (MgpuModule module : {first, second})
    launch(stream, mgpuModuleGetFunction(module, "answer"), out);
  mgpuStreamPop();
  EXPECT_CUDA(DRIVER(cuStreamEndCapture)(stream, &graph));
}

TEST(ModuleLoad, KernelsLoadedAfterTheDeviceCanWaitForEachOther) {
  mgpuDeviceSynchronize();
  MgpuModule first = load(statelessModule().ptx);
  expectKernelsMeet(first, load(statelessModule().fatbin));
}

TEST(ModuleLoad, KernelsOfAReloadedImageWithGlobalsCanWaitForEachOther) {
  mgpuDeviceSynchronize();
  std::string image = std::string(statelessModule().ptx) +
                      ".visible .global .align 4 .u32 variable;\n";
  std::array<MgpuModule, 2> modules = {load(image), load(image)};
  std::ranges::for_each(modules, mgpuModuleUnload);
  MgpuFunction first = mgpuModuleGetFunction(load(image), "meet"),
               second = mgpuModuleGetFunction(load(image), "meet");
  expectKernelsMeet([&] { return first; }, [&] { return second; });
}

TEST(ModuleLoad, KernelsCanWaitForEachOtherOnADriverThatListsNone) {
  REQUIRE_SIMULATOR();
  setenv("MGPU_SIM_DRIVER_VERSION", "12020", 1);
  ModuleImages images = statelessModule();
  MgpuModule first = load(images.ptx);
  expectKernelsMeet(first, load(images.cubinSm90));
  expectKernelsMeet(first, load(images.fatbin));
}

TEST(ModuleLoad, AFunctionWorksOnEveryDevice) {
  REQUIRE_SIMULATOR();
  setenv("MGPU_SIM_ARCH", "90,80", 1);
  MgpuFunction bump = mgpuModuleGetFunction(load(bumpModule().fatbin), "bump");
  for (int device : {0, 1}) {
    mgpuSetDefaultDevice(device);
    uint32_t *out = deviceWords(1);
    run(bump, out);
    EXPECT_EQ(download(out, 1, /*stream=*/nullptr), Words{42});
  }
}

TEST(ModuleErrors, ABadImageIsNoErrorUntilItIsUsed) {
  for (int round = 0; round < 2; ++round) {
    for (const std::string &image :
         {badPtx(), std::string(statelessModule().cubinSm80),
          std::string("junk")}) {
      MgpuModule module = load(image);
      EXPECT_NE(module, nullptr);
      // The first of these makes the device load what is registered.
      expectFills(load(statelessModule().cubinSm90), 5);
      mgpuModuleUnload(module);
    }
  }
  EXPECT_EQ(mgpuTakeLastError(), nullptr);
}

TEST(ModuleErrors, BadPtxGivesTheCompilersLog) {
  MgpuModule module = loadJit(badPtx());
  for (int use = 0; use < 2; ++use)
    expectUnusable(module, {"'fill'", "PTX", "line 10", "bogus"});
}

TEST(ModuleErrors, AnImageForAnotherArchitectureNamesBoth) {
  expectUnusable(load(statelessModule().cubinSm80),
                 {"sm_80", "cubin-chip=sm_90"});
  expectUnusable(loadJit(".version 8.7\n.target sm_120\n.address_size 64\n"
                         ".entry fill() { ret; }"),
                 {"sm_120", "sm_90"});
}

TEST(ModuleErrors, AFatbinNamesEachOfItsArchitectures) {
  REQUIRE_SIMULATOR();
  setenv("MGPU_SIM_ARCH", "75", 1);
  expectUnusable(load(statelessModule().fatbin), {"sm_75", "sm_80", "sm_90"});
}

TEST(ModuleErrors, AnImageFailsOnlyOnTheDevicesThatItDoesNotSuit) {
  REQUIRE_SIMULATOR();
  setenv("MGPU_SIM_ARCH", "90,80", 1);
  MgpuModule module = load(statelessModule().cubinSm90);
  MgpuFunction empty = mgpuModuleGetFunction(module, "empty");
  mgpuSetDefaultDevice(1);
  expectError([&] { run(empty); }, MGPU_ERROR_INVALID_IMAGE,
              {"'empty'", "device 1", "sm_80", "sm_90"});
  mgpuSetDefaultDevice(0);
  expectFills(module, 5);
}

TEST(ModuleErrors, WhatIsNoWholeImageIsRefused) {
  ModuleImages images = statelessModule();
  for (auto image : {images.cubinSm90, images.fatbin})
    expectUnusable(load(image.substr(0, image.size() / 2)), {"truncated"});
  expectUnusable(load("junk"), {"not a cubin, a fatbin or PTX"});
  expectUnusable(load("BC\xC0\xDE"), {"bitcode", "cubin-format"});
}

TEST(ModuleErrors, AnUnknownKernelListsTheKernels) {
  ModuleImages images = statelessModule();
  for (auto image : {images.ptx, images.cubinSm90, images.fatbin}) {
    MgpuModule module = load(image);
    expectError(
        [&] { EXPECT_EQ(mgpuModuleGetFunction(module, "fil"), nullptr); },
        MGPU_ERROR_INVALID_ARGUMENT,
        {"'fil'", "add", "fill", "store_through", "wait_for"});
    expectFills(module, 5);
  }
}

TEST(ModuleErrors, ALongListOfKernelsIsCutShort) {
  std::string ptx = answerPtx(1);
  for (int i = 0; i < 59; ++i)
    ptx += ".visible .entry k" + std::to_string(i) + "() { ret; }\n";
  expectError([&] { mgpuModuleGetFunction(loadJit(ptx), "missing"); },
              MGPU_ERROR_INVALID_ARGUMENT, {"answer", "and 10 more"});
}

TEST(ModuleErrors, NullAndStaleHandlesAreRefused) {
  auto expectRefused = [](auto call, const char *part) {
    expectError(call, MGPU_ERROR_INVALID_ARGUMENT, {part});
  };
  MgpuModule module = load(statelessModule().cubinSm90);
  MgpuFunction empty = mgpuModuleGetFunction(module, "empty");
  expectRefused([] { mgpuModuleLoad(nullptr, 8); }, "null");
  expectRefused([] { mgpuModuleLoadJIT(nullptr, 2); }, "null");
  expectRefused([] { mgpuModuleGetFunction(nullptr, "empty"); }, "null");
  expectRefused([&] { mgpuModuleGetFunction(module, nullptr); }, "null");
  expectRefused([&] { mgpuModuleUnload(reinterpret_cast<MgpuModule>(empty)); },
                "did not come from");
  mgpuModuleUnload(module);
  expectRefused([&] { mgpuModuleUnload(module); }, "unloaded");
  expectRefused([&] { mgpuModuleGetFunction(module, "empty"); }, "unloaded");
  expectRefused([&] { run(empty); }, "unloaded");
}

TEST(ModuleErrors, EndTheProgramWithStatus1) {
  EXPECT_EXIT(mgpuModuleGetFunction(loadJit(badPtx()), "fill"),
              testing::ExitedWithCode(1), "mgpuModuleGetFunction.*bogus");
  EXPECT_EXIT(kernel("missing"), testing::ExitedWithCode(1),
              "mgpuModuleGetFunction.*'missing'.*wait_for");
}

} // namespace
