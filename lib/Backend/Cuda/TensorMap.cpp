#include "Backend/Cuda/Device.h"

namespace mgpu::backend::cuda {
namespace {

class CudaTensorMapEncoder final : public TensorMapEncoder {
public:
  explicit CudaTensorMapEncoder(const Context &context) : context(context) {}

  EncodedTensorMap encodeValid(const TiledTensor &tensor) override {
    cuuint64_t sizes[TiledTensor::maxRank] = {};
    cuuint64_t strides[TiledTensor::maxRank] = {};
    cuuint32_t box[TiledTensor::maxRank] = {};
    cuuint32_t elementStrides[TiledTensor::maxRank] = {};
    for (int i = 0; i < tensor.rank; ++i) {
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
      refuse("the driver refuses it; ", whatMapsNeed);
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
