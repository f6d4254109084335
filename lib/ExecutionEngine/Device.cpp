#include "mgpu/Device.h"

#include "ExecutionEngine/ScopedContext.h"

using namespace mgpu;

void mgpuSetDefaultDevice(int32_t device) {
  ScopedContext(__func__).run(
      [&](Runtime &runtime) { runtime.devices.setCurrent(device); });
}

int32_t mgpuGetDeviceCount() {
  return ScopedContext(__func__).run(
      [](Runtime &runtime) { return runtime.devices.count(); });
}

const MgpuDeviceInfo *mgpuGetDeviceInfo(int32_t device) {
  return ScopedContext(__func__).run(
      [&](Runtime &runtime) { return &runtime.queries.describe(device); });
}

void mgpuDeviceWarmUp(int32_t device) {
  ScopedContext(__func__).run(
      [&](Runtime &runtime) { runtime.warmUp(device); });
}

void mgpuDeviceSynchronize() {
  ScopedContext(__func__, ScopedContext::Wait).run([](Runtime &runtime) {
    runtime.synchronize(bitOf(runtime.devices.current()));
  });
}

void mgpuDeviceSynchronizeAll() {
  ScopedContext(__func__, ScopedContext::Wait).run([](Runtime &runtime) {
    runtime.synchronize(allDevices);
  });
}
