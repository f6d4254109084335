#include "Runtime/Code/BuiltInKernels.h"

#include <algorithm>

namespace mgpu {

/// Empty if the build has none for the device.
static std::string_view imageFor(const kernels::Images &images,
                                 const backend::DeviceInfo &device) {
  if (device.codeFormat == backend::CodeFormat::Ptx)
    return images.ptx;
  if (device.codeFormat == backend::CodeFormat::Bitcode)
    return images.bitcode;
  std::span all = kernels::allCodeObjects();
  auto found =
      std::ranges::find(all, device.architecture, &kernels::CodeObject::chip);
  return found == all.end() ? "" : found->bytes;
}

void *BuiltInKernels::load(kernels::Family family, uint32_t variant,
                           const Device &device) {
  std::span all = kernels::allImages();
  auto images = std::ranges::find_if(all, [&](const kernels::Images &one) {
    return one.family == family && one.variant == variant;
  });
  std::string_view image =
      images == all.end() ? "" : imageFor(*images, device.info);
  if (image.empty())
    fail(Failure::NotBuilt, "this build of mgpu has no kernels of its own for ",
         device.info.architecture,
         "; they need clang 22, and for an AMD GPU lld 22 and that chip in "
         "MGPU_AMD_CHIPS");
  Lock lock(mutex);
  void *&module = loaded[image.data()];
  if (!module) {
    module = modules.load(image, /*optLevel=*/std::nullopt);
    ++loadedCount;
  }
  return modules.function(module, images->name);
}

Modules::Kernel BuiltInKernels::get(kernels::Family family, uint32_t variant,
                                    Device &device) {
  std::atomic<void *> &function = functions.of(device)[size_t(family)][variant];
  if (!function)
    function = load(family, variant, device);
  return modules.kernel(function, device);
}

void BuiltInKernels::warmUp(Device &device) {
  std::span all = kernels::allImages();
  if (!all.empty() && !imageFor(all.front(), device.info).empty())
    get(kernels::Family::Fill, /*variant=*/4, device);
}

} // namespace mgpu
