// The virtual memory API, for whole allocations. Each is a file in memory, so
// that another process can import it.

#include "Support/SimulatedCuda/Calls.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

using namespace mgpu::test;
using namespace mgpu::test::cuda;

constexpr size_t mappingUnit = 2 << 20;
constexpr int allocationSeals = F_SEAL_SHRINK | F_SEAL_GROW;

static int fileOf(CUmemGenericAllocationHandle handle) {
  if (!state().files.contains(handle))
    violate(CUDA_ERROR_INVALID_VALUE, "not a live allocation handle");
  return handle;
}

static void requireReserved(CUdeviceptr address, size_t size) {
  auto found = state().reservations.find(address);
  if (found == state().reservations.end() || found->second != size)
    violate(CUDA_ERROR_INVALID_VALUE, "not a whole reserved range");
}

static void *mapNothing(CUdeviceptr address, size_t size) {
  return mmap(reinterpret_cast<void *>(address), size, PROT_NONE,
              MAP_PRIVATE | MAP_ANONYMOUS | (address ? MAP_FIXED : 0), -1, 0);
}

DRIVER_CALL(void, cuMemGetAllocationGranularity, 10020, size_t *bytes,
            const CUmemAllocationProp *properties,
            CUmemAllocationGranularity_flags) {
  deviceAt(properties->location.id);
  *bytes = mappingUnit;
}

DRIVER_CALL(void, cuMemCreate, 10020, CUmemGenericAllocationHandle *handle,
            size_t size, const CUmemAllocationProp *properties,
            unsigned long long) {
  Device &device = deviceAt(properties->location.id);
  require(size != 0 && size % mappingUnit == 0);
  require(size <= device.totalBytes - device.usedBytes,
          CUDA_ERROR_OUT_OF_MEMORY);
  int file = memfd_create("simulated", MFD_CLOEXEC | MFD_ALLOW_SEALING);
  require(ftruncate(file, size) == 0 &&
              fcntl(file, F_ADD_SEALS, allocationSeals) == 0,
          CUDA_ERROR_OPERATING_SYSTEM);
  state().files.insert(*handle = file);
}

DRIVER_CALL(void, cuMemRelease, 10020, CUmemGenericAllocationHandle handle) {
  close(fileOf(handle));
  state().files.erase(handle);
}

DRIVER_CALL(void, cuMemExportToShareableHandle, 10020, void *descriptor,
            CUmemGenericAllocationHandle handle, CUmemAllocationHandleType,
            unsigned long long) {
  *static_cast<int *>(descriptor) = dup(fileOf(handle));
}

DRIVER_CALL(void, cuMemImportFromShareableHandle, 10020,
            CUmemGenericAllocationHandle *handle, void *given,
            CUmemAllocationHandleType) {
  int descriptor = reinterpret_cast<intptr_t>(given);
  require(fcntl(descriptor, F_GET_SEALS) == allocationSeals,
          CUDA_ERROR_OPERATING_SYSTEM);
  state().files.insert(*handle = fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
}

DRIVER_CALL(void, cuMemAddressReserve, 10020, CUdeviceptr *address, size_t size,
            size_t, CUdeviceptr, unsigned long long) {
  void *pages = mapNothing(/*address=*/0, size);
  require(pages != MAP_FAILED, CUDA_ERROR_OUT_OF_MEMORY);
  state().reservations[ *address = reinterpret_cast<CUdeviceptr>(pages)] = size;
}

DRIVER_CALL(void, cuMemAddressFree, 10020, CUdeviceptr address, size_t size) {
  requireReserved(address, size);
  if (regionAt(address))
    violate(CUDA_ERROR_INVALID_VALUE, "the range is still mapped");
  munmap(reinterpret_cast<void *>(address), size);
  state().reservations.erase(address);
}

DRIVER_CALL(void, cuMemMap, 10020, CUdeviceptr address, size_t size, size_t,
            CUmemGenericAllocationHandle handle, unsigned long long) {
  requireReserved(address, size);
  require(size == size_t(lseek(fileOf(handle), 0, SEEK_END)),
          CUDA_ERROR_NOT_SUPPORTED);
  int device = useDevice().ordinal;
  require(mmap(reinterpret_cast<void *>(address), size, PROT_NONE,
               MAP_SHARED | MAP_FIXED, handle, 0) != MAP_FAILED);
  state().regions[address] = {device, Region::OnDevice, address,
                              address + size};
}

DRIVER_CALL(void, cuMemSetAccess, 10020, CUdeviceptr address, size_t size,
            const CUmemAccessDesc *, size_t) {
  require(regionAt(address) != nullptr);
  mprotect(reinterpret_cast<void *>(address), size, PROT_READ | PROT_WRITE);
}

// It does not wait for the device.
DRIVER_CALL(void, cuMemUnmap, 10020, CUdeviceptr address, size_t size) {
  requireReserved(address, size);
  require(state().regions.erase(address) == 1);
  mapNothing(address, size);
}
