// Running out of memory, and the limits that MGPU_POOL sets on the cache.

#include "Unit/Contract/MemoryHelpers.h"

#include <thread>

using namespace mgpu::test;
using namespace mgpu::test::memory;

namespace {

constexpr size_t tebibyte = mebibyte * mebibyte;

void set(const char *name, const char *value) {
  setenv(name, value, /*overwrite=*/1);
}

} // namespace

TEST(AllocationFailure, GivesNullAndLeavesTheAllocatorUsable) {
  uint32_t *kept = deviceWords(128);
  run(kernel("fill"), kept, 3u, 64u);
  // The last two would wrap around if they were rounded up.
  for (size_t bytes : {tebibyte, SIZE_MAX / 2, SIZE_MAX - 100, SIZE_MAX})
    expectError([&] { EXPECT_EQ(allocate(bytes), nullptr); },
                MGPU_ERROR_OUT_OF_MEMORY,
                {"device 0", "asked for", "512 bytes in use"});
  run(kernel("fill"), deviceWords(64), 4u, 64u);
  EXPECT_EQ(download(kept, 64, nullptr), Words(64, 3));
}

TEST(AllocationFailure, EndsTheProgramWithStatusOne) {
  EXPECT_EXIT(allocate(tebibyte), testing::ExitedWithCode(1),
              "mgpuMemAlloc.*out of memory.*1 TiB.*in use.*cached.*free");
}

TEST(AllocationFailure, SaysWhatWasAskedAndIsInUseCachedAndFree) {
  REQUIRE_SIMULATOR();
  set("MGPU_SIM_MEMORY", "100M");
  foreignBlock(5 * mebibyte);
  allocate(4 * mebibyte);
  mgpuMemFree(allocate(2 * mebibyte), nullptr);
  expectError([] { allocate(200 * mebibyte); }, MGPU_ERROR_OUT_OF_MEMORY,
              {"asked for 200 MiB", " 4 MiB in use", " 0 bytes cached",
               " 91 MiB free"});
}

TEST(AllocationFailure, TheCacheIsGivenBackFirstOnceItsWorkHasEnded) {
  REQUIRE_SIMULATOR();
  set("MGPU_SIM_MEMORY", "256M");
  MgpuStream stream = mgpuStreamCreate();
  std::array blocks{allocate(page), allocate(20 * mebibyte)};
  for (void *block : blocks)
    fillLate(stream, block, 1, 64);
  // In a scope the frees do not wait.
  mgpuStreamPush(stream);
  for (void *block : blocks)
    mgpuMemFree(block, stream);
  // This fits only without either block. Work that lost its block would fault.
  EXPECT_NE(allocate(256 * mebibyte, stream), nullptr);
  mgpuStreamPop();
  mgpuStreamSynchronize(stream);
}

TEST(AllocationFailure, TheRetryWaitsForABlockThatAnotherThreadIsGivingBack) {
  REQUIRE_SIMULATOR();
  set("MGPU_SIM_MEMORY", "256M");
  set("MGPU_POOL", "256M");
  MgpuStream stream = mgpuStreamCreate();
  MgpuFunction delay = kernel("delay");
  void *block = allocate(200 * mebibyte);
  for (int round = 0; round < 4; ++round) {
    mgpuMemFree(block, stream);
    uint64_t frees = simulator()->calls("cuMemFree");
    launch(stream, delay, 5'000u);
    std::jthread trimmer(mgpuMemTrim);
    // A busy device keeps the trimmer in the driver, with the block.
    while (simulator()->calls("cuMemFree") == frees) {
      launch(stream, delay, 2'000u);
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    block = allocate(200 * mebibyte, stream);
    ASSERT_NE(block, nullptr);
  }
}

TEST(AllocationFailure, TheRetryWaitsForFreesThatOthersQueued) {
  REQUIRE_SIMULATOR();
  set("MGPU_SIM_MEMORY", "256M");
  MgpuStream stream = mgpuStreamCreate();
  void *theirs = foreignBlock(200 * mebibyte);
  launch(stream, kernel("delay"), 10'000u);
  ASSERT_CUDA(DRIVER(cuMemFreeAsync)(devicePointer(theirs),
                                     static_cast<CUstream>(stream)));
  EXPECT_NE(allocate(200 * mebibyte, stream), nullptr);
}

TEST(AllocationFailure, ADeviceCanBeFilledToItsLastByte) {
  REQUIRE_SIMULATOR();
  set("MGPU_SIM_MEMORY", "10M");
  for (int i = 0; i < 10; ++i)
    ASSERT_NE(allocate(mebibyte), nullptr);
  expectError([] { allocate(1); }, MGPU_ERROR_OUT_OF_MEMORY,
              {"10 MiB in use", " 0 bytes cached", " 0 bytes free"});
}

TEST(AllocationPool, ByDefaultFreedMemoryIsKept) {
  void *block = allocate(64 * mebibyte);
  mgpuMemFree(block, nullptr);
  EXPECT_TRUE(driverKnows(block));
}

TEST(AllocationPool, OffMakesEachBlockAnExactAllocationOfTheDriver) {
  set("MGPU_POOL", "off");
  for (bool managed : {false, true}) {
    for (size_t bytes : {size_t{1000}, 2 * page, mebibyte}) {
      void *block = allocate(bytes, nullptr, managed);
      EXPECT_EQ(attributeOf<CUdeviceptr>(block,
                                         CU_POINTER_ATTRIBUTE_RANGE_START_ADDR),
                devicePointer(block));
      EXPECT_EQ(attributeOf<size_t>(block, CU_POINTER_ATTRIBUTE_RANGE_SIZE),
                managed ? std::max(bytes, page) : bytes);
      mgpuMemFree(block, nullptr);
      EXPECT_FALSE(driverKnows(block));
    }
  }
}

TEST(AllocationPool, ABlockThatWentBackToTheDriverCannotBeUsed) {
  set("MGPU_POOL", "off");
  for (bool managed : {false, true}) {
    uint32_t value = 0;
    void *block = allocate(8 * mebibyte, nullptr, managed);
    mgpuMemFree(block, nullptr);
    expectError([&] { mgpuMemset32(block, 1, 1, nullptr); },
                MGPU_ERROR_INVALID_ARGUMENT, {"it was freed"});
    expectError([&] { mgpuMemcpy(&value, block, 4, nullptr); },
                MGPU_ERROR_INVALID_ARGUMENT, {"it was freed"});
  }
}

static void letOthersFreeBlocks() {
  enterContext();
  MgpuStream stream = mgpuStreamCreate();
  // 128 words are rounded up to the same size as 400 bytes, and only CUDA tells
  // two such allocations apart.
  for (auto [oursNext, count] :
       {std::pair(false, 200u), {true, 200}, {false, onHip() ? 200 : 128}}) {
    ASSERT_CUDA(DRIVER(cuMemFree)(devicePointer(allocate(400))));
    // Drivers give the address out again, and the old size must not stick.
    void *block = oursNext ? allocate(4 * count) : foreignBlock(4 * count);
    mgpuMemset32(block, 6, count, stream);
    EXPECT_EQ(download(block, count, stream), Words(count, 6));
    mgpuMemFree(block, stream);
    mgpuMemTrim();
    EXPECT_FALSE(driverKnows(block));
  }
}

TEST(AllocationPool, OthersMayFreeABlockAndGetItsAddress) {
  letOthersFreeBlocks();
}

TEST(AllocationPool, OffLetsOthersFreeABlockAndGetItsAddress) {
  set("MGPU_POOL", "off");
  letOthersFreeBlocks();
}

TEST(AllocationPool, OffStillRefusesOverrunsAndDoubleFrees) {
  set("MGPU_POOL", "off");
  void *block = allocate(100);
  expectError([&] { mgpuMemset8(block, 0, 101, nullptr); },
              MGPU_ERROR_INVALID_ARGUMENT, {"past the end"});
  mgpuMemFree(block, nullptr);
  expectError([&] { mgpuMemFree(block, nullptr); }, MGPU_ERROR_INVALID_ARGUMENT,
              {"double free"});
}

TEST(AllocationPool, ALimitBoundsWhatIsCachedAndNotWhatIsInUse) {
  REQUIRE_SIMULATOR();
  set("MGPU_POOL", "16M");
  for (size_t bytes : {mebibyte, 5 * mebibyte, 100 * mebibyte}) {
    std::array<void *, 40> blocks;
    for (void *&block : blocks)
      block = allocate(bytes);
    EXPECT_GE(reservedBytes(), blocks.size() * bytes);
    for (void *block : blocks)
      mgpuMemFree(block, nullptr);
    EXPECT_LE(reservedBytes(), 16 * mebibyte) << bytes;
  }
}

TEST(AllocationPool, MemoryWithinTheLimitIsStillCached) {
  REQUIRE_SIMULATOR();
  set("MGPU_POOL", "16M");
  for (int i = 0; i < 10; ++i)
    mgpuMemFree(allocate(5 * mebibyte), nullptr);
  EXPECT_EQ(simulator()->calls("cuMemAlloc"), 1u);
}

TEST(AllocationPool, ACachedBlockGoesWhenOtherFreesPassTheLimit) {
  REQUIRE_SIMULATOR();
  set("MGPU_POOL", "16M");
  std::array<void *, 16> blocks;
  for (void *&block : blocks)
    block = allocate(mebibyte);
  mgpuMemFree(allocate(16 * mebibyte), nullptr);
  for (size_t i = 1; i < blocks.size(); ++i)
    mgpuMemFree(blocks[i], nullptr);
  EXPECT_LE(reservedBytes() - mebibyte, 16 * mebibyte);
}
