// The host's monotonic clock, as a number.

#ifndef MGPU_SUPPORT_CLOCK_H
#define MGPU_SUPPORT_CLOCK_H

#include <chrono>
#include <cstdint>

namespace mgpu {

inline int64_t steadyNanoseconds() {
  return std::chrono::steady_clock::now().time_since_epoch() /
         std::chrono::nanoseconds(1);
}

} // namespace mgpu

#endif
