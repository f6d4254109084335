#include "Copies.h"

#include <algorithm>
#include <random>

namespace mgpu::bench {

Loop makeCopyLoop(Direction direction, std::span<uint64_t> host, void *device,
                  const CopyFunction &copy) {
  bool toDevice = direction == Direction::ToDevice;
  void *to = toDevice ? device : host.data();
  void *from = toDevice ? host.data() : device;
  // With new data each time, so that no side can pass on another's work.
  auto roundTrip = [=] {
    uint64_t seed = std::random_device()();
    std::ranges::generate(host, std::mt19937_64(seed));
    copy(device, host.data());
    std::ranges::fill(host, 0);
    copy(host.data(), device);
    std::mt19937_64 expected(seed);
    return std::ranges::all_of(
        host, [&](uint64_t word) { return word == expected(); });
  };
  roundTrip();
  auto run = [=](size_t count) {
    return timeSteps(count, [&] { copy(to, from); });
  };
  return {run, roundTrip};
}

Loop loops::pageableCopy(const Runtime &runtime, Direction direction,
                         size_t bytes) {
  // The sides share it, so that neither gets a better alignment or better
  // pages. A process times only one size.
  static std::vector<uint64_t> host(bytes / sizeof(uint64_t));
  MgpuStream stream = runtime.mgpuStreamCreate();
  auto copy = [&runtime, bytes, stream](void *to, const void *from) {
    runtime.copyAndWait(to, from, bytes, stream);
  };
  return makeCopyLoop(direction, host, runtime.allocate(bytes, stream), copy);
}

} // namespace mgpu::bench
