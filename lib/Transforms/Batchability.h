// Whether host code could tell that the device's work is unfinished.

#ifndef MGPU_TRANSFORMS_BATCHABILITY_H
#define MGPU_TRANSFORMS_BATCHABILITY_H

#include "Transforms/HostMemory.h"

namespace mgpu::transforms {

/// Of a piece of host code, with all that it holds and calls.
struct Verdict {
  bool isBatchable() const { return !obstacle; }
  void add(const Verdict &later) {
    hasWork |= later.hasWork;
    if (!obstacle)
      std::tie(obstacle, reason) = std::tie(later.obstacle, later.reason);
  }

  /// It queues work for the device, or waits for that.
  bool hasWork = false;
  /// The first operation that a batch cannot hold, and what that is or does.
  mlir::Operation *obstacle = nullptr;
  const char *reason = nullptr;
};

class Batchability {
public:
  explicit Batchability(mlir::ModuleOp program) : memory(program) {}

  Verdict of(mlir::Operation *op);
  Verdict of(mlir::Block &block);
  Verdict ofBody(mlir::FunctionOpInterface function);

  HostMemory memory;

private:
  /// Null if its own effects are no obstacle.
  const char *whyNot(mlir::Operation *op);
  /// The same for what queues work, or waits for it.
  const char *whyNotWork(mlir::Operation *op) const;
  bool lendsStack(mlir::Operation *op) const;
  /// True if the device may use memory that ends with the function.
  bool lendsStack(mlir::FunctionOpInterface function);

  llvm::DenseMap<mlir::Operation *, Verdict> functions;
  llvm::DenseMap<mlir::Operation *, bool> lenders;
};

} // namespace mgpu::transforms

#endif
