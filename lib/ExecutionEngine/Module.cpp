#include "mgpu/Module.h"

#include "ExecutionEngine/ScopedContext.h"

using namespace mgpu;

MGPU_HOT MgpuModule mgpuModuleLoad(const void *image, size_t sizeBytes) {
  return ScopedContext(__func__).run([&](Runtime &runtime) {
    requireNonNull(image, "the image");
    const auto *bytes = static_cast<const char *>(image);
    return static_cast<MgpuModule>(runtime.modules.load(
        {bytes, sizeBytes ? sizeBytes : backend::measureImage(bytes)},
        /*optLevel=*/std::nullopt));
  });
}

MGPU_HOT MgpuModule mgpuModuleLoadJIT(const void *ptx, int32_t optLevel) {
  return ScopedContext(__func__).run([&](Runtime &runtime) {
    requireNonNull(ptx, "the PTX");
    if (optLevel < 0 || optLevel > 4)
      refuse("the optimisation level is ", optLevel, ", not from 0 to 4");
    const auto *bytes = static_cast<const char *>(ptx);
    return static_cast<MgpuModule>(
        runtime.modules.load({bytes, backend::measureImage(bytes)}, optLevel));
  });
}

MGPU_HOT void mgpuModuleUnload(MgpuModule module) {
  ScopedContext(__func__, ScopedContext::Teardown).run([&](Runtime &runtime) {
    runtime.modules.unload(module);
  });
}

MGPU_HOT MgpuFunction mgpuModuleGetFunction(MgpuModule module,
                                            const char *name) {
  return ScopedContext(__func__).run([&](Runtime &runtime) {
    return static_cast<MgpuFunction>(runtime.modules.function(module, name));
  });
}

void *mgpuModuleGetGlobal(MgpuModule module, const char *name,
                          uint64_t *sizeBytes) {
  return ScopedContext(__func__).run([&](Runtime &runtime) {
    Range variable = runtime.modules.global(module, name);
    if (sizeBytes)
      *sizeBytes = variable.size();
    return pointerTo(variable.begin);
  });
}
