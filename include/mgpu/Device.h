/* Describing devices, choosing one and waiting for them. */

#ifndef MGPU_DEVICE_H
#define MGPU_DEVICE_H

#include "mgpu/Types.h"

/* Sets the calling thread's device: the one used by calls whose stream or
   pointer names none. Threads start on the device that MGPU_DEVICE selects. */
MGPU_API void mgpuSetDefaultDevice(int32_t device);

/* Opens no device. */
MGPU_API int32_t mgpuGetDeviceCount(void);

/* These stand for an ordinal in the functions below and mgpuMemGetUsage. */
enum { MGPU_THREAD_DEVICE = -1, MGPU_ALL_DEVICES = -2 };

/* Owned by mgpu, for the life of the process. Later releases may add fields at
   the end. */
typedef struct MgpuDeviceInfo {
  int32_t ordinal;
  int32_t driverVersion;    /* 13000 for CUDA 13.0; 0 on the CPU device. */
  const char *backend;      /* As MGPU_BACKEND names it. */
  const char *name;         /* Such as "NVIDIA H200". */
  const char *architecture; /* Such as "sm_90", or "cpu". */
  const char *uuid;         /* Such as "GPU-9783d99a-...", or empty. */
  /* Null, unless MGPU_BACKEND=auto found no GPU and chose the CPU device. */
  const char *whyNoGpu;
  int32_t computeCapability; /* 90 for sm_90; 0 on the CPU device. */
  int32_t multiprocessors;   /* On the CPU device, cores. */
  int64_t sharedBytes;       /* The most that a block can have. */
  int64_t totalBytes;
  /* Exportable blocks take a multiple of this; 0 if there can be none. */
  int64_t allocationGranularity;
} MgpuDeviceInfo;

/* Describes a device without opening it. With MGPU_ALL_DEVICES, each number is
   the minimum over all devices, and the texts are those of the first with the
   lowest compute capability. */
MGPU_API const MgpuDeviceInfo *mgpuGetDeviceInfo(int32_t device);

/* Pays now for what the first launch would: the device's context, a stream, the
   start of its compiler, and the compiling of every module loaded so far. */
MGPU_API void mgpuDeviceWarmUp(int32_t device);

/* Waits for all work on the thread's device, and for the callbacks that were
   added behind it. */
MGPU_API void mgpuDeviceSynchronize(void);

/* The same for every device that mgpu has opened. */
MGPU_API void mgpuDeviceSynchronizeAll(void);

#endif
