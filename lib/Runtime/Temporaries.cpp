#include "Runtime/Temporaries.h"

namespace mgpu {

/// Past this on one stream, the host waits rather than running further ahead.
static constexpr size_t restingLimit = 64 * mebibyte;

Address Temporaries::take(const Target &target, size_t bytes) {
  for (Stream stream : streamsWithBlocks())
    reclaim(stream, stream == Stream(&target.device, target.handle)
                        ? restingLimit
                        : SIZE_MAX);
  try {
    return allocator.allocate(bytes, target);
  } catch (const Error &error) {
    // The whole call cannot always be tried again: part of it may be done.
    if (error.failure != Failure::OutOfMemory)
      throw;
    trim();
    allocator.trim();
    return allocator.allocate(bytes, target);
  }
}

void Temporaries::giveBack(const Target &target, Address address,
                           size_t bytes) noexcept {
  backend::Event event = nullptr;
  if (attempt([&] {
        event = events.acquire(target.device);
        target.device.queues().record(event, target.handle);
      })) {
    std::lock_guard lock(mutex);
    Line &line = lines[{&target.device, target.handle}];
    line.blocks.push_back({address, bytes, event});
    line.bytes += bytes;
    return;
  }
  attempt([&] {
    events.release(event);
    waitFor(target.device, target.handle);
    allocator.release(address);
  });
}

std::vector<Temporaries::Stream> Temporaries::streamsWithBlocks() {
  std::lock_guard lock(mutex);
  std::erase_if(lines, [](auto &entry) { return entry.second.blocks.empty(); });
  std::vector<Stream> streams;
  streams.reserve(lines.size());
  for (const auto &[stream, line] : lines)
    streams.push_back(stream);
  return streams;
}

void Temporaries::trim() {
  for (Stream stream : streamsWithBlocks())
    reclaim(stream, /*limit=*/0);
}

/// Frees its oldest blocks, for as long as they are done or over the limit.
void Temporaries::reclaim(Stream stream, size_t limit) {
  backend::Queues &queues = stream.first->queues();
  for (;;) {
    std::unique_lock lock(mutex);
    Line &line = lines[stream];
    if (line.blocks.empty())
      return;
    Resting oldest = line.blocks.front();
    bool isDone = queues.isDone(oldest.event);
    if (!isDone && line.bytes <= limit)
      return;
    line.blocks.pop_front();
    line.bytes -= oldest.bytes;
    lock.unlock();
    try {
      if (!isDone)
        waitFor(*stream.first, oldest.event);
    } catch (const Error &) {
      lock.lock();
      lines[stream].blocks.push_front(oldest);
      lines[stream].bytes += oldest.bytes;
      throw;
    }
    events.release(oldest.event);
    allocator.release(oldest.address);
  }
}

} // namespace mgpu
