#include "Runtime/Scopes.h"

#include "Support/Threads.h"

#include <algorithm>

namespace mgpu {

static thread_local Scope *threadScope = nullptr;

MGPU_ASIDE Scope *Scopes::innermost() { return threadScope; }

MGPU_ASIDE bool Scopes::holds(const Lane &lane) {
  std::lock_guard lock(mutex);
  return std::ranges::any_of(
      open, [&](const Scope &scope) { return scope.target.lane == &lane; });
}

void Scopes::push(const Target &target, int outerDevice) {
  std::lock_guard lock(mutex);
  threadScope = &open.emplace_back(Scope{target, outerDevice, threadScope});
  ++openCount;
}

Scope Scopes::pop() {
  if (!threadScope)
    refuse("this thread has pushed no stream");
  std::lock_guard lock(mutex);
  auto position =
      std::ranges::find(open, threadScope, [](Scope &scope) { return &scope; });
  Scope ended = std::move(*position);
  open.erase(position);
  --openCount;
  threadScope = ended.outer;
  return ended;
}

void Scopes::addHelper(Lane &lane,
                       const std::function<void(const Target &)> &start) {
  // A worker cannot tell whose code it runs.
  bool worksForAll = !threadScope && isAsyncWorker();
  std::lock_guard lock(mutex);
  for (Scope &scope : open) {
    if (!worksForAll && &scope != threadScope)
      continue;
    start(scope.target);
    scope.helpers.insert(&lane);
  }
}

} // namespace mgpu
