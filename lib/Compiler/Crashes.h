// MLIR and LLVM abort or crash on some programs. This makes that an error.

#ifndef MGPU_COMPILER_CRASHES_H
#define MGPU_COMPILER_CRASHES_H

#include <mlir/Pass/PassManager.h>

namespace mgpu::compiler {

/// The message begins with `start`.
void reportCrashes(const char *start);
/// From now on, a signal is the program's own.
void stopCatchingSignals();

/// Lets a report name the pass, and what it was working on.
void notePassesOf(mlir::PassManager &manager);

} // namespace mgpu::compiler

#endif
