// Blocks that the host shares with the device.

#include "Unit/Contract/MemoryHelpers.h"

#include <algorithm>
#include <set>

using namespace mgpu::test;
using namespace mgpu::test::memory;

namespace {

constexpr const char *prefetch = "cuMemPrefetchAsync";
/// Too large to be pooled or prefetched.
constexpr size_t largeWords = 2 * mebibyte / sizeof(uint32_t) + 1;

} // namespace

TEST(AllocationManaged, HostAndKernelsSeeEachOthersWrites) {
  for (size_t count : {size_t{64}, largeWords}) {
    uint32_t *block = sharedWords(count), *tail = block + count - 64;
    std::fill_n(tail, 64, 40);
    run(kernel("add"), tail, 2u, 64u);
    EXPECT_EQ(Words(tail, tail + 64), Words(64, 42));
    mgpuMemFree(block, nullptr);
  }
}

TEST(AllocationManaged, BlocksOwnWholePages) {
  std::set<CUdeviceptr> pages;
  for (size_t bytes : {1, 1, 256, 4095, 4096, 4097, 1}) {
    CUdeviceptr begin =
        devicePointer(allocate(bytes, nullptr, /*managed=*/true));
    EXPECT_EQ(begin % page, 0u) << bytes;
    for (CUdeviceptr at = begin; at < begin + bytes; at += page)
      EXPECT_TRUE(pages.insert(at / page).second) << bytes;
  }
}

TEST(AllocationManaged, AReusedBlockIsSafeForTheHostAtOnce) {
  MgpuStream busy = mgpuStreamCreate();
  uint32_t *slot = deviceWords(2);
  for (MgpuStream askedOn : {MgpuStream{}, busy, mgpuStreamCreate()}) {
    for (bool indirect : {false, true}) {
      uint32_t *block = sharedWords(64);
      mgpuMemcpy(slot, &block, sizeof block, busy);
      launch(busy, kernel("delay"), 10'000u);
      // A kernel can reach a block that is not among its arguments.
      if (indirect)
        launch(busy, kernel("store_through"), slot, 1u);
      else
        launch(busy, kernel("fill"), block, 1u, 1u);
      mgpuMemFree(block, busy);
      ASSERT_EQ(mgpuMemAlloc(256, askedOn, /*hostShared=*/1), block);
      *block = 2;
      mgpuDeviceSynchronize();
      EXPECT_EQ(*block, 2u) << indirect;
      mgpuMemFree(block, nullptr);
    }
  }
}

TEST(AllocationManaged, SmallBlocksArePooledAndLargeOnesAreNot) {
  uint32_t *small = sharedWords(largeWords - 1),
           *large = sharedWords(largeWords);
  mgpuMemFree(small, nullptr);
  mgpuMemFree(large, nullptr);
  EXPECT_TRUE(driverKnows(small));
  EXPECT_FALSE(driverKnows(large));
}

TEST(AllocationManaged, ABlockIsPrefetchedOnceForEachOwner) {
  REQUIRE_SIMULATOR();
  for (int owner = 0; owner < 2; ++owner) {
    uint32_t *block = sharedWords(mebibyte / 4);
    uint64_t before = simulator()->calls(prefetch);
    for (int i = 0; i < 3; ++i)
      run(kernel("fill"), block, 1u, 64u);
    EXPECT_EQ(simulator()->calls(prefetch), before + 1);
    mgpuMemFree(block, nullptr);
  }
}

TEST(AllocationManaged, LargeBlocksAndDeviceBlocksAreNeverPrefetched) {
  REQUIRE_SIMULATOR();
  uint32_t *large = sharedWords(largeWords), *onDevice = deviceWords(64);
  run(kernel("copy"), large, onDevice, 64u);
  mgpuMemFree(large, nullptr);
  mgpuMemFree(onDevice, nullptr);
  EXPECT_EQ(simulator()->calls(prefetch), 0u);
}

TEST(AllocationManaged, AFailedPrefetchIsIgnored) {
  REQUIRE_SIMULATOR();
  uint32_t *block = sharedWords(mebibyte / 4);
  simulator()->failCall(prefetch, 1, CUDA_ERROR_INVALID_DEVICE);
  run(kernel("fill"), block, 9u, 64u);
  EXPECT_STREQ(simulator()->failedCall(), prefetch);
  EXPECT_EQ(Words(block, block + 64), Words(64, 9));

  // A free hints that the pages should go back to the host.
  simulator()->failCall(prefetch, 1, CUDA_ERROR_INVALID_DEVICE);
  mgpuMemFree(block, nullptr);
  EXPECT_EQ(sharedWords(mebibyte / 4), block);
  EXPECT_EQ(mgpuTakeLastError(), nullptr);
}
