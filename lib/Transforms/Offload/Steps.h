// The steps of mgpu-offload, in their order. One that fails has said why.

#ifndef MGPU_TRANSFORMS_OFFLOAD_STEPS_H
#define MGPU_TRANSFORMS_OFFLOAD_STEPS_H

#include "Transforms/Contents.h"
#include "Transforms/Offload/Origins.h"

#include <mlir/Dialect/Func/IR/FuncOps.h>
#include <mlir/Dialect/Linalg/IR/Linalg.h>

namespace mgpu::transforms::offload {

/// Runs a textual pipeline on an operation.
using RunPasses =
    llvm::function_ref<mlir::LogicalResult(llvm::StringRef, mlir::Operation *)>;

/// These mark what later steps must know, and are gone after the pass. The
/// first is on the allocations that stand for tensors, and on functions that
/// return only such memrefs. The second gives the zeros that an operation puts
/// on both sides of each dimension.
constexpr llvm::StringLiteral ownMark = "mgpu.own",
                              paddingMark = "mgpu.padding";

// On tensors.

void inlineTensorCalls(mlir::ModuleOp program);
/// Takes TOSA, and arithmetic on tensors.
mlir::LogicalResult lowerToLinalg(mlir::func::FuncOp function, RunPasses run);
void addDialectsOfLowerToLinalg(mlir::DialectRegistry &registry);
/// Comes after lowerToLinalg, which guards what MLIR would fold wrongly.
mlir::LogicalResult canonicalize(mlir::func::FuncOp function, RunPasses run);
/// In place of the other steps on tensors, since the sparsifier bufferizes.
mlir::LogicalResult prepareForSparsifier(mlir::ModuleOp program, RunPasses run);
/// Takes an operation on memrefs too.
void assertSizesFit(mlir::Operation *op);
/// Leaves linalg.generic, linalg.fill, and views.
mlir::LogicalResult lowerToGenerics(mlir::func::FuncOp function);
void prepareConvolutions(mlir::func::FuncOp function);
void foldViewsIntoProducts(mlir::func::FuncOp function);
/// Gives a function that computes, on the device, what this one would compute
/// from constants alone. Null if there is nothing.
mlir::func::FuncOp hoistConstants(mlir::func::FuncOp function);
void fuseElementwise(mlir::func::FuncOp function);
/// True if the operand is read where the host can reach it.
bool isHostUse(mlir::OpOperand &use);
/// Gives the host and the device each their own tensor, where both need one.
void insertCopies(mlir::func::FuncOp function);
/// Also frees the buffers that flow through loops, branches and calls.
mlir::LogicalResult bufferize(mlir::ModuleOp program, RunPasses run);

// On memrefs.

/// Makes each constant of bufferization's an array of bytes. LLVM would build
/// an object for each row, and emit each number by itself.
void flattenConstants(mlir::ModuleOp program);
/// Calls each of those functions as the program is loaded.
void keepConstants(mlir::ModuleOp program,
                   llvm::ArrayRef<mlir::func::FuncOp> makers);
/// The users of a memref and of its views, other than those views.
llvm::SmallVector<mlir::OpOperand *> usesThroughViews(mlir::Value memref);
/// Moves the buffers that the host touches to where it can.
mlir::LogicalResult placeBuffers(mlir::ModuleOp program);
/// Leaves no memref.copy that the host would do on device memory.
void lowerCopies(mlir::ModuleOp program);
/// Replaces those operations, which are in the program's order.
void replaceWithKernels(llvm::ArrayRef<mlir::linalg::LinalgOp> ops);
/// Frees the other buffers after their last use.
void freeLocalBuffers(mlir::ModuleOp program);

} // namespace mgpu::transforms::offload

#endif
