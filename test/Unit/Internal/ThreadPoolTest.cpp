#include "Support/ThreadPool.h"

#include <filesystem>
#include <gtest/gtest.h>

using namespace mgpu;

namespace {

/// Never destroyed, since its threads stay.
struct Rig {
  ThreadPool pool{/*maxCores=*/2};
  Fault fault;
  TaskQueue queue{fault};

  auto stamp() {
    auto time = std::make_shared<std::chrono::steady_clock::time_point>();
    pool.submit(queue, {.finishedAt = time});
    return time;
  }
  void finish() { pool.await(pool.mark(queue)); }
};

auto threadsOfProcess() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"),
                       {});
}

TEST(EngineStamps, WakeThePoolForTheWorkThatFollows) {
  static Rig *rig = new Rig;
  auto threads = threadsOfProcess();
  auto before = std::chrono::steady_clock::now();
  auto time = rig->stamp();
  EXPECT_GT(threadsOfProcess(), threads);
  rig->finish();
  EXPECT_GE(*time, before);
}

TEST(EngineStamps, WaitBehindALongBacklog) {
  static Rig *rig = new Rig;
  constexpr uint64_t limit = 4096;
  std::atomic<uint64_t> submitted = 0;
  auto holdUntilFull = [&](Chunks &chunks) {
    if (uint64_t begin = 0, end = 0; !chunks.claim(begin, end))
      return;
    do
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    while (submitted < limit - 1);
  };
  rig->pool.submit(rig->queue, {.chunkCount = 1, .run = holdUntilFull});
  uint64_t longest = 0;
  for (; submitted < 3 * limit; ++submitted) {
    rig->stamp();
    longest = std::max(longest, rig->queue.queued - rig->queue.completed);
  }
  rig->finish();
  EXPECT_EQ(longest, limit);
}

} // namespace
