#include "Backend/Hip/Device.h"

namespace mgpu::backend::hip {
namespace {

class HipMemory final : public Memory {
public:
  explicit HipMemory(const Context &context) : context(context) {}

  Address allocate(size_t bytes, MemoryKind kind) override {
    void *block = nullptr;
    // Coherent, or the host would see a kernel's writes only after a wait.
    if (kind == MemoryKind::Pinned)
      MGPU_HIP_CALL(context.enter(), hipHostMalloc, &block, bytes,
                    hipHostMallocPortable | hipHostMallocMapped |
                        hipHostMallocCoherent);
    // Where pages cannot migrate, this gives coherent host memory.
    else if (kind == MemoryKind::Managed)
      MGPU_HIP_CALL(context.enter(), hipMallocManaged, &block, bytes,
                    hipMemAttachGlobal);
    else
      MGPU_HIP_CALL(context.enter(), hipMalloc, &block, bytes);
    return addressOf(block);
  }

  void free(Address address, MemoryKind kind) override {
    if (kind == MemoryKind::Pinned)
      MGPU_HIP_CALL(context.enter(), hipHostFree, pointerTo(address));
    else
      MGPU_HIP_CALL(context.enter(), hipFree, pointerTo(address));
  }

  size_t freeBytes() override {
    size_t free = 0;
    size_t total = 0;
    MGPU_HIP_CALL(context.enter(), hipMemGetInfo, &free, &total);
    return free;
  }

  Access pin(Range range) override {
    hipError_t result = context.enter().hipHostRegister(
        pointerTo(range.begin), range.size(),
        hipHostRegisterPortable | hipHostRegisterMapped);
    if (context.driver.check(result, "hipHostRegister", hipErrorInvalidValue))
      return isReadOnly(range.begin) ? Access::ReadOnly : Access::ReadWrite;
    // HIP ignores its flag for read-only memory.
    if (isReadOnly(range.begin) || isReadOnly(range.end - 1))
      return Access::None;
    refuse("it is not mapped host memory, or HIP cannot pin it");
  }

  void unpin(Range range) override {
    MGPU_HIP_CALL(context.enter(), hipHostUnregister, pointerTo(range.begin));
  }

  void copy(const Copy &copy, Stream stream) override {
    MGPU_HIP_CALL(context.enter(), hipMemcpyAsync, pointerTo(copy.destination),
                  pointerTo(copy.source), copy.bytes, hipMemcpyDefault,
                  native(stream));
    // HIP is done with pageable memory on return, but unlike CUDA it only
    // queues a copy between two pinned ranges.
    if (isOnHost(copy.sourceKind) && isOnHost(copy.destinationKind))
      MGPU_HIP_CALL(context.enter(), hipStreamSynchronize, native(stream));
  }

  void enablePeer(Memory &peer) override {
    context.driver.check(
        context.enter().hipDeviceEnablePeerAccess(ordinalOf(peer), /*flags=*/0),
        "hipDeviceEnablePeerAccess", hipErrorPeerAccessAlreadyEnabled);
  }

  void copyAcross(const Copy &copy, Memory &to, Memory &from,
                  Stream stream) override {
    MGPU_HIP_CALL(context.enter(), hipMemcpyPeerAsync,
                  pointerTo(copy.destination), ordinalOf(to),
                  pointerTo(copy.source), ordinalOf(from), copy.bytes,
                  native(stream));
  }

  bool prefersPinned() const override { return true; }

  void fill(const Fill &fill, Stream stream) override {
    void *to = pointerTo(fill.destination);
    if (fill.elementBytes == 1)
      MGPU_HIP_CALL(context.enter(), hipMemsetD8Async, to, fill.value,
                    fill.count, native(stream));
    else if (fill.elementBytes == 2)
      MGPU_HIP_CALL(context.enter(), hipMemsetD16Async, to, fill.value,
                    fill.count, native(stream));
    else
      MGPU_HIP_CALL(context.enter(), hipMemsetD32Async, to, fill.value,
                    fill.count, native(stream));
  }

  void prefetch(Range managed, Side to, Stream stream) override {
    MGPU_HIP_CALL(context.enter(), hipMemPrefetchAsync,
                  pointerTo(managed.begin), managed.size(),
                  to == Side::Host ? hipCpuDeviceId : context.ordinal,
                  native(stream));
  }

private:
  static int ordinalOf(Memory &memory) {
    return static_cast<HipMemory &>(memory).context.ordinal;
  }

  const Context &context;
};

} // namespace

std::unique_ptr<Memory> makeMemory(const Context &context) {
  return std::make_unique<HipMemory>(context);
}

} // namespace mgpu::backend::hip
