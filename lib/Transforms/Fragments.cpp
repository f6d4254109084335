// Operations on the fragments of matrices that tensor cores work on.

#include "Transforms/Builder.h"
#include "Transforms/Rewrites.h"

#include <mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h>
#include <mlir/Dialect/NVGPU/IR/NVGPUDialect.h>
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

void splitAccumulatorStore(Operation *op) {
  auto store = dyn_cast<nvgpu::WarpgroupMmaStoreOp>(op);
  if (!store)
    return;
  constexpr int64_t rows = 64;
  const VectorType all = store.getMatrixD().getType().getFragmented();
  const int64_t count = all.getDimSize(0) / rows, columns = all.getDimSize(1);
  if (count == 1 || columns / 2 == rows)
    return;
  Builder builder(op);
  auto structOf = [&](int64_t size, Type field) {
    return LLVM::LLVMStructType::getLiteral(op->getContext(),
                                            SmallVector<Type>(size, field));
  };
  const Type fragment = structOf(columns / 2, all.getElementType());
  Value fragments =
      builder.reinterpret(store.getMatrixD(), structOf(count, fragment));
  for (int64_t i = 0; i < count; ++i) {
    Value one = builder.make<LLVM::InsertValueOp>(
        builder.make<LLVM::PoisonOp>(structOf(1, fragment)),
        builder.make<LLVM::ExtractValueOp>(fragments, i), int64_t{0});
    const std::array<int64_t, 2> offsets{i * rows, 0}, sizes{rows, columns},
        strides{1, 1};
    builder.make<nvgpu::WarpgroupMmaStoreOp>(
        builder.reinterpret(one,
                            nvgpu::WarpgroupAccumulatorType::get(
                                op->getContext(),
                                VectorType::get(sizes, all.getElementType()))),
        builder.make<memref::SubViewOp>(store.getDstMemref(), offsets, sizes,
                                        strides));
  }
  op->erase();
}

} // namespace mgpu::transforms
