// The passes that lower a program, in the text that --pass-pipeline takes.

#ifndef MGPU_RUN_PIPELINE_H
#define MGPU_RUN_PIPELINE_H

#include "Target.h"

#include <mlir/IR/BuiltinOps.h>

namespace mgpu::run {

/// Turns the value of --pipeline into a list of passes.
std::string userPasses(llvm::StringRef given);

/// From the gpu dialect to the llvm dialect. What is lowered already stays.
std::string loweringPasses(mlir::ModuleOp module, const Target &target);

/// Gives the passes as they were nested. Throws if they do not parse or fail.
std::string runPasses(mlir::ModuleOp module, const std::string &passes);

} // namespace mgpu::run

#endif
