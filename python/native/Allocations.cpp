#include "Allocations.h"

#include "mgpu/Memory.h"

#include <cstdlib>
#include <mutex>
#include <unordered_map>
#include <vector>

namespace mgpu::python::allocations {

static std::mutex liveMutex;
/// Never destroyed, since a program's thread may outlive the interpreter.
static auto &live = *new std::unordered_map<void *, Allocation>;

void add(void *memory, Allocation allocation) {
  const std::lock_guard lock(liveMutex);
  live[memory] = allocation;
}

std::optional<Allocation> take(void *memory) {
  const std::lock_guard lock(liveMutex);
  auto found = live.extract(memory);
  return found ? std::optional(found.mapped()) : std::nullopt;
}

void freeAllOf(uint64_t call) {
  std::vector<std::pair<void *, bool>> left;
  std::unique_lock lock(liveMutex);
  std::erase_if(live, [&](const auto &one) {
    if (one.second.call == call)
      left.emplace_back(one.first, one.second.isBlock);
    return one.second.call == call;
  });
  lock.unlock();
  for (auto [memory, isBlock] : left)
    isBlock ? mgpuMemFree(memory, /*stream=*/nullptr) : std::free(memory);
}

} // namespace mgpu::python::allocations
