// Where the memory of a memref in host code may come from.

#ifndef MGPU_TRANSFORMS_ORIGINS_H
#define MGPU_TRANSFORMS_ORIGINS_H

#include <llvm/ADT/SetVector.h>
#include <mlir/IR/BuiltinOps.h>
#include <mlir/IR/SymbolTable.h>

namespace mgpu::transforms {

class Origins {
public:
  explicit Origins(mlir::ModuleOp program);

  /// An allocation behind it that only the device can reach, or null.
  mlir::Operation *onDevice(mlir::Value memref);
  /// An allocation or global behind it that only the host can reach, or null.
  mlir::Operation *onHost(mlir::Value memref);

private:
  /// Follows views, control flow and callees back, to allocations, globals and
  /// the arguments of the memref's own function.
  llvm::SetVector<mlir::Value> rootsOf(mlir::Value memref);
  /// Goes on through the callers.
  llvm::SetVector<mlir::Operation *> of(mlir::Value memref);

  mlir::SymbolTableCollection symbols;
  const mlir::SymbolUserMap users;
  llvm::DenseMap<mlir::Value, llvm::SetVector<mlir::Value>> knownRoots;
  /// What the program registers anywhere.
  llvm::SetVector<mlir::Operation *> registered;
};

} // namespace mgpu::transforms

#endif
