// HIP's start, its devices, and what it keeps for each thread.

#include "Support/SimulatedHip/Layer.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <utility>

using namespace mgpu::test;
using namespace mgpu::test::hip;

static thread_local hipError_t lastError = hipSuccess;

int hip::majorVersion() {
  const char *text = std::getenv("MGPU_SIM_HIP_VERSION");
  return text ? std::stoi(text) : 6;
}

std::string hip::chip() {
  const char *text = std::getenv("MGPU_SIM_CHIP");
  return text ? text : "gfx90a";
}

hipError_t hip::finish(int result) {
  // Before HIP 7 every call sets it; from then on only a failure does.
  if ((result != hipSuccess && result != hipErrorNotReady) ||
      majorVersion() < 7)
    lastError = hipError_t(result);
  return hipError_t(result);
}

CUresult hip::start() {
  {
    cuda::State &state = cuda::state();
    std::lock_guard lock(state.mutex);
    if (state.read == readCodeObject && state.phase == cuda::State::Ready)
      return CUDA_SUCCESS;
    state.read = readCodeObject;
    state.isHip = true;
  }
  return CORE(cuInit, 2000)(0);
}

static int threadsDevice() {
  return cuda::currentDevice() ? cuda::currentDevice()->ordinal : 0;
}

CUcontext hip::contextOf(int ordinal) {
  std::lock_guard lock(cuda::state().mutex);
  cuda::Device &device = cuda::deviceAt(ordinal);
  if (!device.retains)
    cuda::retain(device);
  return device.context();
}

CUresult hip::useThreadsDevice() {
  if (CUresult result = start())
    return result;
  contextOf(threadsDevice());
  std::lock_guard lock(cuda::state().mutex);
  cuda::setCurrent(&cuda::deviceAt(threadsDevice()));
  return CUDA_SUCCESS;
}

hipError_t hipGetLastError() { return std::exchange(lastError, hipSuccess); }

hipError_t hipPeekAtLastError() { return lastError; }

const char *hipGetErrorName(hipError_t error) {
  const char *text = nullptr;
  CORE(cuGetErrorName, 6000)(CUresult(error), &text);
  return text ? text : "hipErrorUnknown";
}

const char *hipGetErrorString(hipError_t error) {
  const char *text = nullptr;
  CORE(cuGetErrorString, 6000)(CUresult(error), &text);
  return text ? text : "unknown error";
}

hipError_t hipRuntimeGetVersion(int *version) {
  *version = majorVersion() * 10'000'000 + 2 * 100'000 + 41134;
  return finish(hipSuccess);
}

hipError_t hipGetDeviceCount(int *count) {
  CUresult result = start();
  return finish(result ? result : CORE(cuDeviceGetCount, 2000)(count));
}

hipError_t hipGetDevice(int *deviceId) {
  *deviceId = threadsDevice();
  return finish(start());
}

hipError_t hipSetDevice(int deviceId) {
  if (CUresult result = start())
    return finish(result);
  std::lock_guard lock(cuda::state().mutex);
  if (size_t(deviceId) >= cuda::state().devices.size())
    return finish(hipErrorInvalidDevice);
  cuda::setCurrent(&cuda::deviceAt(deviceId));
  return finish(hipSuccess);
}

/// The limits are the core's, which enforces them.
hipError_t hipGetDeviceProperties(hipDeviceProp_t *prop, int deviceId) {
  *prop = {};
  std::snprintf(prop->gcnArchName, sizeof prop->gcnArchName,
                "%s:sramecc+:xnack-", chip().c_str());
  prop->major = 9;
  prop->multiProcessorCount = cuda::multiprocessors;
  prop->sharedMemPerBlock = cuda::optInSharedBytes;
  prop->cooperativeLaunch = majorVersion() >= 6;
  std::ranges::copy(cuda::maxGrid, prop->maxGridSize);
  std::ranges::copy(cuda::maxBlock, prop->maxThreadsDim);
  CUresult result =
      CORE(cuDeviceGetName, 2000)(prop->name, sizeof prop->name, deviceId);
  return finish(
      result ? result
             : CORE(cuDeviceTotalMem, 3020)(&prop->totalGlobalMem, deviceId));
}

hipError_t hipDeviceGetUuid(hipUUID *uuid, hipDevice_t device) {
  std::string digits = "0123456789abcde" + std::to_string(device);
  digits.copy(uuid->bytes, sizeof uuid->bytes);
  return finish(hipSuccess);
}

hipError_t hipDeviceGetPCIBusId(char *pciBusId, int len, int device) {
  return finish(CORE(cuDeviceGetPCIBusId, 4010)(pciBusId, len, device));
}

hipError_t hipDeviceCanAccessPeer(int *can, int deviceId, int peerDeviceId) {
  return finish(CORE(cuDeviceCanAccessPeer, 4000)(can, deviceId, peerDeviceId));
}

hipError_t hipDeviceEnablePeerAccess(int peerDeviceId, unsigned flags) {
  return FORWARD(cuCtxEnablePeerAccess, 4000, contextOf(peerDeviceId), flags);
}

hipError_t hipDeviceSynchronize() { return FORWARD(cuCtxSynchronize, 2000); }
