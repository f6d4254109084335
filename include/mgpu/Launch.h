/* Launching kernels. Each launch runs on the device of its stream. `params`
   points to one pointer per kernel argument and is read before the call
   returns; `extra` is the driver's alternative to it, and usually null. A grid
   or block with a dimension of 0 launches nothing. Dynamic shared memory may be
   as large as the device's limit less the kernel's static shared memory. */

#ifndef MGPU_LAUNCH_H
#define MGPU_LAUNCH_H

#include "mgpu/Types.h"

/* `paramCount` is the length of `params`, or 0 if the caller does not say. */
MGPU_API void mgpuLaunchKernel(MgpuFunction function, intptr_t gridX,
                               intptr_t gridY, intptr_t gridZ, intptr_t blockX,
                               intptr_t blockY, intptr_t blockZ,
                               int32_t sharedBytes, MgpuStream stream,
                               void **params, void **extra, size_t paramCount);

/* Launches in clusters of blocks, which must divide the grid. A cluster of
   0, 0, 0 means none. LLVM's runtime declares a 15th argument, which compiled
   code does not pass and mgpu never reads. */
MGPU_API void mgpuLaunchClusterKernel(MgpuFunction function, intptr_t clusterX,
                                      intptr_t clusterY, intptr_t clusterZ,
                                      intptr_t gridX, intptr_t gridY,
                                      intptr_t gridZ, intptr_t blockX,
                                      intptr_t blockY, intptr_t blockZ,
                                      int32_t sharedBytes, MgpuStream stream,
                                      void **params, void **extra);

/* Launches with all blocks resident at once, so that they can wait for each
   other. Here the grid comes before the cluster. */
MGPU_API void mgpuLaunchKernelCooperative(
    MgpuFunction function, intptr_t gridX, intptr_t gridY, intptr_t gridZ,
    intptr_t clusterX, intptr_t clusterY, intptr_t clusterZ, intptr_t blockX,
    intptr_t blockY, intptr_t blockZ, int32_t sharedBytes, MgpuStream stream,
    void **params, void **extra);

#endif
