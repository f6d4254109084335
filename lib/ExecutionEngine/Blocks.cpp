#include "mgpu/Blocks.h"

#include "ExecutionEngine/ScopedContext.h"
#include "Runtime/Memory/Sharing.h"
#include "Runtime/Ops/Blocks.h"

using namespace mgpu;

const MgpuBlock *mgpuMemFindBlock(const void *pointer) {
  return ScopedContext(__func__, ScopedContext::Lookup)
      .run([&](Runtime &runtime) {
        return runtime.queries.findBlock(addressOf(pointer));
      });
}

const MgpuMemoryUsage *mgpuMemGetUsage(int32_t device, int32_t kind) {
  return ScopedContext(__func__).run(
      [&](Runtime &runtime) { return &runtime.queries.usage(device, kind); });
}

void mgpuMemTrim() {
  ScopedContext(__func__, ScopedContext::Teardown).run([](Runtime &runtime) {
    runtime.trim();
  });
}

void *mgpuMemAllocExportable(uint64_t sizeBytes) {
  return ScopedContext(__func__).run([&](Runtime &runtime) {
    return allocateBlock(runtime, BlockKind::Exportable, sizeBytes);
  });
}

int32_t mgpuMemExport(const void *block) {
  return ScopedContext(__func__)
      .run([&](Runtime &runtime) {
        return std::optional(
            exportBlock(runtime.devices, runtime.allocator, addressOf(block)));
      })
      .value_or(-1);
}

void *mgpuMemImport(int32_t descriptor, uint64_t sizeBytes) {
  return ScopedContext(__func__).run([&](Runtime &runtime) {
    return pointerTo(runtime.acquire([&] {
      return importBlock(runtime.devices.current(), runtime.allocator,
                         descriptor, sizeBytes);
    }));
  });
}
