// Finds what cannot lower, while the program is still as its author wrote it.

#ifndef MGPU_COMPILER_CHECKS_H
#define MGPU_COMPILER_CHECKS_H

#include "Compiler/Target.h"

#include <mlir/IR/BuiltinOps.h>

namespace mgpu::compiler {

/// Throws after pointing at each mistake, with its cause.
void checkProgram(mlir::ModuleOp program, const Target &target);

} // namespace mgpu::compiler

#endif
