#include "Runtime/Ops/MemRefs/Launch.h"

#include "Runtime/Ops/Launcher.h"

namespace mgpu::memrefs {

void launch(Resources &resources, const Target &target, kernels::Family family,
            uint32_t variant, uint32_t blocks, void *arguments,
            std::span<const Address> operands, Range uploaded) {
  Modules::Kernel kernel = resources.acquire([&] {
    return resources.builtInKernels.get(family, variant, target.device());
  });
  backend::Launch shape{.grid = {blocks, 1, 1},
                        .block = {kernels::blockThreads, 1, 1},
                        .params = &arguments};
  withKernel(resources.settings, kernel.function, shape, target.device(), [&] {
    resources.submit(
        target,
        {Operation::Launch{kernel.code, shape, kernel.function.handle,
                           /*isBuiltIn=*/true},
         kernel.function.name.c_str(), operands, /*isOpaque=*/false, uploaded});
  });
}

void launch(Resources &resources, const Target &target, Plan plan,
            std::span<const Address> operands, Range uploaded) {
  launch(resources, target, plan.family, plan.variant, plan.blocks,
         &plan.arguments, operands, uploaded);
}

void launch(Resources &resources, const Target &target, const Action &action,
            const Layout &layout, Range uploaded) {
  splitForKernels(layout, [&](const Layout &piece) {
    launch(resources, target, planKernel(action, piece), layout.first,
           uploaded);
  });
}

} // namespace mgpu::memrefs
