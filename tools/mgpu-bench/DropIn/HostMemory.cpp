// Host memory that kernels use: host_shared blocks and registered ranges.

#include "DropIn/DropIn.h"

#include <cstring>
#include <memory>
#include <stdexcept>
#include <sys/mman.h>

namespace mgpu::bench {
namespace {

/// Whole pages, resident and never freed, so that no pin outlives them.
char *mapPages(size_t bytes) {
  void *pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS, /*fd=*/-1, /*offset=*/0);
  if (pages == MAP_FAILED)
    throw std::system_error(errno, std::generic_category(), "mmap");
  return static_cast<char *>(std::memset(pages, 0, bytes));
}

/// Repeats a step that says whether its result was right.
template <typename Step>
Loop repeatChecked(bool checks, Step step) {
  auto isRight = std::make_shared<bool>(true);
  return {repeat([=]() mutable { *isRight &= step(); }).run,
          [=] { return !checks || *isRight; }};
}

struct SharedUse {
  const char *name;
  const char *description;
  bool byHost, isWhole;
};

constexpr SharedUse sharedUses[] = {
    {"all", "the host and a kernel touch all of it", true, true},
    {"one", "the host and a kernel touch one word", true, false},
    {"device", "only a kernel touches it", false, true},
};

Loop useShared(const Runtime &runtime, size_t bytes, SharedUse use,
               bool checks) {
  size_t count = use.isWhole ? bytes / sizeof(uint32_t) : 1;
  return repeatChecked(checks, [=, &runtime, kernels = Kernels(runtime),
                                stream = runtime.mgpuStreamCreate()] {
    auto *words = static_cast<uint32_t *>(
        runtime.allocate(bytes, stream, /*hostShared=*/true));
    if (use.byHost)
      std::memset(words, 0, count * sizeof(uint32_t));
    kernels.increment(stream, words, words, count);
    runtime.mgpuStreamSynchronize(stream);
    bool isRight = !use.byHost || words[0] == 1;
    runtime.mgpuMemFree(words, stream);
    return isRight;
  });
}

/// A runtime with no device in use may put its pins off.
void startDevice(const Runtime &runtime) { runtime.mgpuStreamCreate(); }

Loop registerBesideLarge(const Runtime &runtime, size_t bytes) {
  startDevice(runtime);
  char *large = mapPages(bytes + 4 * kib);
  runtime.mgpuMemHostRegister(large, bytes + 64);
  return repeat([&runtime, small = large + bytes + 128] {
    runtime.mgpuMemHostRegister(small, 64);
    runtime.mgpuMemHostUnregister(small);
  });
}

/// Each step is one more range, packed side by side as malloc packs them.
Loop growRegistrations(const Runtime &runtime, bool timesUnregister) {
  startDevice(runtime);
  return {[=, &runtime](size_t count) {
    constexpr size_t bytes = 64;
    char *host = mapPages(count * bytes);
    double start = now();
    for (size_t i = 0; i < count; ++i)
      runtime.mgpuMemHostRegister(host + i * bytes, bytes);
    double middle = now();
    for (size_t i = 0; i < count; ++i)
      runtime.mgpuMemHostUnregister(host + i * bytes);
    return timesUnregister ? now() - middle : middle - start;
  }};
}

Loop registerFreshBuffers(const Runtime &runtime, bool checks) {
  constexpr size_t count = 1024;
  return repeatChecked(checks, [&runtime, kernels = Kernels(runtime),
                                stream = runtime.mgpuStreamCreate(),
                                value = uint32_t{0}]() mutable {
    // A new value each time shows a kernel that reads through a stale pin.
    // One block, so that on each side's heap the two touch as many pages.
    std::vector<uint32_t> both(2 * count, ++value);
    std::span from = std::span(both).first(count),
              to = std::span(both).last(count);
    runtime.mgpuMemHostRegister(from.data(), from.size_bytes());
    runtime.mgpuMemHostRegister(to.data(), to.size_bytes());
    kernels.increment(stream, to.data(), from.data(), count);
    runtime.mgpuStreamSynchronize(stream);
    runtime.mgpuMemHostUnregister(from.data());
    runtime.mgpuMemHostUnregister(to.data());
    return to.front() == value + 1 && to.back() == value + 1;
  });
}

} // namespace

std::vector<Pattern> listHostMemoryPatterns(const Options &options) {
  const size_t maxBytes = options.quick ? 64 * kib : gib;
  const bool checks = checksKernels(options);
  std::vector<Pattern> patterns;
  for (size_t size : {4 * mib, 256 * mib})
    for (const SharedUse &use : sharedUses)
      patterns.push_back(
          {.name = "host-shared/" + nameSize(size) + "-" + use.name,
           .description = std::string("allocate, use and free a block: ") +
                          use.description,
           .makeLoop = with(useShared, std::min(size, maxBytes), use, checks),
           .rounds = 6,
           .steps = size > 4 * mib ? 1u : 20u});
  patterns.push_back({.name = "register-beside-large",
                      .description = "register and unregister 64 bytes on the "
                                     "last page of a registered GiB",
                      .makeLoop = with(registerBesideLarge, maxBytes),
                      .rounds = 10,
                      .steps = 2});
  for (bool timesUnregister : {false, true}) {
    std::string call = timesUnregister ? "unregister" : "register";
    patterns.push_back(
        {.name = "grow-registrations/" + call,
         .description = call + " each of 1,000 adjacent ranges of 64 bytes",
         .makeLoop = with(growRegistrations, timesUnregister),
         .rounds = 4,
         .steps = 1000});
  }
  // In one process, malloc would give both sides the same pages.
  patterns.push_back({.name = "register-fresh-buffers",
                      .description = "malloc and register two buffers of 4 "
                                     "KiB, launch, wait, unregister and free",
                      .makeLoop = with(registerFreshBuffers, checks),
                      .rounds = 4,
                      .steps = 100,
                      .runsApart = true});
  return patterns;
}

} // namespace mgpu::bench
