// Lowering and running a file in workloads/. Its first line gives its mlir-opt
// pipeline. It checks its own result, times itself, and prints "errors N" and
// "seconds T".

#ifndef MGPU_BENCH_WORKLOAD_H
#define MGPU_BENCH_WORKLOAD_H

#include "Options.h"

namespace mgpu::bench {

/// `format` is as cubin-format takes it.
std::string lower(const Options &options, const std::string &name,
                  const std::string &format);

/// Makes a lowered program wait for the device before it reads its clock. It
/// then needs mgpu.
std::string withDrainedClock(const std::string &lowered);

/// Returns the milliseconds that the program reports.
double execute(const Options &options, const std::string &lowered,
               const std::string &runtime, std::string_view report = "");

std::string findMgpuRun();

/// As execute, for the source under mgpu-run, with that value of
/// --batch.
double executeSource(const Options &options, const std::string &name,
                     const char *batch);

} // namespace mgpu::bench

#endif
