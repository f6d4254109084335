// One row of the report. To add one, add an entry to the table in Patterns.cpp,
// Deferred.cpp, Programs.cpp, MemoryUse.cpp, Shapes.cpp, Tracing.cpp or
// CpuDevice.cpp.

#ifndef MGPU_BENCH_BENCHMARK_H
#define MGPU_BENCH_BENCHMARK_H

#include "Device.h"
#include "Measure.h"
#include "Options.h"

#include <optional>

namespace mgpu::bench {

inline constexpr size_t kib = 1024, mib = 1024 * kib, gib = 1024 * mib;

struct Targets {
  /// The most that mgpu / floor may be.
  std::optional<double> floor;
  /// The least that peer / mgpu may be. No row may be over 5% slower.
  double peer = 1 / 1.05;
  /// The most that mgpu's own figure may be, in a row that has no floor.
  std::optional<double> limit;
};

/// What a benchmark is run with.
struct Run {
  const Options &options;
  const Device &device;
  int rounds;
};

/// Thrown by a benchmark that cannot run here. Any other exception is a
/// failure.
struct Skip {
  std::string reason;
};

inline void requireArchitecture(const Run &run, int least) {
  if (run.device.architecture < least)
    throw Skip{"it needs sm_" + std::to_string(least) + " or later"};
}

/// Warms the loops up, samples them in microseconds a step, and checks them.
Samples timeLoops(const PerSide<Loop> &loops, const Run &run);

struct Benchmark {
  std::string name;
  std::string description;
  std::string unit;
  /// 0 if the figure does not vary, so that one sample is always enough.
  int rounds = 0;
  Targets targets;
  /// Called in the main process, so it must leave the GPU to children.
  std::function<Samples(const Run &)> measure;
  /// The value of MGPU_BACKEND, so that no row falls back to another device.
  std::string backend = "cuda";
};

void addPatterns(std::vector<Benchmark> &benchmarks, const Options &options);
void addPrograms(std::vector<Benchmark> &benchmarks);
void addDeferredPatterns(std::vector<Benchmark> &benchmarks);
void addMemoryUse(std::vector<Benchmark> &benchmarks);
void addMemRefs(std::vector<Benchmark> &benchmarks, const Options &options);
void addTracing(std::vector<Benchmark> &benchmarks);
void addCpuDevice(std::vector<Benchmark> &benchmarks);

} // namespace mgpu::bench

#endif
