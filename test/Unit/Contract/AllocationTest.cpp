// Handing out blocks, taking them back, and when they may be used again.

#include "Unit/Contract/MemoryHelpers.h"

#include <algorithm>
#include <map>
#include <random>
#include <thread>

using namespace mgpu::test;
using namespace mgpu::test::memory;

TEST(Allocation, ZeroBytesGiveNullAndFreeingNullIsHarmless) {
  for (MgpuStream stream : {MgpuStream{}, mgpuStreamCreate()}) {
    EXPECT_EQ(allocate(0, stream), nullptr);
    EXPECT_EQ(allocate(0, stream, /*managed=*/true), nullptr);
    mgpuMemFree(nullptr, stream);
  }
  EXPECT_EQ(mgpuTakeLastError(), nullptr);
}

TEST(Allocation, BlocksAreAlignedTo256Bytes) {
  for (size_t bytes : {1, 3, 255, 256, 257, 1000, 3'000'001, 3'000'001, 1})
    EXPECT_EQ(devicePointer(allocate(bytes)) % 256, 0u) << bytes;
}

TEST(Allocation, OnlyTheLowByteOfHostSharedIsRead) {
  for (auto [flag, managed] : {std::pair{0u, 0u},
                               {1u, 1u},
                               {0x100u, 0u},
                               {0xffffff00u, 0u},
                               {0xabcdef01u, 1u}})
    EXPECT_EQ(attributeOf<unsigned>(mgpuMemAlloc(64, nullptr, flag),
                                    CU_POINTER_ATTRIBUTE_IS_MANAGED),
              managed)
        << std::hex << flag;
}

TEST(Allocation, EachBlockIsOneAllocationOfTheDriver) {
  for (auto [bytes, rounded] : {std::pair<size_t, size_t>{1, 512},
                                {1000, 1024},
                                {mebibyte, mebibyte},
                                {mebibyte + 1, 2 * mebibyte},
                                {5 * mebibyte, 6 * mebibyte}}) {
    void *block = allocate(bytes);
    EXPECT_EQ(
        attributeOf<CUdeviceptr>(block, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR),
        devicePointer(block));
    EXPECT_EQ(attributeOf<size_t>(block, CU_POINTER_ATTRIBUTE_RANGE_SIZE),
              rounded);
  }
}

TEST(Allocation, WarmOnesTakeNothingFromTheDriver) {
  REQUIRE_SIMULATOR();
  MgpuStream stream = mgpuStreamCreate();
  auto cycle = [&] {
    for (size_t bytes : {size_t{1}, mebibyte, 5 * mebibyte, 1024 * mebibyte})
      mgpuMemFree(allocate(bytes, stream), stream);
  };
  cycle();
  cycle();
  EXPECT_EQ(simulator()->calls("cuMemAlloc"), 4u);
  EXPECT_EQ(simulator()->calls("cuMemFree"), 0u);
}

TEST(Allocation, BlocksAreNotZeroed) {
  MgpuStream stream = mgpuStreamCreate();
  uint32_t *block = deviceWords(64, stream);
  mgpuMemset32(block, 7, 64, stream);
  mgpuMemFree(block, stream);
  ASSERT_EQ(deviceWords(64, stream), block);
  EXPECT_EQ(download(block, 64, stream), Words(64, 7));
}

TEST(Allocation, ABlockBelongsToTheDeviceOfItsStream) {
  REQUIRE_SIMULATOR();
  auto deviceOf = [](void *block) {
    return attributeOf<int>(block, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL);
  };
  mgpuSetDefaultDevice(1);
  MgpuStream onOne = mgpuStreamCreate();
  EXPECT_EQ(deviceOf(allocate(page)), 1);
  mgpuSetDefaultDevice(0);
  void *block = allocate(page, onOne);
  EXPECT_EQ(deviceOf(block), 1);
  // Freed from another device, it still goes back to its own.
  mgpuMemFree(block, mgpuStreamCreate());
  EXPECT_EQ(deviceOf(allocate(page)), 0);
  EXPECT_EQ(allocate(page, onOne), block);
}

TEST(AllocationReuse, EarlierWorkStillReadsWhatTheFreedBlockHeld) {
  MgpuStream owner = mgpuStreamCreate(), reader = mgpuStreamCreate();
  uint32_t *block = deviceWords(64, owner), *result = deviceWords(64);
  fillLate(reader, block, 1, 64);
  launch(reader, kernel("delay"), 10'000u);
  launch(reader, kernel("copy"), result, block, 64u);
  mgpuMemFree(block, owner);
  ASSERT_EQ(deviceWords(64, owner), block);
  mgpuMemset32(block, 2, 64, owner);
  EXPECT_EQ(download(block, 64, owner), Words(64, 2));
  EXPECT_EQ(download(result, 64, reader), Words(64, 1));
  EXPECT_EQ(download(block, 64, reader), Words(64, 2));
}

TEST(AllocationReuse, ABlockIsReadyForWorkThatOthersQueue) {
  CUstream foreign = foreignStream();
  auto own = static_cast<CUstream>(mgpuStreamCreate());
  MgpuStream busy = mgpuStreamCreate();
  for (auto [askedOn, usedOn] :
       {std::pair{own, own}, {foreign, foreign}, {nullptr, foreign}}) {
    uint32_t *block = deviceWords(64, busy);
    fillLate(busy, block, 1, 64);
    mgpuMemFree(block, busy);
    ASSERT_EQ(deviceWords(64, askedOn), block);
    ASSERT_CUDA(DRIVER(cuMemsetD32Async)(devicePointer(block), 2, 64, usedOn));
    ASSERT_CUDA(DRIVER(cuStreamSynchronize)(usedOn));
    EXPECT_EQ(download(block, 64, busy), Words(64, 2)) << askedOn;
  }
}

TEST(AllocationMisuse, ADoubleFreeIsRefusedAndDamagesNothing) {
  for (bool managed : {false, true}) {
    void *block = allocate(page, nullptr, managed);
    mgpuMemFree(block, nullptr);
    expectError([&] { mgpuMemFree(block, nullptr); },
                MGPU_ERROR_INVALID_ARGUMENT,
                {"double free", testing::PrintToString(block)});
    EXPECT_NE(allocate(page, nullptr, managed),
              allocate(page, nullptr, managed));
  }
}

TEST(AllocationMisuse, ADoubleFreeEndsTheProgramWithStatusOne) {
  auto freeTwice = [] {
    void *block = allocate(page);
    mgpuMemFree(block, nullptr);
    mgpuMemFree(block, nullptr);
  };
  EXPECT_EXIT(freeTwice(), testing::ExitedWithCode(1),
              "mgpuMemFree.*double free");
}

TEST(AllocationMisuse, APointerIntoABlockDoesNotFreeIt) {
  uint8_t *block = allocate(page);
  expectError([&] { mgpuMemFree(block + 256, nullptr); },
              MGPU_ERROR_INVALID_ARGUMENT, {"256 bytes inside the block"});
  EXPECT_NE(allocate(page), block);
  mgpuMemFree(block, nullptr);
}

TEST(AllocationForeign, TheDriversMemoryGoesBackToItBehindItsWork) {
  MgpuStream stream = mgpuStreamCreate();
  uint32_t *result = deviceWords(64);
  for (bool managed : {false, true}) {
    void *block = foreignBlock(page, managed);
    fillLate(stream, block, 5 + managed, 64);
    launch(stream, kernel("copy"), result, block, 64u);
    mgpuMemFree(block, nullptr);
    EXPECT_FALSE(driverKnows(block));
    expectError([&] { mgpuMemFree(block, nullptr); },
                MGPU_ERROR_INVALID_ARGUMENT, {"double free"});
    EXPECT_EQ(download(result, 64, stream), Words(64, 5 + managed));
  }
}

TEST(AllocationForeign, WhatIsNoDeviceAllocationIsRefused) {
  Bytes pageable(page);
  void *inside = static_cast<char *>(foreignBlock(page)) + 256;
  for (void *pointer :
       {static_cast<void *>(pageable.data()), foreignPinned(page), inside})
    expectError([&] { mgpuMemFree(pointer, nullptr); },
                MGPU_ERROR_INVALID_ARGUMENT,
                {"cannot free", testing::PrintToString(pointer)});
  EXPECT_TRUE(driverKnows(inside));
}

namespace {

/// Allocates and frees at random. Both ends of each block hold a tag, which
/// work on an earlier owner of those bytes would spoil if it ran too late.
class RandomBlocks {
public:
  explicit RandomBlocks(unsigned seed) : random(seed) {}

  void run(int steps) {
    for (int step = 0; step < steps && !testing::Test::HasFailure(); ++step)
      random() % 48 >= live.size() ? add() : remove(/*check=*/random() % 2);
    while (!live.empty())
      remove(/*check=*/true);
  }

private:
  struct Block {
    size_t bytes;
    uint8_t tag;
    MgpuStream stream;

    size_t edge() const { return std::min<size_t>(bytes, 600); }
  };

  MgpuStream anyStream() { return streams[random() % streams.size()]; }

  void add() {
    bool managed = random() % 16 == 0;
    size_t bytes = 1 + random() % (size_t{2} << random() % (managed ? 14 : 23));
    uint8_t *begin = allocate(bytes, anyStream(), managed);
    ASSERT_EQ(devicePointer(begin) % (managed ? page : 256), 0u);
    auto next = live.lower_bound(begin);
    ASSERT_TRUE(next == live.end() || begin + bytes <= next->first);
    ASSERT_TRUE(next == live.begin() ||
                std::prev(next)->first + std::prev(next)->second.bytes <=
                    begin);

    Block block{bytes, static_cast<uint8_t>(random()), anyStream()};
    for (size_t offset : {size_t{0}, bytes - block.edge()})
      mgpuMemset8(begin + offset, block.tag, block.edge(), block.stream);
    live[begin] = block;
  }

  void remove(bool check) {
    auto [begin, block] = *std::next(live.begin(), random() % live.size());
    if (check) {
      for (size_t offset : {size_t{0}, block.bytes - block.edge()})
        EXPECT_EQ(downloadBytes(begin + offset, block.edge(), block.stream),
                  Bytes(block.edge(), block.tag));
    }
    mgpuMemFree(begin, anyStream());
    live.erase(begin);
  }

  std::mt19937 random;
  std::array<MgpuStream, 4> streams{nullptr, mgpuStreamCreate(),
                                    mgpuStreamCreate(), mgpuStreamCreate()};
  std::map<uint8_t *, Block> live;
};

class AllocationProperty : public testing::TestWithParam<const char *> {
  void SetUp() override { setenv("MGPU_POOL", GetParam(), /*overwrite=*/1); }
};

} // namespace

TEST_P(AllocationProperty, BlocksNeverOverlapAndKeepTheirContents) {
  for (unsigned seed : {1, 2, 3}) {
    SCOPED_TRACE(seed);
    RandomBlocks(seed).run(/*steps=*/600);
  }
}

TEST_P(AllocationProperty, TheSameHoldsForSeveralThreads) {
  std::vector<std::jthread> threads;
  for (unsigned seed : {4, 5, 6, 7})
    threads.emplace_back([seed] { RandomBlocks(seed).run(/*steps=*/300); });
}

INSTANTIATE_TEST_SUITE_P(Pool, AllocationProperty,
                         testing::Values("on", "off", "8M"),
                         [](const auto &info) { return info.param; });
