#include "Support/HostClock.h"

#include <chrono>
#include <fstream>
#include <thread>

namespace mgpu {

/// Linux keeps time with the counter only if it is even, and alike on all
/// cores.
static bool systemTrustsCounter() {
  std::string source;
  std::ifstream(
      "/sys/devices/system/clocksource/clocksource0/current_clocksource") >>
      source;
  return source == "tsc";
}

int64_t HostClock::steadyNow() {
  return std::chrono::steady_clock::now().time_since_epoch() /
         std::chrono::nanoseconds(1);
}

bool HostClock::calibrate() {
  if (tickLength != 0 || !systemTrustsCounter())
    return tickLength != 0;
  // The quickest of several readings was not interrupted.
  auto readBoth = [] {
    std::pair<int64_t, int64_t> best;
    int64_t shortest = INT64_MAX;
    for (int round = 0; round < 16; ++round) {
      int64_t before = ticks(), time = steadyNow(), length = ticks() - before;
      if (length < shortest) {
        shortest = length;
        best = {before + length / 2, time};
      }
    }
    return best;
  };
  std::tie(firstTick, firstTime) = readBoth();
  std::this_thread::sleep_for(std::chrono::milliseconds(5));
  auto [tick, time] = readBoth();
  tickLength = double(time - firstTime) / double(tick - firstTick);
  return true;
}

} // namespace mgpu
