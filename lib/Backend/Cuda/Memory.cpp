#include "Backend/Cuda/Device.h"

namespace mgpu::backend::cuda {
namespace {

class CudaMemory final : public Memory {
public:
  explicit CudaMemory(const Context &context)
      : context(context),
        usesHostPageTables(context.attribute(
            CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES)),
        pinsReadOnly(context.attribute(
            CU_DEVICE_ATTRIBUTE_READ_ONLY_HOST_REGISTER_SUPPORTED)) {}

  Address allocate(size_t bytes, MemoryKind kind) override {
    if (kind == MemoryKind::Pinned) {
      void *pinned = nullptr;
      MGPU_CUDA_CALL(context.enter(), cuMemHostAlloc, &pinned, bytes,
                     CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
      return addressOf(pinned);
    }
    CUdeviceptr address = 0;
    if (kind == MemoryKind::Managed)
      MGPU_CUDA_CALL(context.enter(), cuMemAllocManaged, &address, bytes,
                     CU_MEM_ATTACH_GLOBAL);
    else
      MGPU_CUDA_CALL(context.enter(), cuMemAlloc, &address, bytes);
    return address;
  }

  void free(Address address, MemoryKind kind) override {
    if (kind == MemoryKind::Pinned)
      MGPU_CUDA_CALL(context.enter(), cuMemFreeHost, pointerTo(address));
    else
      MGPU_CUDA_CALL(context.enter(), cuMemFree, address);
  }

  size_t freeBytes() override {
    size_t free = 0;
    size_t total = 0;
    MGPU_CUDA_CALL(context.enter(), cuMemGetInfo, &free, &total);
    return free;
  }

  Access pin(Range range) override {
    auto pinWith = [&](unsigned flags) {
      return context.enter().cuMemHostRegister(
          pointerTo(range.begin), range.size(),
          CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP | flags);
    };
    Access access =
        isReadOnly(range.begin) ? Access::ReadOnly : Access::ReadWrite;
    // A call that fails is a finding for compute-sanitizer.
    CUresult result = access == Access::ReadOnly && !usesHostPageTables
                          ? CUDA_ERROR_INVALID_VALUE
                          : pinWith(0);
    // The driver does not say that the pages are read-only; it just refuses.
    if (isRefusal(result)) {
      if (!pinsReadOnly && isReadable(range.begin) && isReadable(range.end - 1))
        return Access::None;
      access = Access::ReadOnly;
      if (pinsReadOnly)
        result = pinWith(CU_MEMHOSTREGISTER_READ_ONLY);
    }
    if (isRefusal(result))
      refuse("it is not mapped host memory");
    context.driver.check(result, "cuMemHostRegister");
    return access;
  }

  void unpin(Range range) override {
    MGPU_CUDA_CALL(context.enter(), cuMemHostUnregister,
                   pointerTo(range.begin));
  }

  void copy(const Copy &copy, Stream stream) override {
    const Driver &driver = context.driver;
    // It saves the driver from looking up what the runtime knows already.
    bool isUpload = copy.sourceKind == MemoryKind::Pageable &&
                    copy.destinationKind == MemoryKind::Device;
    CUresult result = context.onStream(stream, [&] {
      return isUpload ? driver.cuMemcpyHtoDAsync(copy.destination,
                                                 pointerTo(copy.source),
                                                 copy.bytes, native(stream))
                      : driver.cuMemcpyAsync(copy.destination, copy.source,
                                             copy.bytes, native(stream));
    });
    driver.check(result, isUpload ? "cuMemcpyHtoDAsync" : "cuMemcpyAsync");
    if (usesHostPageTables && (copy.sourceKind == MemoryKind::Pageable ||
                               copy.destinationKind == MemoryKind::Pageable))
      MGPU_CUDA_CALL(context.enter(), cuStreamSynchronize, native(stream));
  }

  void enablePeer(Memory &peer) override {
    CUresult result =
        context.enter().cuCtxEnablePeerAccess(contextOf(peer), /*flags=*/0);
    if (result != CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED)
      context.driver.check(result, "cuCtxEnablePeerAccess");
  }

  void copyAcross(const Copy &copy, Memory &to, Memory &from,
                  Stream stream) override {
    MGPU_CUDA_CALL(context.enter(), cuMemcpyPeerAsync, copy.destination,
                   contextOf(to), copy.source, contextOf(from), copy.bytes,
                   native(stream));
  }

  bool prefersPinned() const override { return !usesHostPageTables; }
  bool capturesPins() const override { return true; }

  void fill(const Fill &fill, Stream stream) override {
    if (fill.elementBytes == 1)
      MGPU_CUDA_CALL(context.enter(), cuMemsetD8Async, fill.destination,
                     fill.value, fill.count, native(stream));
    else if (fill.elementBytes == 2)
      MGPU_CUDA_CALL(context.enter(), cuMemsetD16Async, fill.destination,
                     fill.value, fill.count, native(stream));
    else
      MGPU_CUDA_CALL(context.enter(), cuMemsetD32Async, fill.destination,
                     fill.value, fill.count, native(stream));
  }

  void prefetch(Range managed, Side to, Stream stream) override {
    MGPU_CUDA_CALL(
        context.enter(), cuMemPrefetchAsync, managed.begin, managed.size(),
        to == Side::Host ? CU_DEVICE_CPU : context.device, native(stream));
  }

private:
  static CUcontext contextOf(Memory &memory) {
    return static_cast<CudaMemory &>(memory).context.handle;
  }

  static bool isRefusal(CUresult result) {
    return result == CUDA_ERROR_INVALID_VALUE ||
           result == CUDA_ERROR_OPERATING_SYSTEM;
  }

  const Context &context;
  /// Such a device need not stage a pageable copy before the call returns.
  const bool usesHostPageTables;
  const bool pinsReadOnly;
};

} // namespace

std::unique_ptr<Memory> makeMemory(const Context &context) {
  return std::make_unique<CudaMemory>(context);
}

} // namespace mgpu::backend::cuda
