// Which of a target's chips to compile a piece of code for. The plainest that
// will do runs on the most GPUs.

#ifndef MGPU_COMPILER_CHIPS_H
#define MGPU_COMPILER_CHIPS_H

#include "Compiler/Target.h"

#include <mlir/IR/Operation.h>

namespace mgpu::compiler {

const std::string &chipFor(mlir::Operation *code, const Target &target);

/// As cubin-features takes them: the target's PTX version, unless the code
/// needs a later one.
std::string featuresFor(mlir::Operation *code, const Target &target);

} // namespace mgpu::compiler

#endif
