// Recorded work that runs many times, for the back ends that have it.

#ifndef MGPU_BACKEND_GRAPHS_H
#define MGPU_BACKEND_GRAPHS_H

#include "Backend/Dense.h"
#include "Backend/Memory.h"
#include "Backend/Module.h"

#include <span>
#include <variant>

namespace mgpu::backend {

/// A launch with no clusters that is not cooperative.
struct KernelNode {
  Kernel *kernel;
  Launch launch;

  bool operator==(const KernelNode &) const = default;
};

/// Its memory is the graph's device's, or pinned by that.
using Node = std::variant<KernelNode, Fill, Copy, DenseNode>;

/// Queues a node's work by itself.
inline void issue(const Node &node, Memory &memory, Stream stream) {
  if (const auto *kernel = std::get_if<KernelNode>(&node))
    kernel->kernel->launch(kernel->launch, stream);
  else if (const auto *fill = std::get_if<Fill>(&node))
    memory.fill(*fill, stream);
  else if (const auto *dense = std::get_if<DenseNode>(&node))
    dense->plan->run(dense->addresses, stream);
  else
    memory.copy(std::get<Copy>(node), stream);
}

/// Its launches run one after another, and outlive it. One thread at a time may
/// use it.
class Graph {
public:
  virtual ~Graph() = default;

  virtual void launch(Stream stream) = 0;
  /// For a chain's later launches. Only a kernel's grid and arguments, a fill's
  /// value, a product's addresses, and other addresses within the same
  /// allocations may change.
  virtual void update(size_t index, const Node &node) = 0;
};

class Graphs {
public:
  virtual ~Graphs() = default;

  /// A stream that waits for an event of a capturing one captures too, and must
  /// be waited for in turn before the end.
  virtual void beginCapture(Stream stream) = 0;
  /// The capture is over even if this fails.
  virtual std::unique_ptr<Graph> endCapture(Stream stream) = 0;
  /// Runs the nodes in order.
  virtual std::unique_ptr<Graph> chain(std::span<const Node> nodes) = 0;

  /// Calls `release`, on any thread, once the graph that somebody else is
  /// capturing on the stream and all its launches are gone. It must not call
  /// the back end.
  virtual void tieToCapture(Stream stream, void (*release)(void *),
                            void *data) = 0;
  /// Lets the calling thread allocate and wait while a capture is open. Gives
  /// what restoreRules takes.
  virtual int relaxRules() = 0;
  virtual void restoreRules(int rules) noexcept = 0;
};

/// Relaxes the rules for its own lifetime. `graphs` may be null.
class RelaxedRules {
public:
  explicit RelaxedRules(Graphs *graphs)
      : graphs(graphs), outer(graphs ? graphs->relaxRules() : 0) {}
  RelaxedRules(const RelaxedRules &) = delete;
  ~RelaxedRules() {
    if (graphs)
      graphs->restoreRules(outer);
  }

private:
  Graphs *const graphs;
  const int outer;
};

} // namespace mgpu::backend

#endif
