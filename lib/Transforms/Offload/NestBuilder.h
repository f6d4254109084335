// Builds what a thread does for one point of one operation.

#ifndef MGPU_TRANSFORMS_OFFLOAD_NESTBUILDER_H
#define MGPU_TRANSFORMS_OFFLOAD_NESTBUILDER_H

#include "Transforms/Builder.h"
#include "Transforms/Offload/Nest.h"

namespace mgpu::transforms::offload {

using Values = llvm::SmallVector<mlir::Value>;

/// What a kernel has in place of some allocations, by their memref.
struct Places {
  /// The present point's element.
  llvm::DenseMap<mlir::Value, mlir::Value> inRegisters;
  /// Workgroup memory for the present row's share.
  llvm::DenseMap<mlir::Value, mlir::Value> inWorkgroup;
  int64_t rows = 1;
};

class NestBuilder {
public:
  /// The builder stands in host code.
  NestBuilder(Builder &builder, const Nest &nest, const Places &places);

  mlir::Value countOf(llvm::ArrayRef<unsigned> loops);
  /// Sets the loops' indices from their number in row-major order.
  void place(llvm::ArrayRef<unsigned> loops, mlir::Value number);

  Values loadOutputs();
  void store(mlir::OpOperand &output, mlir::Value value);

  /// Takes all the steps. Gives the outputs, or stores them if the nest is not
  /// plain.
  Values takeAllSteps();
  /// Folds the steps whose number is `lane` modulo `lanes`.
  mlir::Value takeStepsOf(mlir::Value lane, int64_t lanes);
  mlir::Value neutral();
  mlir::Value combine(mlir::Value left, mlir::Value right);

  const Nest &nest;

private:
  std::pair<mlir::Value, Values> locate(mlir::OpOperand &operand);
  mlir::Value load(mlir::OpOperand &operand);
  /// The body at the present indices.
  Values compute(mlir::ValueRange outputs);

  Builder &builder;
  const Places &places;
  mlir::linalg::LinalgOp op;
  /// For each loop, its trips and its index where the builder stands.
  Values sizes, at;
};

} // namespace mgpu::transforms::offload

#endif
