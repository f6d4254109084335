#include "mgpu/Launch.h"

#include "ExecutionEngine/ScopedContext.h"

using namespace mgpu;

void mgpuLaunchKernel(MgpuFunction function, intptr_t gridX, intptr_t gridY,
                      intptr_t gridZ, intptr_t blockX, intptr_t blockY,
                      intptr_t blockZ, int32_t sharedBytes, MgpuStream stream,
                      void **params, void **extra, size_t paramCount) {
  ScopedContext(__func__).run([&](Runtime &runtime) {
    runtime.launcher.launch(function,
                            {.grid = {gridX, gridY, gridZ},
                             .block = {blockX, blockY, blockZ},
                             .sharedBytes = sharedBytes,
                             .params = params,
                             .extra = extra},
                            stream, paramCount);
  });
}

void mgpuLaunchClusterKernel(MgpuFunction function, intptr_t clusterX,
                             intptr_t clusterY, intptr_t clusterZ,
                             intptr_t gridX, intptr_t gridY, intptr_t gridZ,
                             intptr_t blockX, intptr_t blockY, intptr_t blockZ,
                             int32_t sharedBytes, MgpuStream stream,
                             void **params, void **extra) {
  ScopedContext(__func__).run([&](Runtime &runtime) {
    runtime.launcher.launch(function,
                            {.grid = {gridX, gridY, gridZ},
                             .block = {blockX, blockY, blockZ},
                             .cluster = {clusterX, clusterY, clusterZ},
                             .sharedBytes = sharedBytes,
                             .params = params,
                             .extra = extra},
                            stream);
  });
}

void mgpuLaunchKernelCooperative(MgpuFunction function, intptr_t gridX,
                                 intptr_t gridY, intptr_t gridZ,
                                 intptr_t clusterX, intptr_t clusterY,
                                 intptr_t clusterZ, intptr_t blockX,
                                 intptr_t blockY, intptr_t blockZ,
                                 int32_t sharedBytes, MgpuStream stream,
                                 void **params, void **extra) {
  ScopedContext(__func__).run([&](Runtime &runtime) {
    runtime.launcher.launch(function,
                            {.grid = {gridX, gridY, gridZ},
                             .block = {blockX, blockY, blockZ},
                             .cluster = {clusterX, clusterY, clusterZ},
                             .sharedBytes = sharedBytes,
                             .cooperative = true,
                             .params = params,
                             .extra = extra},
                            stream);
  });
}
