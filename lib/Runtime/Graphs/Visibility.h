// Judges whether the host could notice that an operation has not run yet, and
// errs toward yes. Thread safe.

#ifndef MGPU_RUNTIME_GRAPHS_VISIBILITY_H
#define MGPU_RUNTIME_GRAPHS_VISIBILITY_H

#include "Runtime/Memory/Allocator.h"
#include "Runtime/Memory/Pins.h"

namespace mgpu {

class Visibility {
public:
  Visibility(Allocator &allocator, Pins &pins)
      : allocator(allocator), pins(pins) {}

  bool isObservable(const Operation &operation) const;

  /// While the host can see any memory, a pointer to it may be stored anywhere.
  bool isAnyMemoryVisible() const {
    return pins.any() || allocator.hasVisibleBlocks();
  }

private:
  Allocator &allocator;
  Pins &pins;
};

} // namespace mgpu

#endif
