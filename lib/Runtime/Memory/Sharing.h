// Blocks that processes share, through file descriptors. Thread safe.

#ifndef MGPU_RUNTIME_MEMORY_SHARING_H
#define MGPU_RUNTIME_MEMORY_SHARING_H

#include "Runtime/Memory/Allocator.h"

namespace mgpu {

/// Fails if the device cannot share memory.
backend::Sharing &sharingOf(Device &device);

int exportBlock(Devices &devices, Allocator &allocator, Address block);
Address importBlock(Device &device, Allocator &allocator, int descriptor,
                    size_t bytes);

} // namespace mgpu

#endif
