#include "Copies.h"

#include <algorithm>
#include <memory>
#include <random>

namespace mgpu::bench {

Loop makeCopyLoop(Direction direction, std::span<uint64_t> host, void *device,
                  const CopyFunction &copy) {
  // Each side has its own data, so that no side can pass on another's work.
  uint64_t seed = std::random_device()();
  std::ranges::generate(host, std::mt19937_64(seed));
  bool toDevice = direction == Direction::ToDevice;
  if (!toDevice) {
    copy(device, host.data());
    std::ranges::fill(host, 0);
  }
  void *to = toDevice ? device : host.data();
  void *from = toDevice ? host.data() : device;

  auto run = [=](size_t count) {
    return timeSteps(count, [&] { copy(to, from); });
  };
  auto check = [=] {
    if (toDevice) {
      std::ranges::fill(host, 0);
      copy(host.data(), device);
    }
    std::mt19937_64 expected(seed);
    return std::ranges::all_of(
        host, [&](uint64_t word) { return word == expected(); });
  };
  return {run, check};
}

Loop loops::pageableCopy(const Runtime &runtime, Direction direction,
                         size_t bytes) {
  auto host = std::make_shared<std::vector<uint64_t>>(bytes / sizeof(uint64_t));
  MgpuStream stream = runtime.mgpuStreamCreate();
  // The function keeps the host memory alive.
  auto copy = [&runtime, host, bytes, stream](void *to, const void *from) {
    runtime.mgpuMemcpy(to, from, bytes, stream);
    runtime.mgpuStreamSynchronize(stream);
  };
  return makeCopyLoop(direction, *host, runtime.allocate(bytes, stream), copy);
}

} // namespace mgpu::bench
