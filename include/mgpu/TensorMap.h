/* Tensor maps, which describe a tiled tensor to the copy engine of sm_90 and
   later. The enumerations take the values of CUDA's CUtensorMapDataType,
   CUtensorMapInterleave, CUtensorMapSwizzle, CUtensorMapL2promotion and
   CUtensorMapFloatOOBfill. */

#ifndef MGPU_TENSORMAP_H
#define MGPU_TENSORMAP_H

#include "mgpu/Types.h"

/* Writes a map to the 128 bytes of host memory at `tensorMap`. The arrays go
   innermost first and hold `rank` (1 to 5) values; `strideBytes` leaves out the
   innermost dimension. */
MGPU_API void
mgpuTensorMapEncodeTiled(void *tensorMap, int32_t dataType, uint32_t rank,
                         void *address, const uint64_t *sizes,
                         const uint64_t *strideBytes, const uint32_t *box,
                         const uint32_t *elementStrides, int32_t interleave,
                         int32_t swizzle, int32_t l2Promotion, int32_t oobFill);

/* A map of a memref, in the memory of the memref's device. `box` goes outermost
   first. Equal maps share an address, which stays valid and unchanged for the
   life of the process. */
MGPU_API void *
mgpuTensorMapEncodeTiledMemref(int64_t rank, const MgpuMemRef *memref,
                               int64_t dataType, int64_t interleave,
                               int64_t swizzle, int64_t l2Promotion,
                               int64_t oobFill, const int64_t *box);

#endif
