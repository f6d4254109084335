// convert-gpu-to-nvvm lowers vector loads and stores but not transfers, and
// convert-vector-to-llvm does not know the gpu dialect's address spaces.

#include "Transforms/Rewrites.h"

#include <mlir/Dialect/Vector/Transforms/LoweringPatterns.h>
#include <mlir/Transforms/GreedyPatternRewriteDriver.h>

using namespace mlir;

namespace mgpu::transforms {

bool isTransferInKernel(Operation *op) {
  return isa<vector::TransferReadOp, vector::TransferWriteOp>(op) &&
         (op->getParentOfType<gpu::GPUModuleOp>() ||
          op->getParentOfType<gpu::LaunchOp>());
}

void expandTransfer(Operation *op) {
  RewritePatternSet patterns(op->getContext());
  vector::populateVectorTransferLoweringPatterns(patterns,
                                                 /*maxTransferRank=*/1);
  vector::populateVectorMaskMaterializationPatterns(
      patterns, /*force32BitVectorIndices=*/false);
  // One that stays is reported by the lowering.
  std::ignore =
      applyOpPatternsGreedily(op, std::move(patterns),
                              GreedyRewriteConfig().setStrictness(
                                  GreedyRewriteStrictness::ExistingAndNewOps));
}

} // namespace mgpu::transforms
