// Turns a failure into its message, and ends the process if the settings say
// so. Thread safe.

#ifndef MGPU_RUNTIME_OPS_REPORTER_H
#define MGPU_RUNTIME_OPS_REPORTER_H

#include "Runtime/Ops/Resources.h"

namespace mgpu {

class Reporter {
public:
  explicit Reporter(Resources &resources) : resources(resources) {}

  /// It spoils the thread's capture.
  void report(const char *entryPoint, const Error &error);
  void reportAtExit(const Error &error);
  static void reportAtExit(const char *message);
  /// For when there is no memory to explain anything with.
  static void report(const char *entryPoint, Failure failure,
                     const char *message);

  /// True once a kernel fault has been reported.
  bool hasFaulted() const { return faulted; }
  void forgetFault() { faulted = false; }

private:
  std::string explain(const Error &error);

  Resources &resources;
  std::atomic<bool> faulted = false;
};

} // namespace mgpu

#endif
