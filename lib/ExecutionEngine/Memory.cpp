#include "mgpu/Memory.h"

#include "ExecutionEngine/ScopedContext.h"

using namespace mgpu;

void *mgpuMemAlloc(uint64_t sizeBytes, MgpuStream stream, uint32_t hostShared) {
  return ScopedContext(__func__).run([&](Runtime &runtime) {
    return runtime.allocator.allocate(sizeBytes, stream,
                                      /*managed=*/hostShared & 0xff);
  });
}

void *mgpuMemAllocHost(uint64_t sizeBytes) {
  return ScopedContext(__func__).run([&](Runtime &runtime) {
    return runtime.allocator.allocate(sizeBytes, Heap::Pinned);
  });
}

void mgpuMemFree(void *pointer, MgpuStream stream) {
  ScopedContext(__func__, ScopedContext::Teardown).run([&](Runtime &runtime) {
    runtime.allocator.free(pointer, stream);
  });
}

MGPU_HOT void mgpuMemcpy(void *destination, const void *source,
                         size_t sizeBytes, MgpuStream stream) {
  ScopedContext(__func__).run([&](Runtime &runtime) {
    runtime.transfers.copy(destination, source, sizeBytes, stream);
  });
}

template <typename Element>
static void fill(const char *entryPoint, void *destination, uint32_t value,
                 size_t count, MgpuStream stream) {
  ScopedContext(entryPoint).run([&](Runtime &runtime) {
    runtime.transfers.fill({addressOf(destination), static_cast<Element>(value),
                            sizeof(Element), count},
                           stream);
  });
}

MgpuStream mgpuMemset8(void *destination, uint32_t value, size_t count,
                       MgpuStream stream) {
  fill<uint8_t>(__func__, destination, value, count, stream);
  return stream;
}

void mgpuMemset16(void *destination, uint32_t value, size_t count,
                  MgpuStream stream) {
  fill<uint16_t>(__func__, destination, value, count, stream);
}

void mgpuMemset32(void *destination, uint32_t value, size_t count,
                  MgpuStream stream) {
  fill<uint32_t>(__func__, destination, value, count, stream);
}

void mgpuMemHostRegister(void *pointer, uint64_t sizeBytes) {
  ScopedContext(__func__).run([&](Runtime &runtime) {
    runtime.hostRegistry.add(addressOf(pointer), sizeBytes);
  });
}

void mgpuMemHostUnregister(void *pointer) {
  ScopedContext(__func__, ScopedContext::Teardown).run([&](Runtime &runtime) {
    runtime.hostRegistry.remove(addressOf(pointer), /*bytes=*/std::nullopt);
  });
}

void mgpuMemHostRegisterMemRef(int64_t rank, const MgpuMemRef *memref,
                               int64_t elementBytes) {
  ScopedContext(__func__).run([&](Runtime &runtime) {
    Range span = MemRef(rank, memref, elementBytes).span();
    runtime.hostRegistry.add(span.begin, span.size());
  });
}

void mgpuMemHostUnregisterMemRef(int64_t rank, const MgpuMemRef *memref,
                                 int64_t elementBytes) {
  ScopedContext(__func__, ScopedContext::Teardown).run([&](Runtime &runtime) {
    Range span = MemRef(rank, memref, elementBytes).span();
    runtime.hostRegistry.remove(span.begin, span.size());
  });
}

static MgpuMemRef1d seenByDevice(const char *entryPoint, MgpuMemRef1d memref,
                                 int64_t elementBytes) {
  return ScopedContext(entryPoint).run([&](Runtime &runtime) {
    MgpuMemRef &start = memref.start;
    Range span = MemRef(/*rank=*/1, &start, elementBytes).span();
    start.allocated = start.aligned = pointerTo(
        addressOf(start.aligned) + runtime.transfers.deviceShift(span));
    return memref;
  });
}

MgpuMemRef1d mgpuMemGetDeviceMemRef1dFloat(float *allocated, float *aligned,
                                           int64_t offset, int64_t size,
                                           int64_t stride) {
  return seenByDevice(__func__, {{allocated, aligned, offset}, size, stride},
                      sizeof *aligned);
}

MgpuMemRef1d mgpuMemGetDeviceMemRef1dInt32(int32_t *allocated, int32_t *aligned,
                                           int64_t offset, int64_t size,
                                           int64_t stride) {
  return seenByDevice(__func__, {{allocated, aligned, offset}, size, stride},
                      sizeof *aligned);
}
