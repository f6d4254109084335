// Allocation and registration. All memory is the host's, mapped without
// reserving it, so that only the pages that are touched cost anything.

#include "Support/SimulatedCuda/Calls.h"

#include <fstream>
#include <sys/mman.h>
#include <unistd.h>

using namespace mgpu::test;
using namespace mgpu::test::cuda;

static const size_t pageBytes = getpagesize();

/// The last region that overlaps the range, if any does.
static const Region *regionIn(CUdeviceptr begin, CUdeviceptr end) {
  auto after = state().regions.lower_bound(end);
  if (after == state().regions.begin())
    return nullptr;
  const Region &region = std::prev(after)->second;
  return region.end > begin ? &region : nullptr;
}

const Region *cuda::regionAt(CUdeviceptr address) {
  return regionIn(address, address + 1);
}

void cuda::releaseRegion(CUdeviceptr begin) {
  auto node = state().regions.extract(begin);
  if (!node)
    return recordViolation("memory was released twice");
  const Region &region = node.mapped();
  if (region.isVariable)
    return;
  if (region.kind == Region::OnDevice)
    deviceAt(region.device).usedBytes -= region.end - begin;
  if (region.kind != Region::Registered)
    munmap(reinterpret_cast<void *>(begin - begin % pageBytes),
           region.end - begin);
}

static void protectManagedMemory(bool isClosed) {
  for (const auto &[begin, region] : state().regions)
    if (region.kind == Region::Managed)
      mprotect(reinterpret_cast<void *>(begin - begin % pageBytes),
               region.end - begin,
               isClosed ? PROT_NONE : PROT_READ | PROT_WRITE);
}

Work cuda::closingManagedMemory(Work kernel) {
  if (state().hasConcurrentManagedAccess)
    return kernel;
  ++state().unfinishedKernels;
  protectManagedMemory(/*isClosed=*/true);
  return [kernel = std::move(kernel)] {
    protectManagedMemory(/*isClosed=*/false);
    Progress progress = kernel ? kernel() : Progress::Done;
    state().unfinishedKernels -= progress == Progress::Done;
    protectManagedMemory(/*isClosed=*/state().unfinishedKernels != 0);
    return progress;
  };
}

static CUdeviceptr allocate(Device &device, Region::Kind kind, size_t size) {
  require(size > 0);
  requireRelaxedRules();
  size_t charge = kind == Region::OnDevice ? size : 0;
  require(charge <= device.totalBytes - device.usedBytes,
          CUDA_ERROR_OUT_OF_MEMORY);
  // Pages that were unmapped while registered are no place for an allocation.
  // They stay mapped, so that the next try gets others.
  CUdeviceptr begin = 0;
  do {
    void *pages = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    require(pages != MAP_FAILED, CUDA_ERROR_OUT_OF_MEMORY);
    // Small managed allocations share pages, so they need not start one.
    bool packed = kind == Region::Managed && size <= pageBytes - 512;
    begin = reinterpret_cast<CUdeviceptr>(pages) + (packed ? 512 : 0);
  } while (regionIn(begin, begin + size));
  device.usedBytes += charge;
  state().regions[begin] = {device.ordinal, kind, begin, begin + size};
  return begin;
}

/// The device that owns the device or managed allocation at `begin`.
static int ownerOf(CUdeviceptr begin) {
  const Region *region = regionAt(begin);
  require(region && region->begin == begin && !region->onHost() &&
          !region->isVariable && !state().reservations.contains(begin));
  return region->device;
}

DRIVER_CALL(void, cuMemAlloc, 3020, CUdeviceptr *pointer, size_t size) {
  *pointer = allocate(useDevice(), Region::OnDevice, size);
}

DRIVER_CALL(void, cuMemAllocManaged, 6000, CUdeviceptr *pointer, size_t size,
            unsigned flags) {
  require(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST);
  *pointer = allocate(useDevice(), Region::Managed, size);
}

DRIVER_CALL(void, cuMemFree, 3020, CUdeviceptr pointer) {
  useDevice();
  if (!pointer)
    return;
  waitForDevice(useDevice(ownerOf(pointer)));
  releaseRegion(pointer);
}

DRIVER_CALL(void, cuMemAllocAsync, 11020, CUdeviceptr *pointer, size_t size,
            CUstream stream) {
  Device &device = deviceAt(useStream(stream)->device);
  *pointer = size ? allocate(device, Region::OnDevice, size) : 0;
}

DRIVER_CALL(void, cuMemFreeAsync, 11020, CUdeviceptr pointer, CUstream handle) {
  std::shared_ptr<Stream> stream = useStream(handle);
  if (!pointer)
    return;
  const Region *region = regionAt(pointer);
  auto release = [pointer] {
    releaseRegion(pointer);
    return Progress::Done;
  };
  int owner = ownerOf(pointer);
  submit(*stream, onDevice(owner, release), region->end - region->begin);
}

DRIVER_CALL(void, cuMemGetInfo, 3020, size_t *freeBytes, size_t *totalBytes) {
  const Device &device = useDevice();
  *freeBytes = device.totalBytes - device.usedBytes;
  *totalBytes = device.totalBytes;
}

DRIVER_CALL(void, cuMemHostAlloc, 2020, void **pointer, size_t size, unsigned) {
  *pointer =
      reinterpret_cast<void *>(allocate(useDevice(), Region::Pinned, size));
}

DRIVER_CALL(void, cuMemFreeHost, 2000, void *pointer) {
  Device &device = useDevice();
  auto begin = reinterpret_cast<CUdeviceptr>(pointer);
  const Region *region = regionAt(begin);
  require(region && region->begin == begin && region->kind == Region::Pinned);
  waitForDevice(device);
  releaseRegion(begin);
}

static bool canPin(CUdeviceptr begin, CUdeviceptr end, bool readOnly) {
  CUdeviceptr page = begin - begin % getpagesize();
  if (madvise(reinterpret_cast<void *>(page), end - page,
              readOnly ? MADV_POPULATE_READ : MADV_POPULATE_WRITE) == 0)
    return true;
  // Kernels before 5.14 refuse that advice, so ask the slow way too.
  std::ifstream maps("/proc/self/maps");
  CUdeviceptr from = 0, to = 0;
  char dash = 0;
  for (std::string rest;
       std::getline(maps >> std::hex >> from >> dash >> to, rest);)
    if (from <= begin && begin < to &&
        rest.starts_with(readOnly ? " r" : " rw"))
      begin = to;
  return begin >= end;
}

DRIVER_CALL(void, cuMemHostRegister, 6050, void *pointer, size_t size,
            unsigned flags) {
  int device = useDevice().ordinal;
  auto begin = reinterpret_cast<CUdeviceptr>(pointer);
  CUdeviceptr end = begin + size;
  require(pointer && begin < end);
  if (const Region *other = regionIn(begin, end))
    throw Failure{other->kind == Region::Registered
                      ? CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED
                      : CUDA_ERROR_INVALID_VALUE};
  bool readOnly = flags & CU_MEMHOSTREGISTER_READ_ONLY;
  require(!readOnly || state().pinsReadOnly, CUDA_ERROR_NOT_SUPPORTED);
  require(canPin(begin, end, readOnly || state().usesHostPageTables));
  state().regions[begin] = {device, Region::Registered, begin, end, readOnly};
}

DRIVER_CALL(void, cuMemHostGetDevicePointer, 3020, CUdeviceptr *mapped,
            void *pointer, unsigned flags) {
  useDevice();
  auto address = reinterpret_cast<CUdeviceptr>(pointer);
  const Region *region = regionAt(address);
  require(region && region->onHost() && flags == 0);
  *mapped =
      address | (region->kind == Region::Registered ? state().aliasBit : 0);
}

DRIVER_CALL(void, cuMemHostUnregister, 4000, void *pointer) {
  Device &device = useDevice();
  auto begin = reinterpret_cast<CUdeviceptr>(pointer);
  const Region *region = regionAt(begin);
  require(region != nullptr, CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
  require(region->begin == begin && region->kind == Region::Registered);
  waitForDevice(device);
  releaseRegion(begin);
}

DRIVER_CALL(void, cuPointerGetAttributes, 7000, unsigned count,
            CUpointer_attribute *attributes, void **values,
            CUdeviceptr pointer) {
  const Region *region = regionAt(pointer);
  for (unsigned i = 0; i < count; ++i) {
    auto set = [&]<typename T>(T value) {
      *static_cast<T *>(values[i]) = value;
    };
    switch (attributes[i]) {
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      set(!region ? 0u
                  : unsigned{region->onHost() ? CU_MEMORYTYPE_HOST
                                              : CU_MEMORYTYPE_DEVICE});
      break;
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
      set(unsigned{region && region->kind == Region::Managed});
      break;
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      set(region ? region->device : CU_DEVICE_INVALID);
      break;
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
      set(region ? region->begin : 0);
      break;
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
      set(size_t{region ? region->end - region->begin : 0});
      break;
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
      set(reinterpret_cast<uintptr_t>(region ? region->identity : nullptr));
      break;
    default:
      violate(CUDA_ERROR_INVALID_VALUE, "that attribute is not simulated");
    }
  }
}
