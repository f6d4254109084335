// The types that a host can give to a function of the JIT, and take from it.

#ifndef MGPU_COMPILER_PASSABLE_H
#define MGPU_COMPILER_PASSABLE_H

#include <mlir/IR/BuiltinTypes.h>
#include <mlir/IR/TypeUtilities.h>

namespace mgpu::compiler {

inline bool canPass(mlir::Type type) {
  using namespace mlir;
  // That of the runtime's copies.
  constexpr int64_t highestRank = 8;
  auto tensor = dyn_cast<RankedTensorType>(type);
  auto memref = dyn_cast<MemRefType>(type);
  if (isa<ShapedType>(type) &&
      !(((tensor && !tensor.getEncoding()) || (memref && memref.isStrided())) &&
        cast<ShapedType>(type).getRank() <= highestRank))
    return false;
  Type number = getElementTypeOrSelf(type);
  if (auto complex = dyn_cast<ComplexType>(number))
    number = complex.getElementType();
  return number.isIndex() ||
         (number.isIntOrFloat() &&
          llvm::is_contained({1U, 8U, 16U, 32U, 64U},
                             number.getIntOrFloatBitWidth()));
}

} // namespace mgpu::compiler

#endif
