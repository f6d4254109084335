// Preloaded, it makes the first call of the driver function FAIL_CALL fail.

#include "Support/Simulator.h"

#include <cstdlib>

extern "C" const mgpu::test::Simulator mgpuSimulator;

[[gnu::constructor]] static void failFirstCall() {
  constexpr int outOfMemory = 2;
  mgpuSimulator.failCall(std::getenv("FAIL_CALL"), /*nth=*/1, outOfMemory);
}
