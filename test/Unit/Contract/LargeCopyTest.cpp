// Pageable copies that go through mgpu's pinned buffers.

#include "Support/View.h"
#include "Unit/Contract/MemoryHelpers.h"
#include "Unit/Contract/OrderFixture.h"

#include <cstring>
#include <filesystem>
#include <random>
#include <sched.h>
#include <thread>

using namespace mgpu::test;
using namespace mgpu::test::memory;

namespace {

Bytes randomBytes(size_t size, uint64_t seed) {
  // A prime period, so that a chunk in the wrong place shows.
  Bytes period(65521), bytes(size);
  std::ranges::generate(period, std::mt19937_64(seed));
  for (size_t at = 0; at < size; at += period.size())
    std::memcpy(&bytes[at], period.data(), std::min(period.size(), size - at));
  return bytes;
}

/// The source is spoilt on return, and the download is on another stream.
bool survivesRoundTrip(size_t size, size_t offset, uint64_t seed) {
  MgpuStream up = mgpuStreamCreate(), down = mgpuStreamCreate();
  uint8_t *block = allocate(offset + size, up);
  Bytes source = randomBytes(size, seed);
  mgpuMemcpy(block + offset, source.data(), size, up);
  std::memset(source.data(), 0, size);
  Bytes back(size + 2, 7);
  mgpuMemcpy(&back[1], block + offset, size, down);
  mgpuMemFree(block, down);
  mgpuStreamDestroy(up);
  mgpuStreamDestroy(down);
  return back.front() == 7 && back.back() == 7 &&
         std::memcmp(&back[1], randomBytes(size, seed).data(), size) == 0;
}

int coreCount(pid_t thread = 0) {
  cpu_set_t cores{};
  sched_getaffinity(thread, sizeof cores, &cores);
  return CPU_COUNT(&cores);
}

TEST(LargeCopy, KeepsEveryByteAtAnySizeAndOffset) {
  std::mt19937_64 random(1);
  for (size_t size : {size_t{1}, page + 1, 2 * mebibyte - 1, 2 * mebibyte,
                      3 * mebibyte + 1, 9 * mebibyte - 5, 45 * mebibyte + 4097})
    EXPECT_TRUE(survivesRoundTrip(size, random() % 300, random())) << size;
}

// The other side is dense in the same order, so this needs no kernel.
TEST(LargeCopy, PacksAStridedViewIntoTheChunks) {
  constexpr int64_t rows = 5003, columns = 1001, pitch = 1010;
  MgpuStream stream = mgpuStreamCreate();
  uint8_t *block = allocate(rows * columns, stream);
  Bytes source = randomBytes(rows * pitch, 3), back(source.size()), dense;
  View strided{0, {rows, columns}, {pitch, 1}};
  Descriptors onDevice(block, View::dense(strided.sizes));
  mgpuMemRefCopy(2, onDevice, 2, Descriptors(source.data(), strided), 1,
                 stream);
  mgpuMemRefCopy(2, Descriptors(back.data(), strided), 2, onDevice, 1, stream);
  for (auto row = source.begin(); row != source.end(); row += pitch) {
    dense.insert(dense.end(), row, row + columns);
    std::fill(row + columns, row + pitch, 0);
  }
  EXPECT_TRUE(downloadBytes(block, dense.size(), stream) == dense);
  EXPECT_TRUE(back == source);
}

TEST(LargeCopy, RunsInStreamOrder) {
  constexpr size_t size = 4 * mebibyte;
  MgpuStream stream = mgpuStreamCreate();
  uint8_t *block = allocate(size, stream);
  Bytes source = randomBytes(size, 2);
  fillLate(stream, block, 0, 1);
  mgpuMemcpy(block, source.data(), size, stream);
  fillLate(stream, block + size - 4, 0x09090909, 1);
  std::memset(&source[size - 4], 9, 4);
  EXPECT_TRUE(downloadBytes(block, size, stream) == source);
}

TEST(LargeCopy, WorksFromSeveralThreadsAtOnce) {
  std::vector<std::jthread> threads(4);
  for (size_t i = 0; i < threads.size(); ++i)
    threads[i] = std::jthread([i] {
      for (size_t round = 0; round < 3; ++round)
        EXPECT_TRUE(survivesRoundTrip(3 * mebibyte + i, round, 10 * i + round));
    });
}

using LargeCopyAtGate = OrderFixture;

TEST_F(LargeCopyAtGate, AnUploadUnder3MiBDoesNotWaitForItsStream) {
  MgpuStream stream = mgpuStreamCreate();
  Bytes source = randomBytes(2 * mebibyte, 1), expected = source;
  uint8_t *block = allocate(source.size(), stream);
  launchGate(stream);
  mgpuMemcpy(block, source.data(), source.size(), stream);
  std::ranges::fill(source, 0);
  EXPECT_TRUE(isBusy(stream));
  openGate();
  EXPECT_TRUE(downloadBytes(block, source.size(), stream) == expected);
}

TEST_F(LargeCopyAtGate, AStuckUploadHoldsUpNoOtherStreamsCopies) {
  if (!simulator() && !onCpu())
    GTEST_SKIP() << "a GPU may queue both on one copy engine";
  MgpuStream held = mgpuStreamCreate(), stream = mgpuStreamCreate();
  Bytes first = randomBytes(2 * mebibyte + 1, 1),
        second = randomBytes(first.size(), 2);
  uint8_t *theirs = allocate(first.size()), *ours = allocate(first.size());
  launchGate(held);
  mgpuMemcpy(theirs, first.data(), first.size(), held);
  mgpuMemcpy(ours, second.data(), second.size(), stream);
  EXPECT_TRUE(downloadBytes(ours, second.size(), stream) == second);
  openGate();
  EXPECT_TRUE(downloadBytes(theirs, first.size(), held) == first);
}

TEST_F(LargeCopyAtGate, AStuckDownloadHoldsUpNoOtherThreadsCopies) {
  if (!simulator() && !onCpu())
    GTEST_SKIP() << "a GPU may queue both on one copy engine";
  MgpuStream held = mgpuStreamCreate(), stream = mgpuStreamCreate();
  Bytes source = randomBytes(5 * mebibyte, 1);
  uint8_t *theirs = allocate(source.size()), *ours = allocate(source.size());
  launchGate(held);
  std::jthread stuck([&] { downloadBytes(theirs, source.size(), held); });
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  mgpuMemcpy(ours, source.data(), source.size(), stream);
  Bytes back = downloadBytes(ours, source.size(), stream);
  openGate();
  EXPECT_TRUE(back == source);
}

TEST(LargeCopy, PinsMemoryOnlyOnceItIsNeededAndNeverMoreThan64MiB) {
  REQUIRE_SIMULATOR();
  if (coreCount() == 1)
    GTEST_SKIP() << "needs two cores";
  uint8_t *block = allocate(64 * mebibyte);
  uint64_t before = reservedBytes();
  EXPECT_EQ(before, 64 * mebibyte);
  for (int i = 0; i < 16; ++i)
    downloadBytes(block, 16, nullptr);
  EXPECT_EQ(reservedBytes(), before) << "a few small copies would not repay it";
  downloadBytes(block, 16, nullptr);
  EXPECT_GT(reservedBytes(), before);
  for (size_t size : {2, 64, 8, 48})
    downloadBytes(block, size * mebibyte, nullptr);
  EXPECT_LE(reservedBytes(), before + 64 * mebibyte);
}

void keepThreadOnOneCore() {
  cpu_set_t one{};
  CPU_SET(sched_getcpu(), &one);
  ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
}

TEST(LargeCopy, WorksOnOneCore) {
  // A program's constructors call mgpu before it can choose its cores.
  mgpuDeviceSynchronize();
  keepThreadOnOneCore();
  EXPECT_TRUE(survivesRoundTrip(4 * mebibyte, 0, 3));
}

TEST(LargeCopy, UsesTheCoresOfTheProcessAndNotOfItsCaller) {
  REQUIRE_SIMULATOR();
  if (coreCount() == 1)
    GTEST_SKIP() << "needs two cores";
  std::thread([] {
    keepThreadOnOneCore();
    EXPECT_TRUE(survivesRoundTrip(4 * mebibyte, 0, 3));
    int others = 0;
    for (const auto &task :
         std::filesystem::directory_iterator("/proc/self/task"))
      if (pid_t id = std::stoi(task.path().filename());
          id != gettid() && id != getpid()) {
        ++others;
        EXPECT_EQ(coreCount(id), coreCount(getpid()));
      }
    EXPECT_GT(others, 0);
  }).join();
}

TEST(LargeCopy, IsLeftToTheDriverIfNothingCanBePinned) {
  REQUIRE_SIMULATOR();
  simulator()->failCall("cuMemHostAlloc", 1, CUDA_ERROR_OUT_OF_MEMORY);
  EXPECT_TRUE(survivesRoundTrip(4 * mebibyte, 0, 4));
}

TEST(LargeCopy, AReductionGetsTheMemoryOfAnEarlierTemporary) {
  REQUIRE_SIMULATOR();
  setenv("MGPU_SIM_MEMORY", "80M", /*overwrite=*/1);
  constexpr int64_t count = 8 * mebibyte;
  MgpuStream stream = mgpuStreamCreate();
  Words host(count);
  Descriptors to(deviceWords(count, stream), View::dense({count}));
  // The driver may say at any round that the last one is done.
  for (int round = 0; round < 5; ++round)
    mgpuMemRefReduce(1, to, 1, Descriptors(host.data(), View::dense({count})),
                     MGPU_TYPE_I32, MGPU_REDUCE_ADD, stream);
  EXPECT_EQ(simulator()->calls("cuLaunchKernel"), 5u);
}

TEST(LargeCopy, AFailureHalfWayIsReportedAndSpoilsNoLaterCopy) {
  REQUIRE_SIMULATOR();
  if (coreCount() == 1)
    GTEST_SKIP() << "needs two cores";
  MgpuStream stream = mgpuStreamCreate();
  uint8_t *block = allocate(8 * mebibyte, stream);
  Bytes source(8 * mebibyte);
  for (const char *call :
       {"cuMemcpyAsync", "cuEventRecord", "cuEventSynchronize"}) {
    simulator()->failCall(call, 3, CUDA_ERROR_UNKNOWN);
    expectError(
        [&] { mgpuMemcpy(block, source.data(), source.size(), stream); },
        MGPU_ERROR_DRIVER, {(onHip() ? "hip" : "cu") + std::string(call + 2)});
    EXPECT_TRUE(survivesRoundTrip(source.size(), 0, 5));
  }
}

} // namespace
