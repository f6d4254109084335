// An operation that outlasts its call, so that a graph can run it.

#ifndef MGPU_RUNTIME_GRAPHS_STEP_H
#define MGPU_RUNTIME_GRAPHS_STEP_H

#include "Backend/Graphs.h"
#include "Runtime/Order/Operation.h"

namespace mgpu {

struct Step {
  /// What an update of a graph cannot change.
  struct Key {
    bool operator==(const Key &) const = default;
    uint64_t hash() const;

    /// Null for a copy or a fill.
    const void *function = nullptr;
    std::array<uint64_t, 4> numbers{};
  };

  /// The most that a graph copies to pageable memory, through a buffer of its
  /// own.
  static constexpr size_t longestReadback = 4096;

  /// False for what a graph on that device cannot hold. A copy to pageable
  /// memory becomes a readback, whose destination the replayer sets.
  bool assign(const Operation &operation, const Device &device,
              backend::Platform &platform);
  bool hasValuesOf(const Step &other) const {
    return arguments == other.arguments && work == other.work;
  }
  /// Valid until the step or `params` changes.
  backend::Node node(std::vector<void *> &params) const;

  Key key;
  /// With no pointers to the arguments.
  backend::Node work;
  std::string arguments;
  /// As in an Operation.
  const char *name = nullptr;
  bool mayBlock = false, isOpaque = false;
};

} // namespace mgpu

#endif
