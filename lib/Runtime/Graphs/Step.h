// An operation that outlasts its call, so that a graph can run it.

#ifndef MGPU_RUNTIME_GRAPHS_STEP_H
#define MGPU_RUNTIME_GRAPHS_STEP_H

#include "Backend/Graphs.h"
#include "Runtime/Order/Operation.h"
#include <bit>

namespace mgpu {

inline uint64_t mixHash(uint64_t hash, uint64_t next) {
  return std::rotl(hash * 0x9E3779B97F4A7C15, 29) ^ next;
}

struct Step {
  /// What an update of a graph cannot change.
  struct Key {
    bool operator==(const Key &) const = default;
    /// Null for all but a kernel.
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
    return work == other.work &&
           std::string_view(arguments.data(), arguments.size()) ==
               std::string_view(other.arguments.data(), other.arguments.size());
  }
  /// Valid until the step or `params` changes.
  backend::Node node(std::vector<void *> &params) const;

  Key key;
  uint64_t hash = 0;
  /// With no pointers to the arguments.
  backend::Node work;
  absl::InlinedVector<char, 160> arguments;
  /// As in an Operation.
  const char *name = nullptr;
  bool mayBlock = false, isOpaque = false;

private:
  void setKey(const Key &given);
};

} // namespace mgpu

#endif
