// The peer of the memref rows: PyTorch, in a process of its own.

#ifndef MGPU_BENCH_PYTORCH_H
#define MGPU_BENCH_PYTORCH_H

#include "Process.h"
#include "Shapes.h"

namespace mgpu::bench {

/// Forks of the process that made it may use it, one at a time.
class PyTorch {
public:
  PyTorch(const Options &options, Backend backend);

  /// It ends the loop that was made before.
  Loop makeLoop(const Shape &shape) const;

private:
  Conversation ask;
};

} // namespace mgpu::bench

#endif
