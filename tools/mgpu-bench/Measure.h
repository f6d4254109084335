// Clocks, interleaved sampling and statistics.

#ifndef MGPU_BENCH_MEASURE_H
#define MGPU_BENCH_MEASURE_H

#include <array>
#include <chrono>
#include <functional>
#include <optional>
#include <vector>

namespace mgpu::bench {

enum Side { Mgpu, Floor, Peer, SideCount };

template <typename T>
using PerSide = std::array<T, SideCount>;

/// One figure for each side that took part.
using Round = PerSide<std::optional<double>>;
using Samples = std::vector<Round>;

/// Samples each side that has a function once a round. The rounds go through
/// every order, so that neither drift nor a predecessor favours one side.
Samples interleave(const PerSide<std::function<double()>> &samplers,
                   int rounds);

std::vector<double> getValues(const Samples &samples, Side side);

/// `values` must not be empty.
double quantile(std::vector<double> values, double fraction);
inline double median(const std::vector<double> &values) {
  return quantile(values, 0.5);
}

/// Those that the process may run on.
int countCores();

/// Seconds on a steady clock.
inline double now() {
  auto time = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration<double>(time).count();
}

/// The seconds that `count` steps take.
template <typename Step>
double timeSteps(size_t count, Step &&step) {
  double start = now();
  for (size_t i = 0; i < count; ++i)
    step();
  return now() - start;
}

/// The seconds that `count` steps take when they are shared among threads. Each
/// thread calls `makeStep` and takes one step before the clock starts.
double timeOnThreads(int threadCount, size_t count,
                     const std::function<std::function<void()>()> &makeStep);

/// A call pattern on one side, set up and ready. It has a process to itself and
/// its rivals, so it need not release what it set up.
struct Loop {
  /// Takes `count` steps, leaves the device idle, and returns the seconds.
  std::function<double(size_t count)> run;
  /// If present, says whether the steps gave the right result.
  std::function<bool()> check;
};

template <typename Step>
Loop repeat(Step step) {
  return {[step = std::move(step)](size_t count) mutable {
    return timeSteps(count, step);
  }};
}

} // namespace mgpu::bench

#endif
