#include "Runtime/Staging.h"

#include "Support/Caches.h"

#include <algorithm>

namespace mgpu {

using backend::MemoryKind;

static constexpr size_t partBytes = 64 * size_t{1024};
/// Only the first or the last chunk's copy on the host is not hidden.
static constexpr size_t chunksWanted = 4;
static constexpr size_t shortestChunk = 512 * size_t{1024};
static constexpr size_t longestSmallCopy = 32 * mebibyte;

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
  if (slots[0].memory != 0)
    return true;
  return attempt([&] {
    Address memory =
        device.memory().allocate(slots.size() * slotBytes, MemoryKind::Pinned);
    for (size_t i = 0; i < slots.size(); ++i)
      slots[i].memory = memory + i * slotBytes;
  });
}

bool Staging::startEngine() {
  // More would not fill the bus any better.
  constexpr uint64_t maxCores = 16;
  if (!engine && Engine::countCores() > 1)
    engine = std::make_unique<Engine>(maxCores);
  return engine != nullptr;
}

/// Calls `work` on several threads, with the offset and size of each piece.
template <typename Work>
void Staging::shareOut(size_t bytes, Work work) {
  engine->submit(queue,
                 {.partCount = (bytes + partBytes - 1) / partBytes,
                  .run = [&](Parts &parts) {
                    for (uint64_t begin = 0, end = 0; parts.claim(begin, end);)
                      work(begin * partBytes, std::min(end * partBytes, bytes) -
                                                  begin * partBytes);
                  }});
  engine->await(engine->mark(queue));
}

static void packPastCaches(Address to, const HostView &view, size_t offset,
                           size_t bytes) {
  if (view.isContiguous())
    return copyPastCaches(to, view.first + offset, bytes);
  std::array<char, 16384> packed;
  for (size_t at = 0; at < bytes; at += packed.size()) {
    size_t size = std::min(packed.size(), bytes - at);
    view.pack(packed.data(), offset + at, size);
    copyPastCaches(to + at, addressOf(packed.data()), size);
  }
}

void Staging::upload(const backend::Copy &copy, const HostView &view,
                     const Target &target, Ring &ring, size_t chunkBytes) {
  for (size_t at = 0; at < copy.bytes; at += chunkBytes) {
    Slot &slot = ring.slotOf(at / chunkBytes);
    size_t bytes = std::min(chunkBytes, copy.bytes - at);
    slot.finish();
    shareOut(bytes, [&](size_t offset, size_t size) {
      packPastCaches(slot.memory + offset, view, at + offset, size);
    });
    slot.start({copy.destination + at, slot.memory, bytes, copy.destinationKind,
                MemoryKind::Pinned},
               target);
  }
}

void Staging::download(const backend::Copy &copy, const HostView &view,
                       const Target &target, Ring &ring, size_t chunkBytes) {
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
    shareOut(std::min(chunkBytes, copy.bytes - at),
             [&](size_t offset, size_t size) {
               view.unpack(pointerTo(slot.memory + offset), at + offset, size);
               // The large ring's slots push each other out.
               if (&ring == &smallRing)
                 evictFromCaches(slot.memory + offset, size);
             });
  }
}

MGPU_ASIDE bool Staging::tryLongCopy(const backend::Copy &copy,
                                     const HostView *view,
                                     const Target &target) {
  bool isUpload = copy.sourceKind == MemoryKind::Pageable &&
                  copy.destinationKind == MemoryKind::Device;
  bool isDownload = copy.sourceKind == MemoryKind::Device &&
                    copy.destinationKind == MemoryKind::Pageable;
  backend::Queues &queues = target.device.queues();
  if (!(isUpload || isDownload) || !target.device.memory().prefersPinned() ||
      queues.isCapturing(target.handle))
    return false;
  // Or else a slot could sit behind a kernel, and hold up other streams'
  // copies.
  waitFor(target.device, target.handle);

  size_t wanted =
      std::max(roundUp(copy.bytes / chunksWanted, pageSize()), shortestChunk);
  Ring &ring = copy.bytes <= longestSmallCopy ? smallRing : largeRing;
  std::unique_lock lock(mutex, std::try_to_lock);
  if (!lock || !startEngine() || !ring.pin(target.device))
    return false;
  HostView whole(isUpload ? copy.source : copy.destination, copy.bytes);
  const HostView &host = view ? *view : whole;
  try {
    if (isUpload)
      upload(copy, host, target, ring, std::min(wanted, ring.slotBytes));
    else
      download(copy, host, target, ring, std::min(wanted, ring.slotBytes));
  } catch (const Error &) {
    // A chunk may have started with no event behind it.
    attempt([&] { queues.synchronize(target.handle); });
    throw;
  }
  return true;
}

} // namespace mgpu
