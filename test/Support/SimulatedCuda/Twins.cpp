#include "Support/SimulatedCuda/Twins.h"

#include "Kernels/Arguments.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstring>

using namespace mgpu::test;
using namespace mgpu::test::cuda;

namespace {

using Clock = std::chrono::steady_clock;

/// A launch as its twin sees it.
struct Run : Launch {
  /// How often the twin has been called before, and when it first was.
  uint64_t attempts = 0;
  Clock::time_point start;

  /// Arguments are 4 or 8 bytes wide.
  uint64_t argument(size_t index) const {
    auto [offset, size] = function->kernel->parameters[index];
    uint64_t value = 0;
    std::memcpy(&value, &arguments[offset], size);
    return value;
  }

  /// Faults unless the device may touch `count` elements at the address.
  template <typename T>
  T *access(CUdeviceptr begin, size_t count = 1) const {
    require(begin % sizeof(T) == 0, CUDA_ERROR_MISALIGNED_ADDRESS);
    const CUdeviceptr alias = begin & state().aliasBit;
    begin -= alias;
    // Only registrations join up: other neighbours are so by chance.
    for (CUdeviceptr at = begin; at - begin < count * sizeof(T);) {
      const Region *region = regionAt(at);
      require(
          region && (at == begin || region->kind == Region::Registered) &&
              alias ==
                  (region->kind == Region::Registered ? state().aliasBit : 0) &&
              (std::is_const_v<T> || !region->readOnly) &&
              (region->kind != Region::OnDevice ||
               region->device == function->device),
          CUDA_ERROR_ILLEGAL_ADDRESS);
      at = region->end;
    }
    return reinterpret_cast<T *>(begin);
  }

  uint32_t *words(size_t index, size_t count = 1) const {
    return access<uint32_t>(argument(index), count);
  }
};

struct Twin {
  std::string_view name;
  /// One digit for the size of each parameter.
  std::string_view sizes;
  Progress (*run)(Run &);
};

} // namespace

/// Adapts a twin that always finishes.
template <auto Body>
static Progress once(Run &run) {
  Body(run);
  return Progress::Done;
}

static void fill(Run &run) {
  size_t count = run.argument(2);
  std::fill_n(run.words(0, count), count, run.argument(1));
}

static void add(Run &run) {
  size_t count = run.argument(2);
  uint32_t *data = run.words(0, count), addend = run.argument(1);
  for (size_t i = 0; i < count; ++i)
    data[i] += addend;
}

static void copy(Run &run) {
  size_t count = run.argument(2);
  std::copy_n(run.access<const uint32_t>(run.argument(1), count), count,
              run.words(0, count));
}

static Progress delay(Run &run) {
  if (run.attempts == 0)
    run.start = Clock::now();
  return Clock::now() - run.start < std::chrono::microseconds(run.argument(0))
             ? Progress::Running
             : Progress::Done;
}

static Progress waitForFlag(Run &run) {
  return std::atomic_ref(*run.words(0)) ? Progress::Done : Progress::Blocked;
}

static Progress meet(Run &run) {
  std::atomic_ref counter(*run.words(0));
  if (run.attempts == 0)
    ++counter;
  if (counter < 2)
    return Progress::Blocked;
  *run.words(1) = 1;
  return Progress::Done;
}

static void storeThrough(Run &run) {
  CUdeviceptr target = *run.access<const CUdeviceptr>(run.argument(0));
  *run.access<uint32_t>(target) = run.argument(1);
}

static void fault(Run &) { throw Failure{CUDA_ERROR_ILLEGAL_ADDRESS}; }

static void shared(Run &run) {
  require(run.argument(1) <= run.sharedBytes, CUDA_ERROR_ILLEGAL_ADDRESS);
  *run.words(0) = run.argument(1);
}

static void geometry(Run &run) {
  uint32_t *out = run.words(0, 9);
  for (const Dim3 &dimensions : {run.grid, run.block, run.cluster})
    out = std::ranges::copy(dimensions, out).out;
}

static void bump(Run &run) {
  *run.words(0) = ++run.function->module->image.globals["counter"];
}

static void hello(Run &run) {
  std::printf("hello %u\n", static_cast<unsigned>(run.argument(0)));
}

static void answer(Run &run) {
  *run.words(0) = run.function->kernel->storedLiteral;
}

/// Of the random programs for mgpu-batch. It takes two memrefs of rank 1.
static void mix(Run &run) {
  auto at = [&](size_t first, size_t index) {
    return run.access<uint32_t>(
        run.argument(first + 1) +
        4 * (run.argument(first + 2) + index * run.argument(first + 4)));
  };
  for (size_t i = 0; i < run.block[0]; ++i)
    *at(0, i) = 3 * *at(0, i) + *at(5, i) + run.argument(10);
}

static void readBack(Run &run) {
  std::copy_n(run.access<const char>(run.argument(1), run.block[0]),
              run.block[0], run.access<char>(run.argument(0), run.block[0]));
}

constexpr Twin twins[] = {
    {"mgpuReadBack", "88", once<readBack>},
    {"mix", "88888888884", once<mix>},
    {"fill", "844", once<fill>},
    {"add", "844", once<add>},
    {"copy", "884", once<copy>},
    {"delay", "4", delay},
    {"wait_for", "8", waitForFlag},
    {"meet", "88", meet},
    {"store_through", "84", once<storeThrough>},
    {"fault", "", once<fault>},
    {"shared", "84", once<shared>},
    {"geometry", "8", once<geometry>},
    {"bump", "8", once<bump>},
    {"hello", "4", once<hello>},
    {"answer", "8", once<answer>},
};

static Work ownCopy(Launch launch) {
  using namespace mgpu::kernels;
  Arguments given{};
  launch.arguments.copy(reinterpret_cast<char *>(&given), sizeof given);
  const Walk &walk = given.walk;
  const int32_t *strides = walk.axes[0].strides;
  bool isRows = launch.function->kernel->name.starts_with("mgpuCopyRows");
  if (walk.rank != 1 || !(isRows || (strides[Destination] == walk.unitBytes &&
                                     strides[Source] == walk.unitBytes)))
    return {};
  int device = launch.function->device;
  return onDevice(device, [given, run = Run{std::move(launch)}] {
    size_t bytes = size_t(given.walk.limit) * given.walk.unitBytes;
    std::copy_n(run.access<const char>(given.first[Source], bytes), bytes,
                run.access<char>(given.first[Destination], bytes));
    return Progress::Done;
  });
}

Work cuda::twinFor(Launch launch) {
  const Kernel &kernel = *launch.function->kernel;
  if (kernel.name.starts_with("mgpuCopy") && kernel.name != "mgpuCopyBatch0")
    return ownCopy(std::move(launch));
  const Twin *twin = std::ranges::find(twins, kernel.name, &Twin::name);
  auto sameSize = [](char digit, const Kernel::Parameter &parameter) {
    return static_cast<size_t>(digit - '0') == parameter.size;
  };
  if (twin == std::end(twins) ||
      !std::ranges::equal(twin->sizes, kernel.parameters, sameSize))
    return {};
  int device = launch.function->device;
  return onDevice(device, [twin, run = Run{std::move(launch)}]() mutable {
    require(!run.function->isGone, CUDA_ERROR_ILLEGAL_INSTRUCTION);
    Progress progress = twin->run(run);
    ++run.attempts;
    return progress;
  });
}
