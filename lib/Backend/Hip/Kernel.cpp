#include "Backend/Hip/Device.h"

namespace mgpu::backend::hip {
namespace {

class HipKernel final : public Kernel {
public:
  HipKernel(const Context &context, hipFunction_t function)
      : context(context), function(function) {
    maxThreads = attribute(HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    staticSharedBytes = attribute(HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
  }

  void launch(const Launch &launch, Stream stream) override {
    const Dim3 &grid = launch.grid, &block = launch.block;
    // The hardware counts threads, not blocks, and HIP may cut the count short.
    for (int i = 0; i < 3; ++i)
      if (grid[i] * block[i] > UINT32_MAX)
        refuse("the grid has ", grid[i] * block[i], " threads along ", "xyz"[i],
               ", but an AMD GPU's limit is ", UINT32_MAX);
    if (launch.cooperative)
      return launchCooperative(launch, stream);
    MGPU_HIP_CALL(context.enter(), hipModuleLaunchKernel, function, grid[0],
                  grid[1], grid[2], block[0], block[1], block[2],
                  launch.sharedBytes, native(stream), launch.params,
                  launch.extra);
  }

private:
  int attribute(hipFunction_attribute attribute) const {
    int value = 0;
    MGPU_HIP_CALL(context.enter(), hipFuncGetAttribute, &value, attribute,
                  function);
    return value;
  }

  void launchCooperative(const Launch &launch, Stream stream) const {
    const Dim3 &grid = launch.grid, &block = launch.block;
    if (!context.driver.hipModuleLaunchCooperativeKernel ||
        !context.canCooperate)
      fail(
          Failure::Unavailable,
          "a cooperative launch needs HIP 5.5 or later, and a GPU that has it");
    if (launch.extra)
      refuse("a cooperative launch on HIP takes no `extra`");
    hipError_t result = context.enter().hipModuleLaunchCooperativeKernel(
        function, grid[0], grid[1], grid[2], block[0], block[1], block[2],
        launch.sharedBytes, native(stream), launch.params);
    if (!context.driver.check(result, "hipModuleLaunchCooperativeKernel",
                              hipErrorCooperativeLaunchTooLarge))
      refuse("a cooperative grid of ", volume(grid),
             " blocks cannot be resident at once; the limit is ",
             residentBlocks(launch));
  }

  int residentBlocks(const Launch &launch) const {
    int each = 0;
    MGPU_HIP_CALL(context.enter(),
                  hipModuleOccupancyMaxActiveBlocksPerMultiprocessor, &each,
                  function, volume(launch.block), launch.sharedBytes);
    return each * context.multiprocessors;
  }

  const Context &context;
  hipFunction_t function;
};

} // namespace

std::unique_ptr<Kernel> makeKernel(const Context &context,
                                   hipFunction_t function) {
  return std::make_unique<HipKernel>(context, function);
}

} // namespace mgpu::backend::hip
