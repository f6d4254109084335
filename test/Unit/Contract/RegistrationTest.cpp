// Host memory that is registered so that kernels can use it.

#include "Unit/Contract/MemoryHelpers.h"

#include <algorithm>
#include <atomic>
#include <latch>
#include <numeric>
#include <random>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <thread>
#include <unistd.h>

using namespace mgpu::test;
using namespace mgpu::test::memory;

namespace {

class Registration : public testing::Test {
protected:
  static constexpr size_t pageWords = page / 4, total = 4 * pageWords;

  /// Zeroed pages, which replace any that are at that address.
  static uint32_t *mapPages(void *at = nullptr) {
    return static_cast<uint32_t *>(
        mmap(at, total * 4, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | (at ? MAP_FIXED : 0), -1, 0));
  }

  // All of these count in words.

  void add(size_t begin, size_t count) {
    mgpuMemHostRegister(words + begin, count * 4);
  }
  void remove(size_t begin) { mgpuMemHostUnregister(words + begin); }

  /// Checks that a kernel reads and writes the pages that the host sees.
  void expectUsable(size_t begin, uint32_t count) {
    uint32_t *data = words + begin;
    ASSERT_TRUE(onCpu() || (driverKnows(data) && driverKnows(data + count - 1)))
        << count << " words at " << begin;
    std::fill_n(data, count, ++tag);
    run(kernel("add"), data, 1000u, count);
    EXPECT_EQ(Words(data, data + count), Words(count, tag + 1000));
  }

  void expectPinned(size_t count) {
    if (simulator()) {
      EXPECT_EQ(pinnedBytes(), count * 4);
    }
    for (size_t at = 0; !onCpu() && count == 0 && at < total; at += 8)
      ASSERT_FALSE(driverKnows(words + at)) << at;
  }

  uint32_t *words = mapPages();
  MgpuStream stream = mgpuStreamCreate();
  uint32_t tag = 0;
};

struct Descriptor {
  MgpuMemRef head;
  /// Sizes, then strides.
  std::array<int64_t, 4> shape;
};

} // namespace

TEST_F(Registration, PinsExactlyTheBytesGivenAndKernelsUseTheHostPointer) {
  add(3, pageWords + 2);
  expectPinned(pageWords + 2);
  expectUsable(3, pageWords + 2);
  remove(3);
  expectPinned(0);
}

TEST_F(Registration, ARepeatedRangeStaysUntilItsLastUnregister) {
  for (int i = 0; i < 3; ++i)
    add(8, 16);
  for (int i = 0; i < 3; ++i) {
    expectUsable(8, 16);
    remove(8);
  }
  expectPinned(0);
}

TEST_F(Registration, EitherOfTwoRangesOutlivesTheOther) {
  using Range = std::pair<size_t, size_t>;
  const Range base{100, 50};
  // On the same page, touching, overlapping, inside, and around over pages.
  for (Range other :
       {Range{200, 9}, {150, 9}, {120, 60}, {110, 9}, {9, 3000}}) {
    for (auto [first, second] : {std::pair{base, other}, {other, base}}) {
      for (auto [gone, kept] : {std::pair{first, second}, {second, first}}) {
        add(first.first, first.second);
        add(second.first, second.second);
        expectUsable(gone.first, gone.second);
        remove(gone.first);
        expectUsable(kept.first, kept.second);
        expectPinned(kept.second);
        remove(kept.first);
        expectPinned(0);
      }
    }
  }
}

TEST_F(Registration, UnregisterEndsTheLatestRangeThatStartsThere) {
  for (Words counts : {Words{10, 2000}, {2000, 10}, {2000, 10, 2000}}) {
    for (size_t count : counts)
      add(4, count);
    for (; !counts.empty(); counts.pop_back()) {
      expectUsable(4, std::ranges::max(counts));
      expectPinned(std::ranges::max(counts));
      remove(4);
    }
    expectPinned(0);
  }
}

TEST_F(Registration, AnAddressThatReturnsOnNewPagesIsPinnedAfresh) {
  // The same size, a smaller one, a larger one, and a neighbour on the page.
  for (auto [begin, count] :
       {std::pair{4, 100}, {4, 100}, {4, 20}, {4, 2000}, {0, 2}}) {
    ASSERT_EQ(mapPages(words), words);
    uint64_t pins = simulator() ? simulator()->calls("cuMemHostRegister") : 0;
    add(begin, count);
    expectUsable(begin, count);
    // The simulator has no pages of its own that could go stale.
    if (simulator()) {
      EXPECT_GT(simulator()->calls("cuMemHostRegister"), pins);
    }
  }
}

TEST_F(Registration, ANeighbourOnThePageIsLeftPinnedAndNothingWaits) {
  MgpuFunction waitFor = kernel("wait_for");
  add(0, 16);
  launch(stream, waitFor, words);
  add(32, 16);
  expectUsable(32, 16);
  std::atomic_ref(*words).store(1);
  mgpuStreamSynchronize(stream);
  remove(32);
  if (simulator()) {
    EXPECT_EQ(simulator()->calls("cuMemHostRegister"), 2u);
  }
}

TEST_F(Registration, PastTheLimitOnLockedMemoryANeighbourStillCausesNoWait) {
  // Root has no such limit.
  const uid_t user = geteuid();
  if (user == 0) {
    ASSERT_EQ(seteuid(65534), 0);
  }
  rlimit none = {0, 0};
  ASSERT_EQ(setrlimit(RLIMIT_MEMLOCK, &none), 0);
  MgpuFunction waitFor = kernel("wait_for");
  add(0, 16);
  launch(stream, waitFor, words);
  add(32, 16);
  std::atomic_ref(*words).store(1);
  expectUsable(32, 16);
  ASSERT_EQ(seteuid(user), 0);
  // Or else a leak checker could not attach to the process.
  prctl(PR_SET_DUMPABLE, 1);
}

TEST_F(Registration, PinningAfreshLetsInTheWorkThatAKernelWaitsFor) {
  MgpuStream first = mgpuStreamCreate(), second = mgpuStreamCreate();
  MgpuFunction waitFor = kernel("wait_for");
  uint32_t *gates = mapPages();
  mgpuMemHostRegister(gates, 8);
  add(0, 16);
  launch(first, waitFor, gates);
  std::jthread again([&] { add(0, 16); });
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  launch(second, waitFor, gates + 1);
  std::atomic_ref(*gates).store(1);
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  mgpuMemset32(gates + 1, 1, 1, stream);
  again.join();
  expectUsable(0, 16);
}

// The driver keeps a page's old mapping for as long as any range on it lives.
TEST_F(Registration, ANeighbourIsPinnedAfreshOnceItsPageHasBeenReplaced) {
  add(0, 16);
  ASSERT_EQ(mapPages(words), words);
  add(32, 16);
  expectUsable(32, 16);
  if (simulator()) {
    EXPECT_EQ(simulator()->calls("cuMemHostUnregister"), 1u);
  }
}

TEST_F(Registration, IsNotStarvedByThreadsThatLoopOnDownloads) {
  constexpr int mostRounds = 2000;
  MgpuFunction delay = kernel("delay");
  std::atomic<bool> done = false;
  std::latch started(3);
  auto loop = [&, block = deviceWords(1)] {
    MgpuStream own = mgpuStreamCreate();
    started.count_down();
    for (int round = 0; round < mostRounds && !done; ++round) {
      launch(own, delay, 2'000u);
      download(block, 1, own);
    }
    EXPECT_TRUE(done);
  };
  std::jthread threads[] = {std::jthread(loop), std::jthread(loop),
                            std::jthread(loop)};
  started.wait();
  for (int i = 0; i < 10; ++i) {
    add(0, 16);
    remove(0);
  }
  done = true;
}

TEST_F(Registration, DoesNotWaitForAnotherThreadsDownload) {
  uint32_t *gate = words + pageWords, *block = deviceWords(1);
  MgpuFunction waitFor = kernel("wait_for");
  add(pageWords, 1);
  launch(stream, waitFor, gate);
  std::jthread downloader([&] { download(block, 1, stream); });
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  add(0, 16);
  expectUsable(0, 16);
  std::atomic_ref(*gate).store(1);
}

TEST_F(Registration, AnOldRangeWhosePagesAreGoneDoesNotStopANewOne) {
  add(4, 3 * pageWords);
  ASSERT_EQ(mprotect(words + pageWords, 3 * page, PROT_NONE), 0);
  add(4, 100);
  expectUsable(4, 100);
}

TEST_F(Registration, ReadOnlyPagesCanBeReadByKernelsAndCopies) {
  std::iota(words, words + 64, 1);
  ASSERT_EQ(mprotect(words, page, PROT_READ), 0);
  add(1, 40);
  add(20, 44);
  uint32_t *block = deviceWords(63);
  // HIP cannot pin them.
  if (onHip())
    mgpuMemcpy(block, words + 1, 40 * sizeof(uint32_t), stream);
  else
    run(kernel("copy"), block, words + 1, 40u);
  mgpuMemcpy(block + 40, words + 41, 23 * sizeof(uint32_t), stream);
  EXPECT_EQ(download(block, 63, stream), Words(words + 1, words + 64));
  remove(1);
  remove(20);
  expectPinned(0);
}

TEST_F(Registration, EmptyRangesAreHarmless) {
  mgpuMemHostRegister(nullptr, 0);
  mgpuMemHostUnregister(nullptr);
  add(8, 0);
  expectPinned(0);
  add(8, 16);
  add(8, 0);
  remove(8);
  expectUsable(8, 16);
  remove(8);
  remove(8);
  expectPinned(0);
}

TEST_F(Registration, MemoryThatKernelsCanAlreadyUseIsLeftAsItIs) {
  for (void *data :
       {foreignPinned(page), static_cast<void *>(sharedWords(64))}) {
    mgpuMemHostRegister(data, 256);
    mgpuMemHostUnregister(data);
    run(kernel("fill"), data, 5u, 64u);
    EXPECT_EQ(download(data, 64, stream), Words(64, 5));
  }
}

TEST_F(Registration, EveryUnregisterWaitsForQueuedWork) {
  add(0, 64);
  add(0, 64);
  for (uint32_t value : {1, 2}) {
    fillLate(stream, words, value, 64);
    remove(0);
    EXPECT_EQ(Words(words, words + 64), Words(64, value));
  }
  // The memory is now the program's to give to someone else.
  if (onCpu())
    return;
  enterContext();
  EXPECT_CUDA(DRIVER(cuMemHostRegister)(words, 256, 0));
}

TEST_F(Registration, PinningAfreshDoesNotDisturbRunningWork) {
  add(0, 64);
  for (uint32_t begin : {0, 32, 200}) {
    fillLate(stream, words, begin + 1, 64);
    add(begin, 64);
    mgpuStreamSynchronize(stream);
    EXPECT_EQ(Words(words, words + 64), Words(64, begin + 1));
  }
}

TEST_F(Registration, CopiesAndFillsMayCrossTheEdgesOfRanges) {
  add(10, 10);
  add(20, 10);
  add(40, 10);
  uint32_t *block = deviceWords(64);
  // Out of a range, into one, from one to the next, and over all of them.
  for (auto [begin, count] : {std::pair{45, 10}, {5, 10}, {15, 10}, {0, 64}}) {
    uint32_t *data = words + begin;
    std::iota(data, data + count, 100 * ++tag);
    Words expected(data, data + count);
    mgpuMemcpy(block, data, count * 4, stream);
    mgpuMemset32(data, 7, count, stream);
    EXPECT_EQ(download(data, count, stream), Words(count, 7));
    mgpuMemcpy(data, block, count * 4, stream);
    mgpuStreamSynchronize(stream);
    EXPECT_EQ(Words(data, data + count), expected);
  }
}

TEST_F(Registration, APartlyRegisteredBufferIsCopiedAsAPageableOne) {
  add(32, 32);
  uint32_t *block = deviceWords(64);
  fillLate(stream, block, 1, 64);
  mgpuMemcpy(words, block, 256, stream);
  EXPECT_EQ(Words(words, words + 64), Words(64, 1));

  fillLate(stream, block, 2, 64);
  mgpuMemcpy(block, words, 256, stream);
  std::fill_n(words, 64, 3);
  EXPECT_EQ(download(block, 64, stream), Words(64, 1));
}

TEST_F(Registration, BadRangesAreRefusedAndLeaveGoodOnesInPlace) {
  add(8, 16);
  ASSERT_EQ(mprotect(words + pageWords, page, PROT_NONE), 0);
  auto expectRefused = [](auto call, const char *cause) {
    expectError(call, MGPU_ERROR_INVALID_ARGUMENT, {cause});
  };
  expectRefused([&] { mgpuMemHostRegister(nullptr, 4); }, "null");
  expectRefused([&] { mgpuMemHostRegister(words, UINT64_MAX); }, "do not fit");
  expectRefused([&] { add(8, 2 * pageWords); }, "not mapped");
  expectRefused([&] { remove(9); }, "no registered range");
  expectUsable(8, 16);
  remove(8);
  expectRefused([&] { remove(8); }, "no registered range");
  expectPinned(0);
}

TEST_F(Registration, AMemRefIsPinnedFromItsLowestElementToItsHighest) {
  struct Case {
    const char *name;
    int64_t rank, elementBytes, offset;
    std::array<int64_t, 4> shape;
    size_t begin, count;
  };
  for (const Case &c : {Case{"rank 0", 0, 4, 5, {}, 5, 1},
                        {"dense", 2, 4, 0, {3, 4, 4, 1}, 0, 12},
                        {"wide elements", 1, 8, 3, {5, 1}, 6, 10},
                        {"subview", 2, 4, 7, {3, 2, 1000, 2}, 7, 2003},
                        {"transposed", 2, 4, 0, {4, 3, 1, 4}, 0, 12},
                        {"reversed", 1, 4, 20, {5, -2}, 12, 9},
                        {"broadcast", 2, 4, 0, {9, 4, 0, 1}, 0, 4},
                        {"empty", 2, 4, 2, {3, 0, 4, 1}, 0, 0}}) {
    SCOPED_TRACE(c.name);
    Descriptor memref{{/*allocated=*/nullptr, words, c.offset}, c.shape};
    mgpuMemHostRegisterMemRef(c.rank, &memref.head, c.elementBytes);
    expectPinned(c.count);
    if (c.count != 0)
      expectUsable(c.begin, c.count);
    mgpuMemHostUnregisterMemRef(c.rank, &memref.head, c.elementBytes);
    expectPinned(0);
  }
}

TEST_F(Registration, AMemRefEndsItsOwnRangeAndNotTheLatest) {
  Descriptor whole{{words, words, 0}, {100, 1}}, row{whole.head, {10, 1}},
      empty{whole.head, {0, 1}};
  for (Descriptor *memref : {&row, &empty, &whole})
    mgpuMemHostRegisterMemRef(1, &memref->head, 4);
  for (Descriptor *memref : {&empty, &row})
    mgpuMemHostUnregisterMemRef(1, &memref->head, 4);
  expectUsable(0, 100);
  mgpuMemHostUnregisterMemRef(1, &whole.head, 4);
  expectPinned(0);
}

TEST_F(Registration, ABadMemRefIsRefused) {
  Descriptor negative{{words, words, 0}, {-3, 1}};
  for (auto call : {mgpuMemHostRegisterMemRef, mgpuMemHostUnregisterMemRef}) {
    expectError([&] { call(1, nullptr, 4); }, MGPU_ERROR_INVALID_ARGUMENT,
                {"null"});
    expectError([&] { call(1, &negative.head, 4); },
                MGPU_ERROR_INVALID_ARGUMENT, {"negative size", "-3"});
  }
}

TEST_F(Registration, CopiesGoOnWhileAnotherThreadRegistersPartOfTheSource) {
  uint32_t *block = deviceWords(total);
  std::iota(words, words + total, 1);
  std::jthread registrar([&](const std::stop_token &stop) {
    // Each time it wakes, it may interrupt a copy.
    for (bool adding = true; !stop.stop_requested(); adding = !adding) {
      adding ? add(0, pageWords) : remove(0);
      std::this_thread::sleep_for(std::chrono::microseconds(20));
    }
  });
  for (int i = 0; i < 5000; ++i) {
    mgpuMemcpy(block, words, total * 4, stream);
    mgpuStreamSynchronize(stream);
  }
  EXPECT_EQ(download(block, total, stream), Words(words, words + total));
}

TEST_F(Registration, RandomRangesArePinnedAsAPlainCountSays) {
  uint32_t *block = deviceWords(total);
  for (unsigned seed : {1, 2, 3}) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    std::vector<std::pair<size_t, size_t>> live;
    std::vector<int> counts(total);
    // Coarse and off the pages' edges, so that ranges often meet and repeat.
    auto pick = [&] {
      return std::pair<size_t, size_t>{random() % 24 * 125, random() % 6 * 125};
    };
    for (int step = 0; (step < 150 || !live.empty()) && !HasFailure(); ++step) {
      bool adding = step < 150 && random() % 12 >= live.size();
      auto [begin, count] = adding ? pick() : live[random() % live.size()];
      Descriptor memref{{words, words + begin, 0},
                        {static_cast<int64_t>(count), 1}};
      if (adding) {
        mgpuMemHostRegisterMemRef(1, &memref.head, 4);
        live.emplace_back(begin, count);
      } else {
        mgpuMemHostUnregisterMemRef(1, &memref.head, 4);
        live.erase(std::ranges::find(live, std::pair{begin, count}));
      }
      for (size_t i = begin; i < begin + count; ++i)
        counts[i] += adding ? 1 : -1;

      expectPinned(total - std::ranges::count(counts, 0));
      for (auto [at, length] : live)
        if (length != 0 && random() % 4 == 0)
          expectUsable(at, length);
      std::tie(begin, count) = pick();
      std::iota(words + begin, words + begin + count, step);
      mgpuMemcpy(block, words + begin, count * 4, stream);
      EXPECT_EQ(download(block, count, stream),
                Words(words + begin, words + begin + count));
    }
  }
}
