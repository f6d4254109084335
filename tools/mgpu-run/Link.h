// Compiling a lowered program, and linking it with its libraries.

#ifndef MGPU_RUN_LINK_H
#define MGPU_RUN_LINK_H

#include "Options.h"

#include <llvm/IR/Module.h>
#include <llvm/Support/Error.h>
#include <mlir/IR/BuiltinOps.h>

#include <stdexcept>

namespace mgpu::run {

/// mgpu, MLIR's runner utilities, then the user's libraries.
std::vector<std::string> runtimeLibraries(const Options &options);

/// The file that holds a function of some shared library.
std::string libraryOf(void (*function)());

inline void check(llvm::Error error) {
  if (error)
    throw std::runtime_error(toString(std::move(error)));
}

template <typename Result>
Result take(llvm::Expected<Result> result) {
  check(result.takeError());
  return std::move(*result);
}

std::unique_ptr<llvm::Module> translate(mlir::ModuleOp program,
                                        llvm::LLVMContext &context);

/// Unlike an executable, it gains no `main` and no default settings.
void writeObject(mlir::ModuleOp module, const std::string &path);

/// `backend` becomes the executable's default for MGPU_BACKEND.
void linkExecutable(mlir::ModuleOp module, const Options &options,
                    const std::string &backend);

std::vector<std::string> linkCommand(const std::string &object,
                                     const Options &options);

} // namespace mgpu::run

#endif
