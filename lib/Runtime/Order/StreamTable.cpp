#include "Runtime/Order/StreamTable.h"

namespace mgpu {

std::atomic<Stream *> &StreamTable::bucketOf(const void *handle) const {
  constexpr uint64_t goldenRatio = 0x9E3779B97F4A7C15;
  return buckets[addressOf(handle) * goldenRatio >> (64 - bucketBits)];
}

Stream *StreamTable::find(const void *handle) const {
  Stream *stream = bucketOf(handle);
  while (stream && stream->handle != handle)
    stream = stream->nextInBucket;
  return stream;
}

/// The handle of a default stream stands for one on each device.
Stream *StreamTable::findForeign(const void *handle,
                                 const Device &device) const {
  Stream *stream = find(handle);
  while (stream && (stream->handle != handle || &stream->device != &device))
    stream = stream->nextInBucket;
  return stream;
}

Stream &StreamTable::add(Device &device, backend::Stream handle, bool isOwn,
                         int priority) {
  Stream &stream = streams.emplace_back(device, handle, isOwn, priority);
  stream.nextInBucket = bucketOf(handle);
  bucketOf(handle) = &stream;
  return stream;
}

Stream &StreamTable::create(Device &device, int priority) {
  backend::Stream handle = device.queues().createStream(std::min(priority, 0));
  Lock lock(mutex);
  return add(device, handle, /*isOwn=*/true, priority);
}

Stream &StreamTable::resolve(void *handle, Device *home) {
  if (Stream *known = find(handle); known && known->isOwn)
    return *known;
  auto foreign = static_cast<backend::Stream>(handle);
  std::optional<int> ordinal =
      withContext([&] { return devices.platform().deviceOf(foreign); },
                  [&] { return concat("cannot use the stream ", handle); });
  Device &device = ordinal ? devices.get(*ordinal)
                   : home  ? *home
                           : devices.current();
  if (Stream *known = findForeign(handle, device)) {
    known->isGone.store(false, std::memory_order_relaxed);
    return *known;
  }
  Lock lock(mutex);
  Stream *known = findForeign(handle, device);
  return known ? *known : add(device, foreign, /*isOwn=*/false, /*priority=*/0);
}

std::vector<Stream *> StreamTable::unfinished() {
  std::vector<Stream *> found;
  Lock lock(mutex);
  for (Stream &stream : streams)
    if (!stream.timeline.isFinished())
      found.push_back(&stream);
  return found;
}

} // namespace mgpu
