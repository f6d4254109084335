// Tensor maps, checked as cuda.h documents for sm_90.

#include "Support/SimulatedCuda/Calls.h"

#include <cstring>

using namespace mgpu::test::cuda;

namespace {
/// Without padding, so that equal maps have equal bytes.
struct Encoding {
  void *address;
  uint64_t sizes[5], strides[4];
  uint16_t box[5];
  uint8_t elementStrides[5];
  uint8_t dataType, rank, interleave, swizzle, promotion, fill;
  uint8_t unused[27];
};
static_assert(sizeof(Encoding) == sizeof(CUtensorMap) &&
              std::has_unique_object_representations_v<Encoding>);
} // namespace

/// By CUtensorMapDataType. The packed types after these need sm_100.
constexpr unsigned elementBytes[] = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};

/// Callers may pass any number as an enumerator, so it is read as one.
template <typename Enum>
static uint8_t checked(const Enum &value, Enum last) {
  uint32_t number = 0;
  std::memcpy(&number, &value, sizeof(number));
  require(number <= static_cast<uint32_t>(last));
  return number;
}

DRIVER_CALL(void, cuTensorMapEncodeTiled, 12000, CUtensorMap *result,
            const CUtensorMapDataType &dataType, cuuint32_t rank, void *address,
            const cuuint64_t *sizes, const cuuint64_t *strides,
            const cuuint32_t *box, const cuuint32_t *elementStrides,
            const CUtensorMapInterleave &interleave,
            const CUtensorMapSwizzle &swizzle,
            const CUtensorMapL2promotion &promotion,
            const CUtensorMapFloatOOBfill &fill) {
  require(useDevice().arch >= 90, CUDA_ERROR_NOT_SUPPORTED);
  Encoding map{
      .address = address,
      .dataType = checked(dataType, CU_TENSOR_MAP_DATA_TYPE_TFLOAT32_FTZ),
      .rank = static_cast<uint8_t>(rank),
      .interleave = checked(interleave, CU_TENSOR_MAP_INTERLEAVE_32B),
      .swizzle = checked(swizzle, CU_TENSOR_MAP_SWIZZLE_128B),
      .promotion = checked(promotion, CU_TENSOR_MAP_L2_PROMOTION_L2_256B),
      .fill = checked(fill, CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA)};

  bool wide = interleave == CU_TENSOR_MAP_INTERLEAVE_32B;
  unsigned alignment = wide ? 32 : 16;
  require(result && reinterpret_cast<uintptr_t>(result) % 64 == 0);
  require(address && reinterpret_cast<uintptr_t>(address) % alignment == 0);
  require(rank >= (interleave ? 3 : 1) && rank <= 5);
  require(sizes && strides && box && elementStrides);
  require(!wide || swizzle == CU_TENSOR_MAP_SWIZZLE_32B);
  require(!fill || dataType >= CU_TENSOR_MAP_DATA_TYPE_FLOAT16);

  for (unsigned i = 0; i < rank; ++i) {
    require(sizes[i] && sizes[i] <= uint64_t{1} << 32);
    require(box[i] && box[i] <= 256);
    require(elementStrides[i] && elementStrides[i] <= 8);
    map.sizes[i] = sizes[i];
    map.box[i] = box[i];
    map.elementStrides[i] = elementStrides[i];
  }
  for (unsigned i = 0; i + 1 < rank; ++i) {
    require(strides[i] % alignment == 0 && strides[i] < uint64_t{1} << 40);
    map.strides[i] = strides[i];
  }
  if (!interleave) {
    unsigned rowBytes = box[0] * elementBytes[dataType];
    require(rowBytes % 16 == 0 && (!swizzle || rowBytes <= 16u << swizzle));
  }
  std::memcpy(result, &map, sizeof(map));
}
