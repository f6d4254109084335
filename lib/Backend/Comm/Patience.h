// The limit on a rank's waits for the others. Thread safe.

#ifndef MGPU_BACKEND_COMM_PATIENCE_H
#define MGPU_BACKEND_COMM_PATIENCE_H

#include "Backend/Comm/Collective.h"
#include "Support/Error.h"

#include <absl/functional/function_ref.h>
#include <atomic>
#include <functional>

namespace mgpu::backend {

struct Patience {
  /// Calls `isDone` until it holds.
  void poll(const Collective &awaited, absl::FunctionRef<bool()> isDone) const;
  /// For a call that only blocks. It gets a thread of its own, which is left
  /// behind at the limit, and so it must own all that it uses.
  void block(const Collective &awaited, std::function<void()> call) const;

  /// `awaited` describes the operation.
  Error timeOut(const std::string &awaited) const;

  double seconds;
};

/// The name of a collective in which the process is waiting, or null.
inline std::atomic<const char *> awaitedCollective = nullptr;

/// A launcher answers the death of one rank with SIGTERM for the others. From
/// now on, they say what they were waiting for, unless the host has a handler.
void explainTermination();

} // namespace mgpu::backend

#endif
