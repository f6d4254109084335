// Locks that clang's thread-safety analysis can follow. docs/architecture.md
// gives the order in which the runtime takes them.

#ifndef MGPU_SUPPORT_MUTEX_H
#define MGPU_SUPPORT_MUTEX_H

#include <absl/base/thread_annotations.h>
#include <atomic>
#include <chrono>
#include <mutex>
#include <pthread.h>
#include <thread>

namespace mgpu {

/// Tells the processor that this thread is polling.
inline void relax() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#endif
}

class ABSL_LOCKABLE Mutex {
public:
  void lock() ABSL_EXCLUSIVE_LOCK_FUNCTION() { mutex.lock(); }
  bool tryLock() ABSL_EXCLUSIVE_TRYLOCK_FUNCTION(true) {
    return mutex.try_lock();
  }
  void unlock() ABSL_UNLOCK_FUNCTION() { mutex.unlock(); }

private:
  std::mutex mutex;
};

/// For sections so short that a sleep in the kernel would cost far more.
class ABSL_LOCKABLE SpinLock {
public:
  void lock() ABSL_EXCLUSIVE_LOCK_FUNCTION() {
    while (!tryLock())
      waitUntilFree();
  }
  bool tryLock() ABSL_EXCLUSIVE_TRYLOCK_FUNCTION(true) {
    return !held.exchange(true, std::memory_order_acquire);
  }
  void unlock() ABSL_UNLOCK_FUNCTION() {
    held.store(false, std::memory_order_release);
  }

private:
  /// Sleeps in the end, since the holder may be descheduled.
  void waitUntilFree() const {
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

/// std::unique_lock, with annotations.
template <typename Lockable>
class ABSL_SCOPED_LOCKABLE Lock {
public:
  explicit Lock(Lockable &mutex) ABSL_EXCLUSIVE_LOCK_FUNCTION(mutex)
      : held(mutex) {}
  ~Lock() ABSL_UNLOCK_FUNCTION() {} // NOLINT(modernize-use-equals-default)

  void lock() ABSL_EXCLUSIVE_LOCK_FUNCTION() { held.lock(); }
  void unlock() ABSL_UNLOCK_FUNCTION() { held.unlock(); }

private:
  std::unique_lock<Lockable> held;
};

/// Unlike std::shared_mutex, it lets no stream of readers starve a writer. So a
/// thread must not take it twice. It guards no data, and has no annotations.
class ReadWriteLock {
public:
  void lock() { pthread_rwlock_wrlock(&handle); }
  void unlock() { pthread_rwlock_unlock(&handle); }
  // NOLINTBEGIN(readability-identifier-naming): std::shared_lock calls them.
  void lock_shared() { pthread_rwlock_rdlock(&handle); }
  void unlock_shared() { unlock(); }
  // NOLINTEND(readability-identifier-naming)

private:
  pthread_rwlock_t handle = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
};

} // namespace mgpu

#endif
