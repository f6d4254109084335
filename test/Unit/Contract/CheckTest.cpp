// MGPU_CHECK=1: the wait after each launch, guards and poison.

#include "MemoryHelpers.h"

using namespace mgpu::test;
using namespace mgpu::test::memory;

namespace {

class Check : public testing::Test {
protected:
  static constexpr uint32_t poison = 0xffffffff;

  void SetUp() override {
    setenv("MGPU_CHECK", "1", /*overwrite=*/1);
    // It must win over this.
    setenv("MGPU_SYNC", "deferred", /*overwrite=*/1);
  }

  /// A block of each kind that has guards.
  static std::vector<uint32_t *> blocksOf(size_t words) {
    return {deviceWords(words), sharedWords(words),
            static_cast<uint32_t *>(mgpuMemAllocHost(4 * words))};
  }

  /// The kernel's arguments do not show the address.
  static void storeUnseen(uint32_t *address) {
    if (onCpu())
      return void(*behindTheScenes(address) = 1);
    static void *slot = allocate(sizeof address);
    mgpuMemcpy(slot, static_cast<void *>(&address), sizeof address, nullptr);
    run(kernel("store_through"), slot, 1u);
  }

  static void expectFound(const std::function<void()> &call,
                          std::initializer_list<std::string> parts) {
    expectError(call, MGPU_ERROR_INVALID_ARGUMENT, parts);
  }
};

TEST_F(Check, AFaultShowsAtItsLaunchAndNamesOnlyItsKernel) {
  MgpuStream stream = mgpuStreamCreate();
  launch(stream, kernel("empty"));
  expectError([&] { launch(stream, kernel("fault")); }, MGPU_ERROR_KERNEL_FAULT,
              {onCpu() ? "of kernel 'fault' is at 0x0"
                       : "since the last good wait: 'fault'"});
}

TEST_F(Check, ALaunchIsFinishedOnReturn) {
  auto *word = static_cast<uint32_t *>(mgpuMemAllocHost(4));
  uint32_t value = 0;
  for (MgpuStream stream : {mgpuStreamCreate(), MgpuStream{}}) {
    mgpuMemset32(deviceWords(1 << 24), 0, 1 << 24, stream);
    launch(stream, kernel("fill"), word, ++value, 1u);
    EXPECT_EQ(*word, value);
    mgpuStreamSynchronize(stream);
  }
}

TEST_F(Check, NewMemoryIsPoisoned) {
  for (size_t words : {1, 1000, 1 << 21}) {
    std::vector<uint32_t *> blocks = blocksOf(words);
    if (!onHip())
      blocks.push_back(
          static_cast<uint32_t *>(mgpuMemAllocExportable(4 * words)));
    for (uint32_t *block : blocks) {
      EXPECT_EQ(reinterpret_cast<uintptr_t>(block) % 256, 0u);
      const bool isSeen =
          mgpuMemFindBlock(block)->kind == MGPU_MEMORY_HOST_SHARED ||
          mgpuMemFindBlock(block)->kind == MGPU_MEMORY_PINNED;
      EXPECT_TRUE(download(block, words, nullptr) ==
                  Words(words, onCpu() && isSeen ? 0xfff7ffa7 : poison));
      mgpuMemset32(block, 0, words, nullptr);
      mgpuMemFree(block, nullptr);
    }
  }
}

TEST_F(Check, FreedMemoryIsPoisonedAndNotReusedAtOnce) {
  skipOnCpu("a kernel that goes on past its mistake");
  uint32_t *seen = deviceWords(8);
  for (uint32_t *block : blocksOf(8)) {
    mgpuMemset32(block, 5, 8, nullptr);
    mgpuMemFree(block, nullptr);
    EXPECT_THAT(blocksOf(8), testing::Not(testing::Contains(block)));
    run(kernel("copy"), seen, block, 8u);
    EXPECT_EQ(download(seen, 8, nullptr), Words(8, poison));
  }
}

TEST_F(Check, AWriteJustOutsideABlockNamesItsKernelOnce) {
  skipOnCpu("a kernel that goes on past its mistake");
  for (uint32_t *block : blocksOf(25)) {
    run(kernel("fill"), block, 1u, 25u);
    expectFound([&] { launch(nullptr, kernel("fill"), block, 1u, 26u); },
                {"MGPU_CHECK found a write at offset 100, past the end of the ",
                 " block of 100 bytes at 0x", ", after kernel 'fill'"});
    expectFound([&] { launch(nullptr, kernel("add"), block - 1, 1u, 2u); },
                {"offset -4, before the start", "after kernel 'add'"});
    mgpuMemFree(block, nullptr);
  }
}

TEST_F(Check, AWriteToAFreedBlockNamesItsKernel) {
  skipOnCpu("a kernel that goes on past its mistake");
  for (uint32_t *block : blocksOf(25)) {
    mgpuMemFree(block, nullptr);
    expectFound([&] { launch(nullptr, kernel("fill"), block + 3, 1u, 1u); },
                {"offset 12, inside the freed ", "after kernel 'fill'"});
  }
}

TEST_F(Check, AKernelIsNotBlamedForEarlierDamage) {
  skipOnCpu("a kernel that goes on past its mistake");
  uint32_t *block = deviceWords(4);
  storeUnseen(block + 4);
  expectFound([&] { launch(nullptr, kernel("fill"), block, 1u, 4u); },
              {"offset 16, past the end", "before kernel 'fill'"});
  EXPECT_EQ(download(block, 4, nullptr), Words(4, poison));
}

TEST_F(Check, OneMessageHasAllTheDamageThatWasRepaired) {
  skipOnCpu("a kernel that goes on past its mistake");
  uint32_t *block = deviceWords(4);
  expectFound([&] { launch(nullptr, kernel("fill"), block - 1, 1u, 6u); },
              {"offset 16, past the end", ", and a write at offset -4"});
  std::vector<uint32_t *> freed(20);
  std::ranges::generate(freed, [] { return deviceWords(1); });
  for (uint32_t *each : freed) {
    mgpuMemFree(each, nullptr);
    storeUnseen(each);
  }
  expectFound(mgpuMemTrim, {"inside the freed", ", and more"});
}

TEST_F(Check, OtherDamageShowsAtTheFreeOrBeforeReuse) {
  uint32_t *block = deviceWords(64);
  storeUnseen(block + 64);
  uint64_t inUse = mgpuMemGetUsage(0, MGPU_MEMORY_DEVICE)->inUseBytes;
  expectFound([&] { mgpuMemFree(block, nullptr); }, {"256, past the end"});
  EXPECT_LT(mgpuMemGetUsage(0, MGPU_MEMORY_DEVICE)->inUseBytes, inUse);

  storeUnseen(block);
  for (int later = 1; later < 1024; ++later)
    mgpuMemFree(deviceWords(1), nullptr);
  expectFound([] { mgpuMemFree(deviceWords(1), nullptr); },
              {"offset 0, inside the freed device block of 256 bytes"});
  EXPECT_EQ(deviceWords(64), block);
}

TEST_F(Check, OrElseAtTheExit) {
  EXPECT_EXIT(
      {
        static_cast<uint8_t *>(mgpuMemAllocHost(10))[10] = 0;
        std::exit(0);
      },
      testing::ExitedWithCode(1),
      "error in exit: MGPU_CHECK found a write at offset 10, past the end of "
      "the pinned block");
}

TEST_F(Check, GuardsAndFreedBlocksBelongToNoBlock) {
  uint8_t *block = allocate(100);
  EXPECT_EQ(mgpuMemFindBlock(block + 99)->base, block);
  EXPECT_EQ(mgpuMemFindBlock(block - 1), nullptr);
  expectFound([&] { mgpuMemset8(block, 0, 101, nullptr); }, {"past the end"});
  expectFound([&] { mgpuMemset8(block - 1, 0, 1, nullptr); }, {"in no block"});
  expectFound([&] { mgpuMemFree(block - 256, nullptr); }, {"before the block"});
  mgpuMemFree(block, nullptr);
  expectFound([&] { mgpuMemset8(block, 0, 1, nullptr); }, {"it was freed"});
  expectFound([&] { mgpuMemFree(block, nullptr); }, {"double free"});
  mgpuMemTrim();
  EXPECT_EQ(mgpuMemGetUsage(0, MGPU_MEMORY_DEVICE)->cachedBytes, 0u);
}

TEST_F(Check, FreedBlocksGiveWayWhenMemoryIsShort) {
  REQUIRE_SIMULATOR();
  setenv("MGPU_SIM_MEMORY", "16M", /*overwrite=*/1);
  for (int round = 0; round < 3; ++round)
    mgpuMemFree(allocate(10 * mebibyte), nullptr);
  EXPECT_EQ(mgpuMemGetUsage(0, MGPU_MEMORY_DEVICE)->inUseBytes, 0u);
}

TEST_F(Check, GuardsDoNotWrapANegativeSize) {
  for (size_t words : {size_t{4}, 2 * mebibyte})
    blocksOf(words);
  for (int64_t bytes : {-1, -8, -256, -512, -513}) {
    for (bool isShared : {false, true})
      expectError([&] { mgpuMemAlloc(bytes, nullptr, isShared); },
                  MGPU_ERROR_OUT_OF_MEMORY, {"16 EiB"});
    expectError([&] { mgpuMemAllocHost(bytes); }, MGPU_ERROR_OUT_OF_MEMORY,
                {"16 EiB"});
  }
}

TEST_F(Check, WithThePoolOffABlockIsPoisonedAndIsTheDriversOwn) {
  REQUIRE_SIMULATOR();
  setenv("MGPU_POOL", "off", /*overwrite=*/1);
  uint32_t *block = deviceWords(8);
  EXPECT_EQ(download(block, 8, nullptr), Words(8, poison));
  EXPECT_EQ(reservedBytes(), 32u);
  mgpuMemFree(block, nullptr);
  EXPECT_EQ(reservedBytes(), 0u);
}

TEST_F(Check, AGraphKeepsItsFreedTemporaryUsable) {
  if (onHip())
    GTEST_SKIP() << "HIP has no graphs";
  uint32_t *result = deviceWords(4);
  MgpuFunction fill = kernel("fill"), copy = kernel("copy");
  mgpuGraphBegin();
  uint32_t *temporary = deviceWords(4);
  run(fill, temporary, 9u, 4u);
  run(copy, result, temporary, 4u);
  mgpuMemFree(temporary, nullptr);
  MgpuGraph graph = mgpuGraphEnd();
  mgpuGraphLaunch(graph, nullptr);
  EXPECT_EQ(download(result, 4, nullptr), Words(4, 9));
  mgpuGraphDestroy(graph);
  mgpuMemTrim();
}

TEST_F(Check, DamageShowsBeforeAndAfterAGraph) {
  skipOnCpu("a kernel that goes on past its mistake");
  if (onHip())
    GTEST_SKIP() << "HIP has no graphs";
  uint32_t *block = deviceWords(4);
  MgpuFunction fill = kernel("fill");
  mgpuGraphBegin();
  run(fill, block, 9u, 5u);
  MgpuGraph graph = mgpuGraphEnd();
  storeUnseen(block - 1);
  expectFound([&] { mgpuGraphLaunch(graph, nullptr); },
              {"offset -4, before the start", "before the graph"});
  expectFound([&] { mgpuGraphLaunch(graph, nullptr); },
              {"offset 16, past the end", "after the graph"});
}

TEST_F(Check, LeavesACaptureOfTheDriverIntact) {
  if (onHip())
    GTEST_SKIP() << "HIP has no graphs";
  CUstream stream = foreignStream();
  uint32_t *block = deviceWords(4);
  MgpuFunction fill = kernel("fill");
  run(fill, block, 1u, 4u);
  ASSERT_CUDA(
      DRIVER(cuStreamBeginCapture)(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  launch(stream, fill, block, 2u, 4u);
  mgpuMemFree(mgpuMemAlloc(4, stream, 0), stream);
  CUgraph graph = nullptr;
  ASSERT_CUDA(DRIVER(cuStreamEndCapture)(stream, &graph));
  EXPECT_CUDA(DRIVER(cuGraphDestroy)(graph));
  EXPECT_EQ(download(block, 4, nullptr), Words(4, 1));
}

} // namespace
