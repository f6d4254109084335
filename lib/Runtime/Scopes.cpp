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

MGPU_ASIDE Capture *Scopes::innermostCapture() {
  return threadScope ? threadScope->target.capture : nullptr;
}

void Scopes::noteDevices() {
  uint64_t bits = 0;
  for (const Scope &scope : open)
    if (std::ranges::find(open, &scope, &Scope::outer) == open.end())
      bits |= uint64_t{1} << scope.target.device.info.ordinal;
  devices.scopedDevices = bits;
}

void Scopes::push(Scope::Kind kind, const Target &target) {
  std::lock_guard lock(mutex);
  threadScope = &open.emplace_back(
      Scope{kind, target, Devices::exchangeCurrent(target.device.info.ordinal),
            threadScope});
  ++openCount;
  captureCount += kind != Scope::Pushed;
  noteDevices();
}

Scope Scopes::pop(bool isOwnCapture) {
  if (!threadScope || (isOwnCapture && !threadScope->target.capture))
    refuse(isOwnCapture ? "this thread has begun no capture"
                        : "this thread has pushed no stream");
  if ((threadScope->kind == Scope::OwnCapture) != isOwnCapture)
    refuse(isOwnCapture ? "mgpuStreamPop" : "mgpuGraphEnd", " must come first");
  std::lock_guard lock(mutex);
  auto position =
      std::ranges::find(open, threadScope, [](Scope &scope) { return &scope; });
  Scope ended = std::move(*position);
  open.erase(position);
  --openCount;
  captureCount -= ended.kind != Scope::Pushed;
  threadScope = ended.outer;
  Devices::exchangeCurrent(ended.outerDevice);
  noteDevices();
  return ended;
}

void Scopes::spoilCapture(const std::string &problem) {
  if (!capture())
    return;
  std::lock_guard lock(mutex);
  for (Scope *scope = threadScope; scope; scope = scope->outer)
    if (scope->kind != Scope::Pushed && scope->problem.empty())
      scope->problem = problem;
}

void Scopes::requireOutsideCaptures() {
  if (!anyCapture() || !isAsyncWorker())
    return;
  const char *problem = "a graph is being captured, which cannot hold the work "
                        "that async.execute queues from other threads";
  std::lock_guard lock(mutex);
  for (Scope &scope : open)
    if (scope.kind != Scope::Pushed && scope.problem.empty())
      scope.problem = problem;
  refuse(problem);
}

void Scopes::addHelper(Lane &lane,
                       const std::function<void(const Target &)> &start) {
  // A worker cannot tell whose code it runs.
  bool worksForAll = !threadScope && isAsyncWorker();
  std::lock_guard lock(mutex);
  for (Scope &scope : open) {
    if (scope.target.capture || (!worksForAll && &scope != threadScope))
      continue;
    start(scope.target);
    scope.helpers.insert(&lane);
  }
}

} // namespace mgpu
