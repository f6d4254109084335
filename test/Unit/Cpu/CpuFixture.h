// A fixture for tests of what only the CPU device does.

#ifndef MGPU_TEST_UNIT_CPU_CPUFIXTURE_H
#define MGPU_TEST_UNIT_CPU_CPUFIXTURE_H

#include "Support/RuntimeFixture.h"

#include <atomic>
#include <thread>

namespace mgpu::test {

/// Does not start the runtime, so a test may still change its settings.
class CpuFixture : public testing::Test {
protected:
  CpuFixture() { set("MGPU_BACKEND", "cpu"); }

  static void set(const char *name, const std::string &value) {
    setenv(name, value.c_str(), /*overwrite=*/1);
  }

  /// One of the stateless module.
  static MgpuFunction kernel(const char *name) {
    static MgpuModule module = loadBitcode("stateless");
    return mgpuModuleGetFunction(module, name);
  }

  static uint32_t *zeroedWords(size_t count) {
    uint32_t *words = deviceWords(count);
    std::fill_n(behindTheScenes(words), count, 0);
    return words;
  }

  static uint32_t peek(uint32_t *word) {
    return std::atomic_ref(*behindTheScenes(word));
  }
  static void bump(uint32_t *word) {
    ++std::atomic_ref(*behindTheScenes(word));
  }

  /// Waits without lending this thread to the device.
  static void spinUntil(uint32_t *word, uint32_t goal) {
    while (peek(word) < goal)
      std::this_thread::yield();
  }

  /// Launches `gather` with one thread a block.
  static void gather(MgpuStream stream, uint32_t blocks, uint32_t *counters,
                     uint32_t goal) {
    void *params[] = {&counters, &goal};
    mgpuLaunchKernel(kernel("gather"), blocks, 1, 1, 1, 1, 1, 0, stream, params,
                     nullptr, 2);
  }

  /// Ends a death test.
  static void exitWithResult() { std::exit(HasFailure() ? 2 : 0); }
};

} // namespace mgpu::test

#endif
