#include "mgpu/TensorMap.h"

#include "ExecutionEngine/ScopedContext.h"

using namespace mgpu;

template <typename Value, size_t Size>
static void readArray(std::array<int64_t, Size> &into, const Value *values,
                      size_t count, const char *what) {
  if (count != 0)
    requireNonNull(values, what);
  std::copy_n(values, count, into.begin());
}

void mgpuTensorMapEncodeTiled(void *tensorMap, int32_t dataType, uint32_t rank,
                              void *address, const uint64_t *sizes,
                              const uint64_t *strideBytes, const uint32_t *box,
                              const uint32_t *elementStrides,
                              int32_t interleave, int32_t swizzle,
                              int32_t l2Promotion, int32_t oobFill) {
  ScopedContext(__func__).run([&](Runtime &runtime) {
    TensorMaps::requireRank(rank);
    backend::TiledTensor tensor{
        addressOf(address), rank,   dataType, interleave, swizzle,
        l2Promotion,        oobFill};
    readArray(tensor.sizes, sizes, rank, "the array of sizes");
    readArray(tensor.strideBytes, strideBytes, rank - 1,
              "the array of strides");
    readArray(tensor.box, box, rank, "the box");
    readArray(tensor.elementStrides, elementStrides, rank,
              "the array of element strides");
    runtime.tensorMaps.encodeInto(tensorMap, tensor);
  });
}

void *mgpuTensorMapEncodeTiledMemref(int64_t rank, const MgpuMemRef *memref,
                                     int64_t dataType, int64_t interleave,
                                     int64_t swizzle, int64_t l2Promotion,
                                     int64_t oobFill, const int64_t *box) {
  // MLIR passes the enumerations as 64 bits, but C callers of LLVM's runtime
  // pass 32, so only those count.
  return ScopedContext(__func__).run([&](Runtime &runtime) {
    return runtime.tensorMaps.onDevice({.rank = rank,
                                        .dataType = int32_t(dataType),
                                        .interleave = int32_t(interleave),
                                        .swizzle = int32_t(swizzle),
                                        .l2Promotion = int32_t(l2Promotion),
                                        .oobFill = int32_t(oobFill)},
                                       memref, box);
  });
}
