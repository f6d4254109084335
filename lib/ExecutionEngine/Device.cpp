#include "mgpu/Device.h"

#include "ExecutionEngine/ScopedContext.h"

using namespace mgpu;

void mgpuSetDefaultDevice(int32_t device) {
  ScopedContext(__func__).run(
      [&](Runtime &runtime) { runtime.devices.setCurrent(device); });
}

const MgpuDeviceInfo *mgpuGetDeviceInfo() {
  return ScopedContext(__func__).run(
      [](Runtime &runtime) { return &runtime.devices.describeCurrent(); });
}

void mgpuDeviceSynchronize() {
  ScopedContext(__func__, ScopedContext::Wait).run([](Runtime &runtime) {
    runtime.streams.synchronizeDevice();
  });
}
