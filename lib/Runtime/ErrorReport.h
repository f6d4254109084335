// What happens to an error once it has reached an entry point. Thread safe, and
// usable at any point in the life of the process.

#ifndef MGPU_RUNTIME_ERRORREPORT_H
#define MGPU_RUNTIME_ERRORREPORT_H

#include "Support/Error.h"
#include "mgpu/Error.h"

namespace mgpu {

/// Records the error for this thread. Then it calls the handler, or prints the
/// message and does what MGPU_ON_ERROR says.
void reportError(const char *entryPoint, Failure failure,
                 const char *message) noexcept;

/// For an error at exit, when a host's handler may not be callable any more.
void reportErrorAtExit(Failure failure, const char *message) noexcept;

void setErrorHandler(MgpuErrorHandler handler, void *userData) noexcept;
const MgpuError *takeLastError() noexcept;

/// Drops the locks of threads that did not survive a fork.
void resetErrorReportsAfterFork() noexcept;

} // namespace mgpu

#endif
