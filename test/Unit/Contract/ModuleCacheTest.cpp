// Unloading modules, and the cache that keeps them on the devices.

#include "Support/Driver.h"
#include "Support/RuntimeFixture.h"

#include <chrono>
#include <random>
#include <thread>

using namespace mgpu::test;

namespace {

constexpr uint32_t cacheLimit = 1024;

MgpuModule loadAnswer(uint32_t number, int optLevel = 2) {
  return mgpuModuleLoadJIT(answerPtx(number).c_str(), optLevel);
}

/// A device takes modules at its first call that is not a load.
void unloadAfterACall(MgpuModule module) {
  mgpuDeviceSynchronize();
  mgpuModuleUnload(module);
}

uint64_t driverLoads() { return simulator()->calls("cuModuleLoadDataEx"); }

/// What MLIR 19 and 20 do for each launch.
template <typename... Arguments>
void loadLaunchUnload(MgpuStream stream, std::string_view image,
                      const char *name, Arguments... arguments) {
  MgpuModule module = load(image);
  launch(stream, mgpuModuleGetFunction(module, name), arguments...);
  mgpuModuleUnload(module);
}

TEST(ModuleCache, KeepsNoModuleWithGlobalsAndNoOtherWhenMemoryRunsOut) {
  REQUIRE_SIMULATOR();
  uint32_t *out = deviceWords(1);
  loadLaunchUnload(nullptr, std::string(bumpModule().ptx), "bump", out);
  EXPECT_EQ(simulator()->live(allDevices).modules, 0u);
  loadLaunchUnload(nullptr, answerPtx(1), "answer", out);
  EXPECT_EQ(simulator()->live(allDevices).modules, 1u);
  expectError([] { deviceWords(size_t{1} << 40); }, MGPU_ERROR_OUT_OF_MEMORY,
              {});
  EXPECT_EQ(simulator()->live(allDevices).modules, 0u);
}

TEST(ModuleCache, InAScopeALoadAndUnloadAroundARunningKernelDoNotWait) {
  MgpuStream stream = mgpuStreamCreate();
  uint32_t *flag = deviceWords(2), *data = flag + 1;
  mgpuMemset32(flag, 0, 2, stream);
  mgpuStreamSynchronize(stream);
  CUcontext context = nullptr;
  CUstream outside = nullptr;
  ASSERT_CUDA(DRIVER(cuDevicePrimaryCtxRetain)(&context, 0));
  ASSERT_CUDA(DRIVER(cuCtxSetCurrent)(context));
  ASSERT_CUDA(DRIVER(cuStreamCreate)(&outside, CU_STREAM_NON_BLOCKING));

  std::string_view image = statelessModule().cubinSm90;
  mgpuStreamPush(stream);
  loadLaunchUnload(stream, image, "wait_for", flag);
  for (int i = 0; i < 10; ++i)
    loadLaunchUnload(stream, image, "add", data, 1u, 1u);
  mgpuStreamPop();
  EXPECT_EQ(DRIVER(cuStreamQuery)(static_cast<CUstream>(stream)),
            CUDA_ERROR_NOT_READY);

  // Work queued through mgpu would run behind the kernel that it is to release.
  uint32_t one = 1;
  EXPECT_CUDA(DRIVER(cuMemcpyAsync)(devicePointer(flag), devicePointer(&one),
                                    sizeof one, outside));
  EXPECT_CUDA(DRIVER(cuStreamSynchronize)(outside));
  EXPECT_EQ(download(data, 1, stream), Words{10});
}

TEST(ModuleCache, GlobalsStartAfreshWhileTheLastLoadsKernelIsStillQueued) {
  MgpuStream stream = mgpuStreamCreate();
  MgpuFunction delay = kernel("delay");
  uint32_t *out = deviceWords(4);
  // Outside a scope, each unload would wait.
  mgpuStreamPush(stream);
  for (int i = 0; i < 4; ++i) {
    MgpuModule module = load(bumpModule().cubinSm90);
    launch(stream, delay, 5'000u);
    launch(stream, mgpuModuleGetFunction(module, "bump"), out + i);
    mgpuModuleUnload(module);
  }
  mgpuStreamPop();
  EXPECT_EQ(download(out, 4, stream), Words(4, 42));
}

TEST(ModuleCache, AnUnloadEndsOnlyOneLoad) {
  uint32_t *out = deviceWords(1);
  MgpuModule first = loadAnswer(7), second = loadAnswer(7);
  MgpuFunction answer = mgpuModuleGetFunction(second, "answer");
  mgpuModuleUnload(first);
  run(answer, out);
  EXPECT_EQ(download(out, 1, /*stream=*/nullptr), Words{7});
}

TEST(ModuleCache, IsKeyedByContentAndOptions) {
  REQUIRE_SIMULATOR();
  std::vector<std::string> copies(5, answerPtx(1));
  for (const std::string &copy : copies)
    unloadAfterACall(mgpuModuleLoadJIT(copy.c_str(), /*optLevel=*/2));
  EXPECT_EQ(driverLoads(), 1u);
  mgpuModuleUnload(loadAnswer(1, /*optLevel=*/3));
  EXPECT_EQ(driverLoads(), 2u);
  mgpuModuleUnload(loadAnswer(2));
  EXPECT_EQ(driverLoads(), 3u);
  EXPECT_EQ(simulator()->calls("cuModuleUnload"), 0u);
}

TEST(ModuleCache, ACachedModuleLoadsBeforeItsUseOnADeviceThatIsNewToIt) {
  REQUIRE_SIMULATOR();
  unloadAfterACall(loadAnswer(1));
  mgpuSetDefaultDevice(1);
  mgpuDeviceSynchronize();
  loadAnswer(1);
  mgpuDeviceSynchronize();
  EXPECT_EQ(simulator()->live(1).modules, 1u);
  EXPECT_EQ(driverLoads(), 2u);
}

// Dropping the oldest would miss every time.
TEST(ModuleCache, IsBoundedAndStillServesALoopOverMoreThanItHolds) {
  REQUIRE_SIMULATOR();
  constexpr uint32_t images = cacheLimit + 50;
  uint32_t *out = deviceWords(1);
  MgpuFunction kept = mgpuModuleGetFunction(loadAnswer(1), "answer");
  for (uint32_t i = 0; i < 2 * images; ++i)
    mgpuModuleUnload(loadAnswer(100 + i % images));
  EXPECT_LE(simulator()->live(0).modules, cacheLimit + 1);
  EXPECT_LT(driverLoads(), images + images / 4);
  run(kept, out);
  EXPECT_EQ(download(out, 1, /*stream=*/nullptr), Words{1});
}

TEST(ModuleCache, ALoadCostsNoMoreAmongThousands) {
  using Clock = std::chrono::steady_clock;
  // The images have one size. The best of several rounds ignores a busy host.
  auto timeLoads = [number = 1'000'000u](int rounds) mutable {
    Clock::duration best = Clock::duration::max();
    for (; rounds != 0; --rounds) {
      Clock::time_point start = Clock::now();
      for (int i = 0; i < 50; ++i)
        loadAnswer(++number);
      best = std::min(best, Clock::now() - start);
    }
    return best.count();
  };
  auto amongFew = timeLoads(10);
  timeLoads(100);
  EXPECT_LT(timeLoads(10), 8 * amongFew);
}

TEST(ModuleCache, AnImageWithGlobalsThatReturnsLoadsOnlyTheKernelsAskedFor) {
  REQUIRE_SIMULATOR();
  constexpr uint64_t kernels = 200;
  std::string image(bumpModule().ptx);
  for (uint64_t i = 0; i < kernels; ++i)
    image += ".visible .entry k" + std::to_string(i) + "() { ret; }\n";
  uint32_t *out = deviceWords(1);
  loadLaunchUnload(nullptr, image, "bump", out);
  uint64_t before = simulator()->calls(nullptr);
  loadLaunchUnload(nullptr, image, "bump", out);
  EXPECT_LT(simulator()->calls(nullptr) - before, kernels);
  // Past a few lookups the rest are loaded together, in linear time.
  MgpuModule module = load(image);
  for (uint64_t i = 0; i < kernels; ++i) {
    if (i == 20)
      before = simulator()->calls("cuModuleGetFunction");
    mgpuModuleGetFunction(module, ("k" + std::to_string(i)).c_str());
  }
  EXPECT_EQ(simulator()->calls("cuModuleGetFunction"), before);
  EXPECT_EQ(download(out, 1, /*stream=*/nullptr), Words{42});
}

TEST(ModuleCache, HoldsAtMost256MiB) {
  REQUIRE_SIMULATOR();
  std::string image(statelessModule().cubinSm90);
  image.resize(size_t{64} << 20);
  for (size_t loads = 1; loads <= 5; ++loads) {
    image[image.size() - loads] = 1;
    unloadAfterACall(load(image));
    EXPECT_EQ(simulator()->live(0).modules, std::min<size_t>(loads, 4));
  }
}

TEST(ModuleCache, ReloadingAModuleWithGlobalsLeavesNoCopiesBehind) {
  REQUIRE_SIMULATOR();
  MgpuStream stream = mgpuStreamCreate();
  uint32_t *out = deviceWords(1);
  for (int i = 0; i < 20; ++i)
    loadLaunchUnload(stream, bumpModule().cubinSm90, "bump", out);
  EXPECT_EQ(simulator()->live(0).modules, 0u);
}

TEST(ModuleCache, EvictsNothingThatWorkMayUse) {
  MgpuStream stream = mgpuStreamCreate();
  MgpuFunction delay = kernel("delay");
  uint32_t *out = deviceWords(1);
  // Bytes after a cubin make a new image that needs no compiler.
  std::vector<MgpuModule> modules{loadAnswer(7)};
  for (uint32_t i = 0; i < cacheLimit; ++i)
    modules.push_back(
        load(std::string(bumpModule().cubinSm90) + std::string(i, '\0')));

  launch(stream, delay, 50'000u);
  MgpuFunction answer = mgpuModuleGetFunction(modules[0], "answer");
  launch(stream, answer, out);
  // The driver's unload waits too, which would hide a missing wait.
  if (simulator())
    simulator()->failCall("cuModuleUnload", 1, CUDA_SUCCESS);
  for (MgpuModule module : modules)
    mgpuModuleUnload(module);
  if (simulator()) {
    EXPECT_STREQ(simulator()->failedCall(), "cuModuleUnload");
    EXPECT_EQ(simulator()->pendingWork(), 0u);
  }
  EXPECT_EQ(download(out, 1, stream), Words{7});
  expectError([&] { run(answer, out); }, MGPU_ERROR_INVALID_ARGUMENT,
              {"unloaded"});
}

TEST(ModuleCache, ThreadsLoadLaunchAndUnloadAtOnce) {
  auto work = [](unsigned seed) {
    constexpr size_t steps = 40;
    std::mt19937 random(seed);
    MgpuStream stream = mgpuStreamCreate();
    uint32_t *out = deviceWords(steps, stream);
    Words expected;
    for (size_t i = 0; i < steps; ++i) {
      uint32_t number = expected.emplace_back(39 + random() % 4);
      if (number == 42)
        loadLaunchUnload(stream, bumpModule().cubinSm90, "bump", out + i);
      else
        loadLaunchUnload(stream, answerPtx(number), "answer", out + i);
    }
    EXPECT_EQ(download(out, steps, stream), expected);
  };
  std::jthread threads[] = {std::jthread(work, 1), std::jthread(work, 2),
                            std::jthread(work, 3), std::jthread(work, 4)};
}

TEST(ModuleCache, AnUnloadAfterTheDriversExitHandlerIsSilent) {
  auto program = [] {
    // As in a linked program, whose destructors are registered first.
    static MgpuModule module;
    std::atexit([] { mgpuModuleUnload(module); });
    module = load(bumpModule().cubinSm90);
    launch(mgpuStreamCreate(), mgpuModuleGetFunction(module, "bump"),
           sharedWords(1));
    std::exit(0);
  };
  EXPECT_EXIT(program(), testing::ExitedWithCode(0), "^$");
}

} // namespace
