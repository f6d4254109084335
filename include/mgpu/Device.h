/* Choosing a device and waiting for it. */

#ifndef MGPU_DEVICE_H
#define MGPU_DEVICE_H

#include "mgpu/Types.h"

/* Sets the calling thread's device: the one used by calls whose stream or
   pointer names none. Threads start on the device that MGPU_DEVICE selects. */
MGPU_API void mgpuSetDefaultDevice(int32_t device);

/* Waits for all work on the thread's device. */
MGPU_API void mgpuDeviceSynchronize(void);

#endif
