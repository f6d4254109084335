// Which of the host's memory provably never reaches the device, nor code that
// the program does not hold.

#ifndef MGPU_TRANSFORMS_HOSTMEMORY_H
#define MGPU_TRANSFORMS_HOSTMEMORY_H

#include <llvm/ADT/EquivalenceClasses.h>
#include <mlir/IR/BuiltinOps.h>
#include <mlir/IR/SymbolTable.h>
#include <mlir/Interfaces/FunctionInterfaces.h>

namespace mgpu::transforms {

bool isMemRef(mlir::Value value);

/// Null unless the operation calls a function whose body the program holds,
/// and goes on in its block afterwards.
mlir::FunctionOpInterface knownCallee(mlir::Operation *op,
                                      mlir::SymbolTableCollection &symbols);

class HostMemory {
public:
  explicit HostMemory(mlir::ModuleOp program);

  /// `memory` is a memref or a pointer.
  bool isPrivate(mlir::Value memory) const;

  mlir::FunctionOpInterface calleeOf(mlir::Operation *op) {
    return knownCallee(op, symbols);
  }
  /// True if only calls in the program can reach it, and some do.
  bool hasOnlyKnownCallers(mlir::FunctionOpInterface function);
  bool hasUsers(mlir::FunctionOpInterface function) const {
    return !users.useEmpty(function);
  }

private:
  void link(mlir::Value one, mlir::Value other);
  bool letsEscape(mlir::OpOperand &use);
  bool isPrivateOrigin(mlir::Value origin);

  mlir::SymbolTableCollection symbols;
  const mlir::SymbolUserMap users;
  const llvm::SetVector<mlir::Operation *> inKernels;
  /// Memrefs that may be of one buffer, and the leaders of those that escape.
  llvm::EquivalenceClasses<void *> buffers;
  llvm::DenseSet<void *> escaped;
};

/// A loop, branch or scope that runs on the thread that reaches it, and passes
/// values only through its operands and yields.
bool isSequentialControlFlow(mlir::Operation *op);

/// A call of one of the runtime's memref operations, which only queues work,
/// and is done with its descriptors on return.
bool isMemRefCall(mlir::Operation *op);

} // namespace mgpu::transforms

#endif
