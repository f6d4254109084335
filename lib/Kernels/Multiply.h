// A dense product for where no library has it: a thread for each element.

#ifndef MGPU_KERNELS_MULTIPLY_H
#define MGPU_KERNELS_MULTIPLY_H

#include "Kernels/Product.h"
#include "Kernels/Reduce.h"

namespace mgpu::kernels {

/// The sum for one element of the result.
template <typename T, typename Sum>
Sum sumAt(const ProductArguments &arguments, const int64_t (&place)[5]) {
  const auto &[n, g, f, y, x] = place;
  const Product &product = arguments.product;
  const Tensor &input = product.operands[Product::Input],
               &filter = product.operands[Product::Filter];
  const auto *image = at<T>(arguments.first[Product::Input]) +
                      n * input.strides[0] + g * input.strides[1];
  const auto *weights = at<T>(arguments.first[Product::Filter]) +
                        g * filter.strides[0] + f * filter.strides[1];
  auto move = [](const Window &window, int64_t position, int64_t tap) {
    return position * window.stride + tap * window.dilation - window.padding;
  };
  Sum sum = 0;
  for (int64_t i = 0; i < filter.sizes[3]; ++i) {
    for (int64_t j = 0; j < filter.sizes[4]; ++j) {
      int64_t row = move(product.windows[0], y, i),
              column = move(product.windows[1], x, j);
      bool isInside = row >= 0 && row < input.sizes[3] && column >= 0 &&
                      column < input.sizes[4];
      int64_t pixel = row * input.strides[3] + column * input.strides[4],
              tap = i * filter.strides[3] + j * filter.strides[4];
      for (int64_t c = 0; c < filter.sizes[2]; ++c)
        sum += (isInside ? Sum(image[pixel + c * input.strides[2]]) : 0) *
               Sum(weights[tap + c * filter.strides[2]]);
    }
  }
  return sum;
}

template <typename T>
void multiply(const ProductArguments &arguments) {
  using Sum = Choose<sizeof(T) == 8, double, float>;
  const Product &product = arguments.product;
  const Tensor &result = product.operands[Product::Result];
  for (int64_t number = threadInGrid(); number < arguments.count;
       number += arguments.threads) {
    int64_t place[5], offset = 0, rest = number;
    MGPU_EACH(k, 5) {
      place[4 - k] = rest % result.sizes[4 - k];
      rest /= result.sizes[4 - k];
      offset += place[4 - k] * result.strides[4 - k];
    }
    Sum sum = sumAt<T, Sum>(arguments, place);
    auto store = [&](auto *all) {
      all[offset] = product.accumulates ? Sum(all[offset]) + sum : sum;
    };
    if (product.resultType == product.type)
      store(at<T>(arguments.first[Product::Result]));
    else
      store(at<Sum>(arguments.first[Product::Result]));
  }
}

} // namespace mgpu::kernels

#endif
