#include "Support/HostClock.h"

#include <gtest/gtest.h>

#include <chrono>
#include <thread>

TEST(HostClock, KeepsToTheSteadyClockOnceCalibrated) {
  using namespace std::chrono_literals;
  auto steady = [] {
    return std::chrono::steady_clock::now().time_since_epoch() / 1ns;
  };
  if (!mgpu::HostClock::calibrate())
    GTEST_SKIP() << "the system does not keep time with the counter";
  std::this_thread::sleep_for(50ms);
  int64_t before = steady(), time = mgpu::HostClock::now(), after = steady();
  constexpr int64_t slack = 50'000;
  EXPECT_GT(time, before - slack);
  EXPECT_LT(time, after + slack);
}
