// A linalg operation on memrefs, as a kernel sees it. A point is one value of
// all its parallel loops, and a step one of all the others. A row is one value
// of the outermost parallel loops.

#ifndef MGPU_TRANSFORMS_OFFLOAD_NEST_H
#define MGPU_TRANSFORMS_OFFLOAD_NEST_H

#include <mlir/Dialect/Linalg/IR/Linalg.h>

namespace mgpu::transforms::offload {

using Loops = llvm::SmallVector<unsigned, 4>;

/// A function of the loops' indices.
struct Linear {
  llvm::SmallVector<int64_t> factors;
  int64_t constant = 0;
};

std::optional<Linear> linearOf(mlir::AffineExpr index, unsigned loopCount);

/// What it is a view of, with the same elements.
mlir::Value baseOf(mlir::Value memref);
bool mayAlias(mlir::Value one, mlir::Value other);
/// True if work may move past it.
bool isBystander(mlir::Operation *op);

/// A kernel's arguments may take 4 KiB. A memref is a descriptor there.
constexpr size_t mostArgumentWords = 480;
inline size_t argumentWordsOf(mlir::Type type) {
  auto shaped = llvm::dyn_cast<mlir::ShapedType>(type);
  return shaped && shaped.hasRank() ? 3 + 2 * shaped.getRank() : 2;
}

struct Nest {
  explicit Nest(mlir::linalg::LinalgOp op);

  /// How many of the parallel loops make that many rows, if any do.
  std::optional<size_t> loopsOfRows(int64_t rows) const;
  /// The operand's element within its row's share of an allocation. None unless
  /// the rows share that in order, and each keeps to its own.
  std::optional<Linear> placeInRow(mlir::OpOperand &operand,
                                   int64_t rows) const;

  mutable mlir::linalg::LinalgOp op;
  /// The loop that moves fastest through memory comes last.
  Loops parallel, reduced;
  llvm::SmallVector<int64_t> sizes;
  /// None if they are not known yet.
  std::optional<int64_t> points, steps;
  /// A point has one element of each output, for registers to hold, and the
  /// body changes nothing else.
  bool isPlain = true;
  /// What folds a step into the output, if threads may share the steps and take
  /// them in any order.
  mlir::Operation *combiner = nullptr;
  /// Neighbouring steps read neighbouring memory.
  bool readsAlongSteps = true;
};

} // namespace mgpu::transforms::offload

#endif
