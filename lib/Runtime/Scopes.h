// The streams that threads have pushed, on which their compiled code runs.
// Thread safe.

#ifndef MGPU_RUNTIME_SCOPES_H
#define MGPU_RUNTIME_SCOPES_H

#include "Runtime/Lane.h"

#include <list>
#include <set>

namespace mgpu {

struct Scope {
  const Target target;
  /// The thread's device, and its scope, before this one.
  const int outerDevice;
  Scope *const outer;
  /// Streams that work for the scope and cannot be its own: those of other
  /// devices, and of the threads that run async.execute.
  std::set<Lane *> helpers;
};

class Scopes {
public:
  /// False, cheaply, if no thread has one.
  bool any() const { return openCount != 0; }
  /// The calling thread's innermost, or null.
  Scope *own() const { return any() ? innermost() : nullptr; }
  /// True if some thread has pushed that stream.
  bool holds(const Lane &lane);

  void push(const Target &target, int outerDevice);
  /// Fails if the thread has none.
  Scope pop();

  /// Makes a new stream of the calling thread a helper of each scope that the
  /// thread may be working for, and gives `start` the scope's stream.
  void addHelper(Lane &lane, const std::function<void(const Target &)> &start);

private:
  static Scope *innermost();

  std::atomic<size_t> openCount = 0;
  std::mutex mutex;
  std::list<Scope> open;
};

} // namespace mgpu

#endif
