#include "Runtime/Runtime.h"

#include "Runtime/ErrorReport.h"

#include <cstdlib>
#include <pthread.h>

namespace mgpu {

MGPU_ASIDE Runtime::Runtime(const Settings &settings)
    : settings(settings),
      devices(settings, [this](Device &device) { prepare(device); }),
      usable(settings.problem.empty()) {
  // Not get(), whose guard another thread may hold when the process forks.
  static Runtime *self = this;
  pthread_atfork(nullptr, nullptr, [] { self->afterFork(); });
}

void Runtime::prepare(Device &device) {
  // Registered after the driver's own handler, so that it runs before it.
  [[maybe_unused]] static int registered = std::atexit([] { get().atExit(); });
  modules.attach(device);
}

MGPU_ASIDE void Runtime::refuseAllCalls() const {
  if (!settings.problem.empty())
    fail(Failure::InvalidSetting, settings.problem);
  fail(Failure::Forked,
       "this process was forked from one that was using mgpu, and a GPU driver "
       "does not survive a fork; fork before the first use, or exec after it "
       "(in Python, use the 'spawn' start method)");
}

MGPU_ASIDE bool Runtime::trimCaches() {
  bool any = graphs.collect();
  any |= modules.trim();
  any |= temporaries.trim();
  return allocator.trim() || any;
}

void Runtime::warmUp(int device) {
  for (int ordinal : devices.select(device)) {
    Device &opened = devices.get(ordinal);
    streams.borrow(opened, [](const Target &) {});
    ownKernels.warmUp(opened);
  }
}

void Runtime::synchronize(const std::vector<Device *> &chosen) {
  if (Capture *capture = scopes.capture())
    return capture->barrier();
  // After an error too, the caller may free what a callback uses.
  std::exception_ptr first;
  for (Device *device : chosen) {
    try {
      streams.synchronize(*device);
    } catch (const Error &) {
      first = first ? first : std::current_exception();
    }
    devices.restoreThread();
    callbacks.finish(*device);
  }
  if (first)
    std::rethrow_exception(first);
}

void Runtime::reportFromCallbacks(const Error &error) {
  if (error.failure != Failure::DriverGone)
    reportError("mgpuStreamAddCallback", error.failure, explain(error).c_str());
}

void Runtime::afterFork() {
  resetErrorReportsAfterFork();
  usable = usable && !devices.touchedDriver() && modules.isUnlocked();
}

/// Work that nobody waited for may still print, or fault.
void Runtime::atExit() {
  if (!usable)
    return;
  // Their code and data may be gone by now.
  callbacks.stop();
  // Nobody would wait for later work.
  scheduler.stopDeferring();
  if (faulted)
    return;
  try {
    scheduler.drain();
    badIndices.report();
  } catch (const Error &error) {
    reportErrorAtExit(error.failure, explain(error).c_str());
  }
  devices.restoreThread();
}

std::string Runtime::explain(const Error &error) {
  scopes.spoilCapture(error.what());
  if (error.failure != Failure::KernelFault)
    return error.what();
  faulted = true;
  return concat("a kernel faulted: ", error.what(), "; ",
                launcher.describeSuspects());
}

} // namespace mgpu
