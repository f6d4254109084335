// The clock of a trace. A traced launch reads it a dozen times, so it uses the
// processor's counter where it can, which halves the cost.

#ifndef MGPU_SUPPORT_HOSTCLOCK_H
#define MGPU_SUPPORT_HOSTCLOCK_H

#include <cstdint>

namespace mgpu {

class HostClock {
public:
  /// In nanoseconds. It agrees with the host's steady clock when it is
  /// calibrated, and then drifts from it by some microseconds a second.
  static int64_t now() {
    return tickLength == 0
               ? steadyNow()
               : firstTime + int64_t(double(ticks() - firstTick) * tickLength);
  }

  /// Takes 5 ms the first time, when no other thread may read the clock. False
  /// if the clock stays the steady clock itself.
  static bool calibrate();

private:
  static int64_t steadyNow();

  static int64_t ticks() {
#ifdef __x86_64__
    return int64_t(__builtin_ia32_rdtsc());
#else
    return steadyNow();
#endif
  }

  static inline int64_t firstTick = 0, firstTime = 0;
  static inline double tickLength = 0;
};

} // namespace mgpu

#endif
