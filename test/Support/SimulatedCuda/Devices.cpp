// The driver's start and end, and what it says about its devices.

#include "Support/SimulatedCuda/Calls.h"

#include <cstdio>
#include <cstdlib>
#include <pthread.h>

using namespace mgpu::test;
using namespace mgpu::test::cuda;

/// The `index`th of a variable's comma-separated numbers, or else the last.
static uint64_t setting(const char *name, uint64_t fallback, int index = 0) {
  const char *text = std::getenv(name);
  if (!text)
    return fallback;
  char *end = nullptr;
  uint64_t value = std::strtoull(text, &end, 10);
  for (; index > 0 && *end == ','; --index)
    value = std::strtoull(end + 1, &end, 10);
  if (size_t unit = std::string_view("KMG").find(*end); unit < 3) {
    value <<= 10 * (unit + 1);
    ++end;
  }
  if (end == text || (*end && *end != ','))
    recordViolation(std::string(name) + " is not understood");
  return value;
}

int cuda::driverVersion() { return setting("MGPU_SIM_DRIVER_VERSION", 13000); }

void cuda::deinitialize() {
  std::lock_guard lock(state().mutex);
  state().phase = State::Deinitialized;
}

Device &cuda::deviceAt(int ordinal) {
  require(static_cast<size_t>(ordinal) < state().devices.size(),
          CUDA_ERROR_INVALID_DEVICE);
  return state().devices[ordinal];
}

bool cuda::arePeers(int ordinal, int other) {
  return &deviceAt(ordinal) != &deviceAt(other) && setting("MGPU_SIM_PEERS", 1);
}

// Registered at load: cuInit holds the lock that these take.
[[maybe_unused]] static const int forkHandlers =
    pthread_atfork([] { state().mutex.lock(); }, [] { state().mutex.unlock(); },
                   [] {
                     if (state().phase == State::Ready)
                       state().phase = State::Forked;
                     state().mutex.unlock();
                   });

DRIVER_CALL(void, cuInit, 2000, unsigned flags) {
  require(flags == 0);
  require(state().phase != State::Forked, CUDA_ERROR_NOT_INITIALIZED);
  if (state().phase == State::Ready)
    return;
  int count = setting("MGPU_SIM_DEVICES", 2);
  require(count > 0, CUDA_ERROR_NO_DEVICE);
  for (int i = 0; i < count; ++i)
    state().devices.push_back(
        {.ordinal = i,
         .arch = static_cast<unsigned>(setting("MGPU_SIM_ARCH", 90, i)),
         .totalBytes = setting("MGPU_SIM_MEMORY", uint64_t{80} << 30, i)});
  state().queues.seed(setting("MGPU_SIM_SEED", 1));
  state().aliasBit = setting("MGPU_SIM_HOST_ALIAS", 0) << 55;
  state().hasConcurrentManagedAccess =
      setting("MGPU_SIM_CONCURRENT_MANAGED", 1);
  state().pinsReadOnly = setting("MGPU_SIM_READ_ONLY", 1);
  state().usesHostPageTables = setting("MGPU_SIM_HOST_PAGE_TABLES", 0);
  state().phase = State::Ready;
  std::atexit(deinitialize);
}

DRIVER_CALL(void, cuDriverGetVersion, 2020, int *version) {
  *version = driverVersion();
}

DRIVER_CALL(void, cuDeviceGetCount, 2000, int *count) {
  *count = state().devices.size();
}

DRIVER_CALL(void, cuDeviceGet, 2000, CUdevice *device, int ordinal) {
  *device = deviceAt(ordinal).ordinal;
}

DRIVER_CALL(void, cuDeviceTotalMem, 3020, size_t *bytes, CUdevice device) {
  *bytes = deviceAt(device).totalBytes;
}

DRIVER_CALL(void, cuDeviceGetName, 2000, char *name, int size,
            CUdevice device) {
  require(name && size > 0);
  std::snprintf(name, size, "Simulated GPU %d", deviceAt(device).ordinal);
}

DRIVER_CALL(void, cuDeviceGetUuid, 11040, CUuuid *uuid, CUdevice device) {
  for (int i = 0; char &byte : uuid->bytes)
    byte = 16 * i++ + deviceAt(device).ordinal;
}

DRIVER_CALL(void, cuDeviceGetPCIBusId, 4010, char *id, int size,
            CUdevice device) {
  std::snprintf(id, size, "0000:%02X:00.0", 16 + deviceAt(device).ordinal);
}

DRIVER_CALL(void, cuDeviceCanAccessPeer, 4000, int *can, CUdevice device,
            CUdevice peer) {
  *can = arePeers(device, peer);
}

static unsigned attributeOf(const Device &device, CUdevice_attribute which) {
  switch (which) {
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
    return device.arch / 10;
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
    return device.arch % 10;
  case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
    return multiprocessors;
  case CU_DEVICE_ATTRIBUTE_WARP_SIZE:
    return 32;
  case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
    return maxBlockThreads;
  case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X:
  case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y:
  case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z:
    return maxBlock[which - CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X];
  case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X:
  case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y:
  case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z:
    return maxGrid[which - CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X];
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK:
    return defaultSharedBytes;
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
    return optInSharedBytes;
  case CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH:
  case CU_DEVICE_ATTRIBUTE_TENSOR_MAP_ACCESS_SUPPORTED:
    return device.arch >= 90;
  case CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM:
    return state().aliasBit == 0;
  case CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS:
    return state().hasConcurrentManagedAccess;
  case CU_DEVICE_ATTRIBUTE_READ_ONLY_HOST_REGISTER_SUPPORTED:
    return state().pinsReadOnly;
  case CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS:
  case CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES:
    return state().usesHostPageTables;
  case CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY:
  case CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS:
  case CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH:
  case CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED:
  case CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY:
  case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED:
  case CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED:
  case CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING:
  case CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED:
    return 1;
  case CU_DEVICE_ATTRIBUTE_INTEGRATED:
    return 0;
  default:
    violate(CUDA_ERROR_INVALID_VALUE,
            "attribute " + std::to_string(which) + " is not simulated");
  }
}

DRIVER_CALL(void, cuDeviceGetAttribute, 2000, int *value,
            CUdevice_attribute which, CUdevice device) {
  *value = attributeOf(deviceAt(device), which);
}
