// Checking and queueing launches.

#include "Support/SimulatedCuda/Calls.h"
#include "Support/SimulatedCuda/Twins.h"

#include <algorithm>
#include <cstring>
#include <span>

using namespace mgpu::test;
using namespace mgpu::test::cuda;

static uint64_t volume(const Dim3 &d) { return uint64_t{d[0]} * d[1] * d[2]; }

static uint64_t blocksPerMultiprocessor(const Function &function,
                                        uint64_t threads, size_t sharedBytes) {
  constexpr uint64_t maxBlocks = 32, maxWarps = 64, reservedShared = 1024;
  if (threads > maxBlockThreads ||
      sharedBytes > static_cast<size_t>(function.maxDynamicShared))
    return 0;
  uint64_t shared = function.kernel->staticSharedBytes + sharedBytes;
  return std::min(
      {maxBlocks, maxWarps / ((threads + 31) / 32),
       (optInSharedBytes + reservedShared) / (shared + reservedShared)});
}

static void checkShape(const Launch &launch) {
  const Function &function = *launch.function;
  for (size_t i = 0; i < 3; ++i) {
    require(launch.grid[i] && launch.grid[i] <= maxGrid[i]);
    require(launch.block[i] && launch.block[i] <= maxBlock[i]);
    require(launch.cluster[i] && launch.grid[i] % launch.cluster[i] == 0,
            CUDA_ERROR_INVALID_CLUSTER_SIZE);
  }
  uint64_t resident = blocksPerMultiprocessor(function, volume(launch.block),
                                              launch.sharedBytes);
  require(resident > 0);
  uint64_t maxCluster = deviceAt(function.device).arch < 90 ? 1
                        : function.largeClusters            ? 16
                                                            : 8;
  require(volume(launch.cluster) <= maxCluster,
          CUDA_ERROR_INVALID_CLUSTER_SIZE);
  require(!launch.cooperative ||
              volume(launch.grid) <= resident * multiprocessors,
          CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
}

static std::string copyArguments(const Kernel &kernel, void **params,
                                 void **extra) {
  require(!params || !extra);
  if (kernel.parameters.empty())
    return {};
  size_t size = kernel.parameters.back().offset + kernel.parameters.back().size;
  if (params) {
    std::string bytes(size, '\0');
    for (const Kernel::Parameter &parameter : kernel.parameters)
      std::memcpy(&bytes[parameter.offset], *params++, parameter.size);
    return bytes;
  }
  const char *buffer = nullptr;
  size_t bufferSize = 0;
  for (; extra && extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER)
      buffer = static_cast<char *>(extra[1]);
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE)
      bufferSize = *static_cast<size_t *>(extra[1]);
  }
  require(buffer && bufferSize >= size);
  return {buffer, size};
}

static Work prepareLaunch(Launch launch, CUfunction function, int device,
                          void **params, void **extra) {
  launch.function = state().functions.get(function);
  require(launch.function->device == device, CUDA_ERROR_INVALID_HANDLE);
  checkShape(launch);
  launch.arguments = copyArguments(*launch.function->kernel, params, extra);
  loadLazily(*launch.function);
  return twinFor(std::move(launch));
}

static void queueLaunch(Launch launch, CUfunction function, CUstream handle,
                        void **params, void **extra) {
  std::shared_ptr<Stream> stream = useStreamInAnyContext(handle);
  Work work =
      prepareLaunch(std::move(launch), function, stream->device, params, extra);
  submit(*stream, stream->capture ? std::move(work)
                                  : closingManagedMemory(std::move(work)));
}

static Graph::Node nodeOf(const CUDA_KERNEL_NODE_PARAMS &given) {
  return {.work = prepareLaunch(
              {{given.gridDimX, given.gridDimY, given.gridDimZ},
               {given.blockDimX, given.blockDimY, given.blockDimZ},
               given.sharedMemBytes},
              given.func, useDevice().ordinal, given.kernelParams, given.extra),
          .identity = {given.func}};
}

DRIVER_CALL(void, cuGraphAddKernelNode, 12000, CUgraphNode *node, CUgraph graph,
            const CUgraphNode *dependencies, size_t count,
            const CUDA_KERNEL_NODE_PARAMS *given) {
  *node = addNode(graph, {dependencies, count}, nodeOf(*given));
}

DRIVER_CALL(void, cuGraphExecKernelNodeSetParams, 12000, CUgraphExec executable,
            CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS *given) {
  updateNode(executable, node, nodeOf(*given));
}

DRIVER_CALL(void, cuLaunchKernel, 4000, CUfunction function, unsigned gridX,
            unsigned gridY, unsigned gridZ, unsigned blockX, unsigned blockY,
            unsigned blockZ, unsigned sharedBytes, CUstream stream,
            void **params, void **extra) {
  queueLaunch({{gridX, gridY, gridZ}, {blockX, blockY, blockZ}, sharedBytes},
              function, stream, params, extra);
}

DRIVER_CALL(void, cuLaunchKernelEx, 11060, const CUlaunchConfig *config,
            CUfunction function, void **params, void **extra) {
  Launch launch{{config->gridDimX, config->gridDimY, config->gridDimZ},
                {config->blockDimX, config->blockDimY, config->blockDimZ},
                config->sharedMemBytes};
  for (const CUlaunchAttribute &attribute :
       std::span(config->attrs, config->numAttrs)) {
    switch (attribute.id) {
    case CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION: {
      auto [x, y, z] = attribute.value.clusterDim;
      if (x || y || z)
        launch.cluster = {x, y, z};
      break;
    }
    case CU_LAUNCH_ATTRIBUTE_COOPERATIVE:
      launch.cooperative = attribute.value.cooperative;
      break;
    case CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE:
    case CU_LAUNCH_ATTRIBUTE_IGNORE:
      break;
    default:
      violate(CUDA_ERROR_INVALID_VALUE, "that attribute is not simulated");
    }
  }
  queueLaunch(std::move(launch), function, config->hStream, params, extra);
}

DRIVER_CALL(void, cuOccupancyMaxActiveBlocksPerMultiprocessor, 6050,
            int *blocks, CUfunction handle, int threads, size_t sharedBytes) {
  std::shared_ptr<Function> function = state().functions.get(handle);
  useDevice(function->device);
  require(threads > 0);
  *blocks = blocksPerMultiprocessor(*function, threads, sharedBytes);
}
