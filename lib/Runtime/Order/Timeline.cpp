#include "Runtime/Order/Timeline.h"

namespace mgpu {

void RecentKernels::note(const void *function, Position position) {
  constexpr auto relaxed = std::memory_order_relaxed;
  Entry *oldest = entries.data();
  for (Entry &entry : entries) {
    if (entry.function.load(relaxed) == function)
      return entry.position.store(position, relaxed);
    if (entry.position.load(relaxed) < oldest->position.load(relaxed))
      oldest = &entry;
  }
  forgotten.store(oldest->position.load(relaxed), relaxed);
  oldest->function.store(function, relaxed);
  oldest->position.store(position, relaxed);
}

void RecentKernels::collectAfter(Position position,
                                 std::vector<const void *> &functions) const {
  for (const Entry &entry : entries)
    if (entry.position > position)
      functions.push_back(entry.function);
  if (forgotten > position)
    functions.push_back(nullptr);
}

} // namespace mgpu
