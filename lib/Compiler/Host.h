// From a lowered program to an object file.

#ifndef MGPU_COMPILER_HOST_H
#define MGPU_COMPILER_HOST_H

#include "Compiler/Options.h"

#include <llvm/Support/MemoryBuffer.h>
#include <mlir/IR/BuiltinOps.h>

namespace mgpu::compiler {

/// What an object for the JIT defines, for each of its functions. The first
/// takes the words of the arguments, and room for as many as the second holds.
inline std::string callerName(size_t function) {
  return "mgpu.call." + std::to_string(function);
}
inline std::string resultWordsName(size_t function) {
  return "mgpu.resultWords." + std::to_string(function);
}
constexpr const char *constructorName = "mgpu.construct",
                     *destructorName = "mgpu.destroy";

/// `backend`, unless it is empty, becomes an executable's default for
/// MGPU_BACKEND. `exports` are the symbols of the functions of a library, or
/// for the JIT.
std::unique_ptr<llvm::MemoryBuffer>
compileHost(mlir::ModuleOp program, const Options &options,
            const std::string &backend, llvm::ArrayRef<std::string> exports);

} // namespace mgpu::compiler

#endif
