// What --verbose prints.

#ifndef MGPU_RUN_COMMANDS_H
#define MGPU_RUN_COMMANDS_H

#include "Compiler/Compilation.h"
#include "Options.h"

namespace mgpu::run {

/// The commands with which MLIR's own tools do the same for the first target.
/// `resultType` is as Entry::statusType gives it.
void printCommands(const Options &options,
                   const compiler::Compilation &compilation,
                   const std::string &resultType);

} // namespace mgpu::run

#endif
