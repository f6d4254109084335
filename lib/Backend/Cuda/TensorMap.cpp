#include "Backend/Cuda/Device.h"

namespace mgpu::backend::cuda {
namespace {

void requireWithin(const char *what, int64_t value, int64_t low, int64_t high) {
  if (value < low || value > high)
    refuse(what, " is ", value, ", but must be from ", low, " to ", high);
}

void requireAligned(const char *what, uint64_t bytes) {
  if (bytes % 16 != 0)
    refuse(what, " must be a multiple of 16 bytes");
}

class CudaTensorMapEncoder final : public TensorMapEncoder {
public:
  explicit CudaTensorMapEncoder(const Context &context) : context(context) {}

  int64_t elementBytes(int32_t dataType) override {
    static constexpr int64_t sizes[] = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};
    requireWithin("the data type", dataType, 0, std::size(sizes) - 1);
    return sizes[dataType];
  }

  EncodedTensorMap encode(const TiledTensor &tensor) override {
    requireAligned("the address", tensor.address);
    // These are CUDA 13's ranges; the driver refuses what its GPU lacks.
    requireWithin("the data type", tensor.dataType, 0, 15);
    requireWithin("the interleave", tensor.interleave, 0, 2);
    requireWithin("the swizzle", tensor.swizzle, 0, 6);
    requireWithin("the L2 promotion", tensor.l2Promotion, 0, 3);
    requireWithin("the out-of-bounds fill", tensor.oobFill, 0, 1);
    cuuint64_t sizes[TiledTensor::maxRank] = {};
    cuuint64_t strides[TiledTensor::maxRank] = {};
    cuuint32_t box[TiledTensor::maxRank] = {};
    cuuint32_t elementStrides[TiledTensor::maxRank] = {};
    for (int i = 0; i < tensor.rank; ++i) {
      requireWithin("a size", tensor.sizes[i], 1, int64_t{1} << 32);
      requireWithin("a stride", tensor.strideBytes[i], 0,
                    (int64_t{1} << 40) - 1);
      requireAligned("each stride", tensor.strideBytes[i]);
      requireWithin("a box size", tensor.box[i], 1, 256);
      requireWithin("an element stride", tensor.elementStrides[i], 1, 8);
      sizes[i] = tensor.sizes[i];
      strides[i] = tensor.strideBytes[i];
      box[i] = tensor.box[i];
      elementStrides[i] = tensor.elementStrides[i];
    }

    EncodedTensorMap map;
    CUresult result = context.enter().cuTensorMapEncodeTiled(
        reinterpret_cast<CUtensorMap *>(&map),
        static_cast<CUtensorMapDataType>(tensor.dataType), tensor.rank,
        pointerTo(tensor.address), sizes, strides, box, elementStrides,
        static_cast<CUtensorMapInterleave>(tensor.interleave),
        static_cast<CUtensorMapSwizzle>(tensor.swizzle),
        static_cast<CUtensorMapL2promotion>(tensor.l2Promotion),
        static_cast<CUtensorMapFloatOOBfill>(tensor.oobFill));
    if (result == CUDA_ERROR_INVALID_VALUE)
      refuse("the driver refuses it; the box's innermost size must be a "
             "multiple of 16 bytes and fit the swizzle, an interleave needs "
             "rank 3 or more, and a NaN fill needs a floating-point type");
    context.driver.check(result, "cuTensorMapEncodeTiled");
    return map;
  }

private:
  const Context &context;
};

} // namespace

std::unique_ptr<TensorMapEncoder> makeTensorMapEncoder(const Context &context) {
  return std::make_unique<CudaTensorMapEncoder>(context);
}

} // namespace mgpu::backend::cuda
