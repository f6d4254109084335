// Finds what cannot lower, while the program is still as its author wrote it.

#ifndef MGPU_RUN_CHECKS_H
#define MGPU_RUN_CHECKS_H

#include "Target.h"

#include <mlir/IR/BuiltinOps.h>

namespace mgpu::run {

/// Throws after pointing at each mistake, with its cause.
void checkProgram(mlir::ModuleOp program, const Target &target);

} // namespace mgpu::run

#endif
