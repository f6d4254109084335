/* Handles shared by the mgpu headers. Every function is thread safe, and
   reports failure as Error.h describes. */

#ifndef MGPU_TYPES_H
#define MGPU_TYPES_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define MGPU_API extern "C" __attribute__((visibility("default")))
#else
#define MGPU_API __attribute__((visibility("default")))
#endif

/* The vendor's own stream (a CUstream). Streams made elsewhere, and null, are
   accepted wherever a stream is. */
typedef void *MgpuStream;

/* The vendor's own event (a CUevent). */
typedef void *MgpuEvent;

/* Modules and functions are mgpu's own handles, valid on every device. */
typedef struct MgpuModuleImpl *MgpuModule;
typedef struct MgpuFunctionImpl *MgpuFunction;

/* The start of MLIR's ranked memref descriptor. `rank` sizes and then `rank`
   strides follow it, each an int64_t that counts elements. */
typedef struct MgpuMemRef {
  void *allocated;
  void *aligned;
  int64_t offset;
} MgpuMemRef;

#endif
