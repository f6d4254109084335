// Failures of the runtime and of compiled code, as exceptions of the thread
// that made the call. Nothing here needs the GIL.

#ifndef MGPU_PYTHON_ERRORS_H
#define MGPU_PYTHON_ERRORS_H

#include "Tasks.h"

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>

namespace mgpu::python {

void installErrorHandler();

/// Keeps the first error that the runtime reports on this thread.
class ErrorScope {
public:
  /// A scope for one of those tasks, unless they are null.
  explicit ErrorScope(std::shared_ptr<Tasks> tasks = nullptr);
  ErrorScope(const ErrorScope &) = delete;
  ~ErrorScope();

  /// The thread's innermost, or null.
  static ErrorScope *current();
  const std::shared_ptr<Tasks> &tasks();

  void note(const std::string &message);
  /// Also if one of its tasks has.
  bool hasFailed();
  void check() const {
    if (!first.empty())
      throw std::runtime_error(first);
  }

  /// Stops the code at its first failure or crash, and then throws.
  void run(const std::function<void()> &code);
  /// Fails if a callback has, since this scope began.
  void checkCallbacks() const;

  std::string first;
  /// Unless it is null, why the code may not allocate host_shared memory.
  const char *whyNoSharing = nullptr;
  /// The code frees only what the programs' own code has allocated.
  bool knowsAllocations = false;
  /// As in Allocations.h.
  const uint64_t call;
  bool isRunning = false;

private:
  ErrorScope *const outer;
  const uint64_t callbackErrorsBefore;
  const bool isOfTask;
  std::shared_ptr<Tasks> ownTasks;
};

/// Leaves the code that the thread's scope runs, if that has failed.
void stopIfFailed();

/// What a program must be linked with for ErrorScope::run.
std::map<std::string, void *> programDefinitions();

} // namespace mgpu::python

#endif
