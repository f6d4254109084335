// MLIR lowers a gpu.all_reduce only if it is marked uniform, since it uses
// barriers. This proves that where it can.

#include "Transforms/Rewrites.h"

#include <mlir/Dialect/Affine/IR/AffineOps.h>
#include <mlir/Dialect/SCF/IR/SCF.h>

using namespace mlir;

namespace mgpu::transforms {
namespace {

class Uniformity {
public:
  /// All the threads of a block run it, or none.
  bool isReachedByAll(Operation *op) {
    Operation *parent = op->getParentOp();
    if (auto kernel = dyn_cast<gpu::GPUFuncOp>(parent))
      return kernel.isKernel() && op->getBlock()->isEntryBlock();
    // A loop's first operands are its bounds, and the rest what it carries.
    ValueRange controls = parent->getOperands();
    if (auto loop = dyn_cast<LoopLikeOpInterface>(parent))
      controls = controls.drop_back(loop.getInits().size());
    return isa<scf::IfOp, scf::ForOp, affine::AffineIfOp, affine::AffineForOp>(
               parent) &&
           areUniform(controls) && isReachedByAll(parent);
  }

private:
  bool areUniform(ValueRange values) {
    return llvm::all_of(values, [&](Value value) {
      if (!known.contains(value) && isUniform(value))
        known.insert(value);
      return known.contains(value);
    });
  }

  bool isUniform(Value value) {
    using namespace gpu;
    Operation *op = value.getDefiningOp();
    if (!op) {
      Block *block = value.getParentBlock();
      return (isa<GPUFuncOp>(block->getParentOp()) ||
              value == block->getArgument(0)) &&
             isReachedByAll(&block->front());
    }
    if (isa<BlockIdOp, BlockDimOp, GridDimOp, AllReduceOp>(op))
      return true;
    return llvm::is_contained({"arith", "affine", "index", "math", "memref"},
                              op->getName().getDialectNamespace()) &&
           isMemoryEffectFree(op) && op->getNumRegions() == 0 &&
           areUniform(op->getOperands());
  }

  DenseSet<Value> known;
};

} // namespace

LogicalResult proveUniform(gpu::AllReduceOp op) {
  if (op.getUniform() || !op->getParentOfType<gpu::GPUModuleOp>())
    return success();
  if (!Uniformity().isReachedByAll(op))
    return op.emitOpError("needs all the threads of a block, and may here get "
                          "only some; if all come, mark it as 'uniform'");
  op.setUniform(true);
  return success();
}

void separateRounds(gpu::AllReduceOp op) {
  if (!op->getParentOfType<gpu::GPUModuleOp>() || !mayRepeat(op) ||
      isa_and_present<gpu::BarrierOp>(op->getNextNode()))
    return;
  OpBuilder builder(op->getNextNode());
  gpu::BarrierOp::create(builder, op.getLoc());
}

} // namespace mgpu::transforms
