// The floor of a launch-bound program: its kernels, as often as it runs them,
// in graphs that are written by hand and built before the clock starts.

#ifndef MGPU_TOOLS_MGPU_BENCH_GRAPHFLOORS_H
#define MGPU_TOOLS_MGPU_BENCH_GRAPHFLOORS_H

#include <string>

namespace mgpu::bench {

/// `lowered` is the workload of that name, with PTX. Gives milliseconds, and
/// starts the driver.
double timeAsGraph(const std::string &name, const std::string &lowered);

} // namespace mgpu::bench

#endif
