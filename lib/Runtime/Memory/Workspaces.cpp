#include "Runtime/Memory/Workspaces.h"

#include <algorithm>

namespace mgpu {

std::shared_ptr<const Address> Workspaces::take(Stream &stream) {
  const std::thread::id thread = std::this_thread::get_id();
  Lock lock(mutex);
  Entry *idle = nullptr;
  size_t count = 0;
  for (Entry &entry : entries) {
    if (entry.stream == &stream && entry.thread == thread)
      return entry.address;
    if (&entry.stream->device != &stream.device)
      continue;
    ++count;
    if (!idle && entry.isIdle())
      idle = &entry;
  }
  if (idle)
    return (*idle = {idle->address, &stream, thread}).address;
  if (count >= countLimit)
    return nullptr;
  lock.unlock();
  auto address = std::make_shared<const Address>(
      stream.device.memory().allocate(bytes, backend::MemoryKind::Device));
  lock.lock();
  entries.push_back({address, &stream, thread});
  return address;
}

void Workspaces::trim() {
  std::vector<Entry> leaving;
  Lock lock(mutex);
  entries.remove_if([&](const Entry &entry) {
    return entry.isIdle() && (leaving.push_back(entry), true);
  });
  lock.unlock();
  for (const Entry &entry : leaving)
    entry.stream->device.memory().free(*entry.address,
                                       backend::MemoryKind::Device);
}

} // namespace mgpu
