// mgpu's passes, which mlir-opt can load as a plugin.

#ifndef MGPU_TRANSFORMS_PASSES_H
#define MGPU_TRANSFORMS_PASSES_H

namespace mgpu::transforms {

/// mgpu-legalize rewrites valid gpu-dialect code that MLIR's own passes lower
/// wrongly or not at all. It runs after kernel outlining.
void registerLegalizePass();
/// mgpu-batch brackets the host code that cannot tell if work is unfinished.
void registerBatchPass();
/// On a program, a promise that the host calls it only in a scope, and waits
/// for earlier calls' work before a function that cannot be batched as a whole.
constexpr const char *hostWaitsMark = "mgpu.host_waits";
/// mgpu-offload moves TOSA and linalg to the device.
void registerOffloadPass();
/// The function in which it frees what it keeps. Each free waits for the
/// device.
constexpr const char *constantsDestructor = "mgpu.free_constants";
/// mgpu-distribute lowers the shard and mpi dialects. It runs before the
/// others.
void registerDistributePass();
/// mgpu-sparsify takes the tensors of a program that has sparse ones to
/// memrefs.
void registerSparsifyPass();
/// mgpu-check serves -g and MGPU_CHECK. It runs after kernel outlining.
void registerCheckPass();

void registerPasses();

} // namespace mgpu::transforms

#endif
