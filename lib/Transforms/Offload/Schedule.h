// Puts neighbouring operations into one kernel, where its threads then need
// nothing from another block.

#ifndef MGPU_TRANSFORMS_OFFLOAD_SCHEDULE_H
#define MGPU_TRANSFORMS_OFFLOAD_SCHEDULE_H

#include "Transforms/Offload/Nest.h"

namespace mgpu::transforms::offload {

/// Operations with the same points, each of which needs only what the others
/// gave for its own. A few threads take a point through all of them.
struct Stage {
  std::vector<Nest> nests;
  /// The threads that share a point's steps: up to 32, or a block.
  int64_t lanes = 1;
};

/// With several stages a block takes a row, and barriers part them.
struct Kernel {
  std::vector<Stage> stages;
  int64_t rows = 1;
  int64_t blockSize = 256;
  /// The blocks that share a point's steps. If there are several, the kernel
  /// has one operation, and a second launch joins their parts.
  int64_t parts = 1;
};

/// The operations are in the program's order.
std::vector<Kernel> schedule(llvm::ArrayRef<mlir::linalg::LinalgOp> ops);

} // namespace mgpu::transforms::offload

#endif
