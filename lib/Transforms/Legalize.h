// The pass mgpu-legalize, which rewrites valid gpu-dialect code that MLIR's own
// passes lower wrongly or not at all. It runs after kernel outlining.

#ifndef MGPU_TRANSFORMS_LEGALIZE_H
#define MGPU_TRANSFORMS_LEGALIZE_H

#include <mlir/IR/Operation.h>

namespace mgpu::transforms {

void registerPasses();

/// False if the pass would change nothing.
bool needsLegalizing(mlir::Operation *root, bool hasRedux);
/// The same with its option `early`.
bool needsEarlyLegalizing(mlir::Operation *root);

} // namespace mgpu::transforms

#endif
