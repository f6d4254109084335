// One row of the report. To add one, add an entry to the table in Patterns.cpp,
// Deferred.cpp, Programs.cpp, MemoryUse.cpp, Shapes.cpp, Starts.cpp,
// Tracing.cpp, CpuDevice.cpp or a file in DropIn/.

#ifndef MGPU_BENCH_BENCHMARK_H
#define MGPU_BENCH_BENCHMARK_H

#include "Device.h"
#include "Measure.h"
#include "Options.h"

#include <optional>

namespace mgpu::bench {

inline constexpr size_t kib = 1024, mib = 1024 * kib, gib = 1024 * mib;

enum class Backend { Cuda, Cpu };

/// As MGPU_BACKEND and PyTorch spell it.
inline const char *nameBackend(Backend backend) {
  return backend == Backend::Cpu ? "cpu" : "cuda";
}

struct Targets {
  /// The most that mgpu / floor may be.
  std::optional<double> floor;
  /// The least that peer / mgpu may be. The default allows for noise.
  double peer = 0.9;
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
/// A sample has `steps` steps or, given 0, as many as fill a few milliseconds.
Samples timeLoops(const PerSide<Loop> &loops, const Run &run, size_t steps = 0);

struct Benchmark {
  std::string name;
  std::string description;
  std::string unit;
  /// 0 if the figure does not vary, so that one sample is always enough.
  int rounds = 0;
  Targets targets;
  /// Called in the main process, so it must leave the GPU to children.
  std::function<Samples(const Run &)> measure;
  /// It is forced, so that no row falls back to another device.
  Backend backend = Backend::Cuda;
};

void addPatterns(std::vector<Benchmark> &benchmarks, const Options &options);
void addPrograms(std::vector<Benchmark> &benchmarks);
void addDeferredPatterns(std::vector<Benchmark> &benchmarks);
void addDropIn(std::vector<Benchmark> &benchmarks, const Options &options);
void addModuleLoads(std::vector<Benchmark> &benchmarks);
void addMemoryUse(std::vector<Benchmark> &benchmarks, const Options &options);
void addMemRefs(std::vector<Benchmark> &benchmarks, const Options &options);
void addStarts(std::vector<Benchmark> &benchmarks);
void addTracing(std::vector<Benchmark> &benchmarks);
void addCpuDevice(std::vector<Benchmark> &benchmarks);

} // namespace mgpu::bench

#endif
