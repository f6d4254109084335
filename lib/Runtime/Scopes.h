// Where threads have sent their work: to a stream that they pushed, or into a
// capture. Thread safe.

#ifndef MGPU_RUNTIME_SCOPES_H
#define MGPU_RUNTIME_SCOPES_H

#include "Runtime/Capture.h"

#include <list>
#include <shared_mutex>

namespace mgpu {

struct Scope {
  enum Kind {
    Pushed,
    /// The pushed stream is capturing, for somebody else's graph.
    JoinedCapture,
    OwnCapture,
  };

  const Kind kind;
  const Target target;
  /// The thread's device, and its scope, before this one.
  const int outerDevice;
  Scope *const outer;
  /// Streams that work for the scope and cannot be its own: those of other
  /// devices, and of the threads that run async.execute.
  std::set<Lane *> helpers;
  /// Those of them that take the work of null streams.
  std::map<Device *, Lane *> standIns;
  /// The first error inside a capture.
  std::string problem;
};

class Scopes {
public:
  explicit Scopes(Devices &devices) : devices(devices) {}

  /// False, cheaply, if no thread has one.
  bool any() const { return openCount != 0; }
  /// The calling thread's innermost, or null.
  Scope *own() const { return any() ? innermost() : nullptr; }
  bool anyCapture() const { return captureCount != 0; }
  /// The calling thread's, or null.
  Capture *capture() const {
    return anyCapture() ? innermostCapture() : nullptr;
  }
  /// True if some thread has pushed that stream.
  bool holds(const Lane &lane);

  /// Both also move the thread's device.
  void push(Scope::Kind kind, const Target &target);
  /// Fails unless the thread's innermost scope is, or is not, its own capture.
  Scope pop(bool isOwnCapture);

  /// Notes an error of the calling thread, in its capture if it has one.
  void spoilCapture(const std::string &problem);
  /// For a thread that is not capturing. Fails, and spoils the captures, if its
  /// work might belong in one.
  void requireOutsideCaptures();

  /// Makes a new stream of the calling thread a helper of each scope that the
  /// thread may be working for, and gives `start` the scope's stream.
  void addHelper(Lane &lane, const std::function<void(const Target &)> &start);

  /// Shared by waits for a whole device, which would spoil a capture that began
  /// meanwhile.
  std::shared_mutex captureStart;

private:
  static Scope *innermost();
  static Capture *innermostCapture();
  /// Needs the lock.
  void noteDevices();

  Devices &devices;
  std::atomic<uint32_t> openCount = 0;
  std::atomic<uint32_t> captureCount = 0;
  std::mutex mutex;
  std::list<Scope> open;
};

} // namespace mgpu

#endif
