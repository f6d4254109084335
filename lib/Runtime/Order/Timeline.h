// What is known of the work that one stream was given. It is how the runtime
// answers "has this finished" without asking the driver. Thread safe.

#ifndef MGPU_RUNTIME_ORDER_TIMELINE_H
#define MGPU_RUNTIME_ORDER_TIMELINE_H

#include "Runtime/Core/Devices.h"
#include <span>
#include <unordered_map>

namespace mgpu {

/// A reading of one counter that all streams share. Work draws its position
/// after the driver has taken it, so a wait covers every position up to the
/// reading that was taken before it began.
using Position = uint64_t;

class Timeline {
public:
  explicit Timeline(const Device &device) : device(device) {}

  static Position now() { return counter; }
  /// A position that no wait so far covers.
  static Position next() { return ++counter; }

  /// Counts a piece of work. A kernel is any work that may wait for other work
  /// or for the host, as copies and fills never do.
  Position advance(bool isKernel) {
    Position position = next();
    raise(last, position);
    if (isKernel)
      raise(lastKernel, position);
    return position;
  }

  /// Notes a wait that has ended, given the reading from before it began.
  void finishUpTo(Position position) { raise(finished, position); }
  static void finishUpTo(const Device &device, Position position) {
    raise(finishedOnDevice.of(device), position);
  }

  static Position finishedOn(const Device &device) {
    return finishedOnDevice.of(device);
  }
  Position finishedUpTo() const {
    return std::max(finished.load(), finishedOn(device));
  }
  bool isFinished(Position position) const {
    return position <= finishedUpTo();
  }
  /// Work that others queue on the stream is not counted.
  bool isFinished() const { return !isHeldBack && isFinished(last); }
  /// A wait for an event is no proof, since others may have recorded it
  /// elsewhere. So it counts only for these guesses.
  void noteEventWait(Position position) { raise(probablyFinished, position); }
  bool isProbablyFinished(Position position) const {
    return position <= probablyFinished || isFinished(position);
  }
  bool hasUnfinishedKernel() const {
    return isHeldBack || !isProbablyFinished(lastKernel);
  }
  Position latest() const { return last; }
  Position latestKernel() const { return lastKernel; }

  /// These two are for the message about a fault.
  void noteKernels(std::span<const void *const> functions, Position position);
  std::vector<const void *> unfinishedKernels();

  /// Set while a batch holds work for the stream, which so is unknown to the
  /// driver and has no position.
  std::atomic<bool> isHeldBack = false;

private:
  static void raise(std::atomic<Position> &value, Position position) {
    Position seen = value;
    while (seen < position && !value.compare_exchange_weak(seen, position)) {
    }
  }

  alignas(64) static inline std::atomic<Position> counter = 0;
  alignas(64) static inline PerDevice<std::atomic<Position>> finishedOnDevice{};

  const Device &device;
  std::atomic<Position> last = 0, lastKernel = 0, finished = 0,
                        probablyFinished = 0;

  SpinLock mutex;
  /// The last launch of each. Finished ones are dropped once there are too
  /// many.
  std::unordered_map<const void *, Position> kernels ABSL_GUARDED_BY(mutex);
  size_t kernelLimit ABSL_GUARDED_BY(mutex) = 0;
};

} // namespace mgpu

#endif
