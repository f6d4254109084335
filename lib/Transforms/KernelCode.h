// Which code of a program runs on the device, outlined or not.

#ifndef MGPU_TRANSFORMS_KERNELCODE_H
#define MGPU_TRANSFORMS_KERNELCODE_H

#include "Transforms/Contents.h"

#include <llvm/ADT/SetVector.h>
#include <mlir/Dialect/GPU/IR/GPUDialect.h>

namespace mgpu::transforms {

inline bool isInKernel(mlir::Operation *op) {
  return op->getParentOfType<mlir::gpu::GPUModuleOp>() ||
         op->getParentOfType<mlir::gpu::LaunchOp>();
}

/// The launches and modules of a program, and the functions and globals that
/// they use. Outlining copies those of the latter that lie in host code.
llvm::SetVector<mlir::Operation *> kernelCode(mlir::ModuleOp program);

/// The operations, the functions and globals that they use, and what those use.
llvm::SetVector<mlir::Operation *>
withUsedSymbols(llvm::ArrayRef<mlir::Operation *> ops);

/// The host's functions that only kernels call.
llvm::SetVector<mlir::Operation *> kernelHelpers(mlir::ModuleOp program);

/// One that has a meaning only in a kernel.
bool isKernelOperation(mlir::Operation *op);

/// gpu.address_space's kinds, in the numbers that NVVM and ROCDL share.
enum AddressSpace { Generic = 0, Global = 1, Workgroup = 3, Private = 5 };
AddressSpace addressSpaceOf(mlir::BaseMemRefType type);

} // namespace mgpu::transforms

#endif
