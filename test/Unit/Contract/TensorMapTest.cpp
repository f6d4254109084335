// Tensor maps in host memory, and the cache of those in device memory.

#include "Support/Driver.h"
#include "Support/RuntimeFixture.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <thread>

using namespace mgpu::test;
using testing::HasSubstr;

namespace {

constexpr size_t mapWords = sizeof(CUtensorMap) / sizeof(uint32_t);

uint32_t *tensorData() {
  static uint32_t *data = deviceWords(1 << 20);
  return data;
}

/// A memref and how to tile it. All goes outermost first and counts elements.
struct Tiling {
  std::vector<int64_t> sizes{32, 64}, strides{64, 1}, box{8, 16};
  int64_t offset = 0;
  int64_t dataType = CU_TENSOR_MAP_DATA_TYPE_FLOAT32, elementBytes = 4;
  int64_t interleave = 0, swizzle = 0, l2Promotion = 0, oobFill = 0;
  void *base = tensorData();
};

/// The same as the driver takes it: innermost first, with strides in bytes.
struct Arrays {
  explicit Arrays(const Tiling &tiling)
      : address(static_cast<char *>(tiling.base) +
                tiling.offset * tiling.elementBytes),
        rank(tiling.sizes.size()) {
    for (uint32_t i = 0; i < rank; ++i) {
      sizes[i] = tiling.sizes[rank - 1 - i];
      box[i] = tiling.box[rank - 1 - i];
      if (i != 0)
        strides[i - 1] = tiling.strides[rank - 1 - i] * tiling.elementBytes;
    }
  }

  void *address;
  uint32_t rank;
  uint64_t sizes[6] = {}, strides[6] = {};
  uint32_t box[6] = {}, steps[6] = {1, 1, 1, 1, 1, 1};
};

Words byDriver(const Tiling &tiling, const Arrays &arrays) {
  CUcontext context = nullptr;
  EXPECT_CUDA(DRIVER(cuDevicePrimaryCtxRetain)(&context, 0));
  EXPECT_CUDA(DRIVER(cuCtxSetCurrent)(context));
  CUtensorMap map{};
  EXPECT_CUDA(DRIVER(cuTensorMapEncodeTiled)(
      &map, CUtensorMapDataType(tiling.dataType), arrays.rank, arrays.address,
      arrays.sizes, arrays.strides, arrays.box, arrays.steps,
      CUtensorMapInterleave(tiling.interleave),
      CUtensorMapSwizzle(tiling.swizzle),
      CUtensorMapL2promotion(tiling.l2Promotion),
      CUtensorMapFloatOOBfill(tiling.oobFill)));
  EXPECT_CUDA(DRIVER(cuCtxSetCurrent)(nullptr));
  Words words(mapWords);
  std::memcpy(words.data(), &map, sizeof map);
  return words;
}

Words byDriver(const Tiling &tiling) {
  return byDriver(tiling, Arrays(tiling));
}

Words onHost(const Tiling &tiling, const Arrays &arrays) {
  Words words(mapWords);
  mgpuTensorMapEncodeTiled(words.data(), tiling.dataType, arrays.rank,
                           arrays.address, arrays.sizes, arrays.strides,
                           arrays.box, arrays.steps, tiling.interleave,
                           tiling.swizzle, tiling.l2Promotion, tiling.oobFill);
  return words;
}

Words onHost(const Tiling &tiling) { return onHost(tiling, Arrays(tiling)); }

void *onDevice(const Tiling &tiling) {
  struct {
    MgpuMemRef memref;
    int64_t shape[12];
  } descriptor{{/*allocated=*/nullptr, tiling.base, tiling.offset}, {}};
  std::ranges::copy(tiling.strides,
                    std::ranges::copy(tiling.sizes, descriptor.shape).out);
  return mgpuTensorMapEncodeTiledMemref(tiling.sizes.size(), &descriptor.memref,
                                        tiling.dataType, tiling.interleave,
                                        tiling.swizzle, tiling.l2Promotion,
                                        tiling.oobFill, tiling.box.data());
}

Words contentsOf(const void *map) {
  return download(map, mapWords, /*stream=*/nullptr);
}

void expectBothFormsMatchTheDriver(const Tiling &tiling) {
  Words expected = byDriver(tiling);
  EXPECT_EQ(onHost(tiling), expected);
  EXPECT_EQ(contentsOf(onDevice(tiling)), expected);
}

TEST(TensorMapEncoding, MatchesTheDriverAtEachRankAndOption) {
  const Tiling tilings[] = {
      {{256}, {1}, {32}},
      {{30, 50}, {64, 1}, {8, 16}},
      {{3, 5, 32}, {512, 64, 1}, {1, 2, 8}},
      {{2, 3, 5, 32}, {2048, 512, 64, 1}, {1, 3, 2, 8}},
      {{7, 2, 3, 5, 32}, {8192, 2048, 512, 64, 1}, {4, 1, 3, 2, 8}},
      {.swizzle = 3, .l2Promotion = 2, .oobFill = 1},
      {.sizes{4, 8, 4}, .strides{32, 4, 1}, .box{2, 4, 4}, .interleave = 1},
  };
  for (const Tiling &tiling : tilings) {
    SCOPED_TRACE(&tiling - tilings);
    expectBothFormsMatchTheDriver(tiling);
  }
}

TEST(TensorMapEncoding, ScalesTheOffsetAndStridesByEachDataType) {
  int64_t dataType = 0;
  for (int64_t bytes : {1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4}) {
    SCOPED_TRACE(dataType);
    expectBothFormsMatchTheDriver(
        {.offset = 128, .dataType = dataType++, .elementBytes = bytes});
  }
}

TEST(TensorMapEncoding, AMapCannotBeFreed) {
  void *map = onDevice({});
  expectError([&] { mgpuMemFree(map, nullptr); }, MGPU_ERROR_INVALID_ARGUMENT,
              {"it is a tensor map"});
  EXPECT_EQ(download(map, mapWords, nullptr), byDriver({}));
}

TEST(TensorMapEncoding, PassesElementStrides) {
  Arrays arrays({});
  arrays.steps[1] = 2;
  EXPECT_EQ(onHost({}, arrays), byDriver({}, arrays));
  EXPECT_NE(onHost({}, arrays), onHost({}));
}

TEST(TensorMapEncoding, ReadsOnlyTheLowHalfOfAnEnumeration) {
  // MLIR passes 64 bits, but a C caller of LLVM's runtime passes 32.
  Tiling tiling{.swizzle = 3, .l2Promotion = 2, .oobFill = 1};
  void *map = onDevice(tiling);
  for (int64_t *value : {&tiling.dataType, &tiling.interleave, &tiling.swizzle,
                         &tiling.l2Promotion, &tiling.oobFill})
    *value |= int64_t{0x5a5a} << 32;
  EXPECT_EQ(onDevice(tiling), map);
}

TEST(TensorMapEncoding, IsPrintedEachTimeUnderDebug) {
  setenv("MLIR_CUDA_DEBUG", "1", 1);
  Tiling tiling{.swizzle = 3};
  testing::internal::CaptureStderr();
  onHost(tiling);
  onDevice(tiling);
  onDevice(tiling);
  std::string text = testing::internal::GetCapturedStderr();
  std::string line = text.substr(0, text.find('\n') + 1);
  EXPECT_EQ(text, line + line + line);
  for (auto part : {"tensor map", "[64, 32]", "[256]", "[16, 8]", "swizzle 3"})
    EXPECT_THAT(line, HasSubstr(part));
}

TEST(TensorMapCache, ARepeatedMapHasOneAddressAndUsesNothingUp) {
  void *map = onDevice({});
  EXPECT_EQ(devicePointer(map) % 64, 0u);
  auto usage = [] {
    return simulator() ? std::pair(simulator()->live(allDevices),
                                   simulator()->calls("cuMemcpyAsync") +
                                       simulator()->calls("cuMemcpyHtoDAsync"))
                       : std::pair(LiveObjects{}, uint64_t{0});
  };
  auto before = usage();
  for (int i = 0; i < 3000; ++i)
    ASSERT_EQ(onDevice({}), map);
  EXPECT_EQ(usage(), before);
}

TEST(TensorMapCache, IsKeyedByTheEncodedBytes) {
  void *map = onDevice({.offset = 64});
  EXPECT_EQ(onDevice({.base = tensorData() + 64}), map);
  EXPECT_NE(onDevice({}), map);
  EXPECT_NE(onDevice({.box{4, 16}, .offset = 64}), map);
  EXPECT_NE(onDevice({.offset = 64, .oobFill = 1}), map);
}

TEST(TensorMapCache, NeverReusesOrRewritesASlot) {
  Tiling freed{.base = deviceWords(32 * 64)};
  std::map<void *, Words> slots{{onDevice(freed), byDriver(freed)}};
  mgpuMemFree(freed.base, /*stream=*/nullptr);
  // More than fit one page of slots.
  for (int64_t i = 1; i <= 2100; ++i) {
    Tiling tiling{.offset = 4 * i};
    ASSERT_TRUE(slots.emplace(onDevice(tiling), onHost(tiling)).second) << i;
  }
  for (const auto &[slot, expected] : slots)
    ASSERT_EQ(contentsOf(slot), expected);
}

TEST(TensorMapCache, AMapIsReadyForALaunchOnAnyStream) {
  MgpuFunction copy = kernel("copy"), delay = kernel("delay");
  uint32_t *seen = deviceWords(mapWords);
  for (int64_t i = 0; i < 16; ++i) {
    // An upload that borrowed this stream would come late.
    MgpuStream stream = mgpuStreamCreate(), busy = mgpuStreamCreate();
    launch(busy, delay, 1'000u);
    mgpuStreamDestroy(busy);
    Tiling tiling{.offset = 4 * i};
    launch(stream, copy, seen, onDevice(tiling), uint32_t{mapWords});
    EXPECT_EQ(download(seen, mapWords, stream), byDriver(tiling));
  }
}

TEST(TensorMapCache, AMapIsInPlaceOnReturn) {
  REQUIRE_SIMULATOR();
  // The simulator's memory is the host's, and its work is late.
  auto *map = static_cast<const uint32_t *>(onDevice({}));
  Words found(map, map + mapWords);
  EXPECT_EQ(found, byDriver({}));
}

TEST(TensorMapCache, ThreadsShareAMapAndAllFindItReady) {
  constexpr int count = 20;
  MgpuFunction copy = kernel("copy");
  auto work = [&](std::vector<void *> *maps) {
    MgpuStream stream = mgpuStreamCreate();
    uint32_t *seen = deviceWords(mapWords, stream);
    for (int64_t i = 0; i < count; ++i) {
      Tiling tiling{.offset = 4 * i};
      launch(stream, copy, seen, maps->emplace_back(onDevice(tiling)),
             uint32_t{mapWords});
      EXPECT_EQ(download(seen, mapWords, stream), onHost(tiling));
    }
  };
  std::vector<void *> ours, theirs;
  std::thread other(work, &theirs);
  work(&ours);
  other.join();
  EXPECT_EQ(ours, theirs);
}

TEST(TensorMapCache, AMapLivesOnTheDeviceOfItsMemref) {
  REQUIRE_SIMULATOR();
  mgpuSetDefaultDevice(1);
  MgpuStream stream = mgpuStreamCreate();
  Tiling tiling{.base = deviceWords(32 * 64)};
  uint32_t *seen = deviceWords(mapWords);
  mgpuSetDefaultDevice(0);
  // A simulated kernel faults on another device's memory.
  launch(stream, kernel("copy"), seen, onDevice(tiling), uint32_t{mapWords});
  EXPECT_EQ(download(seen, mapWords, stream), onHost(tiling));
  EXPECT_EQ(simulator()->live(0).allocations, 0u);
}

TEST(TensorMapCache, EqualMapsOfHostMemoryHaveASlotOnEachDevice) {
  REQUIRE_SIMULATOR();
  alignas(16) static float host[32 * 64];
  mgpuMemHostRegister(host, sizeof host);
  void *first = onDevice({.base = host});
  mgpuSetDefaultDevice(1);
  void *second = onDevice({.base = host});
  EXPECT_NE(first, second);
  EXPECT_EQ(contentsOf(first), contentsOf(second));
}

TEST(TensorMapErrors, BothFormsSayWhatIsWrong) {
  std::vector<int64_t> six(6, 4);
  const std::pair<Tiling, const char *> cases[] = {
      {{{}, {}, {}}, "rank must be from 1 to 5, not 0"},
      {{six, six, six}, "rank must be from 1 to 5, not 6"},
      {{.base = nullptr}, "address is null"},
      {{.offset = 1}, "address must be a multiple of 16"},
      {{.strides{65, 1}}, "stride must be a multiple of 16"},
      {{.strides{-64, 1}}, "stride is -256"},
      {{.sizes{0, 64}}, "size is 0"},
      {{.sizes{-1, 64}}, "-1"},
      {{.box{257, 16}}, "from 1 to 256"},
      {{.box{0, 16}}, "from 1 to 256"},
      {{.box{8, 3}}, "innermost size must be a multiple of 16"},
      {{.box{8, 64}, .swizzle = 1}, "fit the swizzle"},
      {{.dataType = 99}, "data type is 99"},
      {{.dataType = -1}, "data type is -1"},
      {{.interleave = 3}, "interleave is 3"},
      {{.swizzle = 99}, "swizzle is 99"},
      {{.l2Promotion = 4}, "L2 promotion is 4"},
      {{.oobFill = 2}, "fill is 2"},
  };
  for (const auto &bad : cases) {
    SCOPED_TRACE(bad.second);
    expectError([&] { EXPECT_EQ(onHost(bad.first), Words(mapWords)); },
                MGPU_ERROR_INVALID_ARGUMENT, {bad.second});
    expectError([&] { EXPECT_EQ(onDevice(bad.first), nullptr); },
                MGPU_ERROR_INVALID_ARGUMENT, {bad.second});
  }
  expectBothFormsMatchTheDriver({});
}

TEST(TensorMapErrors, AMemrefIsNotSilentlyTakenForAnother) {
  expectError([] { onDevice({.strides{128, 2}}); }, MGPU_ERROR_INVALID_ARGUMENT,
              {"innermost stride is 1, not 2"});
  expectError([] { onDevice({.box{(int64_t{1} << 32) + 8, 16}}); },
              MGPU_ERROR_INVALID_ARGUMENT, {"4294967304", "256"});
}

TEST(TensorMapErrors, NullPointersAreRefused) {
  Arrays a({});
  CUtensorMap map;
  for (int missing = 0; missing < 5; ++missing) {
    auto at = [&](int index, auto *p) {
      return index == missing ? nullptr : p;
    };
    expectError(
        [&] {
          mgpuTensorMapEncodeTiled(at(0, &map), CU_TENSOR_MAP_DATA_TYPE_FLOAT32,
                                   a.rank, a.address, at(1, a.sizes),
                                   at(2, a.strides), at(3, a.box),
                                   at(4, a.steps), 0, 0, 0, 0);
        },
        MGPU_ERROR_INVALID_ARGUMENT, {"is null"});
  }
  expectError([] { onDevice({.box{}}); }, MGPU_ERROR_INVALID_ARGUMENT,
              {"box is null"});
  int64_t box = 16;
  expectError(
      [&] { mgpuTensorMapEncodeTiledMemref(1, nullptr, 0, 0, 0, 0, 0, &box); },
      MGPU_ERROR_INVALID_ARGUMENT, {"descriptor is null"});
}

TEST(TensorMapErrors, AnOlderDeviceIsNamed) {
  REQUIRE_SIMULATOR();
  setenv("MGPU_SIM_ARCH", "80", 1);
  expectError([] { onHost({}); }, MGPU_ERROR_UNAVAILABLE, {"sm_80", "sm_90"});
  expectError([] { onDevice({}); }, MGPU_ERROR_UNAVAILABLE, {"sm_80", "sm_90"});
}

} // namespace
