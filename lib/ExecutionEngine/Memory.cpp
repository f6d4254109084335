#include "mgpu/Memory.h"

#include "ExecutionEngine/ScopedContext.h"
#include "Runtime/Ops/Blocks.h"

using namespace mgpu;

void *mgpuMemAlloc(uint64_t sizeBytes, MgpuStream stream, uint32_t hostShared) {
  return ScopedContext(__func__).run([&](Runtime &runtime) {
    return allocateBlock(
        runtime, hostShared & 0xff ? BlockKind::Managed : BlockKind::Device,
        sizeBytes, stream);
  });
}

void *mgpuMemAllocHost(uint64_t sizeBytes) {
  return ScopedContext(__func__).run([&](Runtime &runtime) {
    return allocateBlock(runtime, BlockKind::Pinned, sizeBytes);
  });
}

void mgpuMemFree(void *pointer, MgpuStream stream) {
  ScopedContext(__func__, ScopedContext::Teardown).run([&](Runtime &runtime) {
    freeBlock(runtime, pointer, stream);
  });
}

void mgpuMemcpy(void *destination, const void *source, size_t sizeBytes,
                MgpuStream stream) {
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

static void registerRange(Runtime &runtime, Address begin, size_t bytes) {
  // The code would go on to read results that no kernel has written.
  runtime.queues.current().requireRunning(
      "a registration; register the memory before the capture");
  runtime.acquire([&] { runtime.pins.add(begin, bytes); });
}

static void unregisterRange(Runtime &runtime, Address begin,
                            std::optional<size_t> bytes) {
  runtime.queues.current().requireRunning(
      "the end of a registration that its replays may need; unregister after "
      "the last of them");
  runtime.pins.remove(begin, bytes);
}

void mgpuMemHostRegister(void *pointer, uint64_t sizeBytes) {
  ScopedContext(__func__).run([&](Runtime &runtime) {
    registerRange(runtime, addressOf(pointer), sizeBytes);
  });
}

void mgpuMemHostUnregister(void *pointer) {
  ScopedContext(__func__, ScopedContext::Teardown).run([&](Runtime &runtime) {
    unregisterRange(runtime, addressOf(pointer), /*bytes=*/std::nullopt);
  });
}

void mgpuMemHostRegisterMemRef(int64_t rank, const MgpuMemRef *memref,
                               int64_t elementBytes) {
  ScopedContext(__func__).run([&](Runtime &runtime) {
    Range span = MemRef(rank, memref, elementBytes).span();
    registerRange(runtime, span.begin, span.size());
  });
}

void mgpuMemHostUnregisterMemRef(int64_t rank, const MgpuMemRef *memref,
                                 int64_t elementBytes) {
  ScopedContext(__func__, ScopedContext::Teardown).run([&](Runtime &runtime) {
    Range span = MemRef(rank, memref, elementBytes).span();
    unregisterRange(runtime, span.begin, span.size());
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
