// A dense product, as the host describes it to a library or to the runtime's
// own kernel. Freestanding.

#ifndef MGPU_KERNELS_PRODUCT_H
#define MGPU_KERNELS_PRODUCT_H

#include "Kernels/Arguments.h"

namespace mgpu::kernels {

/// Strides count elements.
struct Tensor {
  bool operator==(const Tensor &) const = default;

  int64_t sizes[5], strides[5];
};

/// How a filter moves along one dimension of the input.
struct Window {
  bool operator==(const Window &) const = default;

  int64_t stride = 1, dilation = 1, padding = 0;
};

/// result[n, g, f, y, x] is the sum over c, i and j of filter[g, f, c, i, j]
/// times the input[n, g, c, ...] that the windows pick. In a matrix product g
/// is the batch, n the row and f the column, and the rest have size 1.
struct Product {
  enum Operand { Result, Input, Filter, OperandCount };

  bool operator==(const Product &) const = default;

  constexpr Number typeOf(uint32_t operand) const {
    return operand == Result ? resultType : type;
  }

  Tensor operands[OperandCount];
  Window windows[2];
  Number type, resultType;
  bool isConvolution, accumulates, mayUseTf32;
};

struct ProductArguments {
  Product product;
  uint64_t first[Product::OperandCount];
  /// The elements of the result, and the threads that share them.
  int64_t count, threads;
};

} // namespace mgpu::kernels

#endif
