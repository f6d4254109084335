/* Allocating, copying, filling and registering memory.

   MLIR passes 8- and 16-bit arguments without extending them, so they are
   declared 32 bits wide here and only their low bits are read. */

#ifndef MGPU_MEMORY_H
#define MGPU_MEMORY_H

#include "mgpu/Types.h"

/* A block on the stream's device, aligned to 256 bytes and not zeroed; null for
   0 bytes. If the low byte of `hostShared` is set, the host can use it too. The
   block is ready for any work; on a pushed stream, only for work there; with
   MGPU_SYNC=deferred, only for work queued through mgpu. */
MGPU_API void *mgpuMemAlloc(uint64_t sizeBytes, MgpuStream stream,
                            uint32_t hostShared);

/* Pinned host memory from a pool, aligned to 256 bytes and not zeroed. Kernels
   on every device can use it in place, through the same pointer. */
MGPU_API void *mgpuMemAllocHost(uint64_t sizeBytes);

/* Waits for all work on the devices that may use the block, and frees it. In a
   scope or with MGPU_SYNC=deferred, it may only keep the order. Null is
   ignored, and memory that the driver allocated goes back to the driver. */
MGPU_API void mgpuMemFree(void *pointer, MgpuStream stream);

/* Copies between any two kinds of memory, in stream order. A pageable source
   may be overwritten once the call returns. A copy to pageable memory, or from
   host to host, is complete when it returns. An upload from pageable memory
   precedes the thread's later work on other streams too, unless a kernel is
   unfinished ahead of it. */
MGPU_API void mgpuMemcpy(void *destination, const void *source,
                         size_t sizeBytes, MgpuStream stream);

/* Set `count` elements, in stream order. mgpuMemset8 returns `stream`, for MLIR
   callers to wait on. */
MGPU_API MgpuStream mgpuMemset8(void *destination, uint32_t value, size_t count,
                                MgpuStream stream);
MGPU_API void mgpuMemset16(void *destination, uint32_t value, size_t count,
                           MgpuStream stream);
MGPU_API void mgpuMemset32(void *destination, uint32_t value, size_t count,
                           MgpuStream stream);

/* Lets kernels use host memory: through its host address, or on an AMD GPU
   through mgpuMemGetDeviceMemRef1dFloat's. Ranges are counted, and may repeat,
   overlap, share pages, and be empty or read-only. */
MGPU_API void mgpuMemHostRegister(void *pointer, uint64_t sizeBytes);

/* Waits for all queued work, then ends the latest registration that starts at
   `pointer`. */
MGPU_API void mgpuMemHostUnregister(void *pointer);

/* The same for the bytes that a memref of any rank and strides spans. */
MGPU_API void mgpuMemHostRegisterMemRef(int64_t rank, const MgpuMemRef *memref,
                                        int64_t elementBytes);
MGPU_API void mgpuMemHostUnregisterMemRef(int64_t rank,
                                          const MgpuMemRef *memref,
                                          int64_t elementBytes);

typedef struct MgpuMemRef1d {
  MgpuMemRef start;
  int64_t size;
  int64_t stride;
} MgpuMemRef1d;

/* A memref of registered memory, as kernels on the thread's device must be
   given it. Only on an AMD GPU can its address differ from the host's; it then
   lasts until memory on the same pages is next registered or unregistered. */
MGPU_API MgpuMemRef1d mgpuMemGetDeviceMemRef1dFloat(float *allocated,
                                                    float *aligned,
                                                    int64_t offset,
                                                    int64_t size,
                                                    int64_t stride);
MGPU_API MgpuMemRef1d mgpuMemGetDeviceMemRef1dInt32(int32_t *allocated,
                                                    int32_t *aligned,
                                                    int64_t offset,
                                                    int64_t size,
                                                    int64_t stride);

#endif
