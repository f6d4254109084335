#include "Backend/TensorMap.h"

#include "Support/Error.h"

namespace mgpu::backend {

static void requireWithin(const char *what, int64_t value, int64_t low,
                          int64_t high) {
  if (value < low || value > high)
    refuse(what, " is ", value, ", but must be from ", low, " to ", high);
}

static void requireAligned(const char *what, uint64_t bytes) {
  if (bytes % 16 != 0)
    refuse(what, " must be a multiple of 16 bytes");
}

int64_t TensorMapEncoder::bytesOfElement(int32_t dataType) {
  static constexpr int64_t sizes[] = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};
  requireWithin("the data type", dataType, 0, std::size(sizes) - 1);
  return sizes[dataType];
}

EncodedTensorMap TensorMapEncoder::encode(const TiledTensor &tensor) {
  requireAligned("the address", tensor.address);
  // These are CUDA 13's ranges; a device refuses what it lacks.
  requireWithin("the data type", tensor.dataType, 0, 15);
  requireWithin("the interleave", tensor.interleave, 0, 2);
  requireWithin("the swizzle", tensor.swizzle, 0, 6);
  requireWithin("the L2 promotion", tensor.l2Promotion, 0, 3);
  requireWithin("the out-of-bounds fill", tensor.oobFill, 0, 1);
  for (int i = 0; i < tensor.rank; ++i) {
    requireWithin("a size", tensor.sizes[i], 1, int64_t{1} << 32);
    requireWithin("a stride", tensor.strideBytes[i], 0, (int64_t{1} << 40) - 1);
    requireAligned("each stride", tensor.strideBytes[i]);
    requireWithin("a box size", tensor.box[i], 1, 256);
    requireWithin("an element stride", tensor.elementStrides[i], 1, 8);
  }
  return encodeValid(tensor);
}

} // namespace mgpu::backend
