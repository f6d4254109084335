// A lock for sections of a few dozen nanoseconds. It costs one atomic operation
// where a mutex costs two, and a launch passes through several.

#ifndef MGPU_SUPPORT_SPINLOCK_H
#define MGPU_SUPPORT_SPINLOCK_H

#include <atomic>
#include <chrono>
#include <thread>

namespace mgpu {

/// Tells the processor that this thread is polling.
inline void relax() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#endif
}

class SpinLock {
public:
  // NOLINTNEXTLINE(readability-identifier-naming): std::unique_lock calls it.
  bool try_lock() { return !held.exchange(true, std::memory_order_acquire); }
  void unlock() { held.store(false, std::memory_order_release); }

  void lock() {
    while (!try_lock())
      waitUntilFree();
  }

private:
  /// Sleeps in the end, since the holder may be inside the driver or
  /// descheduled.
  [[gnu::noinline]] void waitUntilFree() const {
    for (int tries = 0; held.load(std::memory_order_relaxed); ++tries) {
      if (tries > 1100)
        std::this_thread::sleep_for(std::chrono::microseconds(50));
      else if (tries > 1000)
        std::this_thread::yield();
      else
        relax();
    }
  }

  std::atomic<bool> held = false;
};

} // namespace mgpu

#endif
