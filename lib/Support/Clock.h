// The host's monotonic clock.

#ifndef MGPU_SUPPORT_CLOCK_H
#define MGPU_SUPPORT_CLOCK_H

#include <chrono>
#include <cstdint>

namespace mgpu {

using Deadline = std::chrono::steady_clock::time_point;

inline Deadline after(std::chrono::nanoseconds time) {
  return std::chrono::steady_clock::now() + time;
}

inline int64_t steadyNanoseconds() {
  return std::chrono::steady_clock::now().time_since_epoch() /
         std::chrono::nanoseconds(1);
}

} // namespace mgpu

#endif
