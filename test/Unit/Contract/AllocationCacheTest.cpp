// The cache of freed blocks, with default settings. It must not cost a program
// memory that stock would give it, nor keep much from its neighbours.

#include "Unit/Contract/MemoryHelpers.h"

#include <functional>
#include <map>
#include <random>

using namespace mgpu::test;
using namespace mgpu::test::memory;

namespace {

void simulateCardOf(const char *size) {
  setenv("MGPU_SIM_MEMORY", size, /*overwrite=*/1);
}

uint64_t cachedBytes(int kind, int device = 0) {
  return mgpuMemGetUsage(device, kind)->cachedBytes;
}

/// One buffer at a time, each larger than the last.
template <typename Allocate>
void growBuffer(size_t bytes, int steps, Allocate allocateBytes) {
  for (; steps != 0; --steps, bytes += 2 * mebibyte)
    mgpuMemFree(allocateBytes(bytes), nullptr);
}

void *allocateOnDevice(size_t bytes) { return allocate(bytes); }

TEST(AllocationCache, ARequestTakesABlockOfUpToTwiceItsSize) {
  void *block = allocate(8 * mebibyte);
  mgpuMemFree(block, nullptr);
  EXPECT_NE(allocate(2 * mebibyte), block);
  EXPECT_NE(allocate(10 * mebibyte), block);
  ASSERT_EQ(allocate(6 * mebibyte), block);
  EXPECT_EQ(mgpuMemFindBlock(block)->sizeBytes, 6 * mebibyte);
}

TEST(AllocationCache, TheSlackOfSuchBlocksIsBounded) {
  REQUIRE_SIMULATOR();
  // That allows 7 MiB, and a block may take half of what is left.
  simulateCardOf("3584M");
  std::array<void *, 4> blocks;
  for (void *&block : blocks)
    block = allocate(8 * mebibyte);
  for (void *block : blocks)
    mgpuMemFree(block, nullptr);
  for (int i = 0; i < 2; ++i)
    EXPECT_THAT(blocks, testing::Contains(allocate(6 * mebibyte)));
  uint64_t before = simulator()->calls("cuMemAlloc");
  allocate(6 * mebibyte);
  EXPECT_EQ(simulator()->calls("cuMemAlloc"), before + 1);
}

TEST(AllocationCache, ASmallBlockDoesNotTieUpAHugeOne) {
  REQUIRE_SIMULATOR();
  simulateCardOf("1G");
  mgpuMemFree(allocate(100 * mebibyte), nullptr);
  allocate(4 * mebibyte);
  EXPECT_NE(allocate(1020 * mebibyte), nullptr);
}

TEST(AllocationCache, ChurnOnANearlyFullCardNeverFails) {
  REQUIRE_SIMULATOR();
  simulateCardOf("2G");
  constexpr size_t mostLive = 2048 * mebibyte * 85 / 100;
  std::mt19937_64 random(1);
  std::vector<std::pair<void *, size_t>> blocks;
  size_t live = 0;
  for (int step = 0; step < 1000; ++step) {
    size_t bytes = page << random() % 16;
    bytes += random() % bytes;
    for (; live + bytes > mostLive; blocks.pop_back()) {
      std::swap(blocks[random() % blocks.size()], blocks.back());
      mgpuMemFree(blocks.back().first, nullptr);
      live -= blocks.back().second;
    }
    blocks.emplace_back(allocate(bytes), bytes);
    ASSERT_NE(blocks.back().first, nullptr) << step;
    live += bytes;
  }
}

TEST(AllocationCache, AGrowingBufferLeavesABoundedAmountIdle) {
  size_t bound = (onCpu() ? 512 : 2048) * mebibyte;
  growBuffer(bound / 2, 8, allocateOnDevice);
  EXPECT_GT(cachedBytes(MGPU_MEMORY_DEVICE), 0u);
  EXPECT_LE(cachedBytes(MGPU_MEMORY_DEVICE), bound);
  if (simulator()) {
    EXPECT_EQ(reservedBytes(), cachedBytes(MGPU_MEMORY_DEVICE));
  }
}

TEST(AllocationCache, ASmallCardKeepsAnEighthAndOthersGetTheRest) {
  REQUIRE_SIMULATOR();
  simulateCardOf("8G");
  growBuffer(600 * mebibyte, 4, allocateOnDevice);
  EXPECT_GT(reservedBytes(), 0u);
  EXPECT_NE(foreignBlock(7168 * mebibyte), nullptr);
}

TEST(AllocationCache, AllHostMemorySharesOneBound) {
  int devices = std::min(mgpuGetDeviceCount(), 2);
  for (int device = 0; device < devices; ++device) {
    mgpuSetDefaultDevice(device);
    growBuffer(110 * mebibyte, 6 / devices, mgpuMemAllocHost);
    std::array<void *, 40> shared;
    for (void *&block : shared)
      block = allocate(2 * mebibyte, nullptr, /*managed=*/true);
    for (void *block : shared)
      mgpuMemFree(block, nullptr);
    growBuffer(100 * mebibyte, 1, allocateOnDevice);
  }
  uint64_t onHost = 0;
  for (int device = 0; device < devices; ++device)
    onHost += cachedBytes(MGPU_MEMORY_PINNED, device) +
              cachedBytes(MGPU_MEMORY_HOST_SHARED, device) +
              (onCpu() ? cachedBytes(MGPU_MEMORY_DEVICE, device) : 0);
  EXPECT_GT(onHost, 0u);
  EXPECT_LE(onHost, 512 * mebibyte);
}

// The driver can give such a region back only when all of it is free.
TEST(AllocationCache, SmallBlocksAreChargedByTheirRegions) {
  REQUIRE_SIMULATOR();
  // That allows four regions.
  simulateCardOf("64M");
  std::map<CUdeviceptr, void *> oneOfEachRegion;
  while (oneOfEachRegion.size() < 12) {
    void *block = allocate(mebibyte / 4);
    oneOfEachRegion.emplace(devicePointer(block) / (2 * mebibyte), block);
  }
  for (auto [region, block] : oneOfEachRegion)
    mgpuMemFree(block, nullptr);
  EXPECT_GT(cachedBytes(MGPU_MEMORY_DEVICE), 0u);
  EXPECT_LE(cachedBytes(MGPU_MEMORY_DEVICE), 4 * (mebibyte / 4));
}

TEST(AllocationCache, IsGivenUpWhereverTheDriverRunsOut) {
  REQUIRE_SIMULATOR();
  Words host(1);
  uint32_t *counter = deviceWords(1);
  mgpuMemset32(counter, 0, 1, nullptr);
  MgpuFunction add = kernel("add");
  const std::pair<const char *, std::function<void()>> calls[] = {
      {"cuMemAlloc", [] { allocate(page); }},
      {"cuModuleLoadDataEx",
       [] {
         // A load leaves its failure to the first use.
         MgpuModule module = loadBump();
         simulator()->failCall("cuModuleLoadDataEx", 1,
                               CUDA_ERROR_OUT_OF_MEMORY);
         mgpuModuleGetFunction(module, "bump");
       }},
      {"cuLaunchKernel", [&] { launch(nullptr, add, counter, 1u, 1u); }},
      {"cuStreamCreateWithPriority", [] { mgpuStreamCreateWithPriority(-1); }},
      {"cuEventCreate", mgpuEventCreateTimed},
      {"cuMemHostRegister", [&] { mgpuMemHostRegister(host.data(), 4); }}};
  for (const auto &[name, call] : calls) {
    mgpuMemFree(allocate(16 * mebibyte), nullptr);
    simulator()->failCall(name, 1, CUDA_ERROR_OUT_OF_MEMORY);
    call();
    EXPECT_STREQ(simulator()->failedCall(), name);
    EXPECT_LT(cachedBytes(MGPU_MEMORY_DEVICE), 16 * mebibyte) << name;
  }
  EXPECT_EQ(download(counter, 1, nullptr), Words{1});
  mgpuMemHostUnregister(host.data());
}

} // namespace
