// Primary contexts, and each thread's stack of them.

#include "Support/SimulatedCuda/Calls.h"

using namespace mgpu::test;
using namespace mgpu::test::cuda;

// Plain data, because calls arrive after a thread's destructors have run.
constexpr unsigned maxDepth = 64;
static thread_local Device *stack[maxDepth];
static thread_local unsigned depth;

Device *cuda::currentDevice() { return depth ? stack[depth - 1] : nullptr; }

Device &cuda::useDevice(int owner) {
  Device *device = currentDevice();
  if (!device)
    violate(CUDA_ERROR_INVALID_CONTEXT, "no context is current");
  if (!device->retains)
    violate(CUDA_ERROR_CONTEXT_IS_DESTROYED, "the context has been released");
  if (owner >= 0 && owner != device->ordinal)
    violate(CUDA_ERROR_INVALID_CONTEXT,
            "needs the context of device " + std::to_string(owner) +
                ", not that of " + std::to_string(device->ordinal));
  require(device->fault == CUDA_SUCCESS, device->fault);
  return *device;
}

Device &cuda::deviceOf(CUcontext context) {
  for (Device &device : state().devices)
    if (device.context() == context && device.retains)
      return device;
  violate(CUDA_ERROR_INVALID_CONTEXT, "not a live context");
}

/// Drops the context's work and everything that it owns.
static void destroyContext(Device &device) {
  device.fault = CUDA_ERROR_CONTEXT_IS_DESTROYED;
  for (const Marker &tail : state().queues.tails(device.ordinal))
    state().queues.wait(tail, state().mutex);
  device.fault = CUDA_SUCCESS;

  auto owned = [&](const auto &entry) {
    return entry.second->device == device.ordinal;
  };
  std::erase_if(state().streams.live, owned);
  std::erase_if(state().events.live, owned);
  std::erase_if(state().functions.live, owned);
  std::erase_if(state().modules.live, owned);
  for (const auto &[begin, region] : std::map(state().regions))
    if (region.device == device.ordinal)
      releaseRegion(begin);
}

void cuda::retain(Device &device) {
  if (device.retains++ == 0)
    device.nullStream = std::make_shared<Stream>(Stream{
        {}, device.ordinal, std::make_shared<Queue>(Queue{device.ordinal})});
}

void cuda::setCurrent(Device *device) {
  if (depth)
    --depth;
  if (device)
    stack[depth++] = device;
}

DRIVER_CALL(void, cuDevicePrimaryCtxRetain, 7000, CUcontext *context,
            CUdevice ordinal) {
  Device &device = deviceAt(ordinal);
  retain(device);
  *context = device.context();
}

DRIVER_CALL(void, cuDevicePrimaryCtxRelease, 11000, CUdevice ordinal) {
  Device &device = deviceAt(ordinal);
  if (!device.retains)
    violate(CUDA_ERROR_INVALID_CONTEXT, "the context is not retained");
  if (--device.retains == 0)
    destroyContext(device);
}

DRIVER_CALL(void, cuDevicePrimaryCtxGetState, 7000, CUdevice ordinal,
            unsigned *flags, int *active) {
  *active = deviceAt(ordinal).retains > 0;
  *flags = 0;
}

DRIVER_CALL(void, cuCtxGetCurrent, 4000, CUcontext *context) {
  *context = depth ? currentDevice()->context() : nullptr;
}

DRIVER_CALL(void, cuCtxSetCurrent, 4000, CUcontext context) {
  setCurrent(context ? &deviceOf(context) : nullptr);
}

DRIVER_CALL(void, cuCtxPushCurrent, 4000, CUcontext context) {
  Device &device = deviceOf(context);
  if (depth == maxDepth)
    violate(CUDA_ERROR_OUT_OF_MEMORY, "contexts are pushed and not popped");
  stack[depth++] = &device;
}

DRIVER_CALL(void, cuCtxPopCurrent, 4000, CUcontext *context) {
  if (!depth)
    violate(CUDA_ERROR_INVALID_CONTEXT, "no context is current");
  --depth;
  if (context)
    *context = stack[depth]->context();
}

DRIVER_CALL(void, cuCtxGetDevice, 2000, CUdevice *ordinal) {
  require(depth > 0, CUDA_ERROR_INVALID_CONTEXT);
  *ordinal = currentDevice()->ordinal;
}

DRIVER_CALL(void, cuCtxSynchronize, 2000, void) {
  requireNoCapture(useDevice());
  waitForDevice(useDevice());
}

DRIVER_CALL(void, cuCtxEnablePeerAccess, 4000, CUcontext context, unsigned) {
  Device &device = useDevice();
  int peer = deviceOf(context).ordinal;
  require(arePeers(device.ordinal, peer), CUDA_ERROR_PEER_ACCESS_UNSUPPORTED);
  require(device.enabledPeers.insert(peer).second,
          CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED);
}
