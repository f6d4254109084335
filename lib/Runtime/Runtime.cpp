#include "Runtime/Runtime.h"

#include "Backend/Comm/Watchdog.h"
#include "Runtime/Core/ErrorReport.h"
#include "Runtime/Ops/StrayPointers.h"
#include "Support/Guard.h"

#include <cstdio>
#include <cstdlib>
#include <pthread.h>

namespace mgpu {

/// A kernel that nobody waited for may never end.
static constexpr std::chrono::seconds longestWaitAtExit{5};
/// A callback may be waiting for the thread that unloads.
static constexpr std::chrono::seconds longestWaitAtUnload{1};

Runtime::Runtime(const Settings &settings) : Resources(settings) {
  try {
    if (problem.empty())
      trace::start(settings, devices);
  } catch (const Error &error) {
    problem = error.what();
  }
  if (!problem.empty())
    state = BadSettings;
  // Not get(), whose guard another thread may hold when the process forks.
  static Runtime *self = this;
  pthread_atfork(nullptr, nullptr, [] { self->afterFork(); });
  communicators.onFirst = [] {
    on_exit([](int status, void *) { self->endCommunication(status); },
            nullptr);
  };
}

void Runtime::refuseCall() const {
  if (state == BadSettings)
    fail(Failure::InvalidSetting, problem);
  if (state == Abandoned)
    fail(Failure::DriverGone, "the process is exiting with work still running");
  fail(Failure::Forked,
       "this process was forked from one that was using mgpu, and a GPU driver "
       "does not survive a fork; fork before the first use, or exec after it "
       "(in Python, use the 'spawn' start method)");
}

void Runtime::prepareDevices() noexcept {
  DeviceSet opened = devices.opened();
  devices.forEach(opened, [&](Device &device) {
    if (device.info.usesHostMemory)
      explainCrashes();
    try {
      // A forked child begins a trace of its own only now: most go on to exec.
      static Mutex startMutex;
      Lock lock(startMutex);
      trace::start(settings, devices);
      lock.unlock();
      trace::attach(device);
    } catch (const Error &error) {
      std::fprintf(stderr, "mgpu: %s\n", error.what());
    }
  });
  modules.attachOpenDevices();
  // Registered after the handlers of the driver, the profiler and the CPU
  // device's compiler, so that it runs before them.
  [[maybe_unused]] static int registered = std::atexit([] { get().atExit(); });
  prepared |= opened;
}

void Runtime::explainCrashes() {
  reportBadAddressesWith([](Address address) {
    if (std::string why = explainHostAccess(get(), address); !why.empty())
      Reporter::report("host code", Failure::InvalidArgument, why.c_str());
  });
}

void *Runtime::loadModule(std::string_view image, std::optional<int> optLevel) {
  queues.current().barrier({allDevices});
  return modules.load(image, optLevel);
}

void Runtime::unloadModule(const void *handle) {
  requireNonNull(handle, "the module");
  queues.current().barrier({allDevices});
  modules.unload(handle);
  // A JIT unloads its modules just before it frees the code of the callbacks.
  if (modules.loadCount() == builtInKernels.moduleCount())
    callbacks.finish(allDevices, after(longestWaitAtUnload));
}

void Runtime::warmUp(int device) {
  for (int ordinal : devices.select(device)) {
    Device &opened = devices.get(ordinal);
    acquire([&] {
      // As many as a loop of synchronous launches goes through.
      for (uint64_t made = 0; made <= StreamPool::restLength; ++made)
        streams.pool.release(
            streams.pool.acquireOrShare(opened, /*priority=*/0));
      modules.loadAll(opened);
      builtInKernels.warmUp(opened);
    });
  }
}

void Runtime::synchronize(DeviceSet chosen) {
  // After an error too, the caller may free what a callback uses.
  std::exception_ptr first;
  devices.forEach(chosen, [&](Device &device) {
    try {
      if (!queues.current().synchronize(bitOf(device)))
        return;
      badIndices.report();
    } catch (const Error &) {
      first = first ? first : std::current_exception();
    }
    devices.restoreThread();
    callbacks.finish(bitOf(device));
  });
  if (first)
    std::rethrow_exception(first);
}

void Runtime::afterFork() {
  resetErrorReportsAfterFork();
  trace::activeTracer = nullptr;
  if (state != BadSettings &&
      (devices.touchedDriver() || !modules.isUnlocked()))
    state = Forked;
}

/// False if some work is still running when the time is up.
bool Runtime::drainForExit() {
  queues.prepareForExit();
  Deadline deadline = after(longestWaitAtExit);
  for (Stream *stream : streams.table.unfinished()) {
    // Any stream made elsewhere but null may be gone.
    bool mayAsk = stream->isOwn || !stream->handle;
    if (mayAsk && stream->isCapturing())
      continue;
    std::optional<Fence> fence =
        mayAsk ? Fence::record(*stream) : direct.fenceDevice(stream->device);
    if (!fence)
      continue;
    if (!fence->finishBy(deadline))
      return false;
    // Only a wait makes the driver pass on what kernels have printed.
    mayAsk ? stream->finish() : direct.finish(bitOf(stream->device));
  }
  // A callback may add another.
  while (callbacks.finish(allDevices, deadline)) {
  }
  return true;
}

/// Work that nobody waited for may still print, or fault.
void Runtime::atExit() {
  if (state != Usable)
    return;
  try {
    if (reporter.hasFaulted()) {
      callbacks.finish(allDevices, after(longestWaitAtUnload));
    } else if (drainForExit()) {
      badIndices.report();
      if (allocator.guards)
        Guards::report(allocator.guards->inspectAll());
    } else {
      state = Abandoned;
      std::fprintf(
          stderr,
          "mgpu: exiting with work that nobody waited for still running\n");
    }
  } catch (const Error &error) {
    reporter.reportAtExit(error);
  }
  // Their code and data may be gone from now on.
  callbacks.stop();
  devices.restoreThread();
  trace::stopClocks();
}

/// After a failure the others may wait for ever, and a launcher ends them only
/// if this rank leaves MPI unfinished.
void Runtime::endCommunication(int exitStatus) {
  try {
    if (state == Usable && exitStatus == 0 && !reporter.hasFaulted())
      communicators.finalize();
  } catch (const Error &error) {
    reporter.reportAtExit(error);
  }
  backend::Watchdog::stopAll();
  devices.restoreThread();
}

void Runtime::finishTrace() {
  std::fflush(stdout);
  trace::finish(reporter.hasFaulted() ? "" : allocator.describeLeaks());
}

[[gnu::destructor]] static void afterDestructors() {
  if (trace::isOn())
    Runtime::get().finishTrace();
}

} // namespace mgpu
