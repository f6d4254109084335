// What the Python package must know to call a hosted program's functions.

#ifndef MGPU_COMPILER_INTERFACE_H
#define MGPU_COMPILER_INTERFACE_H

#include "Compiler/Uses.h"

#include <mlir/IR/BuiltinOps.h>

namespace mgpu::compiler {

class Interface {
public:
  /// Notes the public functions as the source has them, and adds one that
  /// launches each kernel.
  explicit Interface(mlir::ModuleOp program);
  /// Once it is decided where each operation runs.
  void notePlaces(mlir::ModuleOp program);

  /// Of the functions that can be called, in the order of the description.
  std::vector<std::string> symbols() const;
  /// As python/mgpu/_signature.py reads it.
  std::string json() const;

private:
  struct Function {
    std::string symbol;
    /// Empty unless it launches one; then its first arguments are the grid, the
    /// block, and the bytes of dynamic shared memory.
    std::string kernel;
    mlir::FunctionType type;
    std::vector<Uses> arguments;
    /// Its host code may look at the device's work.
    bool waits = true;
  };

  void add(mlir::FunctionOpInterface function, const std::string &kernel);

  std::vector<Function> functions;
  /// By name, with the type that stands in the way.
  std::vector<std::pair<std::string, mlir::Type>> refused;
  /// Whether tensors are laid out and placed as mgpu-offload does it.
  const bool isOffloaded;
  /// Memory that a call allocates may be in use after that call.
  const bool keepsMemory;
  /// Its code may run on threads of its own.
  const bool hasThreads;
  const bool usesWorld;
};

} // namespace mgpu::compiler

#endif
