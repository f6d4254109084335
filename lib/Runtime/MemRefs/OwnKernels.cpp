#include "Runtime/MemRefs/OwnKernels.h"

#include <algorithm>

namespace mgpu::memrefs {

/// Empty if the build has none for the device.
static std::string_view imageFor(const kernels::Images &images,
                                 const backend::DeviceInfo &device) {
  if (device.backend != "hip")
    return device.backend == "cpu" ? images.bitcode : images.ptx;
  std::span all = kernels::allCodeObjects();
  auto found =
      std::ranges::find(all, device.architecture, &kernels::CodeObject::chip);
  return found == all.end() ? "" : found->bytes;
}

void *OwnKernels::functionOf(const Plan &plan, const Device &device) {
  std::atomic<void *> &function =
      functions.of(device)[size_t(plan.family)][plan.variant];
  if (void *known = function)
    return known;
  std::span all = kernels::allImages();
  auto images = std::ranges::find_if(all, [&](const kernels::Images &one) {
    return one.family == plan.family && one.variant == plan.variant;
  });
  std::string_view image =
      images == all.end() ? "" : imageFor(*images, device.info);
  if (image.empty())
    fail(Failure::NotBuilt, "this build of mgpu has no kernels of its own for ",
         device.info.architecture,
         "; they need clang 22, and for an AMD GPU lld 22 and that chip in "
         "MGPU_AMD_CHIPS");
  std::lock_guard lock(mutex);
  void *&module = loaded[image.data()];
  if (!module)
    module = modules.load(image, /*optLevel=*/std::nullopt);
  return function = modules.function(module, images->name);
}

void OwnKernels::warmUp(Device &device) {
  std::span all = kernels::allImages();
  if (!all.empty() && !imageFor(all.front(), device.info).empty())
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

void OwnKernels::launch(const Operation &operation, const Layout &layout,
                        const Target &target, const Work &work) {
  splitForKernels(layout, [&](const Layout &piece) {
    launch(planKernel(operation, piece), target, work);
  });
}

} // namespace mgpu::memrefs
