#include "Runtime/Transfers.h"

#include <cstring>

namespace mgpu {

using backend::MemoryKind;

Transfers::Piece Transfers::firstPiece(const HostRegistry::Hold &hold,
                                       const char *side, Address begin,
                                       size_t bytes) {
  requireNonNull(pointerTo(begin), side);
  auto classify = [&]() -> Piece {
    if (auto block = allocator.locate(begin, bytes))
      return {block->kind, bytes,
              block->kind != MemoryKind::Device || block->isShared,
              isOnHost(block->kind) ? std::nullopt
                                    : std::optional(block->device),
              block->allocation};
    if (bytes > INTPTR_MAX)
      refuse(bytes, " bytes do not fit in the address space");
    HostRegistry::Run run = hostRegistry.firstRun(hold, begin, bytes);
    if (run.pinned)
      return {MemoryKind::Pinned, run.bytes, /*hostVisible=*/true};
    backend::PointerInfo info = devices.platform().describe(begin);
    if (info.kind == MemoryKind::Pageable && allocator.wasGivenBack(begin) &&
        !isReadable(begin))
      refuse(formatAddress(begin), " is in no block: it was freed");
    if (info.isVariable && bytes > info.allocation.end - begin)
      refuse(bytes, " bytes run past the end of the variable of ",
             info.allocation.size(), " bytes at ",
             formatAddress(info.allocation.begin));
    if (isOnHost(info.kind))
      return {info.kind, run.bytes, info.kind == MemoryKind::Pinned,
              /*device=*/std::nullopt, info.allocation};
    return {info.kind, bytes, /*hostVisible=*/true, info.device,
            info.allocation};
  };
  return naming(classify, [&] { return concat(side, " is out of bounds"); });
}

bool Transfers::continuesTo(Address end, Range allocation, MemoryKind kind,
                            std::optional<int> device) {
  for (Address at = allocation.end; at < end;) {
    backend::PointerInfo next = devices.platform().describe(at);
    if (next.kind != kind || next.device != device || next.allocation.end <= at)
      return false;
    at = next.allocation.end;
  }
  return true;
}

MGPU_ASIDE Address Transfers::deviceShift(Range span) {
  HostRegistry::Hold hold = hostRegistry.hold();
  const int ordinal = devices.select(MGPU_THREAD_DEVICE).front();
  std::optional<Address> shift;
  for (Address at = span.begin; at < span.end;) {
    Piece piece = firstPiece(hold, "the memref", at, span.end - at);
    if (piece.kind == MemoryKind::Pageable)
      refuse("the memory at ", formatAddress(at),
             " is not registered; use gpu.host_register first");
    Address here = piece.kind == MemoryKind::Pinned
                       ? devices.platform().deviceAddress(at, ordinal) - at
                       : 0;
    if (shift.value_or(here) != here)
      refuse("the device sees the memref in pieces; register it as a whole");
    shift = here;
    at += piece.bytes;
  }
  return shift.value_or(0);
}

MGPU_ASIDE static void copyPacked(const backend::Copy &copy,
                                  const HostView &view, const Target &target) {
  const size_t chunkBytes = std::min(copy.bytes, mebibyte);
  auto packed = std::make_unique_for_overwrite<char[]>(chunkBytes);
  bool isUpload = copy.sourceKind == MemoryKind::Pageable;
  for (size_t at = 0; at < copy.bytes; at += chunkBytes) {
    backend::Copy chunk{copy.destination + at, copy.source + at,
                        std::min(chunkBytes, copy.bytes - at),
                        copy.destinationKind, copy.sourceKind};
    (isUpload ? chunk.source : chunk.destination) = addressOf(packed.get());
    if (isUpload)
      view.pack(packed.get(), at, chunk.bytes);
    target.device.memory().copy(chunk, target.handle);
    if (!isUpload)
      view.unpack(packed.get(), at, chunk.bytes);
  }
}

void Transfers::submit(const backend::Copy &copy, const HostView *view,
                       const Target &target, const Work &work) {
  const char *name = backend::copyName(copy.sourceKind, copy.destinationKind);
  scheduler.submit(target, work.named(name, copy.bytes), [&] {
    if (staging.tryCopy(copy, view, target))
      return;
    // Such a copy returns only once the stream has come this far.
    std::optional<trace::Waiting> waiting;
    if (copy.destinationKind == MemoryKind::Pageable && trace::activeTracer)
      waiting.emplace();
    if (view)
      copyPacked(copy, *view, target);
    else
      target.device.memory().copy(copy, target.handle);
  });
}

/// Peers are enabled only once they are needed, since that slows down their
/// allocations. If it fails, the copy goes through the host.
MGPU_ASIDE void Transfers::submitAcross(const backend::Copy &copy, Device &to,
                                        Device &from, const Target &target,
                                        const Work &work) {
  for (auto [own, peer] : {std::pair(&to, &from), {&from, &to}}) {
    uint64_t bit = uint64_t{1} << peer->info.ordinal;
    if ((peersTried.of(*own).fetch_or(bit) & bit) == 0)
      attempt([&, own = own, peer = peer] {
        if (devices.platform().canAccessPeer(own->info.ordinal,
                                             peer->info.ordinal))
          own->memory().enablePeer(peer->memory());
      });
  }
  // Each device has a null stream, but the caller named only one.
  auto forOtherNullStreams = [&](auto action) {
    for (Device *other : {&to, &from})
      if (!target.handle && other != &target.device)
        action(Target(*other, nullptr));
  };
  forOtherNullStreams(
      [&](const Target &other) { streams.wait(target, other); });
  scheduler.submit(target, work.named(backend::peerCopyName, copy.bytes), [&] {
    target.device.memory().copyAcross(copy, to.memory(), from.memory(),
                                      target.handle);
  });
  forOtherNullStreams(
      [&](const Target &other) { streams.wait(other, target); });
}

/// For a graph, which must outlive the pin: any registration on the same pages
/// replaces it. A kernel checks nothing, so this does what the driver would.
MGPU_ASIDE void Transfers::submitAsKernel(const backend::Copy &copy,
                                          const Target &target,
                                          const Work &work) {
  if (isOnHost(copy.destinationKind) && isOnHost(copy.sourceKind))
    requireRunning(target, "a copy from host to host");
  if (isOnHost(copy.destinationKind) && isReadOnly(copy.destination))
    refuse("the destination is read-only");
  const int ordinal = target.device.info.ordinal;
  auto reach = [&](Address address, MemoryKind kind) {
    if (isOnHost(kind))
      return devices.platform().deviceAddress(address, ordinal);
    backend::PointerInfo info = devices.platform().describe(address);
    if (kind == MemoryKind::Device && info.device != ordinal)
      requireRunning(target,
                     "a copy between registered memory and another device");
    if (!continuesTo(address + copy.bytes, info.allocation, kind, info.device))
      refuse("it runs past the end of the allocation at ",
             formatAddress(info.allocation.begin));
    return address;
  };
  // The kernel may have to be loaded.
  backend::RelaxedRules relaxed(target.device.graphs());
  ownKernels.launch({},
                    {{reach(copy.destination, copy.destinationKind),
                      reach(copy.source, copy.sourceKind)},
                     {{int64_t(copy.bytes), {1, 1, 0}}}},
                    target, work);
}

void Transfers::submit(const backend::Copy &copy, std::optional<int> to,
                       std::optional<int> from, const Target &target,
                       const Work &work) {
  if (!target.lane &&
      hostRegistry.wouldCapturePin(target.device, copy.destination,
                                   copy.source) &&
      !isRunning(target))
    return submitAsKernel(copy, target, work);
  if (!to || !from || to == from ||
      copy.destinationKind != MemoryKind::Device ||
      copy.sourceKind != MemoryKind::Device)
    return submit(copy, /*view=*/nullptr, target, work);
  if (target.capture)
    requireRunning(target, "a copy between devices");
  submitAcross(copy, devices.get(*to), devices.get(*from), target, work);
}

void Transfers::copy(void *destination, const void *source, size_t bytes,
                     void *stream) {
  if (bytes == 0)
    return;
  HostRegistry::Hold hold = hostRegistry.hold();
  bool partlyPageable = false;
  for (size_t done = 0; done < bytes;) {
    Address to = addressOf(destination) + done;
    Address from = addressOf(source) + done;
    Piece written = firstPiece(hold, "the destination", to, bytes - done);
    Piece read = firstPiece(hold, "the source", from, bytes - done);
    Target target = streams.resolve(stream, read.device, written.device);
    backend::Copy copy{to, from, std::min(written.bytes, read.bytes),
                       written.kind, read.kind};
    if (target.capture && (read.kind == MemoryKind::Pageable ||
                           written.kind == MemoryKind::Pageable ||
                           (isOnHost(read.kind) && isOnHost(written.kind))))
      requireRunning(target,
                     "a copy from or to pageable memory, or from host to "
                     "host; use mgpuMemAllocHost or register the memory");
    Work work{.hostVisible = written.hostVisible || read.hostVisible,
              .upload =
                  read.kind == MemoryKind::Pageable && !isOnHost(written.kind)};
    naming([&] { submit(copy, written.device, read.device, target, work); },
           [&] {
             return concat("cannot copy ", formatBytes(bytes), " from ", source,
                           " to ", destination);
           });
    partlyPageable |=
        copy.bytes != bytes && (read.kind == MemoryKind::Pageable ||
                                written.kind == MemoryKind::Pageable);
    done += copy.bytes;
    // To its owner such a buffer is pageable, all of it.
    if (partlyPageable && done == bytes)
      scheduler.synchronize(target);
  }
}

void Transfers::submit(const backend::Fill &fill, const Target &target,
                       const Work &work) {
  scheduler.submit(
      target, work.named(backend::fillName, fill.count * fill.elementBytes),
      [&] { target.device.memory().fill(fill, target.handle); });
}

/// Ranges that were registered with an overlap lie in several pins.
MGPU_ASIDE void Transfers::fillEachPin(const HostRegistry::Hold &hold,
                                       const backend::Fill &fill,
                                       const Target &target) {
  const size_t width = fill.elementBytes, bytes = fill.count * width;
  for (size_t done = 0; done < bytes;) {
    Address at = fill.destination + done;
    Piece piece = firstPiece(hold, "the destination", at, bytes - done);
    if (piece.kind == MemoryKind::Pageable)
      requireRunning(target, "a fill of pageable memory");
    backend::Fill part{at, fill.value, width, piece.bytes / width};
    // An element that an edge cuts goes a byte at a time.
    if (done % width != 0 || part.count == 0)
      part = {at, uint8_t(fill.value >> done % width * 8), 1, 1};
    submit(part, target, {.hostVisible = true});
    done += part.count * part.elementBytes;
  }
}

void Transfers::fill(const backend::Fill &fill, void *stream) {
  if (fill.count == 0)
    return;
  size_t bytes = 0;
  if (__builtin_mul_overflow(fill.count, fill.elementBytes, &bytes))
    refuse(fill.count, " elements do not fit in the address space");
  if (fill.destination % fill.elementBytes != 0)
    refuse("the destination ", formatAddress(fill.destination),
           " is not aligned to its elements of ", fill.elementBytes, " bytes");
  HostRegistry::Hold hold = hostRegistry.hold();
  Piece piece = firstPiece(hold, "the destination", fill.destination, bytes);
  Target target = streams.resolve(stream, piece.device, piece.device);

  // The driver fills neither pageable memory nor across the edge of a pin.
  if (piece.kind == MemoryKind::Pageable || piece.bytes != bytes) {
    if (target.capture)
      return fillEachPin(hold, fill, target);
    scheduler.synchronize(target);
    for (size_t at = 0; at < bytes; at += fill.elementBytes)
      std::memcpy(pointerTo(fill.destination + at), &fill.value,
                  fill.elementBytes);
    return;
  }
  naming([&] { submit(fill, target, {.hostVisible = piece.hostVisible}); },
         [&] {
           return concat("cannot fill ", formatBytes(bytes), " at ",
                         formatAddress(fill.destination));
         });
}

} // namespace mgpu
