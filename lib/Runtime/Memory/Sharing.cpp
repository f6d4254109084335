#include "Runtime/Memory/Sharing.h"

#include <fcntl.h>

namespace mgpu {

backend::Sharing &sharingOf(Device &device) {
  if (!device.sharing())
    fail(Failure::Unavailable, describe(device), " has no memory export");
  return *device.sharing();
}

int exportBlock(Devices &devices, Allocator &allocator, Address block) {
  requireNonNull(pointerTo(block), "the block");
  std::optional<backend::PointerInfo> info =
      allocator.locate(block, /*bytes=*/0);
  if (!info || !info->isShared || info->allocation.begin != block)
    refuse("cannot export ", formatAddress(block),
           ": it is not the start of a block from mgpuMemAllocExportable");
  return sharingOf(devices.get(info->device)).exportDescriptor(block);
}

Address importBlock(Device &device, Allocator &allocator, int descriptor,
                    size_t bytes) {
  backend::Sharing &sharing = sharingOf(device);
  size_t mapped = roundUp(bytes, device.info.granularity);
  Address base = withContext(
      [&] {
        if (fcntl(descriptor, F_GETFD) < 0)
          refuse("it is not open");
        if (bytes == 0 || bytes > Allocator::largestBlock)
          refuse("the export has another size");
        return sharing.import(descriptor, mapped);
      },
      [&] {
        return concat("cannot import ", formatBytes(bytes),
                      " from file descriptor ", descriptor);
      });
  return allocator.adopt(device, {base, base + mapped}, bytes);
}

} // namespace mgpu
