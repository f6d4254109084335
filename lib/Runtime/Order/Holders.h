// The queues that hold work back from the driver, or freed blocks from the
// pool, and a clock that keeps them from holding work for long. Thread safe.

#ifndef MGPU_RUNTIME_ORDER_HOLDERS_H
#define MGPU_RUNTIME_ORDER_HOLDERS_H

#include "Runtime/Core/Devices.h"

#include <condition_variable>
#include <memory>
#include <vector>

namespace mgpu {

/// Any thread may call these. A failure of held work is kept for its own queue.
class Holder {
public:
  virtual ~Holder() = default;

  virtual void flush() = 0;
  /// Flushes work that was held at the last tick too. False if none is held.
  virtual bool tick() = 0;
  /// Gives freed blocks back, for which it may wait.
  virtual void trim() = 0;
};

class Holders {
public:
  explicit Holders(Devices &devices) : devices(devices) {}

  void add(std::shared_ptr<Holder> holder);
  void remove(const Holder &holder);
  void flush();
  void trim();

  /// Comes before work is held. False if the system will not start the clock.
  bool wind();

private:
  using List = std::vector<std::shared_ptr<Holder>>;

  /// A copy, since a holder may block.
  List all();
  [[noreturn]] void runClock();

  Devices &devices;
  std::atomic<size_t> count = 0;
  std::atomic<bool> isWound = false, isTicking = false;

  Mutex mutex;
  List holders ABSL_GUARDED_BY(mutex);
  bool hasClock ABSL_GUARDED_BY(mutex) = false;
  std::condition_variable_any wound;
};

} // namespace mgpu

#endif
