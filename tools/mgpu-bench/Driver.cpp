#include "Driver.h"
#include "Library.h"

#include <stdexcept>

namespace mgpu::bench {

void *findDriverFunction(const char *name) {
  static const auto getProcAddress =
      reinterpret_cast<decltype(&cuGetProcAddress)>(
          Library("libcuda.so.1").get("cuGetProcAddress_v2"));
  // The functions used here have had the same signatures since CUDA 12.0.
  void *function = nullptr;
  CUresult status = getProcAddress(name, &function, /*cudaVersion=*/12000,
                                   CU_GET_PROC_ADDRESS_DEFAULT, nullptr);
  return status ? nullptr : function;
}

void *getDriverFunction(const char *name) {
  if (void *function = findDriverFunction(name))
    return function;
  throw std::runtime_error(std::string("the CUDA driver has no ") + name);
}

void throwDriverError(const char *name, CUresult status) {
  const char *text = nullptr;
  if (void *getName = findDriverFunction("cuGetErrorName"))
    reinterpret_cast<decltype(&cuGetErrorName)>(getName)(status, &text);
  throw std::runtime_error(std::string(name) + " failed with " +
                           (text ? text : std::to_string(status)));
}

static CUdevice getDevice() {
  CUdevice device = 0;
  MGPU_CU(cuInit, /*flags=*/0);
  MGPU_CU(cuDeviceGet, &device, /*ordinal=*/0);
  return device;
}

void enterContext() {
  static CUcontext primary = [] {
    CUcontext context = nullptr;
    MGPU_CU(cuDevicePrimaryCtxRetain, &context, getDevice());
    return context;
  }();
  MGPU_CU(cuCtxSetCurrent, primary);
}

void clearContext() {
  MGPU_CU(cuInit, /*flags=*/0);
  MGPU_CU(cuCtxSetCurrent, nullptr);
}

void *createDriverStream() {
  enterContext();
  CUstream stream = nullptr;
  MGPU_CU(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
  return stream;
}

Device queryDevice() {
  CUdevice handle = getDevice();
  Device device{};
  int major = 0, minor = 0;
  MGPU_CU(cuDeviceGetName, device.name, sizeof(device.name), handle);
  MGPU_CU(cuDeviceGetAttribute, &major,
          CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, handle);
  MGPU_CU(cuDeviceGetAttribute, &minor,
          CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, handle);
  MGPU_CU(cuDriverGetVersion, &device.cudaVersion);
  MGPU_CU(cuDeviceTotalMem, &device.totalBytes, handle);
  device.architecture = major * 10 + minor;
  return device;
}

size_t queryFreeBytes() {
  size_t freeBytes = 0, totalBytes = 0;
  enterContext();
  MGPU_CU(cuMemGetInfo, &freeBytes, &totalBytes);
  clearContext();
  return freeBytes;
}

} // namespace mgpu::bench
