// Failures of the runtime and of compiled code, as exceptions of the thread
// that made the call. Nothing here needs the GIL.

#ifndef MGPU_PYTHON_ERRORS_H
#define MGPU_PYTHON_ERRORS_H

#include <functional>
#include <map>
#include <stdexcept>
#include <string>

namespace mgpu::python {

void installErrorHandler();

/// Keeps the first error that the runtime reports on this thread.
class ErrorScope {
public:
  ErrorScope();
  ErrorScope(const ErrorScope &) = delete;
  ~ErrorScope();

  void check() const {
    if (!first.empty())
      throw std::runtime_error(first);
  }

  /// Stops the code at its first failure or crash, and then throws.
  void run(const std::function<void()> &code);
  /// Fails if a thread of some program's own has, since this scope began.
  void checkWorkers() const;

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
  const uint64_t workerErrorsBefore;
};

/// What a program must be linked with for ErrorScope::run.
const std::map<std::string, void *> &programDefinitions();

} // namespace mgpu::python

#endif
