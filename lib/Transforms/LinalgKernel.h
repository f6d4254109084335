// Turns a linalg operation on memrefs into a launch.

#ifndef MGPU_TRANSFORMS_LINALGKERNEL_H
#define MGPU_TRANSFORMS_LINALGKERNEL_H

#include <mlir/Dialect/Linalg/IR/LinalgInterfaces.h>

namespace mgpu::transforms {

/// The launch is synchronous, as the operation was.
void replaceWithKernel(mlir::linalg::LinalgOp op, llvm::StringRef name);

} // namespace mgpu::transforms

#endif
