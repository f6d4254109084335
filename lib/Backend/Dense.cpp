#include "Backend/Dense.h"

#include <utility>

namespace mgpu::backend {

std::optional<BlasMatrix> BlasMatrix::of(const kernels::Tensor &tensor,
                                         int rows, int columns) {
  for (bool isTransposed : {false, true}) {
    int inner = isTransposed ? columns : rows,
        outer = isTransposed ? rows : columns;
    int64_t length = tensor.sizes[inner];
    int64_t leading = tensor.sizes[outer] == 1 ? length : tensor.strides[outer];
    if ((length == 1 || tensor.strides[inner] == 1) && leading >= length &&
        leading <= INT32_MAX)
      return BlasMatrix{isTransposed, leading};
  }
  return std::nullopt;
}

void pack(kernels::Tensor &tensor, const std::array<int, 5> &order) {
  int64_t count = 1;
  for (auto at = order.rbegin(); at != order.rend(); ++at)
    tensor.strides[*at] = std::exchange(count, count * tensor.sizes[*at]);
}

} // namespace mgpu::backend
