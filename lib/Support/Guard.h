// Turns a crash of compiled code into an error, as a GPU does with a kernel's.

#ifndef MGPU_SUPPORT_GUARD_H
#define MGPU_SUPPORT_GUARD_H

#include "Support/Address.h"
#include "Support/Error.h"

#include <functional>

namespace mgpu {

/// An access that the system refused. The address is 0 if it does not say.
struct BadAddress : Error {
  explicit BadAddress(Address address);
  Address address;
};

/// `report` is called first for such an access outside runGuarded.
void reportBadAddressesWith(void (*report)(Address));

/// Fails if `run` crashes, in which case its destructors do not run. Calls may
/// nest. Crashes on other threads go to the handlers that were there before.
void runGuarded(const std::function<void()> &run);

/// While one lives, runGuarded works even if the host has since put signal
/// handlers of its own in front, as Python's faulthandler does. Thread safe.
struct HandlersInFront {
  HandlersInFront();
  HandlersInFront(const HandlersInFront &) = delete;
  ~HandlersInFront();
};

constexpr size_t longestEscapeMessage = 4096;
/// Makes the thread's innermost runGuarded fail with this message.
[[noreturn]] void escapeGuard(const char *message);

} // namespace mgpu

#endif
