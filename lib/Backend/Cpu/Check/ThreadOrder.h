// The order that barriers, fences and atomics give to the accesses of a block's
// threads, as PTX's memory model has it. One serves the blocks of one worker.
// The blocks of a cluster count as one.

#ifndef MGPU_BACKEND_CPU_CHECK_THREADORDER_H
#define MGPU_BACKEND_CPU_CHECK_THREADORDER_H

#include "Backend/Cpu/Abi.h"
#include "Backend/Cpu/Check/StreamOrder.h"
#include "Support/Address.h"

#include <unordered_map>

namespace mgpu::backend::cpu {

/// An immutable set of accesses, made of others. Null is the empty set.
struct Knowledge;
using Clock = std::shared_ptr<const Knowledge>;
Clock unite(const Clock &one, const Clock &other);

/// What has been released through each address. Thread safe.
class Releases {
public:
  void add(Address address, Stamp block, const Clock &inBlock,
           const Clock &onDevice);
  /// For a thread of that block: what its own block has released, and others.
  std::pair<Clock, Clock> find(Address address, Stamp block);
  void clear();

private:
  struct Released {
    Clock onDevice, inBlock;
    Stamp block;
    /// Until those are compacted.
    size_t addsLeft = 256;
  };

  std::atomic<bool> isEmpty = true;
  Mutex mutex;
  std::unordered_map<Address, Released> all ABSL_GUARDED_BY(mutex);
};

class ThreadOrder {
public:
  ThreadOrder(StreamOrder &streams, std::shared_ptr<QueuedWork> work,
              uint32_t threadCount);

  void beginBlock(uint64_t index);

  bool isOwn(Stamp stamp) const {
    return stamp >= first &&
           (stamp >= chunkBegin ? stamp <= now : wasOwn(stamp));
  }
  /// Whether a fence, an atomic or a partial barrier orders that access first.
  bool isKnown(Stamp stamp, uint32_t earlier, uint32_t thread);

  /// A barrier of all the block's threads.
  void synchronizeBlock();
  void synchronizeLanes(uint32_t warp, uint32_t lanes);
  /// A shuffle, a vote or the like. PTX promises no order for it, but a warp's
  /// earlier reads are done by then, as MLIR's own reductions assume.
  void meet(uint32_t warp, uint32_t lanes);
  bool haveMetSince(Stamp stamp, uint32_t one, uint32_t other) const {
    return one / warpSize == other / warpSize && !metAt.empty() &&
           stamp < std::min(metAt[one], metAt[other]);
  }
  /// All that those lanes have done and know.
  Clock release(uint32_t warp, uint32_t lanes, const Clock &others);
  void acquire(uint32_t warp, uint32_t lanes, const Clock &clock);

  /// The same for one thread, with what the block's last barrier has told it.
  Clock snapshot(uint32_t thread);
  void acquire(uint32_t thread, const Clock &clock);
  /// Gives the stamp of an asynchronous instruction, and the clock of its end.
  std::pair<Stamp, Clock> beginAsync(const char *instruction);

  void fence(uint32_t thread, Site site);
  /// These are for atomic and volatile accesses: before a write, and after a
  /// read.
  void publish(uint32_t thread, Releases &releases, Address address, Site site);
  void observe(uint32_t thread, Releases &releases, Address address, Site site);
  /// Before a store to a flag that the host may be polling.
  void signalHost(uint32_t thread, Site site);

  /// The block's first stamp, and its latest.
  Stamp first = 0, now = 0;
  /// All of its lower stamps are before its last full barrier.
  Stamp barrier = 0;
  /// So are those of its asynchronous instructions, below this.
  Stamp settled = 0;

private:
  /// Each array has one for the block's scope, and one for the device's.
  struct ThreadState {
    /// What its next fence will acquire.
    Clock pending(size_t scope) const;

    Clock known;
    /// What its last fences have released.
    std::array<Clock, 2> fenced;
    /// What it has seen through each address, and others before a barrier.
    std::map<Address, std::array<Clock, 2>> observed;
    std::array<Clock, 2> inherited;
    /// A thread that polls acquires the same again and again.
    std::array<Clock, 2> lastAcquired;
    /// What it knew at its last fence for the device, and where it has since
    /// released that with an update, or 0.
    Clock knownAtFence;
    Address updated = 0;
  };

  bool search(const Clock &clock, Stamp stamp, uint32_t earlier);
  bool wasOwn(Stamp stamp) const;
  Stamp tick();
  Stamp beginChunk(uint32_t count);
  ThreadState &stateOf(uint32_t thread);

  StreamOrder &streams;
  const std::shared_ptr<QueuedWork> work;
  const uint32_t threadCount;
  uint64_t blockIndex = 0;
  /// Stamps come in chunks of growing size.
  Stamp chunkBegin = 0, chunkEnd = 0;
  std::vector<std::pair<Stamp, Stamp>> earlierChunks;
  /// Empty while no thread knows more than that.
  std::vector<ThreadState> threads;
  std::vector<Stamp> metAt;
  bool knowsOthers = false, hasAsync = false;

  /// Neighbouring words mostly ask the same.
  std::tuple<Clock, Stamp, uint32_t> lastKnown;
  /// The last clock that took long to search, with its parts by their block.
  Clock indexed;
  std::unordered_map<Stamp, std::vector<const Knowledge *>> index;
};

} // namespace mgpu::backend::cpu

#endif
