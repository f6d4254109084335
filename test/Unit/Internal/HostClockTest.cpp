#include "Support/HostClock.h"

#include <gtest/gtest.h>

#include <chrono>
#include <thread>

TEST(HostClock, KeepsToTheSteadyClockOnceCalibrated) {
  using namespace std::chrono_literals;
  auto steady = [] {
    return std::chrono::steady_clock::now().time_since_epoch() / 1ns;
  };
  mgpu::HostClock::calibrate();
  std::this_thread::sleep_for(50ms);
  int64_t before = steady(), time = mgpu::HostClock::now(), after = steady();
  constexpr int64_t slack = 500'000;
  EXPECT_GT(time, before - slack);
  EXPECT_LT(time, after + slack);
}
