// Turns a kernel's crash or failed assertion into an error, as a GPU does.

#ifndef MGPU_BACKEND_CPU_GUARD_H
#define MGPU_BACKEND_CPU_GUARD_H

#include "Backend/Cpu/Abi.h"

#include <functional>

namespace mgpu::backend::cpu {

/// Fails if `run` crashes, in which case its destructors do not run. Crashes on
/// other threads go to the signal handlers that were there before.
void runGuarded(const std::function<void()> &run);

/// Only inside runGuarded.
[[noreturn]] void failAssertion(const Block *block, uint32_t x, uint32_t y,
                                uint32_t z, const char *message,
                                const char *file, uint32_t line);

} // namespace mgpu::backend::cpu

#endif
