#include "Runtime/Runtime.h"

#include "Runtime/ErrorReport.h"

#include <cstdio>
#include <cstdlib>
#include <pthread.h>

namespace mgpu {

MGPU_ASIDE Runtime *Runtime::create() { return new Runtime(Settings::get()); }

Runtime::Runtime(const Settings &settings)
    : settings(settings),
      devices(settings, [this](Device &device) { prepare(device); }) {
  try {
    if (problem.empty())
      startTrace();
  } catch (const Error &error) {
    problem = error.what();
  }
  usable = problem.empty();
  // Not get(), whose guard another thread may hold when the process forks.
  static Runtime *self = this;
  pthread_atfork(nullptr, nullptr, [] { self->afterFork(); });
}

void Runtime::startTrace() {
  if (!trace::activeTracer && (!settings.trace.empty() || settings.marksRanges))
    trace::activeTracer = &tracers.emplace_back(settings, devices);
}

void Runtime::finishTrace() {
  if (trace::Tracer *tracer = trace::activeTracer) {
    std::fflush(stdout);
    tracer->finish(faulted ? "" : allocator.describeLeaks());
  }
}

[[gnu::destructor]] static void afterDestructors() {
  if (trace::activeTracer)
    Runtime::get().finishTrace();
}

void Runtime::prepare(Device &device) {
  // A forked child begins a trace of its own only now: most just go on to exec.
  startTrace();
  if (trace::Tracer *tracer = trace::activeTracer)
    tracer->attach(device);
  // Registered after the handlers of the driver and the profiler, so that it
  // runs before them.
  [[maybe_unused]] static int registered = std::atexit([] { get().atExit(); });
  modules.attach(device);
}

MGPU_ASIDE void Runtime::refuseAllCalls() const {
  if (!problem.empty())
    fail(Failure::InvalidSetting, problem);
  fail(Failure::Forked,
       "this process was forked from one that was using mgpu, and a GPU driver "
       "does not survive a fork; fork before the first use, or exec after it "
       "(in Python, use the 'spawn' start method)");
}

MGPU_ASIDE void Runtime::trimCaches() {
  std::lock_guard lock(trimMutex);
  graphs.collect();
  modules.trim();
  temporaries.trim();
  allocator.trim();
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
  // Its locks and its file are the parent's.
  trace::activeTracer = nullptr;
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
  trace::Tracer *tracer = trace::activeTracer;
  try {
    if (!faulted) {
      scheduler.drain();
      badIndices.report();
      // They would pass for leaks.
      if (tracer)
        temporaries.trim();
      if (allocator.checker)
        Checker::report(allocator.checker->inspectAll());
    }
  } catch (const Error &error) {
    reportErrorAtExit(error.failure, explain(error).c_str());
  }
  devices.restoreThread();
  if (tracer)
    tracer->stopClocks();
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
