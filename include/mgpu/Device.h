/* Choosing a device and waiting for it. */

#ifndef MGPU_DEVICE_H
#define MGPU_DEVICE_H

#include "mgpu/Types.h"

/* Sets the calling thread's device: the one used by calls whose stream or
   pointer names none. Threads start on the device that MGPU_DEVICE selects. */
MGPU_API void mgpuSetDefaultDevice(int32_t device);

/* Owned by mgpu, for the life of the process. Later releases may add fields at
   the end. */
typedef struct MgpuDeviceInfo {
  int32_t ordinal;
  int32_t driverVersion;    /* 13000 for CUDA 13.0; 0 on the CPU device. */
  const char *backend;      /* As MGPU_BACKEND names it: "cuda" or "cpu". */
  const char *name;         /* Such as "NVIDIA H200". */
  const char *architecture; /* Such as "sm_90", or "cpu". */
  /* Null, unless MGPU_BACKEND=auto found no GPU and chose the CPU device. */
  const char *whyNoGpu;
} MgpuDeviceInfo;

/* Opens the thread's device and describes it, so that a JIT compiler can choose
   its target. */
MGPU_API const MgpuDeviceInfo *mgpuGetDeviceInfo(void);

/* Waits for all work on the thread's device. */
MGPU_API void mgpuDeviceSynchronize(void);

#endif
