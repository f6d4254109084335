// Keeps a capture from ending in an incomplete graph. Thread safe.
//
// The threads of async.execute cannot tell whose code they run, and their work
// is never captured. It spoils a capture only on evidence that it belongs
// there.

#ifndef MGPU_RUNTIME_GRAPHS_CAPTUREWATCH_H
#define MGPU_RUNTIME_GRAPHS_CAPTUREWATCH_H

#include "Support/Error.h"
#include "Support/Mutex.h"
#include "Support/Threads.h"

#include <optional>
#include <set>

namespace mgpu {

constexpr const char *workOfWorkers =
    "the work that async.execute queues from other threads";

class CaptureWatch {
public:
  /// For streams, recorded events and blocks.
  void noteMadeInside(const void *handle) {
    Lock lock(mutex);
    madeInside.insert(handle);
    madeByWorkers.erase(handle);
  }

  bool isMadeInside(const void *handle) {
    Lock lock(mutex);
    return madeInside.contains(handle);
  }

  void noteMadeByWorker(const void *handle) {
    Lock lock(mutex);
    madeByWorkers.insert(handle);
    madeInside.erase(handle);
  }

  /// For a worker: fails if it uses what the capture made, or if no other
  /// thread could have started it.
  void admitWorker(const void *handle) {
    Lock lock(mutex);
    if (!isOnlyThread)
      isOnlyThread = countProgramThreads() == 1;
    if (*isOnlyThread || (handle && madeInside.contains(handle)))
      refuseWorker();
  }

  /// For the capturing thread: fails if it uses what a worker made.
  void refuseWorkersHandle(const void *handle) {
    Lock lock(mutex);
    if (madeByWorkers.contains(handle))
      refuseWorker();
  }

  void spoil(const std::string &cause) {
    Lock lock(mutex);
    problem = problem.empty() ? cause : problem;
  }

  void requireUnspoiled() {
    Lock lock(mutex);
    if (!problem.empty())
      refuse("the capture is incomplete, since a call in it failed: ", problem);
  }

private:
  [[noreturn]] void refuseWorker() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex) {
    std::string cause =
        concat("a graph is being captured, which cannot hold ", workOfWorkers);
    problem = problem.empty() ? cause : problem;
    refuse(cause);
  }

  Mutex mutex;
  std::set<const void *> madeInside ABSL_GUARDED_BY(mutex), madeByWorkers
      ABSL_GUARDED_BY(mutex);
  std::optional<bool> isOnlyThread ABSL_GUARDED_BY(mutex);
  /// The first error inside the capture.
  std::string problem ABSL_GUARDED_BY(mutex);
};

} // namespace mgpu

#endif
