// The threads that mgpu starts, and those that call it.

#ifndef MGPU_SUPPORT_THREADS_H
#define MGPU_SUPPORT_THREADS_H

#include <functional>
#include <sched.h>

namespace mgpu {

/// Each thread has its own affinity, and a host may tie one to a single core.
/// So the main thread's cores count too. None if the system will not say.
cpu_set_t allowedCores();

/// Starts a detached thread on those cores, and says if it could. The thread
/// blocks signals from birth, so it takes none meant for the host.
bool startThread(std::function<void()> run);

/// Calls `run` with each index below `count`, on this thread and on one for
/// each further core. It must not throw.
void parallelFor(size_t count, const std::function<void(size_t)> &run);

/// True on a thread of the pool on which MLIR runs async.execute.
bool isAsyncWorker();

/// How many threads the process has, apart from such workers and the threads
/// that mgpu and the CUDA driver have started.
int countProgramThreads();

} // namespace mgpu

#endif
