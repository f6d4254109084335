// Tensor maps, for the back ends that have them.

#ifndef MGPU_BACKEND_TENSORMAP_H
#define MGPU_BACKEND_TENSORMAP_H

#include "Support/Address.h"

#include <array>

namespace mgpu::backend {

/// The arrays go innermost first. The enumerations have CUDA's values.
struct TiledTensor {
  static constexpr int maxRank = 5;

  Address address = 0;
  int64_t rank = 0;
  int32_t dataType = 0;
  int32_t interleave = 0;
  int32_t swizzle = 0;
  int32_t l2Promotion = 0;
  int32_t oobFill = 0;
  std::array<int64_t, maxRank> sizes{};
  /// Of each dimension but the innermost.
  std::array<int64_t, maxRank> strideBytes{};
  std::array<int64_t, maxRank> box{};
  std::array<int64_t, maxRank> elementStrides{};
};

struct alignas(128) EncodedTensorMap {
  std::array<char, 128> bytes{};

  bool operator==(const EncodedTensorMap &) const = default;
};

class TensorMapEncoder {
public:
  virtual ~TensorMapEncoder() = default;

  static int64_t bytesOfElement(int32_t dataType);
  /// Equal tensors give equal bytes. The rank is from 1 to maxRank.
  EncodedTensorMap encode(const TiledTensor &tensor);

protected:
  static constexpr const char *whatMapsNeed =
      "the box's innermost size must be a multiple of 16 bytes and fit the "
      "swizzle, an interleave needs rank 3 or more, and a NaN fill needs a "
      "floating-point type";

  /// Each number is in its range.
  virtual EncodedTensorMap encodeValid(const TiledTensor &tensor) = 0;
};

} // namespace mgpu::backend

#endif
