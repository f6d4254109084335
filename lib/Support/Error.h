// The one way that a failure travels from a back end to an entry point.

#ifndef MGPU_SUPPORT_ERROR_H
#define MGPU_SUPPORT_ERROR_H

#include "Support/Text.h"

#include <stdexcept>

namespace mgpu {

enum class Failure {
  InvalidArgument,
  /// May be only the echo of an earlier failure, which returned null.
  NullHandle,
  InvalidSetting,
  Unavailable,
  /// The machine has it, but this build does not.
  NotBuilt,
  /// The process is exiting and the driver has shut down.
  DriverGone,
  Forked,
  OutOfMemory,
  /// The driver does not take a handle for what it was given as.
  InvalidHandle,
  InvalidImage,
  KernelFault,
  /// Queued work found no host memory. As after a fault, its device runs no
  /// more.
  WorkOutOfMemory,
  Driver,
  Communication,
};

class Error : public std::runtime_error {
public:
  Error(Failure failure, const std::string &message)
      : std::runtime_error(message), failure(failure) {}

  Failure failure;
};

template <typename... Parts>
[[noreturn]] void fail(Failure failure, const Parts &...parts) {
  throw Error(failure, concat(parts...));
}

template <typename... Parts>
[[noreturn]] void refuse(const Parts &...parts) {
  fail(Failure::InvalidArgument, parts...);
}

inline void requireNonNull(const void *pointer, const char *what) {
  if (!pointer)
    fail(Failure::NullHandle, what, " is null");
}

/// Runs `action`, and names what it was working on if it fails. A kernel fault
/// is left as it is: it has nothing to do with the call that notices it.
template <typename Action, typename Describe>
decltype(auto) withContext(Action action, Describe describe) {
  try {
    return action();
  } catch (const Error &error) {
    if (error.failure == Failure::KernelFault)
      throw;
    fail(error.failure, describe(), ": ", error.what());
  }
}

/// Runs an action that may fail without consequence. Says if it succeeded.
template <typename Action>
bool attempt(Action action) {
  try {
    action();
    return true;
  } catch (const Error &) {
    return false;
  }
}

/// Runs clean-up whose failure nobody is left to hear of. It gets a second try.
template <typename Action>
void cleanUp(Action action) {
  if (!attempt(action))
    attempt(action);
}

} // namespace mgpu

#endif
