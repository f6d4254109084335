// The pass mgpu-legalize, which rewrites valid gpu-dialect code that MLIR's own
// passes lower wrongly or not at all. It runs after kernel outlining.

#ifndef MGPU_TRANSFORMS_LEGALIZE_H
#define MGPU_TRANSFORMS_LEGALIZE_H

namespace mgpu::transforms {

void registerPasses();

} // namespace mgpu::transforms

#endif
