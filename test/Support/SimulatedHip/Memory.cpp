// HIP's memory, and what it says of a pointer.

#include "Support/SimulatedHip/Layer.h"

#include <cstring>
#include <optional>

using namespace mgpu::test;
using namespace mgpu::test::hip;
using cuda::Region;

static std::optional<Region> regionOf(const void *pointer) {
  std::lock_guard lock(cuda::state().mutex);
  const Region *region = cuda::regionAt(core(pointer));
  return region ? std::optional(*region) : std::nullopt;
}

static void *asPointer(CUdeviceptr address) {
  return reinterpret_cast<void *>(address);
}

static void *seenByKernels(const void *pointer, const Region &region) {
  return asPointer(
      core(pointer) |
      (region.kind == Region::Registered ? cuda::state().aliasBit : 0));
}

hipError_t hipMalloc(void **pointer, size_t size) {
  return FORWARD(cuMemAlloc, 3020, reinterpret_cast<CUdeviceptr *>(pointer),
                 size);
}

hipError_t hipMallocManaged(void **pointer, size_t size, unsigned flags) {
  return FORWARD(cuMemAllocManaged, 6000,
                 reinterpret_cast<CUdeviceptr *>(pointer), size, flags);
}

hipError_t hipHostMalloc(void **pointer, size_t size, unsigned flags) {
  return FORWARD(cuMemHostAlloc, 2020, pointer, size, flags);
}

hipError_t hipFree(void *pointer) {
  return FORWARD(cuMemFree, 3020, core(pointer));
}

hipError_t hipHostFree(void *pointer) {
  return FORWARD(cuMemFreeHost, 2000, pointer);
}

hipError_t hipMemGetInfo(size_t *free, size_t *total) {
  return FORWARD(cuMemGetInfo, 3020, free, total);
}

hipError_t hipHostRegister(void *pointer, size_t size, unsigned flags) {
  return FORWARD(cuMemHostRegister, 6050, pointer, size,
                 flags & ~CU_MEMHOSTREGISTER_READ_ONLY);
}

hipError_t hipHostUnregister(void *pointer) {
  return FORWARD(cuMemHostUnregister, 4000, pointer);
}

hipError_t hipHostGetDevicePointer(void **mapped, void *pointer,
                                   unsigned flags) {
  std::optional<Region> region = regionOf(pointer);
  if (!region || flags != 0)
    return finish(hipErrorInvalidValue);
  *mapped = seenByKernels(pointer, *region);
  return finish(hipSuccess);
}

hipError_t hipPointerGetAttributes(hipPointerAttribute_t *attributes,
                                   const void *pointer) {
  if (CUresult result = start())
    return finish(result);
  *attributes = {};
  const bool isOld = majorVersion() < 6;
  std::optional<Region> region = regionOf(pointer);
  if (!region) {
    attributes->device = isOld ? 0 : hipInvalidDeviceId;
    return finish(isOld || !pointer ? hipErrorInvalidValue : hipSuccess);
  }
  const bool isOnDevice = region->kind == Region::OnDevice;
  attributes->device = region->device;
  attributes->isManaged = region->kind == Region::Managed;
  attributes->devicePointer = seenByKernels(pointer, *region);
  attributes->hostPointer = isOnDevice ? nullptr : asPointer(core(pointer));
  // The first field's name and numbers depend on the version.
  int type = isOld ? isOnDevice : attributes->isManaged ? 3 : 1 + isOnDevice;
  std::memcpy(attributes, &type, sizeof type);
  return finish(hipSuccess);
}

hipError_t hipPointerGetAttribute(void *data, hipPointer_attribute attribute,
                                  hipDeviceptr_t pointer) {
  std::optional<Region> region = regionOf(pointer);
  if (!region || attribute != HIP_POINTER_ATTRIBUTE_RANGE_START_ADDR)
    return finish(hipErrorInvalidValue);
  *static_cast<void **>(data) = asPointer(region->begin);
  return finish(hipSuccess);
}

hipError_t hipMemGetAddressRange(hipDeviceptr_t *base, size_t *size,
                                 hipDeviceptr_t pointer) {
  std::optional<Region> region = regionOf(pointer);
  if (!region)
    return finish(hipErrorNotFound);
  *base =
      region->kind == Region::Registered ? nullptr : asPointer(region->begin);
  *size = region->end - region->begin;
  return finish(hipSuccess);
}

hipError_t hipMemcpyAsync(void *to, const void *from, size_t size,
                          hipMemcpyKind kind, hipStream_t stream) {
  if (kind != hipMemcpyDefault)
    return finish(hipErrorInvalidMemcpyDirection);
  return FORWARD(cuMemcpyAsync, 4000, core(to), core(from), size, core(stream));
}

hipError_t hipMemcpyPeerAsync(void *to, int toDevice, const void *from,
                              int fromDevice, size_t size, hipStream_t stream) {
  return FORWARD(cuMemcpyPeerAsync, 4000, core(to), contextOf(toDevice),
                 core(from), contextOf(fromDevice), size, core(stream));
}

hipError_t hipMemsetD8Async(hipDeviceptr_t to, unsigned char value,
                            size_t count, hipStream_t stream) {
  return FORWARD(cuMemsetD8Async, 3020, core(to), value, count, core(stream));
}

hipError_t hipMemsetD16Async(hipDeviceptr_t to, unsigned short value,
                             size_t count, hipStream_t stream) {
  return FORWARD(cuMemsetD16Async, 3020, core(to), value, count, core(stream));
}

hipError_t hipMemsetD32Async(hipDeviceptr_t to, int value, size_t count,
                             hipStream_t stream) {
  return FORWARD(cuMemsetD32Async, 3020, core(to), value, count, core(stream));
}

hipError_t hipStreamWriteValue64(hipStream_t stream, void *to, uint64_t value,
                                 unsigned flags) {
  return FORWARD(cuStreamWriteValue64, 11070, core(stream), core(to), value,
                 flags);
}

hipError_t hipMemPrefetchAsync(const void *pointer, size_t size, int device,
                               hipStream_t stream) {
  return FORWARD(cuMemPrefetchAsync, 8000, core(pointer), size, device,
                 core(stream));
}
