#include "ExecutionEngine/ScopedContext.h"

#include "Runtime/ErrorReport.h"

namespace mgpu {

bool ScopedContext::isSilent(Failure failure) const {
  switch (failure) {
  case Failure::DriverGone:
    return purpose != Work;
  case Failure::Forked:
    return purpose == Teardown;
  case Failure::KernelFault:
    return purpose == Teardown && Runtime::get().hasFaulted();
  default:
    return false;
  }
}

MGPU_ASIDE void ScopedContext::reportCurrentException() const noexcept {
  try {
    try {
      throw;
    } catch (const Error &error) {
      if (!isSilent(error.failure))
        reportError(entryPoint, error.failure,
                    Runtime::get().explain(error).c_str());
    }
  } catch (const std::bad_alloc &) {
    reportError(entryPoint, Failure::OutOfMemory, "out of host memory");
  } catch (const std::exception &error) {
    reportError(entryPoint, Failure::Driver, error.what());
  }
}

} // namespace mgpu
