#include "Runtime/MemRefs/OwnKernels.h"

#include <algorithm>

namespace mgpu::memrefs {

void *OwnKernels::functionOf(const Plan &plan, const Device &device) {
  Loaded &kernel = loaded[size_t(plan.family)][plan.variant];
  if (void *function = kernel.function)
    return function;
  std::span all = kernels::allImages();
  auto images = std::ranges::find_if(all, [&](const kernels::Images &one) {
    return one.family == plan.family && one.variant == plan.variant;
  });
  if (images == all.end())
    fail(Failure::NotBuilt, "this build of mgpu has no kernels of its own; "
                            "install clang 22 and build it again");
  std::lock_guard lock(mutex);
  if (!kernel.module)
    kernel.module = modules.load(device.info.backend == "cpu" ? images->bitcode
                                                              : images->ptx,
                                 /*optLevel=*/std::nullopt);
  return kernel.function = modules.function(kernel.module, images->name);
}

void OwnKernels::warmUp(Device &device) {
  if (!kernels::allImages().empty())
    modules.kernel(functionOf({kernels::Family::Fill, /*variant=*/4}, device),
                   device);
}

void OwnKernels::launch(Plan plan, const Target &target, const Work &work) {
  void *params[] = {&plan.arguments};
  launcher.launchOwn(functionOf(plan, target.device),
                     {.grid = {plan.blocks, 1, 1},
                      .block = {kernels::blockThreads, 1, 1},
                      .params = params},
                     target, work);
}

} // namespace mgpu::memrefs
