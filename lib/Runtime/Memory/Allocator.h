// Blocks of every kind, from their allocation until the driver has them back.
// Thread safe. Its lock is never held in a wait or an allocation.

#ifndef MGPU_RUNTIME_MEMORY_ALLOCATOR_H
#define MGPU_RUNTIME_MEMORY_ALLOCATOR_H

#include "Runtime/Memory/AddressMap.h"
#include "Runtime/Memory/BlockCache.h"
#include "Runtime/Memory/Guards.h"
#include "Runtime/Order/DirectQueue.h"
#include "mgpu/Blocks.h"

namespace mgpu {

class Allocator {
public:
  /// A cached managed block is moved both ways, since its pages lie where they
  /// were last used. Past this size that can cost more than a new one.
  static constexpr size_t largestCachedManaged = 2 * mebibyte;
  /// Past every address space, and small enough that sizes cannot overflow.
  static constexpr size_t largestBlock = size_t{1} << 60;

  /// `queue` is the one that no scope or capture has changed.
  Allocator(const Settings &settings, Streams &streams, DirectQueue &queue);

  /// `bytes` is not 0. The block is ready for any work, or if a stream is given
  /// for work on that.
  Address allocate(Device &device, BlockKind kind, size_t bytes,
                   Stream *stream = nullptr);
  /// Device memory that is never freed, and that no work has used.
  Address allocatePermanent(Device &device, size_t bytes);
  /// Takes over a mapping of another process's memory.
  Address adopt(Device &device, Range mapping, size_t bytes);

  /// None if the address is not mgpu's. Fails if it is, but cannot be freed.
  std::optional<backend::PointerInfo> inspectForFree(Address address);
  /// Only the work before `fences` may still be using the block.
  /// Unless it may wait, the pool keeps the block even past its limit.
  void free(Address address, Fences fences, bool mayWait = true);
  /// Gives the driver what the pool holds past its limit.
  void shrinkToLimits();
  /// For a free once the driver has shut down, and taken all memory with it.
  void forget(Address address);
  /// Gives every cached block back to the driver.
  void trim();

  /// Keeps the block that the address lies in for a graph or a batch, even if
  /// it is freed, unless `kept` has it already.
  void retain(Address address, std::set<Address> &kept);
  /// Only the work before `later` may still be using it for that keeper.
  void release(Address block, const Fences &later = {});
  /// Makes a retained block live again. False if it is not freed, or others
  /// keep it too.
  bool revive(Address block);
  /// The most freed memory of the device that the pool keeps.
  size_t idleLimit(const Device &device);

  /// None if the address is not mgpu's. Fails if it is, but the `bytes` from
  /// there on are not all inside a live block.
  std::optional<backend::PointerInfo> locate(Address address, size_t bytes);
  /// The same for one byte, and none where that would fail.
  std::optional<backend::PointerInfo> find(Address address);
  /// Of the block whose allocation the address lies in; none if there is none.
  std::optional<bool> isLive(Address address);
  /// True if the address was in one of the last blocks to go to the driver.
  bool wasGivenBack(Address address);

  /// True while the host or another process can see any block.
  bool hasVisibleBlocks() const { return visibleCount != 0; }
  bool hasBlocksToPrefetch() const { return unprefetchedCount != 0; }
  /// Gives a managed block once, for its move to the device. Else empty.
  Range takePrefetch(Address address);

  /// The devices whose work may use such a block.
  DeviceSet usersOf(const backend::PointerInfo &block) const;
  void notePeer(const Device &owner, const Device &user) {
    peers.of(owner) |= bitOf(user);
  }

  MgpuMemoryUsage usage(Device &device, BlockKind kind);
  /// Lines about the blocks that are still allocated.
  std::string describeLeaks();

  /// Null without MGPU_CHECK.
  const std::unique_ptr<Guards> guards;

private:
  /// The blocks of one kind on one device.
  struct Pool {
    size_t reserved = 0, inUse = 0, peakInUse = 0, slack = 0;
    BlockCache *cache = nullptr;
  };

  bool isPooled() const { return cacheLimit != 0; }
  /// The driver's own free is all that keeps the host off a managed block while
  /// a kernel runs, where the two may not overlap.
  bool isPooled(const Device &device, BlockKind kind) const {
    return isPooled() && kind != BlockKind::Exportable &&
           (kind != BlockKind::Managed ||
            device.info.hasConcurrentManagedAccess);
  }
  size_t guardBytesOf(const Device &device, BlockKind kind) const;
  size_t allocationBytes(const Device &device, BlockKind kind,
                         size_t bytes) const;
  bool isCacheable(const Device &device, BlockKind kind,
                   size_t allocationBytes) const;
  bool isPrefetchable(const Block &block) const;
  [[noreturn]] void failForMemory(Device &device, BlockKind kind, size_t bytes);
  Address takeCached(Device &device, BlockKind kind, size_t bytes,
                     Stream *stream);
  Address takeNew(Device &device, BlockKind kind, size_t bytes);
  Address add(Block block);
  Address checked(Address address);
  bool forgetIfStale(Address address);
  void recycle(Address address, bool mayWait = true);
  void recycleResting(bool takesAll, Guards::Finding &finding);
  void shrink(BlockCache &cache, size_t bytes);
  void shrinkAll(bool keepsLimit);
  void giveBack(std::unique_ptr<Block> block);

  Pool &poolOf(const Device &device, BlockKind kind)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);
  /// Counts a block as in use, or with -1 as no longer so.
  void count(const Block &block, int sign) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);
  void sample(const Block &block) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);
  void forget(Block &block) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);

  const std::optional<size_t> cacheLimit;
  Streams &streams;
  DirectQueue &queue;
  std::atomic<size_t> visibleCount = 0, unprefetchedCount = 0;
  PerDevice<std::atomic<DeviceSet>> peers{};

  alignas(64) SpinLock mutex;
  AddressMap blocks ABSL_GUARDED_BY(mutex);
  std::array<PerDevice<Pool>, blockKindCount> pools ABSL_GUARDED_BY(mutex);
  /// The first is for all the host's memory, unless MGPU_POOL gives a size.
  std::deque<BlockCache> caches ABSL_GUARDED_BY(mutex);
};

} // namespace mgpu

#endif
