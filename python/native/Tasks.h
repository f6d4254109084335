// The parts of a call that async.execute runs on MLIR's threads. Each is
// guarded as the call itself is, and the first failure stops them all.

#ifndef MGPU_PYTHON_TASKS_H
#define MGPU_PYTHON_TASKS_H

#include <condition_variable>
#include <map>
#include <string>

namespace mgpu::python {

/// What the threads of one call share.
class Tasks {
public:
  explicit Tasks(uint64_t call) : call(call) {}

  void begin();
  void end();
  /// Keeps the first message.
  void fail(const std::string &message);
  std::string failure();

  /// Returns once `set` has been called for the flag, or there is a failure.
  void awaitFlag(const bool &flag);
  void set(bool &flag);
  /// Returns once none has begun and not ended.
  void awaitEnds();

  /// As in Allocations.h.
  const uint64_t call;

private:
  std::mutex mutex;
  std::condition_variable changed;
  size_t running = 0;
  std::string first;
};

/// In place of the async runtime's functions that start or await a task.
std::map<std::string, void *> taskDefinitions();

} // namespace mgpu::python

#endif
