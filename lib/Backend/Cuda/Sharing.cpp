#include "Backend/Cuda/Device.h"
#include "Support/Mutex.h"
#include "Support/Undo.h"

#include <fcntl.h>
#include <map>

namespace mgpu::backend::cuda {
namespace {

constexpr auto fileHandle = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;

CUmemAllocationProp onDevice(const Context &context) {
  CUmemAllocationProp properties{.type = CU_MEM_ALLOCATION_TYPE_PINNED};
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  properties.location.id = context.device;
  return properties;
}

class CudaSharing final : public Sharing {
public:
  explicit CudaSharing(const Context &context) : context(context) {}

  Address allocate(size_t bytes) override {
    if (!context.attribute(
            CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED))
      fail(Failure::Unavailable, "the driver cannot export this GPU's memory");
    CUmemAllocationProp properties = onDevice(context);
    properties.requestedHandleTypes = fileHandle;
    CUmemGenericAllocationHandle handle = 0;
    MGPU_CUDA_CALL(context.enter(), cuMemCreate, &handle, bytes, &properties,
                   /*flags=*/0);
    return map({handle, bytes, /*isImported=*/false});
  }

  Address import(int descriptor, size_t bytes) override {
    CUmemGenericAllocationHandle handle = 0;
    CUresult result = context.enter().cuMemImportFromShareableHandle(
        &handle, pointerTo(descriptor), fileHandle);
    refuseOn(result, "cuMemImportFromShareableHandle",
             "it is not an export from a GPU that this process can see");
    return map({handle, bytes, /*isImported=*/true});
  }

  int exportDescriptor(Address address) override {
    Lock lock(mutex);
    const Mapping &mapping = mappings.at(address);
    int descriptor = -1;
    MGPU_CUDA_CALL(context.enter(), cuMemExportToShareableHandle, &descriptor,
                   mapping.handle, fileHandle, /*flags=*/0);
    fcntl(descriptor, F_SETFD, FD_CLOEXEC);
    return descriptor;
  }

  void free(Address address) override {
    Lock lock(mutex);
    Mapping mapping = mappings.at(address);
    MGPU_CUDA_CALL(context.enter(), cuMemUnmap, address, mapping.bytes);
    mappings.erase(address);
    // The block is gone, so a failure from here on cannot be reported as one
    // to free it.
    cleanUp([&] {
      MGPU_CUDA_CALL(context.driver, cuMemAddressFree, address, mapping.bytes);
    });
    cleanUp(
        [&] { MGPU_CUDA_CALL(context.driver, cuMemRelease, mapping.handle); });
  }

private:
  struct Mapping {
    CUmemGenericAllocationHandle handle;
    size_t bytes;
    bool isImported;
  };

  /// The driver has several codes for the same mistake.
  void refuseOn(CUresult result, const char *call, const char *cause) const {
    try {
      context.driver.check(result, call);
    } catch (const Error &error) {
      if (error.failure != Failure::Driver)
        throw;
      refuse(cause, " (", error.what(), ")");
    }
  }

  /// Takes the handle over.
  Address map(const Mapping &mapping) {
    const Driver &driver = context.driver;
    Undo release([&] { driver.cuMemRelease(mapping.handle); });
    CUdeviceptr address = 0;
    MGPU_CUDA_CALL(driver, cuMemAddressReserve, &address, mapping.bytes,
                   /*alignment=*/0, /*addr=*/0, /*flags=*/0);
    Undo unreserve([&] { driver.cuMemAddressFree(address, mapping.bytes); });
    CUresult result = driver.cuMemMap(address, mapping.bytes, /*offset=*/0,
                                      mapping.handle, /*flags=*/0);
    if (mapping.isImported)
      refuseOn(result, "cuMemMap", "the export has another size");
    driver.check(result, "cuMemMap");
    Undo unmap([&] { driver.cuMemUnmap(address, mapping.bytes); });
    CUmemAccessDesc access{onDevice(context).location,
                           CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    result = driver.cuMemSetAccess(address, mapping.bytes, &access, 1);
    if (mapping.isImported)
      refuseOn(result, "cuMemSetAccess",
               "the export is on a GPU that this one cannot access");
    driver.check(result, "cuMemSetAccess");
    Lock lock(mutex);
    mappings.emplace(address, mapping);
    return address;
  }

  const Context &context;
  Mutex mutex;
  std::map<Address, Mapping> mappings ABSL_GUARDED_BY(mutex);
};

} // namespace

size_t mappingGranularity(const Context &context) {
  if (!context.attribute(
          CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED))
    return 0;
  CUmemAllocationProp properties = onDevice(context);
  size_t bytes = 0;
  MGPU_CUDA_CALL(context.driver, cuMemGetAllocationGranularity, &bytes,
                 &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
  return bytes;
}

std::unique_ptr<Sharing> makeSharing(const Context &context) {
  return std::make_unique<CudaSharing>(context);
}

} // namespace mgpu::backend::cuda
