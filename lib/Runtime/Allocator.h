// Blocks of every kind, cut from slabs that are kept when their blocks are
// freed. Thread safe.

#ifndef MGPU_RUNTIME_ALLOCATOR_H
#define MGPU_RUNTIME_ALLOCATOR_H

#include "Runtime/Checker.h"
#include "Runtime/Scheduler.h"
#include "mgpu/Blocks.h"

#include <deque>
#include <span>

namespace mgpu {

class Streams;

class Allocator {
public:
  /// Larger managed blocks come straight from the driver and are never
  /// prefetched: moving all of one costs more than it saves if little is used.
  static constexpr size_t largestPooledManaged = 4 * mebibyte;

  Allocator(const Settings &settings, Devices &devices, Scopes &scopes,
            Scheduler &scheduler, Streams &streams);

  void *allocate(size_t bytes, void *stream, bool managed);
  /// A device block for work on the target, or for any work if `isForAll`.
  /// `bytes` is not 0.
  Address allocate(size_t bytes, const Target &target, bool isForAll = false);
  /// Memory that the host or another process can see, on the thread's device.
  void *allocate(size_t bytes, Heap::Use use);
  int exportBlock(Address block);
  void *import(int descriptor, size_t bytes);
  void free(void *pointer, void *stream);
  /// Frees a block with no barrier, so no work may be using it.
  void release(Address address, void *stream = nullptr);
  /// Device memory that is never freed, at an address that no block has now.
  Address allocateForGood(Device &device, size_t bytes);
  /// Gives every empty slab back to the driver.
  void trim();
  MgpuMemoryUsage usage(Device &device, Heap::Use use);
  /// Lines about the blocks that are still allocated.
  std::string describeLeaks();

  /// Keeps the blocks that the addresses lie in from being reused, until each
  /// is let go. While a thread captures, so does each block that it locates.
  void hold(std::span<const Address> addresses, Holdings &holdings);
  /// No work may be using the block, if it was freed meanwhile.
  void letGo(Address block);

  /// None if the address is in no slab. Fails if it is in one, but the `bytes`
  /// from there on are not all inside a block.
  std::optional<backend::PointerInfo> locate(Address address, size_t bytes);
  /// True if the address was in one of the last slabs that went to the driver.
  bool wasGivenBack(Address address);
  /// True if all of them lie in our slabs of device memory.
  bool allOnDevice(std::span<const Address> addresses);
  bool hasManagedBlocks() const { return visibleBlocks[Heap::Managed] != 0; }
  /// True while the host or another process can see any block.
  bool hasVisibleBlocks() const {
    return (visibleBlocks[Heap::Managed] | visibleBlocks[Heap::Pinned] |
            visibleBlocks[Heap::Exportable]) != 0;
  }
  /// Moves managed blocks to the device before the first kernel that gets them.
  void prefetch(std::span<const Address> arguments, const Target &target);

  /// Null without MGPU_CHECK.
  const std::unique_ptr<Checker> checker;

private:
  /// Past every address space, and small enough that sizes cannot overflow.
  static constexpr size_t largestBlock = size_t{1} << 60;

  /// Needs the lock.
  static void tracePool(const Heap::Pool &pool) {
    if (trace::Tracer *tracer = trace::activeTracer) [[unlikely]]
      sample(*tracer, pool);
  }
  static void sample(trace::Tracer &tracer, const Heap::Pool &pool);
  static backend::Sharing &sharingOf(Device &device);
  Address takeVisible(Device &device, size_t bytes, Heap::Use use);
  Address takeCaptured(size_t bytes, const Target &target);
  void freeCaptured(Address address, Capture &capture);
  void hold(const Heap::Segment &block, Holdings &holdings);
  Address adopt(Heap::Pool &pool, Range slab, size_t bytes,
                Heap::SlabKind kind);
  void forget(const Heap::Segment &block);
  Address take(Heap::Pool &pool, size_t bytes, Heap::SlabKind kind);
  Address takeUncached(Heap::Pool &pool, size_t bytes, Heap::SlabKind kind);
  [[noreturn]] void failForMemory(const Heap::Pool &pool, size_t bytes);
  /// These two give 0 if there is no room.
  Address takeCached(Heap::Pool &pool, size_t bytes, Heap::SlabKind kind);
  Address takeNew(Heap::Pool &pool, size_t bytes, Heap::SlabKind kind,
                  size_t slabBytes);
  size_t roomySlabBytes(const Heap::Pool &pool, size_t bytes,
                        Heap::SlabKind kind);
  Address checked(Address address);
  void retire(const Heap::Segment &block, std::unique_lock<SpinLock> &lock);
  void evictResting(bool takesAll, Checker::Finding &finding);
  void recycle(const Heap::Segment &block, void *stream,
               std::unique_lock<SpinLock> &lock);
  void giveBack(const Heap::Segment &segment, std::unique_lock<SpinLock> &lock);
  bool shrink(Heap::Pool &pool, size_t limit, std::unique_lock<SpinLock> &lock);
  bool giveBackEmpty(Heap::Pool &pool, size_t limit,
                     std::unique_lock<SpinLock> &lock);
  void freeForeign(Address address);
  std::optional<Heap::Segment> find(Address address);
  void hint(Range block, backend::Memory::Side to, const Target &target);

  const size_t cacheLimit;
  const bool defersWaits;
  Devices &devices;
  Scopes &scopes;
  Scheduler &scheduler;
  Streams &streams;
  /// By use, and 0 for plain device memory.
  std::array<std::atomic<size_t>, Heap::UseCount> visibleBlocks{};
  /// A slab that a trim is giving back is neither cached nor free, so a second
  /// thread that is short of memory must wait for it.
  std::mutex trimMutex;

  alignas(64) SpinLock mutex;
  /// A managed block is flagged once it has been prefetched to the device, and
  /// a device block if it is for good.
  Heap heap;
  struct Hold {
    size_t graphs = 0;
    bool isFreed = false;
  };
  std::map<Address, Hold> holds;
  std::deque<Range> givenBack;
  std::array<PerDevice<Heap::Pool>, Heap::UseCount> pools;
};

} // namespace mgpu

#endif
