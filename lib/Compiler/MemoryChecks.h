// Mistakes with memory that are certain before the program runs.

#ifndef MGPU_COMPILER_MEMORYCHECKS_H
#define MGPU_COMPILER_MEMORYCHECKS_H

#include "Compiler/Target.h"
#include "Transforms/Offload/Origins.h"

namespace mgpu::compiler {

/// Says what is wrong with an operation of host code, and how to mend it. Empty
/// if nothing is known to be.
std::string problemWithMemory(mlir::Operation *op,
                              transforms::offload::Origins &origins);

/// Some GPUs reach memory that is not registered, so only the CPU device
/// refuses it. False if it does.
bool checkReach(mlir::Operation *launch, transforms::offload::Origins &origins,
                const Target &target);

} // namespace mgpu::compiler

#endif
