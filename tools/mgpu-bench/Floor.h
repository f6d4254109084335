// The floor: the work of each pattern in hand-written driver calls, on a kept
// stream, with the context already current.

#ifndef MGPU_BENCH_FLOOR_H
#define MGPU_BENCH_FLOOR_H

#include "Copies.h"

/// A function that sets up a loop from below; null without the CUDA toolkit.
#ifdef MGPU_BENCH_CUDA
#define MGPU_FLOOR(call) [=] { return floors::call; }
#else
#define MGPU_FLOOR(call) nullptr
#endif

namespace mgpu::bench::floors {

Loop syncLaunch();
Loop threadedLaunch(int threadCount);
Loop asyncLaunch();
Loop replay(int launchCount);
Loop synchronizeStream();
Loop pinnedCopy(Direction direction, size_t bytes);
Loop registerHost(size_t bytes);

/// All that a bare program does: it starts the driver, uploads that much
/// pageable memory, and waits for one launch.
void launchFirst(size_t uploadBytes);
/// A cubin for the device.
std::string assemble(const std::string &ptx);

} // namespace mgpu::bench::floors

#endif
