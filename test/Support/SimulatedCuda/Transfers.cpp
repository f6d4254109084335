// Copies, fills and prefetches.

#include "Support/SimulatedCuda/Calls.h"

#include <algorithm>
#include <atomic>
#include <cstring>

using namespace mgpu::test;
using namespace mgpu::test::cuda;

/// The first byte decides what kind of memory a range is, and a range that
/// starts in a region must end in it. Null for pageable memory.
static const Region *classify(CUdeviceptr begin, size_t size) {
  const Region *region = regionAt(begin);
  require(begin && (!region || size <= region->end - begin));
  return region;
}

/// For use when the work runs: by then its memory may be gone.
static void *resolve(CUdeviceptr begin, size_t size, bool pageable = false) {
  const Region *region = regionAt(begin);
  require(pageable || (region && size <= region->end - begin),
          CUDA_ERROR_ILLEGAL_ADDRESS);
  return reinterpret_cast<void *>(begin);
}

/// A copy keeps the registration that it was given, and faults once that has
/// ended, even if the address is registered again. A fill keeps the address.
static auto keepRegistration(CUdeviceptr address) {
  const Region *given = regionAt(address);
  const void *kept =
      given && given->kind == Region::Registered ? given->identity : nullptr;
  return [=] {
    const Region *now = regionAt(address);
    require(!kept || (now && now->identity == kept), CUDA_ERROR_LAUNCH_FAILED);
  };
}

DRIVER_CALL(void, cuMemcpyAsync, 4000, CUdeviceptr to, CUdeviceptr from,
            size_t size, CUstream handle) {
  std::shared_ptr<Stream> stream = useStreamInAnyContext(handle);
  if (!size)
    return;
  const Region *target = classify(to, size), *source = classify(from, size);
  require(!target || !target->readOnly);
  bool hostWaits =
      !target ||
      (target->onHost() && (!source || (source->onHost() && !state().isHip)));

  if (!source && !hostWaits) {
    auto upload = [to, snapshot =
                           std::string(reinterpret_cast<char *>(from), size)] {
      snapshot.copy(static_cast<char *>(resolve(to, snapshot.size())),
                    snapshot.size());
      return Progress::Done;
    };
    return submit(*stream, onDevice(stream->device, std::move(upload)), size);
  }

  auto copy = [=, toPageable = !target, fromPageable = !source,
               checks =
                   std::array{keepRegistration(to), keepRegistration(from)}] {
    for (auto check : checks)
      check();
    std::memmove(resolve(to, size, toPageable),
                 resolve(from, size, fromPageable), size);
    return Progress::Done;
  };
  submit(*stream, onDevice(stream->device, copy));
  if (hostWaits && !stream->capture)
    waitFor(deviceAt(stream->device), tailOf(stream->queue));
}

DRIVER_CALL(void, cuMemcpyHtoDAsync, 3020, CUdeviceptr to, const void *from,
            size_t size, CUstream handle) {
  cuMemcpyAsyncBody(to, reinterpret_cast<CUdeviceptr>(from), size, handle);
}

DRIVER_CALL(void, cuMemcpyPeerAsync, 4000, CUdeviceptr to, CUcontext toContext,
            CUdeviceptr from, CUcontext fromContext, size_t size,
            CUstream handle) {
  useStream(handle);
  Device &written = deviceOf(toContext), &read = deviceOf(fromContext);
  const Region *target = classify(to, size), *source = classify(from, size);
  if (!target || !source || target->device != written.ordinal ||
      source->device != read.ordinal)
    violate(CUDA_ERROR_INVALID_VALUE, "the contexts are not the memory's");
  state().stagedPeerCopies += !written.enabledPeers.contains(read.ordinal) &&
                              !read.enabledPeers.contains(written.ordinal);
  cuMemcpyAsyncBody(to, from, size, handle);
}

/// Only between unified addresses that the driver knows, with no offsets.
DRIVER_CALL(void, cuMemcpy2DAsync, 3020, const CUDA_MEMCPY2D *given,
            CUstream handle) {
  std::shared_ptr<Stream> stream = useStream(handle);
  require(given && given->srcMemoryType == CU_MEMORYTYPE_UNIFIED &&
          given->dstMemoryType == CU_MEMORYTYPE_UNIFIED &&
          given->WidthInBytes <= std::min(given->srcPitch, given->dstPitch));
  submit(*stream, onDevice(stream->device, [copy = *given] {
    size_t width = copy.WidthInBytes;
    for (size_t row = 0; row < copy.Height; ++row)
      std::memmove(resolve(copy.dstDevice + row * copy.dstPitch, width),
                   resolve(copy.srcDevice + row * copy.srcPitch, width), width);
    return Progress::Done;
  }));
}

template <typename T>
static void queueFill(CUdeviceptr to, T value, size_t count, CUstream handle) {
  std::shared_ptr<Stream> stream = useStream(handle);
  if (!count)
    return;
  require(to % sizeof(T) == 0 && count <= SIZE_MAX / sizeof(T));
  const CUdeviceptr alias = to & state().aliasBit;
  to -= alias;
  const Region *target = classify(to, count * sizeof(T));
  require(target && !target->readOnly);
  // CUDA fills only through the device's address.
  require(state().isHip ||
          alias == (target->kind == Region::Registered ? state().aliasBit : 0));
  require(target->kind != Region::OnDevice || target->device == stream->device);
  submit(*stream, onDevice(stream->device, [=] {
    std::fill_n(static_cast<T *>(resolve(to, count * sizeof(T))), count, value);
    return Progress::Done;
  }));
}

DRIVER_CALL(void, cuMemsetD8Async, 3020, CUdeviceptr to, uint8_t value,
            size_t count, CUstream stream) {
  queueFill(to, value, count, stream);
}

DRIVER_CALL(void, cuMemsetD16Async, 3020, CUdeviceptr to, uint16_t value,
            size_t count, CUstream stream) {
  queueFill(to, value, count, stream);
}

DRIVER_CALL(void, cuMemsetD32Async, 3020, CUdeviceptr to, uint32_t value,
            size_t count, CUstream stream) {
  queueFill(to, value, count, stream);
}

DRIVER_CALL(void, cuMemsetD2D32Async, 3020, CUdeviceptr to, size_t pitch,
            unsigned value, size_t width, size_t height, CUstream stream) {
  for (size_t row = 0; row < height; ++row)
    queueFill(to + row * pitch, value, width, stream);
}

DRIVER_CALL(void, cuStreamWriteValue64, 11070, CUstream handle, CUdeviceptr to,
            cuuint64_t value, unsigned flags) {
  std::shared_ptr<Stream> stream = useStream(handle);
  require(classify(to, sizeof value) && flags == CU_STREAM_WRITE_VALUE_DEFAULT);
  submit(*stream, onDevice(stream->device, [=] {
    std::atomic_ref(*static_cast<uint64_t *>(resolve(to, sizeof value))) =
        value;
    return Progress::Done;
  }));
}

/// A node keeps its allocations, and faults once one has been freed.
static Graph::Node nodeOn(const std::vector<CUdeviceptr> &addresses,
                          size_t size, std::function<void()> body) {
  auto identify = [=] {
    std::vector<const void *> identity;
    identity.reserve(addresses.size());
    for (CUdeviceptr address : addresses)
      identity.push_back(classify(address, size) ? regionAt(address)->identity
                                                 : nullptr);
    return identity;
  };
  std::vector<const void *> given = identify();
  require(std::ranges::count(given, nullptr) == 0);
  auto work = [=, body = std::move(body)] {
    require(identify() == given, CUDA_ERROR_ILLEGAL_ADDRESS);
    body();
    return Progress::Done;
  };
  return {.work = onDevice(useDevice().ordinal, work), .identity = given};
}

static Graph::Node nodeOf(const CUDA_MEMSET_NODE_PARAMS &fill) {
  require(fill.height == 1);
  return nodeOn({fill.dst}, fill.width * fill.elementSize, [fill] {
    for (size_t i = 0; i < fill.width; ++i)
      std::memcpy(resolve(fill.dst + i * fill.elementSize, fill.elementSize),
                  &fill.value, fill.elementSize);
  });
}

static Graph::Node nodeOf(const CUDA_MEMCPY3D &copy) {
  require(copy.Height == 1 && copy.Depth == 1 &&
          copy.srcMemoryType == CU_MEMORYTYPE_UNIFIED &&
          copy.dstMemoryType == CU_MEMORYTYPE_UNIFIED);
  size_t size = copy.WidthInBytes;
  return nodeOn({copy.dstDevice, copy.srcDevice}, size, [=] {
    std::memmove(resolve(copy.dstDevice, size), resolve(copy.srcDevice, size),
                 size);
  });
}

DRIVER_CALL(void, cuGraphAddMemsetNode, 10000, CUgraphNode *node, CUgraph graph,
            const CUgraphNode *dependencies, size_t count,
            const CUDA_MEMSET_NODE_PARAMS *given, CUcontext) {
  *node = addNode(graph, {dependencies, count}, nodeOf(*given));
}

DRIVER_CALL(void, cuGraphAddMemcpyNode, 10000, CUgraphNode *node, CUgraph graph,
            const CUgraphNode *dependencies, size_t count,
            const CUDA_MEMCPY3D *given, CUcontext) {
  *node = addNode(graph, {dependencies, count}, nodeOf(*given));
}

DRIVER_CALL(void, cuGraphExecMemsetNodeSetParams, 10020, CUgraphExec executable,
            CUgraphNode node, const CUDA_MEMSET_NODE_PARAMS *given, CUcontext) {
  updateNode(executable, node, nodeOf(*given));
}

DRIVER_CALL(void, cuGraphExecMemcpyNodeSetParams, 10020, CUgraphExec executable,
            CUgraphNode node, const CUDA_MEMCPY3D *given, CUcontext) {
  updateNode(executable, node, nodeOf(*given));
}

DRIVER_CALL(void, cuMemPrefetchAsync, 8000, CUdeviceptr begin, size_t size,
            CUdevice destination, CUstream handle) {
  std::shared_ptr<Stream> stream = useStream(handle);
  const Region *region = classify(begin, size);
  require(size && region && region->kind == Region::Managed);
  if (!state().hasConcurrentManagedAccess)
    violate(CUDA_ERROR_INVALID_DEVICE, "a prefetch needs concurrent access");
  if (destination != CU_DEVICE_CPU)
    deviceAt(destination);
  submit(*stream, /*work=*/{});
}
