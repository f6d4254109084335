// The scope of one exported call.

#ifndef MGPU_EXECUTIONENGINE_SCOPEDCONTEXT_H
#define MGPU_EXECUTIONENGINE_SCOPEDCONTEXT_H

#include "Runtime/Runtime.h"

#include <absl/cleanup/cleanup.h>

namespace mgpu {

/// Inside the scope, the right device's context is made current when a driver
/// call first needs it, so that a call which the pools answer pays nothing. At
/// its end the caller's context is back, and any error has been reported.
class ScopedContext {
public:
  enum Purpose {
    Work,
    /// More modules may follow, to be compiled with this one.
    Load,
    /// Has nothing left to wait for once the driver is gone.
    Wait,
    /// Also runs from destructors, in a forked child and after a kernel fault,
    /// where it has nothing to add.
    Teardown,
    /// Stays out of the trace, since mgpu-run makes one for each `free`.
    Lookup,
  };

  explicit ScopedContext(const char *entryPoint, Purpose purpose = Work)
      : entryPoint(entryPoint), purpose(purpose) {}

  /// Returns what `call` returns given the runtime, or null if it fails.
  template <typename Call>
  auto run(Call call) const noexcept {
    using Result = std::invoke_result_t<Call, Runtime &>;
    try {
      Runtime &runtime = Runtime::get();
      runtime.enterCall();
      absl::Cleanup leave = [&] { runtime.leaveCall(purpose == Load); };
      trace::Span span(trace::HostSpan::Call,
                       purpose == Lookup ? nullptr : entryPoint);
      if constexpr (std::is_void_v<Result>) {
        call(runtime);
        // Every wait comes this way, and no result is lost.
        runtime.communicators.reportFailure(purpose == Wait);
      } else {
        return call(runtime);
      }
    } catch (...) {
      reportCurrentException();
      return Result();
    }
  }

private:
  void reportCurrentException() const noexcept;
  bool isSilent(Failure failure) const;

  const char *entryPoint;
  Purpose purpose;
};

} // namespace mgpu

#endif
