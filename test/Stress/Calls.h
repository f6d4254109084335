// Every call of mgpu goes through CALL, which counts it and checks its outcome:
//
//   CALL(mgpuMemcpy)(to, from, bytes, stream);

#ifndef MGPU_TEST_STRESS_CALLS_H
#define MGPU_TEST_STRESS_CALLS_H

#include "mgpu/mgpu.h"

#include <atomic>
#include <functional>
#include <string>
#include <vector>

#define CALL(function) ::mgpu::test::checked(#function, function)

namespace mgpu::test {

/// What a thread is doing. It is all relaxed, like every count here: an order
/// between the threads would hide races from TSan.
struct Activity {
  std::atomic<const char *> step = nullptr, call = nullptr;
};
inline thread_local Activity *activity = nullptr;

/// Prints the problem and this thread's activity, and ends with status 1.
[[noreturn, gnu::format(printf, 1, 2)]] void fail(const char *format, ...);
void require(bool holds, const char *what);

/// Reads the library's exported names, and installs the handler.
void startCounting();
void installHandler();
std::vector<std::string> uncalledFunctions();
uint64_t callCount();

/// Runs between the tries of a call that is out of memory. Without one, such a
/// call fails the run.
inline void (*waitForMemory)(int tries) = nullptr;

/// The code of the first error in `action`, or 0. Its calls are not repeated.
int32_t errorOf(const std::function<void()> &action);
void requireError(MgpuErrorCode code, const std::function<void()> &action);
/// Says if `action` succeeded. Only a lack of memory may stop it.
bool findsMemory(const std::function<void()> &action);
/// How often a call of this thread has been out of memory.
inline thread_local uint64_t shortages = 0;

void beginCall(const char *name);
/// False if the call is to be made again.
bool endCall(const char *name, int tries);

template <typename Result, typename... Parameters>
auto checked(const char *name, Result (*function)(Parameters...)) {
  return [=](Parameters... arguments) -> Result {
    for (int tries = 1;; ++tries) {
      beginCall(name);
      if constexpr (std::is_void_v<Result>) {
        function(arguments...);
        if (endCall(name, tries))
          return;
      } else if (Result result = function(arguments...); endCall(name, tries)) {
        return result;
      }
    }
  };
}

} // namespace mgpu::test

#endif
