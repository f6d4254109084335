// Seeded random programs give the bytes of a plain model, with strict waits and
// with deferred ones.

#include "Support/RuntimeFixture.h"
#include "Support/View.h"

#include <thread>

using namespace mgpu::test;

namespace {

constexpr uint32_t arrayWords = 8;
constexpr size_t arrayBytes = arrayWords * sizeof(uint32_t);

struct Array {
  uint32_t *data;
  Words model = Words(arrayWords);
};

/// Any one thread may run it at a time. Each task ends with a wait.
class ModelledProgram {
public:
  explicit ModelledProgram(uint64_t seed) : random(seed) {
    for (Array &array : arrays) {
      array.data = deviceWords(arrayWords);
      mgpuMemset32(array.data, 0, arrayWords, nullptr);
    }
    mgpuStreamSynchronize(nullptr);
  }

  void runTasks(int count) {
    for (int i = 0; i < count; ++i) {
      switch (random.upTo(7)) {
      case 0:
        loop();
        break;
      case 1:
        throughHost();
        break;
      case 2:
        check(anyArray());
        break;
      default:
        chain();
      }
    }
  }

  void checkAll() { std::ranges::for_each(arrays, check); }

private:
  struct Operation {
    int64_t kind;
    Array *to, *from;
    uint32_t value;
  };

  static void check(const Array &array) {
    MgpuStream stream = mgpuStreamCreate();
    EXPECT_EQ(download(array.data, arrayWords, stream), array.model);
    mgpuStreamDestroy(stream);
  }

  Array &anyArray() { return arrays[random.upTo(arrays.size() - 1)]; }

  /// The first three kinds are kernels.
  Operation anyOperation(int64_t lastKind) {
    return {random.upTo(lastKind), &anyArray(), &anyArray(),
            uint32_t(random())};
  }

  static void queue(const Operation &operation, MgpuStream stream) {
    auto [kind, to, from, value] = operation;
    if (kind <= 1) {
      launch(stream, kernel("add"), to->data, value, arrayWords);
      for (uint32_t &word : to->model)
        word += value;
    } else if (kind == 2) {
      // Shifted, so that earlier mistakes are not all overwritten.
      launch(stream, kernel("copy"), to->data + 1, from->data + 4, 3u);
      std::copy_n(from->model.begin() + 4, 3, to->model.begin() + 1);
    } else if (kind == 3) {
      mgpuMemset32(to->data + value % arrayWords, value, 1, stream);
      to->model[value % arrayWords] = value;
    } else if (kind == 4) {
      mgpuMemcpy(to->data + value % arrayWords, &value, sizeof value, stream);
      to->model[value % arrayWords] = value;
    } else {
      uint32_t *temporary = deviceWords(1, stream);
      mgpuMemcpy(temporary, from->data, 4, stream);
      mgpuMemcpy(to->data + 5, temporary, 4, stream);
      mgpuMemFree(temporary, stream);
      to->model[5] = from->model[0];
    }
  }

  void finish(MgpuStream stream) {
    if (random.oneIn(3)) {
      MgpuEvent event = mgpuEventCreate();
      mgpuEventRecord(event, stream);
      mgpuEventSynchronize(event);
      mgpuEventDestroy(event);
    } else {
      mgpuStreamSynchronize(stream);
    }
    mgpuStreamDestroy(stream);
  }

  /// Operations on one stream after another, some of which are leaked.
  void chain() {
    MgpuStream stream = random.oneIn(10) ? nullptr : mgpuStreamCreate();
    for (int64_t left = 1 + random.upTo(4); left != 0; --left) {
      queue(anyOperation(5), stream);
      if (!random.oneIn(3))
        continue;
      MgpuStream next = mgpuStreamCreateWithPriority(-random.oneIn(4));
      mgpuStreamWaitEvent(next, stream);
      if (!random.oneIn(8))
        mgpuStreamDestroy(stream);
      stream = next;
    }
    finish(stream);
  }

  /// Synchronous launches that repeat, and now and then change or are cut by
  /// other work.
  void loop() {
    std::vector<Operation> body(1 + random.upTo(4));
    std::ranges::generate(body, [&] { return anyOperation(2); });
    for (int64_t i = random.upTo(500); i != 0; --i) {
      if (random.oneIn(300))
        body[0] = anyOperation(2);
      if (random.oneIn(300))
        chain();
      MgpuStream stream = mgpuStreamCreate();
      queue(body[i % body.size()], stream);
      mgpuStreamSynchronize(stream);
      mgpuStreamDestroy(stream);
    }
  }

  /// The host reads and changes an array in memory that it can see.
  void throughHost() {
    Array &array = anyArray();
    Words registered(arrayWords);
    int64_t kind = random.upTo(2);
    uint32_t *seen = kind == 0 ? sharedWords(arrayWords)
                     : kind == 1
                         ? static_cast<uint32_t *>(mgpuMemAllocHost(arrayBytes))
                         : registered.data();
    if (kind == 2)
      mgpuMemHostRegister(seen, arrayBytes);
    run(kernel("copy"), seen, array.data, arrayWords);
    EXPECT_EQ(Words(seen, seen + arrayWords), array.model);
    seen[0] = array.model[0] = random();
    MgpuStream stream = mgpuStreamCreate();
    mgpuMemcpy(array.data, seen, arrayBytes, stream);
    finish(stream);
    seen[0] = 0;
    if (kind == 2)
      mgpuMemHostUnregister(seen);
    else
      mgpuMemFree(seen, nullptr);
  }

  Random random;
  std::array<Array, 4> arrays;
};

class BothModes : public testing::TestWithParam<std::tuple<const char *, int>> {
};

TEST_P(BothModes, MatchTheModel) {
  auto [mode, seed] = GetParam();
  setenv("MGPU_SYNC", mode, /*overwrite=*/1);
  std::array programs = {ModelledProgram(3 * seed),
                         ModelledProgram(3 * seed + 1),
                         ModelledProgram(3 * seed + 2)};
  for (int round = 0; round < 2; ++round) {
    // Each is handed from thread to thread, and then all run at once.
    for (ModelledProgram &program : programs) {
      program.runTasks(20);
      std::jthread([&] { program.runTasks(20); }).join();
    }
    std::vector<std::jthread> threads;
    threads.reserve(programs.size());
    for (ModelledProgram &program : programs)
      threads.emplace_back([&] { program.runTasks(15); });
  }
  for (ModelledProgram &program : programs)
    program.checkAll();
}

INSTANTIATE_TEST_SUITE_P(, BothModes,
                         testing::Combine(testing::Values("strict", "deferred"),
                                          testing::Range(1, 4)));

} // namespace
