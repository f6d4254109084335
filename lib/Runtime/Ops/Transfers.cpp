#include "Runtime/Ops/Transfers.h"

#include "Runtime/Ops/MemRefs/Launch.h"

#include <cstring>

namespace mgpu {

using backend::MemoryKind;

Transfers::Piece Transfers::firstPiece(const char *side, Address begin,
                                       size_t bytes) {
  requireNonNull(pointerTo(begin), side);
  auto deviceOf = [](const backend::PointerInfo &info) {
    return isOnHost(info.kind) ? std::nullopt : std::optional(info.device);
  };
  auto classify = [&]() -> Piece {
    if (auto block = resources.allocator.locate(begin, bytes))
      return {block->kind, bytes, deviceOf(*block), block->allocation};
    if (bytes > INTPTR_MAX)
      refuse(bytes, " bytes do not fit in the address space");
    Pins::Run run = resources.pins.firstRun(begin, bytes);
    if (run.isPinned)
      return {
          .kind = MemoryKind::Pinned, .bytes = run.bytes, .isRegistered = true};
    backend::PointerInfo info = devices.platform().describe(begin);
    if (info.kind == MemoryKind::Pageable &&
        resources.allocator.wasGivenBack(begin) && !isReadable(begin))
      refuse(formatAddress(begin), " is in no block: it was freed");
    if (info.isVariable && bytes > info.allocation.end - begin)
      refuse(bytes, " bytes run past the end of the variable of ",
             info.allocation.size(), " bytes at ",
             formatAddress(info.allocation.begin));
    if (info.kind == MemoryKind::Pinned && resources.pins.wasEverUsed() &&
        begin < info.allocation.end)
      run.bytes = std::min(run.bytes, info.allocation.end - begin);
    return {info.kind, isOnHost(info.kind) ? run.bytes : bytes, deviceOf(info),
            info.allocation};
  };
  return withContext(classify,
                     [&] { return concat(side, " is out of bounds"); });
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

bool Transfers::wouldCapturePin(const Stream &stream, Address to,
                                Address from) {
  auto isPinned = [&](Address address) {
    return resources.pins.firstRun(address, /*bytes=*/1).isPinned;
  };
  return (isPinned(to) || isPinned(from)) &&
         stream.device.memory().capturesPins() && stream.isCapturing();
}

Address Transfers::deviceShift(Range span) {
  Pins::Use pins = resources.pins.use();
  const int ordinal = devices.select(MGPU_THREAD_DEVICE).front();
  std::optional<Address> shift;
  for (Address at = span.begin; at < span.end;) {
    Piece piece = firstPiece("the memref", at, span.end - at);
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

static void copyPacked(const backend::Copy &copy, const HostView &view,
                       Stream &stream) {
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
    stream.device.memory().copy(chunk, stream.handle);
    if (!isUpload)
      view.unpack(packed.get(), at, chunk.bytes);
  }
}

void Transfers::submit(const backend::Copy &copy, const HostView *view,
                       const Target &target, Range uploaded) {
  const bool isStaged = Staging::suits(copy, target.device());
  auto issue = [&] {
    if (isStaged && resources.staging.tryCopy(copy, view, target.stream))
      return;
    // A download returns only once the stream has come this far. While the
    // driver waits inside one, it keeps other threads from registering.
    std::optional<trace::Waiting> waiting;
    if (copy.destinationKind == MemoryKind::Pageable &&
        !target.stream.isCapturing()) {
      waiting.emplace();
      target.stream.queues().synchronize(target.stream.handle);
    }
    if (view)
      return copyPacked(copy, *view, target.stream);
    try {
      target.device().memory().copy(copy, target.stream.handle);
    } catch (const Error &error) {
      // The driver refuses a range of which another thread has just registered
      // a part.
      if (error.failure != Failure::Driver || !resources.pins.wasEverUsed())
        throw;
      bool isUpload = copy.sourceKind == MemoryKind::Pageable;
      copyPacked(copy, {isUpload ? copy.source : copy.destination, copy.bytes},
                 target.stream);
    }
  };
  Operation::Copy command{copy, /*issue=*/{}, /*isOfView=*/view != nullptr};
  if (copy.sourceKind == MemoryKind::Pageable ||
      copy.destinationKind == MemoryKind::Pageable)
    command.issue.emplace(issue);
  resources.submit(
      target, {.command = command,
               .name = backend::copyName(copy.sourceKind, copy.destinationKind),
               .uploaded = uploaded});
}

/// Peers are enabled only once they are needed, since that slows down their
/// allocations. If it fails, the copy goes through the host.
void Transfers::submitAcross(const backend::Copy &copy, Device &to,
                             Device &from, const Target &target) {
  target.stream.requireRunning("a copy between devices");
  for (auto [own, peer] : {std::pair(&to, &from), {&from, &to}})
    if ((peersTried.of(*own).fetch_or(bitOf(*peer)) & bitOf(*peer)) == 0)
      attempt([&, own = own, peer = peer] {
        if (devices.platform().canAccessPeer(own->info.ordinal,
                                             peer->info.ordinal))
          own->memory().enablePeer(peer->memory());
      });
  // Each device has a null stream, but the caller named only one.
  std::vector<Stream *> others;
  for (Device *other : {&to, &from})
    if (!target.stream.handle && other != &target.device())
      others.push_back(&resources.direct.resolve(/*handle=*/nullptr, other));

  for (Stream *other : others)
    resources.submit(target, {Operation::WaitForStream{*other}});
  auto issue = [&] {
    target.device().memory().copyAcross(copy, to.memory(), from.memory(),
                                        target.stream.handle);
  };
  resources.submit(target,
                   {Operation::Copy{copy, issue}, backend::peerCopyName});
  for (Stream *other : others)
    resources.submit({target.queue, *other},
                     {Operation::WaitForStream{target.stream}});
}

/// For a graph, which must outlive the pin: a repeated registration replaces
/// it. A kernel checks nothing, so this does what the driver would.
void Transfers::submitAsKernel(const backend::Copy &copy,
                               const Target &target) {
  if (isOnHost(copy.destinationKind) && isOnHost(copy.sourceKind))
    target.stream.requireRunning("a copy from host to host");
  if (resources.pins.firstRun(copy.destination, copy.bytes).isReadOnly)
    refuse("the destination is registered as read-only");
  const int ordinal = target.device().info.ordinal;
  auto reach = [&](Address address, MemoryKind kind) {
    if (isOnHost(kind))
      return devices.platform().deviceAddress(address, ordinal);
    backend::PointerInfo info = devices.platform().describe(address);
    if (kind == MemoryKind::Device && info.device != ordinal)
      target.stream.requireRunning(
          "a copy between registered memory and another device");
    if (!continuesTo(address + copy.bytes, info.allocation, kind, info.device))
      refuse("it runs past the end of the allocation at ",
             formatAddress(info.allocation.begin));
    return address;
  };
  // The kernel may have to be loaded.
  backend::RelaxedRules relaxed(target.device().graphs());
  memrefs::launch(resources, target, {},
                  {{reach(copy.destination, copy.destinationKind),
                    reach(copy.source, copy.sourceKind)},
                   {{int64_t(copy.bytes), {1, 1, 0}}}});
}

void Transfers::submit(const backend::Copy &copy, std::optional<int> to,
                       std::optional<int> from, const Target &target,
                       Range uploaded) {
  for (std::optional<int> owner : {to, from})
    if (owner && owner != target.device().info.ordinal)
      resources.allocator.notePeer(devices.get(*owner), target.device());
  if (wouldCapturePin(target.stream, copy.destination, copy.source))
    return submitAsKernel(copy, target);
  if (!to || !from || to == from ||
      copy.destinationKind != MemoryKind::Device ||
      copy.sourceKind != MemoryKind::Device)
    return submit(copy, /*view=*/nullptr, target, uploaded);
  submitAcross(copy, devices.get(*to), devices.get(*from), target);
}

void Transfers::copy(void *destination, const void *source, size_t bytes,
                     void *stream) {
  bool isPartlyPageable = false;
  for (size_t done = 0; done < bytes;) {
    Address to = addressOf(destination) + done;
    Address from = addressOf(source) + done;
    Pins::Use pins = resources.pins.use();
    Piece written = firstPiece("the destination", to, bytes - done);
    Piece read = firstPiece("the source", from, bytes - done);
    // A pageable copy may wait for a long time.
    if (!written.isRegistered && !read.isRegistered)
      pins = {};
    Target target = resources.target(stream, read.device, written.device);
    backend::Copy copy{to, from, std::min(written.bytes, read.bytes),
                       written.kind, read.kind};
    bool isUpload =
        read.kind == MemoryKind::Pageable && !isOnHost(written.kind);
    withContext(
        [&] {
          submit(copy, written.device, read.device, target,
                 isUpload ? Range{to, to + copy.bytes} : Range{});
        },
        [&] {
          return concat("cannot copy ", formatBytes(bytes), " from ", source,
                        " to ", destination);
        });
    isPartlyPageable |=
        copy.bytes != bytes && (read.kind == MemoryKind::Pageable ||
                                written.kind == MemoryKind::Pageable);
    done += copy.bytes;
    pins = {};
    // To its owner such a buffer is pageable, all of it.
    if (isPartlyPageable && done == bytes)
      target.finish();
  }
}

void Transfers::submit(backend::Fill fill, const Target &target) {
  if (resources.pins.firstRun(fill.destination, /*bytes=*/1).isPinned)
    fill.destination = devices.platform().deviceAddress(
        fill.destination, target.device().info.ordinal);
  resources.submit(target, {fill, backend::fillName});
}

/// Ranges that were registered with an overlap lie in several pins.
void Transfers::fillEachPin(const backend::Fill &fill, const Target &target) {
  const size_t width = fill.elementBytes, bytes = fill.count * width;
  for (size_t done = 0; done < bytes;) {
    Address at = fill.destination + done;
    Piece piece = firstPiece("the destination", at, bytes - done);
    if (piece.kind == MemoryKind::Pageable)
      target.stream.requireRunning("a fill of pageable memory");
    backend::Fill part{at, fill.value, width, piece.bytes / width};
    // An element that an edge cuts goes a byte at a time.
    if (done % width != 0 || part.count == 0)
      part = {at, uint8_t(fill.value >> done % width * 8), 1, 1};
    submit(part, target);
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
  Pins::Use pins = resources.pins.use();
  Piece piece = firstPiece("the destination", fill.destination, bytes);
  Target target = resources.target(stream, piece.device, piece.device);

  // The driver fills neither pageable memory nor across the edge of a pin.
  if (piece.kind == MemoryKind::Pageable || piece.bytes != bytes) {
    if (target.stream.isCapturing())
      return fillEachPin(fill, target);
    pins = {};
    target.finish();
    for (size_t at = 0; at < bytes; at += fill.elementBytes)
      std::memcpy(pointerTo(fill.destination + at), &fill.value,
                  fill.elementBytes);
    return;
  }
  withContext([&] { submit(fill, target); },
              [&] {
                return concat("cannot fill ", formatBytes(bytes), " at ",
                              formatAddress(fill.destination));
              });
}

} // namespace mgpu
