// A row that times one call pattern on every side.

#ifndef MGPU_BENCH_PATTERN_H
#define MGPU_BENCH_PATTERN_H

#include "Benchmark.h"
#include "Library.h"

namespace mgpu::bench {

struct Pattern {
  std::string name;
  std::string description;
  std::function<Loop(const Runtime &)> makeLoop;
  /// Null if the driver has no way to do the same.
  std::function<Loop()> makeFloor;
  Targets targets;
  /// Many short rounds: noise then spoils a few samples, not the median.
  int rounds = 36;
  /// The steps of a sample. 0 takes as many as fill a few milliseconds.
  size_t steps = 0;
  /// Gives each sample a process, where one side's streams, modules or pins
  /// would burden the other. Such a row has no floor.
  bool runsApart = false;
  bool hasPeer = true;
  /// If present, throws Skip where the row cannot run.
  std::function<void(const Run &)> require;
};

Benchmark toBenchmark(const Pattern &pattern);

/// As in 16B, 4K and 1G.
std::string nameSize(size_t bytes);

} // namespace mgpu::bench

#endif
