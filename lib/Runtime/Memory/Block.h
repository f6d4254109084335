// A block is one allocation of the driver's, so it costs the memory that it
// would with LLVM's runtime, and can always be given back by itself.

#ifndef MGPU_RUNTIME_MEMORY_BLOCK_H
#define MGPU_RUNTIME_MEMORY_BLOCK_H

#include "Runtime/Order/Fence.h"

namespace mgpu {

/// In the order of MgpuMemoryKind.
enum class BlockKind { Device, Managed, Pinned, Exportable };
constexpr size_t blockKindCount = 4;

inline const char *nameOf(BlockKind kind) {
  return std::array{"device", "managed", "pinned", "exportable"}[size_t(kind)];
}

struct Block {
  enum State {
    Live,
    /// Freed, but a graph or a batch still uses it.
    Retained,
    /// Freed, and MGPU_CHECK is watching it.
    Resting,
    Cached,

  };

  /// The bytes that were asked for.
  Range range() const {
    return {allocation.begin + guardBytes,
            allocation.begin + guardBytes + bytes};
  }

  backend::MemoryKind memoryKind() const {
    using enum backend::MemoryKind;
    return std::array{Device, Managed, Pinned, Device}[size_t(kind)];
  }

  backend::PointerInfo info() const {
    return {memoryKind(), device->info.ordinal, range(),
            /*isShared=*/kind == BlockKind::Exportable};
  }

  Device *device;
  BlockKind kind;
  Range allocation;
  size_t bytes = 0;
  /// On each side, at the least.
  size_t guardBytes = 0;
  /// What it has beyond a new allocation of `bytes`.
  size_t slackBytes = 0;
  /// As in PointerInfo.
  uint64_t id = 0;

  State state = Live;
  uint32_t graphCount = 0;
  /// It holds tensor maps, and is never freed.
  bool isPermanent = false;
  /// Of managed memory: it was moved to the device.
  bool isPrefetched = false;

  /// Of a freed block: the work that may still use it, and its turn in the
  /// cache.
  Fences fences;
  uint64_t turn = 0;
};

} // namespace mgpu

#endif
