// Fewer modules for a program of many kernels.

#ifndef MGPU_COMPILER_MERGE_H
#define MGPU_COMPILER_MERGE_H

#include <mlir/IR/BuiltinOps.h>

namespace mgpu::compiler {

/// Outlining gives each kernel a module, and NVIDIA's driver takes ten times as
/// long to load a module as a kernel. So from 64 such modules on, this merges
/// them into 16. Where two kernels have one name, the second takes its
/// module's.
void mergeModules(mlir::ModuleOp program);

} // namespace mgpu::compiler

#endif
