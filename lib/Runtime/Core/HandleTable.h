// Opaque handles that can be checked without a lock. A handle is never issued
// twice, so a stale one, or a pointer from elsewhere, finds nothing.

#ifndef MGPU_RUNTIME_CORE_HANDLETABLE_H
#define MGPU_RUNTIME_CORE_HANDLETABLE_H

#include "Support/Address.h"
#include "Support/Error.h"
#include "Support/Mutex.h"

#include <array>
#include <atomic>
#include <memory>
#include <vector>

namespace mgpu {

/// Thread safe. It does not own its objects.
template <typename Object>
class HandleTable {
public:
  /// `tag` is odd and under 8, and tells the handles of two tables apart.
  HandleTable(Address tag, const char *contents)
      : tag(tag), contents(contents) {}

  Object *find(const void *handle) const {
    const Slot *slot = slotOf(handle);
    return slot && slot->handle == handle ? slot->object.load() : nullptr;
  }

  void *add(Object *object) {
    Lock lock(mutex);
    if (unused.empty())
      addChunk();
    void *handle = pointerTo((++issued * capacity + unused.back()) * 8 + tag);
    unused.pop_back();
    slotOf(handle)->object = object;
    slotOf(handle)->handle = handle;
    return handle;
  }

  void remove(const void *handle) {
    Lock lock(mutex);
    slotOf(handle)->handle = nullptr;
    slotOf(handle)->object = nullptr;
    unused.push_back(indexOf(handle));
  }

private:
  struct Slot {
    std::atomic<const void *> handle = nullptr;
    std::atomic<Object *> object = nullptr;
  };

  static constexpr size_t chunkSize = 1024;
  static constexpr size_t capacity = chunkSize * 1024;

  static size_t indexOf(const void *handle) {
    return addressOf(handle) / 8 % capacity;
  }

  Slot *slotOf(const void *handle) const {
    Slot *chunk = chunks[indexOf(handle) / chunkSize];
    return chunk ? chunk + indexOf(handle) % chunkSize : nullptr;
  }

  void addChunk() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex) {
    size_t first = owned.size() * chunkSize;
    if (first == capacity)
      fail(Failure::Unavailable, "more than ", capacity, " ", contents,
           " exist at once; release some");
    chunks[first / chunkSize] =
        owned.emplace_back(std::make_unique<Slot[]>(chunkSize)).get();
    for (size_t index = first + chunkSize; index-- > first;)
      unused.push_back(index);
  }

  const Address tag;
  const char *const contents;
  std::array<std::atomic<Slot *>, capacity / chunkSize> chunks{};

  Mutex mutex;
  std::vector<std::unique_ptr<Slot[]>> owned ABSL_GUARDED_BY(mutex);
  std::vector<size_t> unused ABSL_GUARDED_BY(mutex);
  size_t issued ABSL_GUARDED_BY(mutex) = 0;
};

} // namespace mgpu

#endif
