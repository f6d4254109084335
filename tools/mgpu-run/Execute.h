// Running a lowered program, or compiling and linking it.

#ifndef MGPU_RUN_EXECUTE_H
#define MGPU_RUN_EXECUTE_H

#include "Options.h"

#include <mlir/IR/BuiltinOps.h>

namespace mgpu::run {

/// mgpu, MLIR's runner utilities, then the user's libraries.
std::vector<std::string> runtimeLibraries(const Options &options);

/// The file that holds a function of some shared library.
std::string libraryOf(void (*function)());

/// Gives the program's exit status.
int execute(mlir::ModuleOp module, const Options &options);

/// Unlike an executable, it gains no `main` and no default settings.
void writeObject(mlir::ModuleOp module, const std::string &path);

/// `backend` becomes the executable's default for MGPU_BACKEND.
void linkExecutable(mlir::ModuleOp module, const Options &options,
                    const std::string &backend);

std::vector<std::string> linkCommand(const std::string &object,
                                     const Options &options);

} // namespace mgpu::run

#endif
