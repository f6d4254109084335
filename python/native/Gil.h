// Letting go of the GIL. Once the interpreter is exiting, it ends a daemon
// thread that takes the GIL by unwinding it, which aborts in C++.

#ifndef MGPU_PYTHON_GIL_H
#define MGPU_PYTHON_GIL_H

#include <nanobind/nanobind.h>

#include <atomic>
#include <cxxabi.h>
#include <optional>
#include <thread>
#include <unistd.h>

namespace mgpu::python {

namespace nb = nanobind;

class WithoutGil {
public:
  WithoutGil() = default;
  WithoutGil(const WithoutGil &) = delete;
  ~WithoutGil() {
    try {
      PyEval_RestoreThread(state);
    } catch (const abi::__forced_unwind &) {
      for (;;)
        pause();
    }
  }

private:
  PyThreadState *const state = PyEval_SaveThread();
};

/// A call may run Python code, so the exit lets those in progress end, and ends
/// the daemon threads that make another.
class CallInProgress {
public:
  CallInProgress() {
    if (exiting && *exiting != std::this_thread::get_id()) {
      PyErr_SetNone(PyExc_SystemExit);
      throw nb::python_error();
    }
    ++count;
  }
  CallInProgress(const CallInProgress &) = delete;
  ~CallInProgress() { --count; }

  static bool any() { return count != 0; }

  static void awaitAll() {
    exiting = std::this_thread::get_id();
    const WithoutGil withoutGil;
    // One that takes longer is waiting for the device, without the GIL.
    for (int tries = 0; count != 0 && tries < 1000; ++tries)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }

private:
  static inline std::atomic<int> count = 0;
  static inline std::optional<std::thread::id> exiting;
};

} // namespace mgpu::python

#endif
