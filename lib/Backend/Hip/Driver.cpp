#include "Backend/Hip/Driver.h"

#include "Backend/Backend.h"
#include "Backend/Libraries.h"

#include <utility>

namespace mgpu::backend::hip {

namespace {
struct ThreadDevices {
  bool known = false;
  int callers = 0;
  int current = 0;
};
} // namespace

static thread_local ThreadDevices threadDevices;

[[noreturn]] static void failAsGone() {
  fail(Failure::DriverGone,
       "the process is exiting and the HIP driver has shut down");
}

void refuseCall(const char *function) {
  if (isTornDown)
    failAsGone();
  fail(Failure::Unavailable, "HIP lacks ", function,
       "; install a newer version");
}

Driver::Driver() {
  SharedLibrary library(libraries::findHip());
// In two steps, so that a name which is a macro is expanded.
#define MGPU_QUOTE(name) #name
#define MGPU_LOOK_UP(function)                                                 \
  (function).name = MGPU_QUOTE(function);                                      \
  (function).address =                                                         \
      library.find<std::remove_pointer_t<decltype((function).address)>>(       \
          (function).name);
  MGPU_HIP_FUNCTIONS(MGPU_LOOK_UP)
  MGPU_LOOK_UP(hipModuleLaunchCooperativeKernel)
#undef MGPU_LOOK_UP
#undef MGPU_QUOTE
}

void Driver::forget(hipError_t result) const {
  // In HIP 7 "not ready" leaves an earlier error, which is the caller's.
  if (hipPeekAtLastError() == result)
    std::ignore = hipGetLastError();
}

bool Driver::check(hipError_t result, const char *function,
                   hipError_t answer) const {
  if (result == answer)
    forget(result);
  else
    check(result, function);
  return result != answer;
}

void Driver::raise(hipError_t result, const char *function) const {
  forget(result);
  std::string cause =
      concat(hipGetErrorString(result), " (", hipGetErrorName(result), ")");
  switch (result) {
  case hipErrorDeinitialized:
    failAsGone();
  case hipErrorContextIsDestroyed:
  case hipErrorInvalidHandle:
    fail(Failure::InvalidHandle, function, " failed: ", cause);
  case hipErrorAssert:
  case hipErrorIllegalAddress:
  case hipErrorLaunchFailure:
  case hipErrorLaunchTimeOut:
    fail(Failure::KernelFault, cause);
  default:
    fail(result == hipErrorOutOfMemory ? Failure::OutOfMemory : Failure::Driver,
         function, " failed: ", cause);
  }
}

const Driver &Driver::enter(int ordinal) const {
  ThreadDevices &thread = threadDevices;
  if (!thread.known) {
    MGPU_HIP_CALL(*this, hipGetDevice, &thread.callers);
    thread.current = thread.callers;
    thread.known = true;
    ++Platform::threadsToRestore;
  }
  if (thread.current != ordinal) {
    MGPU_HIP_CALL(*this, hipSetDevice, ordinal);
    thread.current = ordinal;
  }
  return *this;
}

void Driver::leave() const noexcept {
  ThreadDevices &thread = threadDevices;
  if (!std::exchange(thread.known, false))
    return;
  --Platform::threadsToRestore;
  if (thread.current != thread.callers)
    attempt([&] { std::ignore = hipSetDevice(thread.callers); });
}

} // namespace mgpu::backend::hip
