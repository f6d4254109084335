// Copies between the host and the device, of random data, with a check.

#ifndef MGPU_BENCH_COPIES_H
#define MGPU_BENCH_COPIES_H

#include "Library.h"
#include "Measure.h"

#include <span>

namespace mgpu::bench {

enum class Direction { ToDevice, ToHost };

/// Copies, and waits for the copy.
using CopyFunction = std::function<void(void *to, const void *from)>;

/// Repeats `copy` between `host` and a block of the same size at `device`.
Loop makeCopyLoop(Direction direction, std::span<uint64_t> host, void *device,
                  const CopyFunction &copy);

namespace loops {
Loop pageableCopy(const Runtime &runtime, Direction direction, size_t bytes);
} // namespace loops

} // namespace mgpu::bench

#endif
