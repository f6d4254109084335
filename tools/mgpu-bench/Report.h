// The table on standard output, printed a row at a time.

#ifndef MGPU_BENCH_REPORT_H
#define MGPU_BENCH_REPORT_H

#include "Benchmark.h"

namespace mgpu::bench {

inline constexpr int nameWidth = 43;

class Report {
public:
  /// Prints the machine and the column titles.
  Report(const Options &options, const Device &device);

  void addResult(const Benchmark &benchmark, const Samples &samples);
  void addSkip(const Benchmark &benchmark, const std::string &reason);
  void addFailure(const Benchmark &benchmark, const std::string &message);

  /// Prints the totals, and returns the exit status.
  int finish() const;

private:
  enum class Bound { AtMost, AtLeast };
  std::string judge(double value, Bound bound, std::optional<double> target);

  bool quick;
  int met = 0, missed = 0, skipped = 0, failed = 0;
};

} // namespace mgpu::bench

#endif
