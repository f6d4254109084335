/* Matrix products and convolutions of memrefs, in stream order.

   Memrefs are given as in MemRef.h, with any strides, in memory that the device
   can reach. A type is MGPU_TYPE_F16, BF16, F32 or F64. Sums are taken in f32,
   or for f64 in f64.

   Nothing is written if the shapes do not fit, a view leaves its block, or the
   destination is found to overlap itself or a source.

   Each function returns `stream`, for MLIR callers to wait on. */

#ifndef MGPU_DENSE_H
#define MGPU_DENSE_H

#include "mgpu/MemRef.h"

typedef enum MgpuDenseFlag {
  /* Adds to the destination, which is otherwise not read. */
  MGPU_DENSE_ACCUMULATE = 1,
  /* Lets tensor cores round f32 sources to 11 significant bits. */
  MGPU_DENSE_TF32 = 2
} MgpuDenseFlag;

/* destination[b, i, j] = the sum of left[b, i, k] * right[b, k, j]

   Each has rank 3 or 2. A source of rank 2 serves the whole batch. The
   destination has the sources' type, or f32 if theirs is narrower. */
MGPU_API MgpuStream mgpuDenseMatMul(int64_t destinationRank,
                                    const MgpuMemRef *destination,
                                    int64_t leftRank, const MgpuMemRef *left,
                                    int64_t rightRank, const MgpuMemRef *right,
                                    int32_t destinationType, int32_t type,
                                    int32_t flags, MgpuStream stream);

/* destination[n, f, y, x] = the sum of filter[f, c, i, j] *
       input[n, c, y * strideY + i * dilationY - paddingY,
                   x * strideX + j * dilationX - paddingX]

   The dimensions are always in this order, and the memrefs' strides make them
   NCHW or NHWC. The padding is zeros, on both sides, and the destination has
   each position at which the filter fits. A filter with fewer channels than the
   input divides the channels and the filters into groups. */
MGPU_API MgpuStream mgpuDenseConv2D(
    int64_t destinationRank, const MgpuMemRef *destination, int64_t inputRank,
    const MgpuMemRef *input, int64_t filterRank, const MgpuMemRef *filter,
    int64_t strideY, int64_t strideX, int64_t dilationY, int64_t dilationX,
    int64_t paddingY, int64_t paddingX, int32_t type, int32_t flags,
    MgpuStream stream);

/* Pays now for what the first product on the thread's device would: loading its
   library, and that of convolutions unless the flag is 0. It is meant for a
   spare thread, while another makes the device's context. */
MGPU_API void mgpuDenseWarmUp(int32_t convolutions);

#endif
