// The passes that lower a program, in the text that --pass-pipeline takes.

#ifndef MGPU_RUN_PIPELINE_H
#define MGPU_RUN_PIPELINE_H

#include "Target.h"

#include <mlir/IR/BuiltinOps.h>

namespace mgpu::run {

/// Two lists of passes, which run in this order.
struct Lowering {
  std::string kernels;
  std::string host;
};

/// From the gpu dialect to the llvm dialect. What is lowered already stays.
Lowering loweringPasses(mlir::ModuleOp module, const Target &target);

/// Takes mlir-opt's flags or a textual pipeline, and gives the passes as they
/// were nested. Throws if they do not parse or fail.
/// What they would silently get wrong is mended first.
std::string runUsersPasses(mlir::ModuleOp module, const std::string &passes);

/// Throws after pointing at the first operation that no pass has lowered.
void lower(mlir::ModuleOp module, const Lowering &passes);

} // namespace mgpu::run

#endif
