#include "Measure.h"
#include "Benchmark.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <sched.h>
#include <stdexcept>
#include <thread>

namespace mgpu::bench {

Samples interleave(const PerSide<std::function<double()>> &samplers,
                   int rounds) {
  std::vector<Side> order;
  for (Side side : {Mgpu, Floor, Peer})
    if (samplers[side])
      order.push_back(side);
  Samples samples(rounds);
  for (Round &round : samples) {
    for (Side side : order)
      round[side] = samplers[side]();
    std::next_permutation(order.begin(), order.end());
  }
  return samples;
}

std::vector<double> getValues(const Samples &samples, Side side) {
  std::vector<double> values;
  for (const Round &round : samples)
    if (std::optional<double> value = round[side])
      values.push_back(*value);
  return values;
}

double quantile(std::vector<double> values, double fraction) {
  std::sort(values.begin(), values.end());
  double position = fraction * (values.size() - 1);
  double below = std::floor(position);
  return std::lerp(values[below], values[std::ceil(position)],
                   position - below);
}

int countCores() {
  cpu_set_t cores{};
  sched_getaffinity(0, sizeof(cores), &cores);
  return CPU_COUNT(&cores);
}

double timeOnThreads(int threadCount, size_t count,
                     const std::function<std::function<void()>()> &makeStep) {
  size_t share = (count + threadCount - 1) / threadCount;
  std::vector<double> starts(threadCount), ends(threadCount);
  std::atomic<int> arrived = 0;
  // Spins, since waking a sleeper takes as long as many steps.
  auto meet = [&](int meeting) {
    for (++arrived; arrived < meeting * threadCount;)
      std::this_thread::yield();
  };
  std::vector<std::jthread> threads(threadCount);
  for (int i = 0; i < threadCount; ++i)
    threads[i] = std::jthread([&, i] {
      std::function<void()> step = makeStep();
      step();
      meet(1);
      starts[i] = now();
      ends[i] = starts[i] + timeSteps(share, step);
      // Tearing down takes driver locks that the others still need.
      meet(2);
    });
  threads.clear();
  double seconds = std::ranges::max(ends) - std::ranges::min(starts);
  return seconds * count / (share * threadCount);
}

static std::function<double()> makeSampler(const Loop &loop, size_t steps,
                                           double sampleSeconds, bool hasGpu) {
  auto run = [hasGpu, run = loop.run](size_t count) {
    if (hasGpu)
      clearContext();
    return run(count);
  };
  // The best of two, so that a hiccup cannot leave the samples short.
  auto estimate = [&](size_t count) {
    return std::min(run(count), run(count));
  };
  size_t count = steps;
  if (count) {
    run(count);
  } else {
    double seconds = estimate(count = 1);
    while (seconds < sampleSeconds / 4)
      seconds = estimate(count *= 2);
    count = std::ceil(count * sampleSeconds / seconds);
  }
  return [run, count] { return run(count) * 1e6 / count; };
}

Samples timeLoops(const PerSide<Loop> &loops, const Run &run, size_t steps) {
  const Options &options = run.options;
  if (options.quick)
    steps = std::min<size_t>(steps, 3);
  PerSide<std::function<double()>> samplers;
  for (Side side : {Mgpu, Floor, Peer})
    if (loops[side].run)
      samplers[side] =
          makeSampler(loops[side], steps, options.quick ? 1e-4 : 6e-3,
                      run.device.cudaVersion != 0);
  Samples samples = interleave(samplers, run.rounds);
  const PerSide<std::string> names = {options.library, "the floor",
                                      options.peer};
  for (Side side : {Mgpu, Floor, Peer})
    if (loops[side].check && !loops[side].check())
      throw std::runtime_error("wrong result on " + names[side]);
  return samples;
}

} // namespace mgpu::bench
