// Pinned blocks, and questions about blocks and pools.

#include "MemoryHelpers.h"

using namespace mgpu::test;
using namespace mgpu::test::memory;

namespace {

uint32_t *pinnedWords(size_t count) {
  return static_cast<uint32_t *>(mgpuMemAllocHost(count * sizeof(uint32_t)));
}

void *allocateKind(int kind, size_t bytes) {
  return kind == MGPU_MEMORY_PINNED       ? mgpuMemAllocHost(bytes)
         : kind == MGPU_MEMORY_EXPORTABLE ? mgpuMemAllocExportable(bytes)
                                          : mgpuMemAlloc(bytes, nullptr, kind);
}

TEST(PinnedBlock, KernelsOfEveryDeviceUseItInPlace) {
  uint32_t *words = pinnedWords(100);
  EXPECT_EQ(reinterpret_cast<uintptr_t>(words) % 256, 0u);
  std::fill_n(words, 100, 0);
  for (int device = 0; device < mgpuGetDeviceCount(); ++device) {
    mgpuSetDefaultDevice(device);
    run(kernel("add"), words, 3u, 100u);
  }
  EXPECT_EQ(Words(words, words + 100), Words(100, 3 * mgpuGetDeviceCount()));
}

TEST(PinnedBlock, ACopyToItDoesNotWaitButItsFreeDoes) {
  uint32_t *gate = pinnedWords(1), *result = pinnedWords(1),
           *word = deviceWords(1);
  *gate = *result = 0;
  MgpuStream stream = mgpuStreamCreate();
  launch(stream, kernel("wait_for"), gate);
  fillLate(stream, word, 9, 1);
  mgpuMemcpy(result, word, 4, stream);
  std::atomic_ref(*gate).store(1);
  mgpuMemFree(result, stream);
  ASSERT_EQ(pinnedWords(1), result);
  EXPECT_EQ(*result, 9u);
}

TEST(PinnedBlock, ItsFreeWaitsForAKernelThatMayHaveAStoredPointerToIt) {
  uint32_t *target = pinnedWords(1), *slot = deviceWords(2);
  *target = 0;
  MgpuStream stream = mgpuStreamCreate();
  mgpuMemcpy(slot, &target, sizeof target, stream);
  launch(stream, kernel("delay"), 10'000u);
  launch(stream, kernel("store_through"), slot, 4u);
  mgpuMemFree(target, stream);
  EXPECT_EQ(*target, 4u);
}

TEST(PinnedBlock, AWarmPoolPinsNothing) {
  REQUIRE_SIMULATOR();
  for (int round = 0; round < 3; ++round)
    mgpuMemFree(mgpuMemAllocHost(100'000), nullptr);
  EXPECT_EQ(simulator()->calls("cuMemHostAlloc"), 1u);
}

class BlockOfKind : public testing::TestWithParam<int> {};

TEST_P(BlockOfKind, IsFoundFromAnyOfItsBytesUntilItIsFreed) {
  int device = mgpuGetDeviceCount() - 1;
  mgpuSetDefaultDevice(device);
  EXPECT_EQ(allocateKind(GetParam(), 0), nullptr);
  auto *base = static_cast<char *>(allocateKind(GetParam(), 1000));
  for (int offset : {0, 500, 999}) {
    const MgpuBlock *block = mgpuMemFindBlock(base + offset);
    ASSERT_NE(block, nullptr);
    EXPECT_EQ(block->base, base);
    EXPECT_EQ(block->sizeBytes, 1000u);
    EXPECT_EQ(block->kind, GetParam());
    EXPECT_EQ(block->device, device);
  }
  EXPECT_EQ(mgpuMemFindBlock(base + 1000), nullptr);
  expectError([&] { mgpuMemset8(base, 0, 1001, nullptr); },
              MGPU_ERROR_INVALID_ARGUMENT, {"past the end"});
  mgpuMemFree(base, nullptr);
  EXPECT_EQ(mgpuMemFindBlock(base), nullptr);
  expectError([&] { mgpuMemFree(base, nullptr); }, MGPU_ERROR_INVALID_ARGUMENT,
              {"double free"});
}

TEST_P(BlockOfKind, IsCountedAndTrimmed) {
  auto usage = [](int kind = GetParam()) { return *mgpuMemGetUsage(0, kind); };
  void *first = allocateKind(GetParam(), 2 * mebibyte);
  void *second = allocateKind(GetParam(), 2 * mebibyte);
  mgpuMemFree(second, nullptr);
  EXPECT_EQ(usage().inUseBytes, 2 * mebibyte);
  EXPECT_EQ(usage().peakInUseBytes, 4 * mebibyte);
  EXPECT_EQ(usage((GetParam() + 1) % 4).peakInUseBytes, 0u);
  mgpuMemFree(first, nullptr);
  EXPECT_EQ(usage().cachedBytes >= 4 * mebibyte,
            GetParam() != MGPU_MEMORY_EXPORTABLE);
  mgpuMemTrim();
  EXPECT_EQ(usage().inUseBytes + usage().cachedBytes, 0u);
  EXPECT_EQ(usage().peakInUseBytes, 4 * mebibyte);
  if (simulator()) {
    EXPECT_EQ(reservedBytes(), 0u);
  }
}

TEST_P(BlockOfKind, WorksWithThePoolOff) {
  setenv("MGPU_POOL", "off", /*overwrite=*/1);
  void *block = allocateKind(GetParam(), 12);
  run(kernel("fill"), block, 8u, 3u);
  EXPECT_EQ(download(block, 3, nullptr), Words(3, 8));
  EXPECT_EQ(mgpuMemFindBlock(block)->kind, GetParam());
  mgpuMemFree(block, nullptr);
  EXPECT_EQ(mgpuMemGetUsage(0, GetParam())->cachedBytes, 0u);
}

TEST_P(BlockOfKind, TooLargeIsOutOfMemory) {
  expectError([] { allocateKind(GetParam(), UINT64_MAX); },
              MGPU_ERROR_OUT_OF_MEMORY, {"asked for", "in use"});
}

// The last kind is exportable memory.
INSTANTIATE_TEST_SUITE_P(, BlockOfKind, testing::Range(0, onHip() ? 3 : 4));

TEST(FindBlock, KnowsTheDriversAllocationsAndNoOtherMemory) {
  Words host(10);
  EXPECT_EQ(mgpuMemFindBlock(nullptr), nullptr);
  EXPECT_EQ(mgpuMemFindBlock(host.data()), nullptr);
  mgpuMemHostRegister(host.data(), 40);
  EXPECT_EQ(mgpuMemFindBlock(host.data()), nullptr);
  auto *foreign = static_cast<char *>(foreignBlock(4096));
  EXPECT_EQ(mgpuMemFindBlock(foreign + 9)->base, foreign);
}

TEST(MemoryUsage, AnUnknownKindIsRefused) {
  for (int kind : {-1, 4})
    expectError([&] { mgpuMemGetUsage(0, kind); }, MGPU_ERROR_INVALID_ARGUMENT,
                {"no MgpuMemoryKind"});
}

} // namespace
