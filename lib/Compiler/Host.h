// From a lowered program to an object file.

#ifndef MGPU_COMPILER_HOST_H
#define MGPU_COMPILER_HOST_H

#include "Compiler/Options.h"

#include <llvm/Support/MemoryBuffer.h>
#include <mlir/IR/BuiltinOps.h>

namespace mgpu::compiler {

/// What an object for the JIT defines. The first takes the words of the entry
/// function's arguments, and room for as many words as the second holds.
constexpr const char *callerName = "mgpu.call",
                     *resultWordsName = "mgpu.resultWords",
                     *constructorName = "mgpu.construct",
                     *destructorName = "mgpu.destroy";

/// `backend`, unless it is empty, becomes an executable's default for
/// MGPU_BACKEND. `exports` are the symbols of a library's functions.
std::unique_ptr<llvm::MemoryBuffer>
compileHost(mlir::ModuleOp program, const Options &options,
            const std::string &backend, llvm::ArrayRef<std::string> exports);

} // namespace mgpu::compiler

#endif
