// Random programs, each held to what it would do on LLVM's runtime ("stock"),
// where every function is the obvious call of the driver.
//
// The model knows which work stock orders behind which, and takes only steps
// that are free of races there, so each read has one right result. At times a
// kernel holds up a stream until the host opens its gate. Work that stock does
// not order behind that kernel must finish meanwhile, and calls that do not
// wait on stock must return. If not, the simulator reports an endless wait.
//
// Inside a batch the program keeps its promise: it looks at no result, and
// leaves the driver alone.

#include "Unit/Contract/OrderFixture.h"

#include <bitset>
#include <numeric>
#include <optional>
#include <random>

using namespace mgpu::test;

namespace model {
namespace {

constexpr size_t stepsOfProgram = 250;
/// A set of queued operations, each known by the step that queued it.
using Operations = std::bitset<stepsOfProgram>;

/// A stream or an event, and the work that it is behind.
struct Point {
  void *handle;
  bool isOutside;
  Operations behind;
};

struct Block {
  uint32_t *data;
  uint32_t count;
  /// Of every word, once the queued work has run.
  std::optional<uint32_t> value;
  Operations writes, uses;
};

/// The stateless module's kernels, for mgpu or for the driver.
struct Kernels {
  void *fill, *add, *copy, *waitFor;
};

class Program {
public:
  /// `slots` is a pinned word for each step.
  Program(uint64_t seed, Kernels inside, Kernels outside, uint32_t *slots)
      : random(seed), inside(inside), outside(outside), slots(slots) {
    std::fill_n(slots, stepsOfProgram, 0);
  }

  /// Returns how many results it compared.
  size_t run() {
    for (; step < stepsOfProgram && !testing::Test::HasFailure(); ++step) {
      takeStep();
      checkFinishedReads();
    }
    if (isInBatch)
      switchBatch();
    openGate();
    EXPECT_CUDA(DRIVER(cuCtxSynchronize)());
    finished.set();
    checkFinishedReads();
    for (const Block &block : blocks)
      mgpuMemFree(block.data, nullptr);
    while (!events.empty())
      destroyEvent();
    while (!streams.empty())
      destroyStream();
    return compared;
  }

  /// The steps so far, for the report of a failure.
  std::string log;

private:
  struct Step {
    const char *name;
    unsigned weight;
    void (Program::*take)();
  };

  void takeStep() {
    static constexpr Step steps[] = {
        {"create stream", 5, &Program::createStream},
        {"destroy stream", 4, &Program::destroyStream},
        {"allocate", 6, &Program::allocate},
        {"free", 3, &Program::release},
        {"write", 14, &Program::write},
        {"upload", 8, &Program::upload},
        {"read", 16, &Program::read},
        {"download", 4, &Program::readToHost},
        {"record", 7, &Program::record},
        {"destroy event", 2, &Program::destroyEvent},
        {"stream waits", 7, &Program::waitOnDevice},
        {"host waits", 8, &Program::waitOnHost},
        {"close gate", 5, &Program::closeGate},
        {"open gate", 1, &Program::openGate},
        {"begin or end a batch", 4, &Program::switchBatch}};
    if (streams.empty())
      return createStream();
    if (blocks.empty())
      return allocate();
    unsigned left = below(std::transform_reduce(
        std::begin(steps), std::end(steps), 0u, std::plus(),
        [](const Step &each) { return each.weight; }));
    const Step *chosen = steps;
    for (; left >= chosen->weight; ++chosen)
      left -= chosen->weight;
    log += "\n" + std::to_string(step) + ": " + chosen->name;
    (this->*chosen->take)();
  }

  void switchBatch() {
    isInBatch = !isInBatch;
    isInBatch ? mgpuBatchBegin() : mgpuBatchEnd();
  }

  void createStream() {
    if (streams.size() == 6)
      return;
    CUstream own = nullptr;
    if (!isInBatch && below(4) == 0) {
      EXPECT_CUDA(DRIVER(cuStreamCreate)(&own, CU_STREAM_NON_BLOCKING));
    }
    streams.push_back({own ? own : mgpuStreamCreate(), own != nullptr, {}});
  }

  void destroyStream() {
    if (isInBatch && std::ranges::any_of(streams, &Point::isOutside))
      return;
    Point stream = takeAny(streams);
    if (stream.isOutside)
      EXPECT_CUDA(DRIVER(cuStreamDestroy)(native(stream.handle)));
    else
      mgpuStreamDestroy(stream.handle);
  }

  void allocate() {
    if (blocks.size() == 8)
      return;
    uint32_t count = below(3) == 0 ? 3000 : 16;
    blocks.push_back(
        {deviceWords(count, any(streams).handle), count, {}, {}, {}});
  }

  /// cuMemFree waits for the whole device.
  void release() {
    openGate();
    mgpuMemFree(takeAny(blocks).data, any(streams).handle);
    finished = queued;
  }

  void write() {
    Point &stream = any(streams);
    Block &block = any(blocks);
    if (!queueUse(stream, block, /*writes=*/true))
      return;
    uint32_t number = newNumber();
    bool adds = block.value && below(2) == 0;
    block.value = adds ? *block.value + number : number;
    if (adds || below(2) == 0)
      queueKernel(stream, adds ? &Kernels::add : &Kernels::fill, block.data,
                  number, block.count);
    else if (goesOutside())
      EXPECT_CUDA(DRIVER(cuMemsetD32Async)(devicePointer(block.data), number,
                                           block.count, native(stream.handle)));
    else
      mgpuMemset32(block.data, number, block.count, stream.handle);
  }

  /// The source is free again on return, and the host does not wait.
  void upload() {
    Point &stream = any(streams);
    Block &block = any(blocks);
    if (!queueUse(stream, block, /*writes=*/true))
      return;
    uint32_t number = newNumber();
    block.value = number;
    Words source(block.count, number);
    mgpuMemcpy(block.data, source.data(), block.count * 4, stream.handle);
    std::ranges::fill(source, 0);
  }

  /// Copies a block's last word to the step's slot.
  void read() {
    Point &stream = any(streams);
    Block &block = any(blocks);
    std::optional<uint32_t> value = block.value;
    if (!value || !queueUse(stream, block, /*writes=*/false))
      return;
    queueKernel(stream, &Kernels::copy, slots + step,
                block.data + block.count - 1, 1u);
    reads.emplace_back(step, *value);
  }

  /// A copy to pageable memory waits for its stream.
  void readToHost() {
    Point &stream = any(streams);
    Block &block = any(blocks);
    std::optional<uint32_t> value = block.value;
    if (!value || isHeld(stream) || !queueUse(stream, block, /*writes=*/false))
      return;
    EXPECT_EQ(download(block.data, block.count, stream.handle),
              Words(block.count, *value));
    finished |= stream.behind;
    ++compared;
  }

  void record() {
    bool isNew = events.empty() || (events.size() < 6 && below(2) == 0);
    if (isNew) {
      CUevent own = nullptr;
      if (goesOutside()) {
        EXPECT_CUDA(DRIVER(cuEventCreate)(&own, CU_EVENT_DISABLE_TIMING));
      }
      events.push_back({own ? own : mgpuEventCreate(), own != nullptr, {}});
    }
    Point &event = isNew ? events.back() : any(events), &stream = any(streams);
    if (event.isOutside && !isInBatch)
      EXPECT_CUDA(DRIVER(cuEventRecord)(static_cast<CUevent>(event.handle),
                                        native(stream.handle)));
    else
      mgpuEventRecord(event.handle, stream.handle);
    event.behind = stream.behind;
  }

  void destroyEvent() {
    if (events.empty())
      return;
    Point event = takeAny(events);
    if (event.isOutside)
      EXPECT_CUDA(DRIVER(cuEventDestroy)(static_cast<CUevent>(event.handle)));
    else
      mgpuEventDestroy(event.handle);
  }

  void waitOnDevice() {
    if (events.empty())
      return;
    Point &event = any(events), &stream = any(streams);
    mgpuStreamWaitEvent(stream.handle, event.handle);
    stream.behind |= event.behind;
  }

  void waitOnHost() {
    bool forEvent = !events.empty() && below(3) == 0;
    Point &point = any(forEvent ? events : streams);
    if (isHeld(point))
      return;
    if (forEvent)
      mgpuEventSynchronize(point.handle);
    else
      mgpuStreamSynchronize(point.handle);
    finished |= point.behind;
  }

  void closeGate() {
    if (gate)
      return;
    Point &stream = any(streams);
    queueKernel(stream, &Kernels::waitFor, slots + step);
    stream.behind[step] = queued[step] = true;
    gate = step;
  }

  void openGate() {
    if (gate)
      std::atomic_ref(slots[*gate]).store(1);
    gate.reset();
  }

  bool isHeld(const Point &point) const { return gate && point.behind[*gate]; }

  /// Counts this step as a use of the block, unless that would be a race.
  bool queueUse(Point &stream, Block &block, bool writes) {
    const Operations &rivals = writes ? block.uses : block.writes;
    if ((rivals & ~(stream.behind | finished)).any()) {
      log += ", left out";
      return false;
    }
    stream.behind[step] = queued[step] = block.uses[step] = true;
    block.writes[step] = writes;
    return true;
  }

  template <typename... Arguments>
  void queueKernel(const Point &stream, void *Kernels::*which,
                   Arguments... arguments) {
    if (!goesOutside())
      return launch(stream.handle, static_cast<MgpuFunction>(inside.*which),
                    arguments...);
    void *params[] = {&arguments...};
    EXPECT_CUDA(DRIVER(cuLaunchKernel)(static_cast<CUfunction>(outside.*which),
                                       1, 1, 1, 1, 1, 1, 0,
                                       native(stream.handle), params, nullptr));
  }

  /// The host may look at a result as soon as stock would have waited for it.
  void checkFinishedReads() {
    if (isInBatch)
      return;
    compared += std::erase_if(reads, [&](const auto &each) {
      auto [slot, value] = each;
      if (!finished[slot])
        return false;
      EXPECT_EQ(slots[slot], value) << "the read of step " << slot;
      return true;
    });
  }

  size_t below(size_t limit) { return random() % limit; }
  uint32_t newNumber() { return 1 + below(1'000'000); }
  bool goesOutside() {
    bool does = !isInBatch && below(3) == 0;
    log += does ? ", by the driver" : "";
    return does;
  }

  static const void *nameOf(const Point &point) { return point.handle; }
  static const void *nameOf(const Block &block) { return block.data; }

  template <typename T>
  T &any(std::vector<T> &all) {
    T &chosen = all[below(all.size())];
    log += " " + testing::PrintToString(nameOf(chosen));
    return chosen;
  }
  template <typename T>
  T takeAny(std::vector<T> &all) {
    T taken = std::exchange(any(all), all.back());
    all.pop_back();
    return taken;
  }

  std::mt19937_64 random;
  Kernels inside, outside;
  uint32_t *slots;
  size_t step = 0, compared = 0;
  bool isInBatch = false;
  std::vector<Point> streams, events;
  std::vector<Block> blocks;
  /// All work so far, and that which the host has waited for.
  Operations queued, finished;
  /// The step whose kernel is holding up its stream.
  std::optional<size_t> gate;
  /// The steps whose results are still to be compared, and the right ones.
  std::vector<std::pair<size_t, uint32_t>> reads;
};

class Model : public OrderFixture, public testing::WithParamInterface<int> {};

TEST_P(Model, RandomProgramsRunAsOnStock) {
  // A GPU has few hardware queues, so there even stock orders some streams.
  REQUIRE_SIMULATOR();
  auto all = [](auto find) {
    return Kernels{find("fill"), find("add"), find("copy"), find("wait_for")};
  };
  Kernels inside = all(kernel), outside = all(ownKernel);
  void *slots = nullptr;
  ASSERT_CUDA(DRIVER(cuMemHostAlloc)(&slots, stepsOfProgram * 4, 0));
  ignoreErrors();

  constexpr int programs = 15;
  size_t compared = 0;
  for (int i = 0; i < programs; ++i) {
    uint64_t seed = GetParam() * programs + i;
    simulator()->reseed(seed);
    Program program(seed, inside, outside, static_cast<uint32_t *>(slots));
    compared += program.run();
    if (const MgpuError *error = mgpuTakeLastError())
      ADD_FAILURE() << error->message;
    ASSERT_FALSE(HasFailure()) << "seed " << seed << program.log;
  }
  EXPECT_GT(compared, programs * 5u) << "too many steps were left out";
}

INSTANTIATE_TEST_SUITE_P(Seeds, Model, testing::Range(0, 4));

} // namespace
} // namespace model
