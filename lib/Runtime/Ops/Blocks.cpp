#include "Runtime/Ops/Blocks.h"

#include <absl/cleanup/cleanup.h>

namespace mgpu {

static void *allocateFor(Resources &resources, Queue &queue, Device &device,
                         BlockKind kind, size_t bytes, Stream *stream) {
  if (Address spare =
          kind == BlockKind::Device ? queue.takeSpareBlock(device, bytes) : 0)
    return pointerTo(spare);
  Address block = resources.acquire([&] {
    return resources.allocator.allocate(device, kind, bytes, stream);
  });
  queue.noteNewBlock(block);
  return pointerTo(block);
}

void *allocateBlock(Resources &resources, BlockKind kind, size_t bytes,
                    void *stream) {
  if (bytes == 0)
    return nullptr;
  auto [queue, resolved] = resources.target(stream);
  return allocateFor(resources, queue, resolved.device, kind, bytes,
                     queue.ordersAllocationsOn(resolved) ? &resolved : nullptr);
}

void *allocateBlock(Resources &resources, BlockKind kind, size_t bytes) {
  if (bytes == 0)
    return nullptr;
  return allocateFor(resources, resources.queues.current(),
                     resources.devices.current(), kind, bytes,
                     /*stream=*/nullptr);
}

static void freeForeign(Resources &resources, Address address) {
  backend::PointerInfo info = resources.devices.platform().describe(address);
  if (isOnHost(info.kind) || info.isVariable ||
      info.allocation.begin != address)
    refuse("cannot free ", formatAddress(address),
           ": it is not the start of a device allocation, or this is a double "
           "free");
  resources.queues.current().requireRunning(
      "the free of a block that mgpu did not allocate");
  Device &device = resources.devices.get(info.device);
  // The driver waits for the block's own device.
  resources.direct.finish(resources.allocator.usersOf(info) & ~bitOf(device));
  device.memory().free(address, info.kind);
}

void freeBlock(Resources &resources, void *pointer, void *stream) try {
  if (!pointer)
    return;
  Allocator &allocator = resources.allocator;
  Address address = addressOf(pointer);
  std::optional<backend::PointerInfo> block = allocator.inspectForFree(address);
  if (!block)
    return freeForeign(resources, address);
  allocator.free(
      address, resources.queues.current().barrier(
                   {allocator.usersOf(*block), address, stream,
                    /*isForHost=*/block->kind != backend::MemoryKind::Device ||
                        block->isShared}));
} catch (const Error &error) {
  // Or else a trace would count it as a leak.
  if (error.failure == Failure::DriverGone)
    resources.allocator.forget(addressOf(pointer));
  throw;
}

Temporary::Temporary(Resources &resources, const Target &target, size_t bytes)
    : address(resources.acquire([&] {
        return resources.allocator.allocate(target.device(), BlockKind::Device,
                                            bytes, &target.stream);
      })),
      resources(resources), target(target) {}

Temporary::~Temporary() {
  cleanUp([&] {
    resources.allocator.free(address, {target.queue.fence(target.stream)});
  });
}

Scratch::Scratch(Resources &resources, const Target &target, size_t bytes) {
  if (bytes == 0)
    return;
  if (target.stream.isCapturing()) {
    Allocator &allocator = resources.allocator;
    address = resources.acquire([&] {
      return allocator.allocate(target.device(), BlockKind::Device, bytes);
    });
    absl::Cleanup free = [&] { cleanUp([&] { allocator.free(address, {}); }); };
    target.queue.keepForGraph(address);
    return;
  }
  if (bytes <= Workspaces::bytes)
    attempt([&] { workspace = resources.workspaces.take(target.stream); });
  address = workspace ? *workspace
                      : temporary.emplace(resources, target, bytes).address;
}

} // namespace mgpu
