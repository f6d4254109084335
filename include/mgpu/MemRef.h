/* Copying, filling, gathering, scattering and reducing strided memrefs, in
   stream order and on any kind of memory.

   A memref is given as MLIR passes an unranked one: a rank from 0 to 8, and a
   descriptor. Strides may be negative, and a source's may be 0. Descriptors and
   pageable sources may be overwritten once a call returns. A pageable
   destination, or a copy from host to host, is then complete.

   Nothing is written if the shapes differ, a view leaves its block, or the
   destination is found to overlap itself or another operand.

   Each function returns `stream`, for MLIR callers to wait on. */

#ifndef MGPU_MEMREF_H
#define MGPU_MEMREF_H

#include "mgpu/Types.h"

typedef enum MgpuElementType {
  MGPU_TYPE_I8 = 0,
  MGPU_TYPE_I16 = 1,
  MGPU_TYPE_I32 = 2,
  MGPU_TYPE_I64 = 3,
  MGPU_TYPE_F16 = 4,
  MGPU_TYPE_BF16 = 5,
  MGPU_TYPE_F32 = 6,
  MGPU_TYPE_F64 = 7
} MgpuElementType;

/* Integers wrap. MIN and MAX take them as signed; for floats, NaN wins and -0
   is below 0. */
typedef enum MgpuReduction {
  MGPU_REDUCE_ADD = 0,
  MGPU_REDUCE_MULTIPLY = 1,
  MGPU_REDUCE_MIN = 2,
  MGPU_REDUCE_MAX = 3,
  MGPU_REDUCE_UNSIGNED_MIN = 4,
  MGPU_REDUCE_UNSIGNED_MAX = 5,
  /* Added to one of those, it lets indices repeat, and other atomic reductions
     on the device use the destination at the same time. */
  MGPU_REDUCE_ATOMIC = 256
} MgpuReduction;

MGPU_API MgpuStream mgpuMemRefCopy(int64_t destinationRank,
                                   const MgpuMemRef *destination,
                                   int64_t sourceRank, const MgpuMemRef *source,
                                   int64_t elementBytes, MgpuStream stream);

/* `count` copies, in no particular order, so none may write what another reads
   or writes. Each array holds descriptors of that rank, one after the other, as
   a memref of memrefs does. */
MGPU_API MgpuStream mgpuMemRefCopyBatch(int64_t count, int64_t rank,
                                        const MgpuMemRef *destinations,
                                        const MgpuMemRef *sources,
                                        int64_t elementBytes,
                                        MgpuStream stream);

/* Sets each element to the bytes at `pattern`, which the host reads at once,
 * and not in stream order. */
MGPU_API MgpuStream mgpuMemRefFill(int64_t rank, const MgpuMemRef *destination,
                                   const void *pattern, int64_t elementBytes,
                                   MgpuStream stream);

/* destination[i..., j...] = source[indices[i...], j...]

   Indices are signed, and `indexBytes` is 4 or 8. One that is out of range is
   skipped, and the next wait for a stream, an event or the device fails. */
MGPU_API MgpuStream mgpuMemRefGather(
    int64_t destinationRank, const MgpuMemRef *destination, int64_t sourceRank,
    const MgpuMemRef *source, int64_t indicesRank, const MgpuMemRef *indices,
    int64_t elementBytes, int64_t indexBytes, MgpuStream stream);

/* destination[indices[i...], j...] = source[i..., j...]

   Where an index repeats, each byte comes from one of its rows. */
MGPU_API MgpuStream mgpuMemRefScatter(
    int64_t destinationRank, const MgpuMemRef *destination, int64_t sourceRank,
    const MgpuMemRef *source, int64_t indicesRank, const MgpuMemRef *indices,
    int64_t elementBytes, int64_t indexBytes, MgpuStream stream);

/* destination[j...] = reduction(destination[j...], source[j...])

   `type` is an MgpuElementType, and `reduction` an MgpuReduction. */
MGPU_API MgpuStream mgpuMemRefReduce(int64_t destinationRank,
                                     const MgpuMemRef *destination,
                                     int64_t sourceRank,
                                     const MgpuMemRef *source, int32_t type,
                                     int32_t reduction, MgpuStream stream);

/* The same into the places that a scatter would write. */
MGPU_API MgpuStream mgpuMemRefScatterReduce(
    int64_t destinationRank, const MgpuMemRef *destination, int64_t sourceRank,
    const MgpuMemRef *source, int64_t indicesRank, const MgpuMemRef *indices,
    int32_t type, int32_t reduction, int64_t indexBytes, MgpuStream stream);

#endif
