#include "Backend/Cuda/Device.h"

#include <atomic>

namespace mgpu::backend::cuda {
namespace {

class CudaKernel final : public Kernel {
public:
  CudaKernel(const Context &context, const DeviceInfo &device,
             CUfunction function, size_t mostParameters)
      : context(context), device(device), function(function) {
    maxThreads = attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    staticSharedBytes = attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
    allowedSharedBytes =
        attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
    // The driver makes room for stacks at the first launch that needs them.
    isUntried = attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES) != 0;
    if (context.driver.cuFuncGetParamInfo)
      paramSizes = readParamSizes(mostParameters);
  }

  void launch(const Launch &launch, Stream stream) override {
    if (launch.sharedBytes > allowedSharedBytes) {
      // Ask for all of it once, so that no thread lowers another's limit.
      int64_t limit = device.maxSharedBytes - staticSharedBytes;
      MGPU_CUDA_CALL(context.enter(), cuFuncSetAttribute, function,
                     CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, limit);
      allowedSharedBytes = limit;
    }
    if (launch.cooperative || launch.hasClusters())
      return launchWithAttributes(launch, stream);
    CUresult result = context.onStream(stream, [&] {
      return context.driver.cuLaunchKernel(
          function, launch.grid[0], launch.grid[1], launch.grid[2],
          launch.block[0], launch.block[1], launch.block[2], launch.sharedBytes,
          native(stream), launch.params, launch.extra);
    });
    context.driver.check(result, "cuLaunchKernel");
  }

  CUfunction handle() const { return function; }

private:
  int attribute(CUfunction_attribute attribute) const {
    int value = 0;
    MGPU_CUDA_CALL(context.driver, cuFuncGetAttribute, &value, attribute,
                   function);
    return value;
  }

  std::vector<size_t> readParamSizes(size_t most) const {
    std::vector<size_t> sizes;
    while (sizes.size() < most) {
      size_t offset = 0;
      size_t size = 0;
      CUresult result = context.driver.cuFuncGetParamInfo(
          function, sizes.size(), &offset, &size);
      if (result == CUDA_ERROR_INVALID_VALUE)
        break;
      context.driver.check(result, "cuFuncGetParamInfo");
      sizes.push_back(size);
    }
    return sizes;
  }

  void launchWithAttributes(const Launch &launch, Stream stream) const {
    CUlaunchAttribute attributes[3] = {};
    CUlaunchConfig config = {};
    auto add = [&](CUlaunchAttributeID id) -> CUlaunchAttributeValue & {
      attributes[config.numAttrs].id = id;
      return attributes[config.numAttrs++].value;
    };
    if (launch.cooperative)
      add(CU_LAUNCH_ATTRIBUTE_COOPERATIVE).cooperative = 1;
    if (launch.hasClusters()) {
      auto &cluster = add(CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION).clusterDim;
      cluster.x = launch.cluster[0];
      cluster.y = launch.cluster[1];
      cluster.z = launch.cluster[2];
      add(CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE)
          .clusterSchedulingPolicyPreference =
          CU_CLUSTER_SCHEDULING_POLICY_SPREAD;
    }
    config.attrs = attributes;
    config.gridDimX = launch.grid[0];
    config.gridDimY = launch.grid[1];
    config.gridDimZ = launch.grid[2];
    config.blockDimX = launch.block[0];
    config.blockDimY = launch.block[1];
    config.blockDimZ = launch.block[2];
    config.sharedMemBytes = launch.sharedBytes;
    config.hStream = native(stream);
    CUresult result = context.enter().cuLaunchKernelEx(
        &config, function, launch.params, launch.extra);
    if (result == CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE)
      refuse("a cooperative grid of ", volume(launch.grid),
             " blocks cannot be resident at once; the limit is ",
             launch.hasClusters() ? "at most " : "", residentBlocks(launch));
    context.driver.check(result, "cuLaunchKernelEx");
  }

  int residentBlocks(const Launch &launch) const {
    int each = 0;
    MGPU_CUDA_CALL(context.driver, cuOccupancyMaxActiveBlocksPerMultiprocessor,
                   &each, function, volume(launch.block), launch.sharedBytes);
    return each * context.attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  }

  const Context &context;
  const DeviceInfo &device;
  CUfunction function;
  std::atomic<int64_t> allowedSharedBytes;
};

} // namespace

std::unique_ptr<Kernel> makeKernel(const Context &context,
                                   const DeviceInfo &device,
                                   CUfunction function, size_t mostParameters) {
  return std::make_unique<CudaKernel>(context, device, function,
                                      mostParameters);
}

CUfunction functionOf(const Kernel &kernel) {
  return static_cast<const CudaKernel &>(kernel).handle();
}

} // namespace mgpu::backend::cuda
