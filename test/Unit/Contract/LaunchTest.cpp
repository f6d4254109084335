// The three launch calls: their shapes, arguments, limits and debug output.

#include "Support/Driver.h"
#include "Support/RuntimeFixture.h"

#include <algorithm>
#include <array>
#include <sys/mman.h>
#include <unistd.h>

using namespace mgpu::test;
using testing::HasSubstr;

/// The function as LLVM's runtime declares it.
extern "C" void launchClusterWith15(MgpuFunction, intptr_t, intptr_t, intptr_t,
                                    intptr_t, intptr_t, intptr_t, intptr_t,
                                    intptr_t, intptr_t, int32_t, MgpuStream,
                                    void **, void **,
                                    size_t) asm("mgpuLaunchClusterKernel");

namespace {

using Dim3 = std::array<intptr_t, 3>;

struct Shape {
  Dim3 grid{1, 1, 1}, block{1, 1, 1}, cluster{};
  int32_t sharedBytes = 0;
};

enum class LaunchKind { Plain, Cluster, Cooperative };

void launchBy(LaunchKind call, MgpuFunction function, const Shape &shape,
              MgpuStream stream, void **params, void **extra = nullptr) {
  auto [g, b, c, shared] = shape;
  switch (call) {
  case LaunchKind::Plain:
    return mgpuLaunchKernel(function, g[0], g[1], g[2], b[0], b[1], b[2],
                            shared, stream, params, extra, /*paramCount=*/0);
  case LaunchKind::Cluster:
    return mgpuLaunchClusterKernel(function, c[0], c[1], c[2], g[0], g[1], g[2],
                                   b[0], b[1], b[2], shared, stream, params,
                                   extra);
  case LaunchKind::Cooperative:
    return mgpuLaunchKernelCooperative(function, g[0], g[1], g[2], c[0], c[1],
                                       c[2], b[0], b[1], b[2], shared, stream,
                                       params, extra);
  }
}

/// The grid, block and cluster that a kernel sees.
Words geometryOf(LaunchKind call, const Shape &shape) {
  MgpuModule module = loadGeometry();
  MgpuStream stream = mgpuStreamCreate();
  uint32_t *out = deviceWords(9);
  void *params[] = {&out};
  launchBy(call, mgpuModuleGetFunction(module, "geometry"), shape, stream,
           params);
  return download(out, 9, stream);
}

/// Launches `fault`, so that a launch which should not happen shows.
void expectRefused(LaunchKind call, const Shape &shape,
                   std::initializer_list<std::string> parts) {
  expectError([&] { launchBy(call, kernel("fault"), shape, nullptr, nullptr); },
              MGPU_ERROR_INVALID_ARGUMENT, parts);
  mgpuDeviceSynchronize();
}

/// A copy of `value` that an unreadable page follows.
template <typename T>
T *atEndOfPage(const T &value) {
  size_t page = sysconf(_SC_PAGESIZE);
  auto *pages = static_cast<char *>(
      mmap(nullptr, 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  EXPECT_EQ(mprotect(pages, page, PROT_READ | PROT_WRITE), 0);
  return new (pages + page - sizeof(T)) T(value);
}

int deviceAttribute(CUdevice_attribute attribute) {
  int value = 0;
  EXPECT_CUDA(DRIVER(cuDeviceGetAttribute)(&value, attribute, 0));
  return value;
}

using EachLaunch = testing::TestWithParam<LaunchKind>;

constexpr const char *callNames[] = {"Plain", "Cluster", "Cooperative"};

INSTANTIATE_TEST_SUITE_P(, EachLaunch,
                         testing::Values(LaunchKind::Plain, LaunchKind::Cluster,
                                         LaunchKind::Cooperative),
                         [](const auto &info) {
                           return callNames[info.index];
                         });

TEST_P(EachLaunch, PassesTheGridAndBlockInOrder) {
  EXPECT_EQ(geometryOf(GetParam(), {{2, 3, 4}, {5, 6, 7}}),
            (Words{2, 3, 4, 5, 6, 7, 1, 1, 1}));
}

TEST_P(EachLaunch, ReadsTheArgumentsBeforeItReturnsAndNothingBeyond) {
  MgpuStream stream = mgpuStreamCreate();
  uint32_t *data = deviceWords(4);
  uint32_t **target = atEndOfPage(data), *value = atEndOfPage(0u);
  auto *params =
      atEndOfPage(std::array<void *, 3>{target, value, atEndOfPage(1u)});
  launch(stream, kernel("delay"), 10'000u);
  for (*value = 1; *value <= 4; ++*value, ++*target)
    launchBy(GetParam(), kernel("fill"), {}, stream, params->data());
  EXPECT_EQ(download(data, 4, stream), (Words{1, 2, 3, 4}));
}

TEST_P(EachLaunch, TakesArgumentsPackedInExtra) {
  struct {
    uint32_t *data, value, count;
  } packed{deviceWords(2), 7, 2};
  size_t size = sizeof packed;
  void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed,
                   CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
  // HIP_LAUNCH_PARAM_END.
  if (onHip())
    extra[4] = reinterpret_cast<void *>(3);
  if (GetParam() == LaunchKind::Cooperative)
    skipOnHip("a cooperative launch with `extra`");
  MgpuStream stream = mgpuStreamCreate();
  launchBy(GetParam(), kernel("fill"), {}, stream, /*params=*/nullptr, extra);
  EXPECT_EQ(download(packed.data, 2, stream), (Words{7, 7}));
}

TEST_P(EachLaunch, OfAnEmptyGridOrBlockDoesNothing) {
  for (Dim3 empty : {Dim3{0, 1, 1}, {1, 0, 1}, {1, 1, 0}, {0, 1 << 20, 1}})
    for (Shape shape : {Shape{.grid = empty}, Shape{.block = empty}})
      launchBy(GetParam(), kernel("fault"), shape, nullptr, nullptr);
  mgpuDeviceSynchronize();
  EXPECT_EQ(mgpuTakeLastError(), nullptr);
}

TEST_P(EachLaunch, NamesTheLimitThatASizeBreaks) {
  // Cut to 32 bits, the first is 1 and the second is empty.
  constexpr intptr_t wraps = (intptr_t{1} << 32) + 1, wrapsToZero = wraps - 1;
  const struct {
    Shape shape;
    const char *what, *limit;
  } cases[] = {
      {{.grid = {wraps, 1, 1}}, "grid size x is 4294967297", "2147483647"},
      {{.grid = {wrapsToZero, 1, 1}}, "grid size x", "2147483647"},
      {{.grid = {1, 65536, 1}}, "grid size y", "65535"},
      {{.grid = {1, 1, 65536}}, "grid size z", "65535"},
      {{.grid = {-1, 1, 1}}, "grid size x is -1", "2147483647"},
      {{.grid = {0, -1, 1}}, "grid size y is -1", "65535"},
      {{.block = {wraps, 1, 1}}, "block size x", "1024"},
      {{.block = {1, 1025, 1}}, "block size y", "1024"},
      {{.block = {1, 1, 65}}, "block size z", "64"},
      {{.block = {-2, -2, 1}}, "block size x is -2", "1024"},
      {{.block = {32, 33, 1}}, "1056 threads", "1024"},
      {{.sharedBytes = -1}, "-1 bytes", "232448"},
      {{.sharedBytes = INT32_MAX}, "shared memory", "232448"},
  };
  for (const auto &[shape, what, limit] : cases)
    expectRefused(GetParam(), shape,
                  {"'fault'", what, std::string("limit of ") + limit});
}

TEST_P(EachLaunch, GivesAllSharedMemoryThatTheStaticByteLeaves) {
  MgpuStream stream = mgpuStreamCreate();
  uint32_t *out = deviceWords(1);
  auto runWith = [&](int32_t bytes) {
    void *params[] = {&out, &bytes};
    launchBy(GetParam(), kernel("shared"), {.sharedBytes = bytes}, stream,
             params);
  };
  // On a GPU the byte is padded to the dynamic memory's alignment.
  int taken = onCpu() ? 1 : 16;
  int limit =
      (onCpu() ? 227 << 10
               : deviceAttribute(
                     CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)) -
      taken;
  for (int bytes : {(48 << 10) - 16, (48 << 10) - 15, 48 << 10, limit, 1}) {
    runWith(bytes);
    EXPECT_EQ(download(out, 1, stream), Words(1, bytes));
  }
  expectError([&] { runWith(limit + 1); }, MGPU_ERROR_INVALID_ARGUMENT,
              {"'shared'", "limit of " + std::to_string(limit),
               "static " + std::to_string(taken)});
}

TEST_P(EachLaunch, RefusesMissingArgumentsAndUnknownFunctions) {
  uint32_t *data = deviceWords(1);
  void *holed[] = {&data, nullptr, nullptr};
  const struct {
    MgpuFunction function;
    void **params;
    const char *part;
  } cases[] = {
      {kernel("fill"), nullptr, "takes 3 arguments"},
      {kernel("fill"), holed, "argument 1 is null"},
      {nullptr, nullptr, "null"},
      {reinterpret_cast<MgpuFunction>(&data), nullptr, "did not come from"},
  };
  for (const auto &bad : cases)
    expectError(
        [&] { launchBy(GetParam(), bad.function, {}, nullptr, bad.params); },
        MGPU_ERROR_INVALID_ARGUMENT, {bad.part});
}

TEST_P(EachLaunch, IsPrintedOnceUnderDebug) {
  if (GetParam() != LaunchKind::Plain)
    skipUnlessCuda("clusters");
  setenv("MLIR_CUDA_DEBUG", "1", 1);
  MgpuFunction empty = kernel("empty");
  testing::internal::CaptureStderr();
  launchBy(GetParam(), empty, {{2, 3, 4}, {5, 6, 7}, {2, 1, 1}, 96}, nullptr,
           nullptr);
  std::string text = testing::internal::GetCapturedStderr();
  EXPECT_EQ(std::ranges::count(text, '\n'), 1) << text;
  for (auto part : {"'empty'", "grid 2 x 3 x 4", "block 5 x 6 x 7", "96 bytes"})
    EXPECT_THAT(text, HasSubstr(part));
  EXPECT_EQ(text.find("cluster 2 x 1 x 1") != text.npos,
            GetParam() != LaunchKind::Plain);
}

TEST(Launching, PrintsNothingByDefault) {
  unsetenv("MLIR_CUDA_DEBUG");
  testing::internal::CaptureStderr();
  run(kernel("empty"));
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST(Launching, PassesTheClusterInOrder) {
  skipUnlessCuda("clusters");
  for (LaunchKind call : {LaunchKind::Cluster, LaunchKind::Cooperative})
    EXPECT_EQ(geometryOf(call, {{4, 3, 8}, {5, 6, 7}, {2, 1, 4}}),
              (Words{4, 3, 8, 5, 6, 7, 2, 1, 4}));
}

TEST(Launching, NeverReadsTheClusterCallsLastArgument) {
  skipUnlessCuda("clusters");
  MgpuStream stream = mgpuStreamCreate();
  uint32_t *data = deviceWords(1), value = 0, count = 1;
  void *params[] = {&data, &value, &count};
  for (size_t junk : {size_t{1}, SIZE_MAX}) {
    ++value;
    launchClusterWith15(kernel("fill"), 1, 1, 1, 1, 1, 1, 1, 1, 1, 0, stream,
                        params, nullptr, junk);
    EXPECT_EQ(download(data, 1, stream), Words{value});
  }
}

TEST(Launching, ChecksTheCountOfArgumentsWhereItIsGiven) {
  expectError([] { launch(nullptr, kernel("fill"), deviceWords(1), 7u); },
              MGPU_ERROR_INVALID_ARGUMENT, {"'fill'", "takes 3", "given 2"});
}

TEST(Launching, AcceptsSizesAtTheirLimits) {
  EXPECT_EQ(geometryOf(LaunchKind::Plain, {{1, 65535, 1}, {1, 1, 64}}),
            (Words{1, 65535, 1, 1, 1, 64, 1, 1, 1}));
  EXPECT_EQ(geometryOf(LaunchKind::Plain, {{65536, 1, 1}, {1024, 1, 1}}),
            (Words{65536, 1, 1, 1024, 1, 1, 1, 1, 1}));
}

TEST(Launching, RefusesBadClusters) {
  skipUnlessCuda("clusters");
  const std::pair<Dim3, const char *> cases[] = {
      {{3, 1, 1}, "not a multiple"},
      {{4, 4, 1}, "limit of 8"},
      {{2, 0, 1}, "cluster size y is 0"},
      {{1, 1, -1}, "cluster size z is -1"},
      {{(intptr_t{1} << 32) + 1, 1, 1}, "limit of 8"},
  };
  for (LaunchKind call : {LaunchKind::Cluster, LaunchKind::Cooperative})
    for (auto [cluster, part] : cases)
      expectRefused(call, {.grid = {4, 4, 4}, .cluster = cluster}, {part});
}

TEST(Launching, ClustersNeedSm90) {
  skipOnHip("clusters");
  REQUIRE_SIMULATOR();
  setenv("MGPU_SIM_ARCH", "80", 1);
  Shape shape{.grid = {2, 1, 1}, .cluster = {2, 1, 1}};
  expectError(
      [&] {
        launchBy(LaunchKind::Cluster, kernel("empty"), shape, nullptr, nullptr);
      },
      MGPU_ERROR_UNAVAILABLE, {"sm_80", "sm_90"});
}

TEST(Launching, ACooperativeGridMustBeResidentAtOnce) {
  MgpuFunction empty = kernel("empty");
  int limit = 2 * deviceAttribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  launchBy(LaunchKind::Cooperative, empty, {{limit, 1, 1}, {1024, 1, 1}},
           nullptr, nullptr);
  expectRefused(LaunchKind::Cooperative, {{limit + 1, 1, 1}, {1024, 1, 1}},
                {"cooperative", "limit is " + std::to_string(limit)});
}

TEST(Launching, RunsOnTheDeviceOfItsStream) {
  REQUIRE_TWO_DEVICES();
  mgpuSetDefaultDevice(1);
  MgpuStream stream = mgpuStreamCreate();
  uint32_t *data = deviceWords(1, stream);
  mgpuSetDefaultDevice(0);
  launch(stream, kernel("fill"), data, 7u, 1u);
  EXPECT_EQ(download(data, 1, stream), Words{7});
}

TEST(Launching, WithoutArgumentSizesAFreeWaitsForTheKernel) {
  REQUIRE_SIMULATOR();
  setenv("MGPU_SIM_DRIVER_VERSION", "12020", 1);
  MgpuStream stream = mgpuStreamCreate();
  void *block = deviceWords(1), *pinned = nullptr;
  CUcontext context = nullptr;
  ASSERT_CUDA(DRIVER(cuDevicePrimaryCtxRetain)(&context, 0));
  ASSERT_CUDA(DRIVER(cuCtxSetCurrent)(context));
  ASSERT_CUDA(DRIVER(cuMemHostAlloc)(&pinned, sizeof(uint32_t), 0));
  // Nothing can tell mgpu that this kernel writes to the host.
  auto *params = atEndOfPage(std::array<void *, 3>{
      atEndOfPage(pinned), atEndOfPage(7u), atEndOfPage(1u)});
  for (LaunchKind call :
       {LaunchKind::Plain, LaunchKind::Cluster, LaunchKind::Cooperative}) {
    *static_cast<uint32_t *>(pinned) = 0;
    launchBy(call, kernel("fill"), {}, stream, params->data());
    mgpuMemFree(block, stream);
    EXPECT_EQ(*static_cast<uint32_t *>(pinned), 7u);
    block = deviceWords(1);
  }
}

TEST(Launching, AGridOverTheLimitEndsTheProgramWithStatus1) {
  Shape shape{.grid = {(intptr_t{1} << 32) + 1, 1, 1}};
  EXPECT_EXIT(
      launchBy(LaunchKind::Plain, kernel("empty"), shape, nullptr, nullptr),
      testing::ExitedWithCode(1),
      "mgpuLaunchKernel.*'empty'.*4294967297.*2147483647");
}

} // namespace
