// Many threads in the runtime at once. Results are checked here, and races are
// left to ThreadSanitizer.

#include "Support/RuntimeFixture.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <barrier>
#include <latch>
#include <mutex>
#include <set>
#include <thread>

using namespace mgpu::test;

namespace {

constexpr uint32_t threadCount = 8;
constexpr uint32_t count = 16;

/// Calls `body` with each thread's number, all starting together.
template <typename Body>
void onAllThreads(Body body) {
  std::latch start(threadCount);
  std::vector<std::jthread> threads;
  threads.reserve(threadCount);
  for (uint32_t id = 0; id < threadCount; ++id)
    threads.emplace_back([&, id] {
      start.arrive_and_wait();
      body(id);
    });
}

// Each of these is a small program that checks its own result.

void launchSynchronously(uint32_t value) {
  uint32_t *data = deviceWords(count);
  run(kernel("fill"), data, value, count);
  EXPECT_EQ(download(data, count, nullptr), Words(count, value));
  mgpuMemFree(data, nullptr);
}

void pipeline(uint32_t value) {
  MgpuStream first = mgpuStreamCreate(), second = mgpuStreamCreate();
  MgpuEvent event = mgpuEventCreate();
  uint32_t *data = deviceWords(count, first);
  mgpuMemcpy(data, Words(count, value).data(), count * 4, first);
  launch(first, kernel("add"), data, 1u, count);
  mgpuEventRecord(event, first);
  mgpuStreamDestroy(first);
  mgpuStreamWaitEvent(second, event);
  launch(second, kernel("add"), data, 2u, count);
  mgpuEventRecord(event, second);
  mgpuEventSynchronize(event);
  mgpuEventDestroy(event);
  EXPECT_EQ(download(data, count, nullptr), Words(count, value + 3));
  // Whoever gets the block next must not see this.
  launch(second, kernel("fill"), data, 0u, count);
  mgpuMemFree(data, second);
  mgpuStreamDestroy(second);
}

void fillEachWidth(uint32_t value) {
  MgpuStream stream = mgpuStreamCreate();
  uint32_t *data = deviceWords(3, stream);
  mgpuMemset32(data, value, 3, stream);
  mgpuMemset16(data + 1, 0x1234, 2, stream);
  mgpuMemset8(data + 2, 0x56, 4, stream);
  mgpuDeviceSynchronize();
  EXPECT_EQ(download(data, 3, nullptr), (Words{value, 0x12341234, 0x56565656}));
  mgpuMemFree(data, stream);
  mgpuStreamDestroy(stream);
}

void loadAroundLaunch(uint32_t value) {
  uint32_t answer = value % 5, *data = deviceWords(2);
  const bool hasPtx = !onCpu() && !onHip();
  MgpuModule plain = !hasPtx ? loadStateless()
                             : mgpuModuleLoadJIT(answerPtx(answer).c_str(), 2);
  MgpuModule stateful =
      !hasPtx ? loadBump() : mgpuModuleLoad(&bumpModule().ptx.front(), 0);
  MgpuStream stream = mgpuStreamCreate();
  if (!hasPtx)
    launch(stream, mgpuModuleGetFunction(plain, "fill"), data, answer, 1u);
  else
    launch(stream, mgpuModuleGetFunction(plain, "answer"), data);
  launch(stream, mgpuModuleGetFunction(stateful, "bump"), data + 1);
  mgpuModuleUnload(plain);
  mgpuModuleUnload(stateful);
  EXPECT_EQ(download(data, 2, stream), (Words{answer, 42}));
  mgpuStreamDestroy(stream);
  mgpuMemFree(data, nullptr);
}

void useManagedMemory(uint32_t value) {
  uint32_t *data = sharedWords(count);
  std::fill_n(data, count, value);
  run(kernel("add"), data, 1u, count);
  EXPECT_EQ(Words(data, data + count), Words(count, value + 1));
  mgpuMemFree(data, nullptr);
}

void useRegisteredMemory(uint32_t value) {
  // One page for all, so that each registration has neighbours.
  alignas(4096) static uint32_t page[threadCount][count];
  uint32_t *data = page[value % threadCount];
  std::fill_n(data, count, value);
  mgpuMemHostRegister(data, sizeof page[0]);
  MgpuStream stream = mgpuStreamCreate();
  launch(stream, kernel("add"), data, 1u, count);
  mgpuStreamDestroy(stream);
  mgpuMemHostUnregister(data);
  EXPECT_EQ(Words(data, data + count), Words(count, value + 1));
}

void encodeTensorMap(uint32_t) {
  if (onCpu() || onHip())
    return;
  struct {
    MgpuMemRef head;
    int64_t sizes[2] = {16, 16}, strides[2] = {16, 1};
  } memref;
  uint32_t *data = deviceWords(256);
  memref.head = {data, data, 0};
  auto encode = [&] {
    constexpr int64_t box[] = {8, 8}, float32 = 7;
    return mgpuTensorMapEncodeTiledMemref(2, &memref.head, float32, 0, 0, 0, 0,
                                          box);
  };
  void *map = encode();
  EXPECT_NE(map, nullptr);
  EXPECT_EQ(encode(), map);
  mgpuMemFree(data, nullptr);
}

/// Needs an error handler.
void failAndCarryOn(uint32_t value) {
  EXPECT_EQ(mgpuTakeLastError(), nullptr);
  std::string name = "missing_" + std::to_string(value);
  EXPECT_EQ(kernel(name.c_str()), nullptr);
  const MgpuError *error = mgpuTakeLastError();
  ASSERT_NE(error, nullptr);
  EXPECT_THAT(error->message, testing::HasSubstr(name));
}

/// Runs every program on every thread, each thread starting at another one.
/// These are also the first calls of the process.
void runEverything(int devices) {
  constexpr std::array programs = {launchSynchronously, pipeline,
                                   fillEachWidth,       loadAroundLaunch,
                                   useManagedMemory,    useRegisteredMemory,
                                   encodeTensorMap,     failAndCarryOn};
  constexpr uint32_t rounds = 10;
  std::atomic<uint32_t> errors = 0;
  mgpuSetErrorHandler(
      [](const MgpuError *, void *counter) {
        ++*static_cast<std::atomic<uint32_t> *>(counter);
      },
      &errors);
  onAllThreads([&](uint32_t id) {
    mgpuSetDefaultDevice(id % devices);
    for (uint32_t i = 0; i < rounds * programs.size(); ++i)
      programs[(i + id) % programs.size()](i * threadCount + id);
  });
  mgpuSetErrorHandler(nullptr, nullptr);
  EXPECT_EQ(errors, rounds * threadCount);
}

TEST(ManyThreads, MakeEveryKindOfCallAtOnce) { runEverything(/*devices=*/1); }

TEST(ManyThreads, MakeEveryKindOfCallOnTwoDevices) {
  REQUIRE_TWO_DEVICES();
  runEverything(/*devices=*/2);
}

TEST(ManyThreads, ReuseBlocksThatOthersFreedBehindRunningWork) {
  onAllThreads([](uint32_t id) {
    for (uint32_t i = 0; i < 100; ++i)
      pipeline(i * threadCount + id);
  });
}

TEST(ManyThreads, RunBehindEachOthersFrees) {
  constexpr uint32_t rounds = 64;
  uint32_t *data = deviceWords(threadCount);
  run(kernel("fill"), data, 0u, threadCount);
  std::barrier turn(threadCount);
  onAllThreads([&](uint32_t id) {
    MgpuStream stream = mgpuStreamCreate();
    // Words pass from thread to thread, and only the frees order their users.
    for (uint32_t round = 0; round < rounds; ++round) {
      uint32_t *word = data + (id + round) % threadCount;
      uint32_t *scratch = deviceWords(1, stream);
      launch(stream, kernel("copy"), scratch, word, 1u);
      launch(stream, kernel("add"), scratch, 1u, 1u);
      launch(stream, kernel("copy"), word, scratch, 1u);
      mgpuMemFree(scratch, stream);
      turn.arrive_and_wait();
    }
  });
  EXPECT_EQ(download(data, threadCount, nullptr), Words(threadCount, rounds));
}

TEST(ManyThreads, QueueOnOneStream) {
  constexpr uint32_t rounds = 200;
  MgpuStream stream = mgpuStreamCreate();
  uint32_t *sum = deviceWords(1, stream);
  mgpuMemset32(sum, 0, 1, stream);
  onAllThreads([&](uint32_t) {
    for (uint32_t round = 0; round < rounds; ++round) {
      launch(stream, kernel("add"), sum, 1u, 1u);
      if (round % 16 == 0)
        mgpuStreamSynchronize(stream);
    }
    mgpuMemFree(deviceWords(1, stream), stream);
  });
  EXPECT_EQ(download(sum, 1, mgpuStreamCreate()), Words{rounds * threadCount});
}

TEST(ManyThreads, NeverHoldTheSameHandle) {
  std::mutex mutex;
  std::set<void *> held;
  onAllThreads([&](uint32_t) {
    for (int round = 0; round < 300; ++round) {
      void *stream = mgpuStreamCreate(), *event = mgpuEventCreate();
      std::unique_lock lock(mutex);
      EXPECT_TRUE(held.insert(stream).second);
      EXPECT_TRUE(held.insert(event).second);
      lock.unlock();
      mgpuEventRecord(event, stream);
      mgpuStreamSynchronize(stream);
      lock.lock();
      held.erase(stream);
      held.erase(event);
      lock.unlock();
      mgpuEventDestroy(event);
      mgpuStreamDestroy(stream);
    }
  });
}

TEST(ManyThreads, ShareStreamsOnceVeryManyAreHeld) {
  onAllThreads([](uint32_t id) {
    for (uint32_t i = 0; i < 40; ++i) {
      // Never destroyed, as in a program that joins streams.
      for (int leaked = 0; leaked < 5; ++leaked)
        mgpuStreamCreate();
      pipeline(i * threadCount + id);
    }
  });
}

} // namespace
