// What happens to an error once it has reached an entry point. Thread safe, and
// usable at any point in the life of the process.

#ifndef MGPU_RUNTIME_CORE_ERRORREPORT_H
#define MGPU_RUNTIME_CORE_ERRORREPORT_H

#include "Support/Error.h"
#include "mgpu/Error.h"

namespace mgpu {

/// Records the error for this thread, and calls the handler or prints the
/// message. If it returns true, MGPU_ON_ERROR wants the caller to end the
/// process, and other threads' reports block so that only one message shows.
[[nodiscard]] bool reportError(const char *entryPoint, Failure failure,
                               const char *message) noexcept;

/// The same at exit, when a host's handler may not be callable any more.
[[nodiscard]] bool reportErrorAtExit(const char *message) noexcept;

bool errorsEndProcess() noexcept;
[[noreturn]] void endProcess() noexcept;

void setErrorHandler(MgpuErrorHandler handler, void *userData) noexcept;
const MgpuError *takeLastError() noexcept;

/// Drops the locks of threads that did not survive a fork.
void resetErrorReportsAfterFork() noexcept;

} // namespace mgpu

#endif
