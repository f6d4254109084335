#include "ExecutionEngine/ScopedContext.h"

namespace mgpu {

bool ScopedContext::isSilent(Failure failure) const {
  switch (failure) {
  case Failure::DriverGone:
    return purpose == Wait || purpose == Teardown;
  case Failure::Forked:
    return purpose == Teardown;
  case Failure::KernelFault:
  case Failure::WorkOutOfMemory:
    return purpose == Teardown && Runtime::get().reporter.hasFaulted();
  default:
    return false;
  }
}

void ScopedContext::reportCurrentException() const noexcept {
  try {
    try {
      throw;
    } catch (const Error &error) {
      if (!isSilent(error.failure))
        Runtime::get().reporter.report(entryPoint, error);
    }
  } catch (const std::bad_alloc &) {
    Reporter::report(entryPoint, Failure::OutOfMemory, "out of host memory");
  } catch (const std::exception &error) {
    Reporter::report(entryPoint, Failure::Driver, error.what());
  }
}

} // namespace mgpu
