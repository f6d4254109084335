#include "Transforms/Offload/Product.h"

#include <mlir/Dialect/Arith/IR/Arith.h>

using namespace mlir;

namespace mgpu::transforms::offload {

/// In multiplications. Below this, a kernel that is fused with its neighbours
/// is done before a library's would have begun.
static constexpr int64_t smallestProduct = 1 << 21;

static bool isMultiplyAdd(linalg::LinalgOp op) {
  Block &body = *op.getBlock();
  auto sum = body.back().getOperand(0).getDefiningOp<arith::AddFOp>();
  if (!sum || !llvm::is_contained(sum->getOperands(), body.getArgument(2)) ||
      !llvm::all_of(llvm::make_pointer_range(body), isMemoryEffectFree))
    return false;
  auto product = sum->getOperand(sum.getLhs() == body.getArgument(2))
                     .getDefiningOp<arith::MulFOp>();
  if (!product)
    return false;
  auto narrowed = [](Value factor) {
    auto widening = factor.getDefiningOp<arith::ExtFOp>();
    return widening ? widening.getIn() : factor;
  };
  std::array factors{narrowed(product.getLhs()), narrowed(product.getRhs())};
  Type type = body.getArgument(0).getType(), result = sum.getType();
  return llvm::is_contained(factors, body.getArgument(0)) &&
         llvm::is_contained(factors, body.getArgument(1)) &&
         type == body.getArgument(1).getType() &&
         isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(type) &&
         (result == type || result.isF32());
}

/// False if an index is more than a loop, 0, or a window in the first source.
static bool findWindows(Product &product, ArrayRef<AffineMap> maps) {
  for (auto [operand, map] : llvm::enumerate(maps)) {
    for (auto [dimension, index] : llvm::enumerate(map.getResults())) {
      if (isa<AffineDimExpr>(index) || index == 0)
        continue;
      std::optional<Linear> linear = linearOf(index, map.getNumDims());
      if (operand != 0 || !linear || linear->constant != 0 ||
          product.windows.size() == 2)
        return false;
      Loops moving;
      for (auto [loop, factor] : llvm::enumerate(linear->factors))
        if (factor != 0)
          moving.push_back(loop);
      if (moving.size() != 2)
        return false;
      if (!maps[2].isFunctionOfDim(moving[0]))
        std::swap(moving[0], moving[1]);
      Product::Window window{unsigned(dimension), moving[0], moving[1],
                             linear->factors[moving[0]],
                             linear->factors[moving[1]]};
      auto movesOnce = [&](unsigned loop) {
        return llvm::count_if(map.getResults(), [&](AffineExpr one) {
                 return one.isFunctionOfDim(loop);
               }) == 1;
      };
      if (window.stride < 0 || window.dilation < 0 ||
          !llvm::all_of(moving, movesOnce) ||
          !maps[2].isFunctionOfDim(window.position) ||
          maps[1].isFunctionOfDim(window.position) ||
          !maps[1].isFunctionOfDim(window.tap) ||
          maps[2].isFunctionOfDim(window.tap))
        return false;
      product.windows.push_back(window);
    }
  }
  return true;
}

std::optional<Product> Product::of(linalg::LinalgOp op) {
  if (op.getNumDpsInputs() != 2 || op.getNumDpsInits() != 1 ||
      !llvm::all_of(op->getOperandTypes(), llvm::IsaPred<ShapedType>) ||
      !isMultiplyAdd(op))
    return std::nullopt;
  const SmallVector<int64_t> sizes = op.getStaticLoopRanges();
  const SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  Product product{op};
  if ((ShapedType::isStaticShape(sizes) &&
       llvm::product_of(sizes) < smallestProduct) ||
      !findWindows(product, maps))
    return std::nullopt;
  for (unsigned loop = 0; loop < sizes.size(); ++loop) {
    if (sizes[loop] == 1 ||
        llvm::any_of(product.windows, [&](const Window &window) {
          return loop == window.position || loop == window.tap;
        }))
      continue;
    const bool inFirst = maps[0].isFunctionOfDim(loop),
               inSecond = maps[1].isFunctionOfDim(loop),
               inResult = maps[2].isFunctionOfDim(loop);
    if (inFirst + inSecond + inResult < 2)
      return std::nullopt;
    product
        .loops[!inResult   ? Summed
               : !inSecond ? Rows
               : !inFirst  ? Columns
                           : Batch]
        .push_back(loop);
  }
  // Or else it is elementwise, or a plain reduction.
  if (product.windows.empty() &&
      (product.loops[Summed].empty() ||
       (product.loops[Rows].empty() && product.loops[Columns].empty())))
    return std::nullopt;
  return product;
}

} // namespace mgpu::transforms::offload
