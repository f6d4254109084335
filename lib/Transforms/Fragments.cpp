// MLIR reaches a thread's own elements of a gpu.mma_matrix only for SPIR-V.

#include "Transforms/Builder.h"
#include "Transforms/Rewrites.h"

#include <mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h>
#include <mlir/Dialect/Vector/IR/VectorOps.h>

using namespace mlir;

namespace mgpu::transforms {

LogicalResult lowerFragmentAccess(Operation *op) {
  auto insert = dyn_cast<gpu::SubgroupMmaInsertThreadLocalOp>(op);
  if (!insert && !isa<gpu::SubgroupMmaExtractThreadLocalOp>(op))
    return success();
  // The matrix is followed by the indices.
  ValueRange operands = op->getOperands().drop_front(insert ? 1 : 0);
  auto matrix = cast<gpu::MMAMatrixType>(operands[0].getType());
  if (matrix.getOperand() != "COp" || operands.size() != 2)
    return op->emitOpError(
        "needs a \"COp\" matrix and one index; the threads of an "
        "NVIDIA GPU hold some elements of the others twice");

  Builder builder(op);
  auto type = cast<LLVM::LLVMStructType>(convertMMAToLLVMType(matrix));
  Value fields = builder.reinterpret(operands[0], type);
  SmallVector<Value> elements;
  for (int64_t field = 0; field < int64_t(type.getBody().size()); ++field)
    elements.append(
        builder.elementsOf(builder.make<LLVM::ExtractValueOp>(fields, field)));
  Value own = builder.fromElements(
      elements, VectorType::get(elements.size(), elements[0].getType()));
  OpFoldResult index = operands[1];
  if (!insert) {
    builder.replaceWith(builder.make<vector::ExtractOp>(own, index));
    return success();
  }
  elements = builder.elementsOf(
      builder.make<vector::InsertOp>(insert.getValue(), own, index));
  size_t width = elements.size() / type.getBody().size();
  for (auto [field, part] : llvm::enumerate(type.getBody()))
    fields = builder.make<LLVM::InsertValueOp>(
        fields,
        builder.fromElements(ArrayRef(elements).slice(field * width, width),
                             part),
        int64_t(field));
  builder.replaceWith(builder.reinterpret(fields, matrix));
  return success();
}

} // namespace mgpu::transforms
