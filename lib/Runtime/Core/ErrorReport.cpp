#include "Runtime/Core/ErrorReport.h"

#include "Runtime/Core/Settings.h"
#include "Support/Mutex.h"

#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <mutex>
#include <unistd.h>
#include <utility>

namespace mgpu {
namespace {

// Nothing here has a destructor, so all of it outlives `main` and its thread.

struct LastError {
  bool unread;
  bool inHandler;
  MgpuError error;
  char message[8192];
};

struct Handler {
  MgpuErrorHandler function = nullptr;
  void *userData = nullptr;
};

thread_local LastError last;
Mutex handlerMutex;
Handler installed ABSL_GUARDED_BY(handlerMutex);
/// The thread that ends the process keeps it, so that only one message shows.
std::mutex printMutex;

Handler currentHandler() {
  Lock lock(handlerMutex);
  return installed;
}

MgpuErrorCode codeOf(Failure failure) {
  switch (failure) {
  case Failure::InvalidArgument:
  case Failure::NullHandle:
    return MGPU_ERROR_INVALID_ARGUMENT;
  case Failure::InvalidSetting:
    return MGPU_ERROR_INVALID_SETTING;
  case Failure::Unavailable:
  case Failure::NotBuilt:
  case Failure::DriverGone:
  case Failure::Forked:
    return MGPU_ERROR_UNAVAILABLE;
  case Failure::OutOfMemory:
  case Failure::WorkOutOfMemory:
    return MGPU_ERROR_OUT_OF_MEMORY;
  case Failure::InvalidImage:
    return MGPU_ERROR_INVALID_IMAGE;
  case Failure::KernelFault:
    return MGPU_ERROR_KERNEL_FAULT;
  case Failure::Communication:
    return MGPU_ERROR_COMMUNICATION;
  case Failure::InvalidHandle:
  case Failure::Driver:
    break;
  }
  return MGPU_ERROR_DRIVER;
}

bool isFatal() {
  return Settings::get().onError != Settings::OnError::Continue;
}

/// Gives back `endsProcess`.
bool print(const char *entryPoint, const char *message, bool endsProcess) {
  std::unique_lock lock(printMutex);
  // Before `main`, the standard streams may not have been constructed yet.
  std::ios_base::Init streams;
  std::cout.flush();
  std::fflush(stdout);
  std::fprintf(stderr, "mgpu: error in %s: %s\n", entryPoint, message);
  if (endsProcess)
    lock.release();
  return endsProcess;
}

} // namespace

bool errorsEndProcess() noexcept {
  return !currentHandler().function && isFatal();
}

void endProcess() noexcept {
  // Flushes every file, as exit does; fflush(nullptr) would also wait for any
  // thread that is reading standard input.
  fcloseall();
  if (Settings::get().onError == Settings::OnError::Abort)
    std::abort();
  // Plain exit hangs on a worker of the async runtime, which joins itself.
  _exit(1);
}

bool reportError(const char *entryPoint, Failure failure,
                 const char *message) noexcept {
  bool isEcho = failure == Failure::NullHandle && last.unread;
  if (!isEcho) {
    std::snprintf(last.message, sizeof last.message, "%s", message);
    last.error = {codeOf(failure), entryPoint, last.message};
    last.unread = true;
  }
  Handler handler = currentHandler();
  if (!handler.function)
    return (!isEcho || isFatal()) && print(entryPoint, message, isFatal());
  if (!std::exchange(last.inHandler, true)) {
    MgpuError echo{codeOf(failure), entryPoint, message};
    handler.function(isEcho ? &echo : &last.error, handler.userData);
    last.inHandler = false;
  }
  return false;
}

bool reportErrorAtExit(const char *message) noexcept {
  return print("exit", message, errorsEndProcess());
}

void setErrorHandler(MgpuErrorHandler handler, void *userData) noexcept {
  Lock lock(handlerMutex);
  installed = {handler, userData};
}

const MgpuError *takeLastError() noexcept {
  return std::exchange(last.unread, false) ? &last.error : nullptr;
}

void resetErrorReportsAfterFork() noexcept {
  std::construct_at(&handlerMutex);
  std::construct_at(&printMutex);
}

} // namespace mgpu
