#include "Runtime/Memory/Staging.h"

#include "Support/Caches.h"

#include <absl/cleanup/cleanup.h>
#include <absl/functional/function_ref.h>
#include <algorithm>

namespace mgpu {

using backend::MemoryKind;

/// A shorter copy would not pay for waking the threads, and the driver is as
/// fast with such an upload.
static constexpr size_t shortestLargeCopy = 2 * mebibyte;
/// The driver takes a shorter upload without waiting for its stream. So does a
/// ring, which holds all of it.
static constexpr size_t shortestWaitingUpload = 3 * mebibyte;
/// Pinning takes a millisecond, which a few small downloads would not repay.
static constexpr uint32_t smallCopiesLeftToDriver = 16;
/// What a thread takes of a chunk at a time.
static constexpr size_t shareBytes = 64 * size_t{1024};

/// One copy through a ring.
class Staging::Transfer {
public:
  void upload() {
    for (size_t at = 0; at < copy.bytes; at += chunkBytes) {
      Address slot = finish(at);
      shareOut(at, [&](size_t offset, size_t size) {
        pack(slot + offset, at + offset, size);
      });
      start(at, {copy.destination + at, slot, lengthAt(at),
                 copy.destinationKind, MemoryKind::Pinned});
    }
  }

  void download(bool evictsSlots) {
    // An event would add a tenth to a small copy.
    if (copy.bytes <= chunkBytes) {
      Address slot = finish(0);
      stream.device.memory().copy(
          {slot, copy.source, copy.bytes, MemoryKind::Pinned, copy.sourceKind},
          stream.handle);
      stream.finish();
      return view.unpack(pointerTo(slot), 0, copy.bytes);
    }
    for (size_t at = 0, next = 0; at < copy.bytes; at += chunkBytes) {
      for (; next < std::min(at + Ring::slotCount * chunkBytes, copy.bytes);
           next += chunkBytes)
        start(next, {finish(next), copy.source + next, lengthAt(next),
                     MemoryKind::Pinned, copy.sourceKind});
      Address slot = finish(at);
      shareOut(at, [&](size_t offset, size_t size) {
        view.unpack(pointerTo(slot + offset), at + offset, size);
        if (evictsSlots)
          evictFromCaches(slot + offset, size);
      });
    }
  }

  size_t indexAt(size_t at) const { return at / chunkBytes % Ring::slotCount; }
  size_t lengthAt(size_t at) const {
    return std::min(chunkBytes, copy.bytes - at);
  }

  void start(size_t at, const backend::Copy &chunk) {
    stream.device.memory().copy(chunk, stream.handle);
    ring.fences[indexAt(at)] = Fence::record(stream);
  }

  /// Waits until the device is done with a chunk's slot, and gives the slot.
  Address finish(size_t at) {
    std::optional<Fence> &fence = ring.fences[indexAt(at)];
    if (fence)
      fence->finish();
    fence.reset();
    return ring.memory + indexAt(at) * slotBytes;
  }

  /// Calls `work` with the offset and size of each piece of a chunk.
  void shareOut(size_t at, absl::FunctionRef<void(size_t, size_t)> work) {
    size_t bytes = lengthAt(at);
    // Other copies need the cores.
    if (!threads || staging.activeCount > 1)
      return work(0, bytes);
    threads->submit(
        staging.tasks,
        {.chunkCount = (bytes + shareBytes - 1) / shareBytes,
         .run = [&](Chunks &shares) {
           for (uint64_t begin = 0, end = 0; shares.claim(begin, end);)
             work(begin * shareBytes,
                  std::min(end * shareBytes, bytes) - begin * shareBytes);
         }});
    threads->await(threads->mark(staging.tasks));
  }

  void pack(Address to, size_t offset, size_t bytes) const {
    if (view.isContiguous())
      return copyPastCaches(to, view.first + offset, bytes);
    std::array<char, 16384> packed;
    for (size_t at = 0; at < bytes; at += packed.size()) {
      size_t size = std::min(packed.size(), bytes - at);
      view.pack(packed.data(), offset + at, size);
      copyPastCaches(to + at, addressOf(packed.data()), size);
    }
  }

  Staging &staging;
  const backend::Copy &copy;
  const HostView &view;
  Stream &stream;
  Ring &ring;
  ThreadPool *threads;
  size_t slotBytes, chunkBytes;
};

bool Staging::suits(const backend::Copy &copy, Device &device) {
  bool isUpload = copy.sourceKind == MemoryKind::Pageable &&
                  copy.destinationKind == MemoryKind::Device;
  bool isDownload = copy.sourceKind == MemoryKind::Device &&
                    copy.destinationKind == MemoryKind::Pageable;
  return (isDownload || (isUpload && copy.bytes >= shortestLargeCopy)) &&
         device.memory().prefersPinned();
}

/// None if all are in use, or the system will not pin that much.
std::optional<Staging::Ring> Staging::takeRing(size_t size, Device &device) {
  std::optional<Ring> ring;
  Lock lock(mutex);
  if (!spareRings[size].empty()) {
    Ring spare = std::move(spareRings[size].back());
    spareRings[size].pop_back();
    lock.unlock();
    attempt([&] {
      if (spare.blockedUntil && spare.blockedUntil->isFinished())
        spare.blockedUntil.reset();
    });
    if (!spare.blockedUntil)
      return spare;
    lock.lock();
    spareRings[size].push_front(std::move(spare));
  }
  if (ringCounts[size] < sizes[size].ringLimit) {
    ++ringCounts[size];
    lock.unlock();
    attempt([&] {
      backend::RelaxedRules relaxed(device.graphs());
      ring = Ring{device.memory().allocate(
          Ring::slotCount * sizes[size].slotBytes, MemoryKind::Pinned)};
    });
    lock.lock();
    ringCounts[size] -= !ring;
  }
  return ring;
}

/// Null if another copy has them, or there is only one core.
ThreadPool *Staging::takeThreads() {
  // More would not fill the bus any better.
  constexpr uint64_t maxCores = 16;
  if (areThreadsTaken.exchange(true))
    return nullptr;
  // Made only now, by when a process has chosen its cores.
  if (!threads && ThreadPool::countCores() > 1)
    threads = std::make_unique<ThreadPool>(maxCores);
  ThreadPool *taken = threads.get();
  areThreadsTaken = taken != nullptr;
  return taken;
}

bool Staging::tryCopy(const backend::Copy &copy, const HostView *view,
                      Stream &stream) {
  const bool isUpload = copy.sourceKind == MemoryKind::Pageable;
  const bool isLarge = copy.bytes >= shortestLargeCopy;
  if (!isLarge && smallCopyCount < smallCopiesLeftToDriver) {
    ++smallCopyCount;
    return false;
  }
  if (stream.isCapturing())
    return false;
  const bool mayBeBlocked =
      isUpload && copy.bytes < shortestWaitingUpload && !stream.isIdle();
  // Or else a ring would sit behind a kernel, and hold up other streams'
  // copies.
  if (isUpload ? copy.bytes >= shortestWaitingUpload : isLarge)
    stream.finish();

  size_t size = 0;
  while (copy.bytes > sizes[size].longestCopy)
    ++size;
  std::optional<Ring> ring = takeRing(size, stream.device);
  if (!ring && size == sizes.size() - 1)
    ring = takeRing(--size, stream.device);
  if (!ring)
    return false;
  ThreadPool *helpers = isLarge ? takeThreads() : nullptr;
  activeCount += isLarge;
  absl::Cleanup giveBack = [&] {
    activeCount -= isLarge;
    if (helpers)
      areThreadsTaken = false;
    Lock lock(mutex);
    std::deque<Ring> &spare = spareRings[size];
    spare.insert(ring->blockedUntil ? spare.begin() : spare.end(),
                 std::move(*ring));
  };

  // Only the first or the last chunk's copy on the host is not hidden.
  size_t chunkBytes =
      std::max(roundUp((copy.bytes - 1) / Ring::slotCount + 1, pageSize()),
               mebibyte / 2);
  HostView whole(isUpload ? copy.source : copy.destination, copy.bytes);
  Transfer transfer{*this,
                    copy,
                    view ? *view : whole,
                    stream,
                    *ring,
                    helpers,
                    sizes[size].slotBytes,
                    std::min(chunkBytes, sizes[size].slotBytes)};
  try {
    // The largest ring's slots push each other out of the caches.
    isUpload ? transfer.upload()
             : transfer.download(/*evictsSlots=*/isLarge && size == 1);
    if (mayBeBlocked)
      ring->blockedUntil = ring->fences[transfer.indexAt(copy.bytes - 1)];
  } catch (const Error &) {
    // A chunk may have started with no fence behind it.
    attempt([&] { stream.finish(); });
    throw;
  }
  return true;
}

} // namespace mgpu
