// Where the memory of a memref in host code may come from.

#ifndef MGPU_TRANSFORMS_OFFLOAD_ORIGINS_H
#define MGPU_TRANSFORMS_OFFLOAD_ORIGINS_H

#include <llvm/ADT/SetVector.h>
#include <mlir/IR/BuiltinOps.h>
#include <mlir/IR/SymbolTable.h>

namespace mgpu::transforms::offload {

/// While the pass runs, these are on the arguments and the operations that give
/// memory which only the device can reach, and which it should work on though
/// the host can too.
constexpr llvm::StringLiteral deviceMark = "mgpu.device",
                              sharedMark = "mgpu.shared";
bool hasMark(mlir::Value root, llvm::StringRef mark);

/// What a branch, a loop or a selection may give as this value.
llvm::SmallVector<mlir::Value> flowsInto(mlir::Value value);

/// The first answer for any memref that the operation or its body uses.
mlir::Value findAmongMemRefs(mlir::Operation *op,
                             llvm::function_ref<mlir::Value(mlir::Value)> find);

class Origins {
public:
  explicit Origins(mlir::ModuleOp program);

  /// The allocations, globals, arguments and tensors' buffers that it may view.
  llvm::SetVector<mlir::Value> of(mlir::Value memref);
  /// One of those that only the device can reach, or null.
  mlir::Value onDevice(mlir::Value memref);
  /// The same, if it can be of nothing else.
  mlir::Value onlyOnDevice(mlir::Value memref);
  /// One that only the host can reach, or null.
  mlir::Value onHost(mlir::Value memref);

private:
  /// Follows views, control flow and callees back, but not callers.
  llvm::SetVector<mlir::Value> rootsOf(mlir::Value memref);
  /// Its operation, or its global. Null for an argument.
  mlir::Operation *ownerOf(mlir::Value root);

  mlir::SymbolTableCollection symbols;
  const mlir::SymbolUserMap users;
  llvm::DenseMap<mlir::Value, llvm::SetVector<mlir::Value>> knownRoots;
  /// What the program registers anywhere.
  llvm::SetVector<mlir::Operation *> registered;
};

} // namespace mgpu::transforms::offload

#endif
