// The matrix products and convolutions that are large enough for a library.

#ifndef MGPU_TRANSFORMS_OFFLOAD_PRODUCT_H
#define MGPU_TRANSFORMS_OFFLOAD_PRODUCT_H

#include "Transforms/Offload/Nest.h"

namespace mgpu::transforms::offload {

struct Product {
  /// A loop's part, by the operands that it moves through: all, the result and
  /// the first source, the result and the second, and the two sources.
  enum Part { Batch, Rows, Columns, Summed, PartCount };
  /// A dimension of the first source that two loops move through.
  struct Window {
    unsigned dimension, position, tap;
    int64_t stride, dilation;
  };

  static std::optional<Product> of(mlir::linalg::LinalgOp op);

  mlir::linalg::LinalgOp op;
  /// Without those of one trip.
  std::array<Loops, PartCount> loops;
  llvm::SmallVector<Window, 2> windows;
};

/// Also erases the fill and the padding before it, if the call does their work.
/// It adds those to `erased`. False, with nothing changed, if its memrefs do
/// not suit the runtime.
bool replaceWithCall(const Product &product, bool mayUseTf32,
                     llvm::DenseSet<mlir::Operation *> &erased);

} // namespace mgpu::transforms::offload

#endif
