// Checks that the memrefs of a dense product fit together, and puts them in the
// one form that all products have. Pure.

#ifndef MGPU_RUNTIME_OPS_DENSE_SHAPES_H
#define MGPU_RUNTIME_OPS_DENSE_SHAPES_H

#include "Kernels/Product.h"
#include "Runtime/Ops/MemRefs/Operations.h"

namespace mgpu::dense {

using kernels::Product;

/// A product as the C API gives it.
struct Call {
  std::array<memrefs::Call::Unranked, Product::OperandCount> operands;
  int32_t resultType, type, flags;
  /// None for a matrix product.
  std::optional<std::array<kernels::Window, 2>> windows;
  void *stream;
};

struct Shapes {
  explicit Shapes(const Call &call);

  /// "the filter", and so on.
  const char *nameOf(size_t operand) const;

  Product product{};
  absl::InlinedVector<MemRef, Product::OperandCount> memrefs;

private:
  void readMatrices();
  void readImages();
  [[noreturn]] void refuseShapes(const std::string &why) const;
};

} // namespace mgpu::dense

#endif
