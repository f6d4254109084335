#include "mgpu/Module.h"

#include "ExecutionEngine/ScopedContext.h"

using namespace mgpu;

MgpuModule mgpuModuleLoad(const void *image, size_t sizeBytes) {
  return ScopedContext(__func__, ScopedContext::Load)
      .run([&](Runtime &runtime) {
        requireNonNull(image, "the image");
        const auto *bytes = static_cast<const char *>(image);
        return static_cast<MgpuModule>(runtime.loadModule(
            {bytes, sizeBytes ? sizeBytes : backend::measureImage(bytes)},
            /*optLevel=*/std::nullopt));
      });
}

MgpuModule mgpuModuleLoadJIT(const void *ptx, int32_t optLevel) {
  return ScopedContext(__func__, ScopedContext::Load)
      .run([&](Runtime &runtime) {
        requireNonNull(ptx, "the PTX");
        if (optLevel < 0 || optLevel > 4)
          refuse("the optimisation level is ", optLevel, ", not from 0 to 4");
        const auto *bytes = static_cast<const char *>(ptx);
        return static_cast<MgpuModule>(runtime.loadModule(
            {bytes, backend::measureImage(bytes)}, optLevel));
      });
}

void mgpuModuleUnload(MgpuModule module) {
  ScopedContext(__func__, ScopedContext::Teardown).run([&](Runtime &runtime) {
    runtime.unloadModule(module);
  });
}

MgpuFunction mgpuModuleGetFunction(MgpuModule module, const char *name) {
  return ScopedContext(__func__).run([&](Runtime &runtime) {
    return static_cast<MgpuFunction>(runtime.acquire(
        [&] { return runtime.modules.function(module, name); }));
  });
}

void *mgpuModuleGetGlobal(MgpuModule module, const char *name,
                          uint64_t *sizeBytes) {
  return ScopedContext(__func__).run([&](Runtime &runtime) {
    Range variable =
        runtime.acquire([&] { return runtime.modules.global(module, name); });
    if (sizeBytes)
      *sizeBytes = variable.size();
    return pointerTo(variable.begin);
  });
}
