#include "Runtime/Staging.h"

#include <algorithm>

namespace mgpu {

using backend::MemoryKind;

/// Enough to fill the bus.
static constexpr size_t maxThreads = 12;
static constexpr size_t shortestShare = 64 * size_t{1024};
/// Only the first or the last chunk's copy on the host is not hidden.
static constexpr size_t chunksWanted = 8;
static constexpr size_t shortestChunk = 512 * size_t{1024};

void Staging::Slot::start(const backend::Copy &copy, const Target &target) {
  backend::Queues &queues = target.device.queues();
  backend::Event &event = events.of(target.device);
  if (!event)
    event = queues.createEvent();
  target.device.memory().copy(copy, target.handle);
  queues.record(event, target.handle);
  busyOn = &target.device;
}

void Staging::Slot::finish() {
  if (busyOn)
    busyOn->queues().synchronize(events.of(*busyOn));
  busyOn = nullptr;
}

bool Staging::Ring::pin(Device &device) {
  return slots[0].memory != 0 || attempt([&] {
           Address memory = device.memory().allocate(slots.size() * slotBytes,
                                                     MemoryKind::Pinned);
           for (size_t i = 0; i < slots.size(); ++i)
             slots[i].memory = memory + i * slotBytes;
         });
}

void Staging::copyOnThreads(Address to, Address from, size_t bytes) {
  size_t threads = std::min(maxThreads, engine.cores);
  size_t share = std::max(roundUp((bytes + threads - 1) / threads, pageSize()),
                          shortestShare);
  engine.submit(
      queue,
      {.partCount = (bytes + share - 1) / share, .run = [=](Parts &parts) {
         for (uint64_t begin = 0, end = 0; parts.claim(begin, end);)
           std::memcpy(pointerTo(to + begin * share),
                       pointerTo(from + begin * share),
                       std::min(end * share, bytes) - begin * share);
       }});
  engine.await(engine.mark(queue));
}

void Staging::upload(const backend::Copy &copy, const Target &target,
                     Ring &ring, size_t chunkBytes) {
  for (size_t at = 0; at < copy.bytes; at += chunkBytes) {
    Slot &slot = ring.slotOf(at / chunkBytes);
    size_t bytes = std::min(chunkBytes, copy.bytes - at);
    slot.finish();
    copyOnThreads(slot.memory, copy.source + at, bytes);
    slot.start({copy.destination + at, slot.memory, bytes, copy.destinationKind,
                MemoryKind::Pinned},
               target);
  }
}

void Staging::download(const backend::Copy &copy, const Target &target,
                       Ring &ring, size_t chunkBytes) {
  size_t requested = 0;
  for (size_t at = 0; at < copy.bytes; at += chunkBytes) {
    for (;
         requested < std::min(at + ring.slots.size() * chunkBytes, copy.bytes);
         requested += chunkBytes) {
      Slot &slot = ring.slotOf(requested / chunkBytes);
      slot.finish();
      slot.start({slot.memory, copy.source + requested,
                  std::min(chunkBytes, copy.bytes - requested),
                  MemoryKind::Pinned, copy.sourceKind},
                 target);
    }
    Slot &slot = ring.slotOf(at / chunkBytes);
    slot.finish();
    copyOnThreads(copy.destination + at, slot.memory,
                  std::min(chunkBytes, copy.bytes - at));
  }
}

bool Staging::tryCopy(const backend::Copy &copy, const Target &target) {
  bool isUpload = copy.sourceKind == MemoryKind::Pageable &&
                  copy.destinationKind == MemoryKind::Device;
  bool isDownload = copy.sourceKind == MemoryKind::Device &&
                    copy.destinationKind == MemoryKind::Pageable;
  backend::Queues &queues = target.device.queues();
  if (copy.bytes < shortestCopy || !(isUpload || isDownload) ||
      engine.cores == 1 || !target.device.memory().prefersPinned() ||
      queues.isCapturing(target.handle))
    return false;
  // Or else a slot could sit behind a kernel, and hold up other streams'
  // copies.
  queues.synchronize(target.handle);

  size_t wanted =
      std::max(roundUp(copy.bytes / chunksWanted, pageSize()), shortestChunk);
  Ring &ring = wanted <= 4 * smallRing.slotBytes ? smallRing : largeRing;
  std::unique_lock lock(mutex, std::try_to_lock);
  if (!lock || !ring.pin(target.device))
    return false;
  try {
    if (isUpload)
      upload(copy, target, ring, std::min(wanted, ring.slotBytes));
    else
      download(copy, target, ring, std::min(wanted, ring.slotBytes));
  } catch (const Error &) {
    // A chunk may have started with no event behind it.
    attempt([&] { queues.synchronize(target.handle); });
    throw;
  }
  return true;
}

} // namespace mgpu
