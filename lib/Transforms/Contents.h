// Questions about what a program holds.

#ifndef MGPU_TRANSFORMS_CONTENTS_H
#define MGPU_TRANSFORMS_CONTENTS_H

#include <mlir/Dialect/GPU/IR/GPUDialect.h>
#include <mlir/Dialect/SparseTensor/IR/SparseTensor.h>

namespace mgpu::transforms {

/// True if the test holds for `root`, or for an operation inside.
inline bool holds(mlir::Operation *root,
                  llvm::function_ref<bool(mlir::Operation *)> test) {
  auto visit = [&](mlir::Operation *op) {
    return test(op) ? mlir::WalkResult::interrupt()
                    : mlir::WalkResult::advance();
  };
  return root->walk(visit).wasInterrupted();
}

inline bool usesDialect(mlir::Operation *root, llvm::StringRef name) {
  return holds(root, [&](mlir::Operation *op) {
    return op->getName().getDialectNamespace() == name;
  });
}

/// Among its operands and results, or in its signature.
inline bool hasType(mlir::Operation *op,
                    llvm::function_ref<bool(mlir::Type)> test) {
  auto function = llvm::dyn_cast<mlir::FunctionOpInterface>(op);
  return llvm::any_of(op->getOperandTypes(), test) ||
         llvm::any_of(op->getResultTypes(), test) ||
         (function && (llvm::any_of(function.getArgumentTypes(), test) ||
                       llvm::any_of(function.getResultTypes(), test)));
}

inline bool isTensor(mlir::Type type) {
  return llvm::isa<mlir::TensorType>(type);
}
inline bool hasTensors(mlir::Operation *op) { return hasType(op, isTensor); }

inline bool isSparse(mlir::Type type) {
  return bool(mlir::sparse_tensor::getSparseTensorEncoding(type));
}

inline bool needsSparsifier(mlir::ModuleOp program) {
  return usesDialect(program, "sparse_tensor") ||
         holds(program,
               [](mlir::Operation *op) { return hasType(op, isSparse); });
}

/// It is of the mpi or the shard dialect, or has a type of the first.
inline bool isDistributed(mlir::Operation *op) {
  return llvm::is_contained({"mpi", "shard"},
                            op->getName().getDialectNamespace()) ||
         hasType(op, [](mlir::Type type) {
           return type.getDialect().getNamespace() == "mpi";
         });
}

inline bool mayChangeDevice(mlir::ModuleOp program) {
  return program.lookupSymbol("mgpuSetDefaultDevice") ||
         holds(program, llvm::IsaPred<mlir::gpu::SetDefaultDeviceOp>);
}

} // namespace mgpu::transforms

#endif
