#include "Runtime/Graphs.h"

#include "Support/Undo.h"

namespace mgpu {

static backend::Graphs &graphsOf(Device &device) {
  if (!device.graphs())
    fail(Failure::Unavailable, describe(device), " has no graphs");
  return *device.graphs();
}

std::shared_ptr<Graphs::Entry> Graphs::makeEntry(Device &device) {
  collect();
  // A wait inside may be for work from before.
  scheduler.barrier();
  auto entry = std::make_shared<Entry>(device);
  entry->holdings.holdModule = [this](const void *kernel) {
    return modules.loadAgain(kernel);
  };
  entry->outerRules = graphsOf(device).relaxRules();
  return entry;
}

backend::Stream Graphs::borrowStream(Entry &entry) {
  std::lock_guard lock(mutex);
  std::vector<backend::Stream> &spare = spareStreams.of(entry.device);
  if (spare.empty())
    spare.push_back(entry.device.queues().createStream(/*priority=*/0));
  entry.borrowed.push_back(spare.back());
  spare.pop_back();
  return entry.borrowed.back();
}

void Graphs::open(Scope::Kind kind, const std::shared_ptr<Entry> &entry,
                  backend::Stream origin) {
  // The owner of another's stream expects all of our work in its order.
  std::function<backend::Stream()> newBranch;
  if (kind == Scope::OwnCapture)
    newBranch = [this, &own = *entry] { return borrowStream(own); };
  Capture &capture =
      entry->capture.emplace(entry->device, origin, entry->holdings, newBranch);
  scopes.push(kind, {entry->device, origin, &capture});
  std::lock_guard lock(mutex);
  capturing[&capture] = entry;
}

std::shared_ptr<Graphs::Entry> Graphs::takeOpen(const Scope &scope) {
  std::lock_guard lock(mutex);
  return capturing.extract(scope.target.capture).mapped();
}

void Graphs::close(Entry &entry) noexcept {
  entry.capture.reset();
  if (std::optional<int> rules = std::exchange(entry.outerRules, std::nullopt))
    entry.device.graphs()->restoreRules(*rules);
  std::lock_guard lock(mutex);
  for (backend::Stream stream : std::exchange(entry.borrowed, {}))
    spareStreams.of(entry.device).push_back(stream);
}

/// If it fails, the rest is still held.
void Graphs::release(Holdings &holdings) {
  scheduler.barrier();
  for (auto &held = holdings.modules; !held.empty(); held.erase(held.begin()))
    modules.unload(held.begin()->second);
  for (auto &held = holdings.blocks; !held.empty();)
    allocator.letGo(held.extract(held.begin()).value());
}

void Graphs::begin() {
  if (scopes.capture())
    refuse("this thread is capturing already");
  std::shared_ptr<Entry> entry = makeEntry(devices.current());
  Undo closing([&] { close(*entry); });
  backend::Stream origin = borrowStream(*entry);
  std::lock_guard noDeviceWait(scopes.captureStart);
  graphsOf(entry->device).beginCapture(origin);
  open(Scope::OwnCapture, entry, origin);
}

void *Graphs::end() {
  // The driver looks the graph's memory up again.
  HostRegistry::Hold hold = hostRegistry.holdIfInUse();
  std::unique_lock noDeviceWait(scopes.captureStart);
  Scope scope = scopes.pop(/*isOwnCapture=*/true);
  std::shared_ptr<Entry> entry = takeOpen(scope);
  backend::Graphs &graphs = graphsOf(entry->device);
  Undo discard([&] {
    entry->graph.reset();
    close(*entry);
    insist([&] { release(entry->holdings); });
  });
  withoutRetry([&, held = std::move(noDeviceWait)] {
    {
      Undo endAnyway(
          [&] { attempt([&] { graphs.endCapture(scope.target.handle); }); });
      scope.target.capture->join();
      if (!scope.problem.empty())
        refuse("the capture is incomplete, since a call in it failed: ",
               scope.problem);
    }
    entry->graph = graphs.endCapture(scope.target.handle);
  });
  close(*entry);
  std::lock_guard lock(mutex);
  void *handle = pointerTo(++lastHandle * 8 + 5);
  finished[handle] = entry;
  return handle;
}

std::shared_ptr<Graphs::Entry> Graphs::find(const void *handle) {
  std::lock_guard lock(mutex);
  auto found = finished.find(handle);
  if (found == finished.end())
    refuse("the graph ", handle,
           " was destroyed, or did not come from mgpuGraphEnd");
  return found->second;
}

void Graphs::launch(const void *handle, void *stream) {
  requireNonNull(handle, "the graph");
  std::shared_ptr<Entry> entry = find(handle);
  int ordinal = entry->device.info.ordinal;
  Target target = streams.resolve(stream, ordinal, ordinal);
  if (&target.device != &entry->device)
    refuse("the graph is for ", describe(entry->device),
           ", but the stream is of ", describe(target.device));
  if (!target.lane)
    requireRunning(target, "another graph");
  std::lock_guard lock(entry->launchMutex);
  if (!entry->graph)
    refuse("the graph ", handle, " was destroyed");
  auto inspect = [&](const char *when) {
    const std::set<Address> &held = entry->holdings.blocks;
    Checker::report(
        allocator.checker->inspect(std::vector(held.begin(), held.end())),
        concat(", ", when, " the graph"));
  };
  if (allocator.checker)
    inspect("before");
  HostRegistry::Hold hold = hostRegistry.holdIfInUse();
  Work work = entry->holdings.work.named("(graph)");
  work.hostVisible |= hold || allocator.hasVisibleBlocks();
  scheduler.submit(target, work, [&] {
    entry->graph->launch(target.handle);
    if (target.lane)
      for (auto [kernel, module] : entry->holdings.modules)
        target.lane->recentKernels.note(kernel, target.lane->queued + 1);
  });
  if (allocator.checker)
    withoutRetry([&] { inspect("after"); });
}

void Graphs::destroy(const void *handle) {
  if (!handle)
    return;
  std::shared_ptr<Entry> entry = find(handle);
  std::lock_guard launchLock(entry->launchMutex);
  entry->graph.reset();
  release(entry->holdings);
  std::lock_guard lock(mutex);
  finished.erase(handle);
}

void Graphs::push(void *stream) {
  Target target = streams.resolvePushed(stream);
  if (target.lane || target.capture ||
      !target.device.queues().isCapturing(target.handle))
    return scopes.push(Scope::Pushed, target);
  std::shared_ptr<Entry> entry = makeEntry(target.device);
  Undo closing([&] { close(*entry); });
  graphsOf(target.device)
      .tieToCapture(
          target.handle,
          [](void *tied) { static_cast<Entry *>(tied)->isGone = true; },
          entry.get());
  open(Scope::JoinedCapture, entry, target.handle);
}

void Graphs::pop() {
  Scope scope = scopes.pop(/*isOwnCapture=*/false);
  withoutRetry([&] {
    for (auto [device, standIn] : scope.standIns)
      streams.destroy(standIn->handle);
    for (Lane *helper : scope.helpers)
      streams.wait(scope.target, *helper);
    if (scope.kind != Scope::JoinedCapture)
      return;
    std::shared_ptr<Entry> entry = takeOpen(scope);
    auto handOver = [&] {
      close(*entry);
      std::lock_guard lock(mutex);
      foreign.push_back(entry);
    };
    Undo handOverAnyway(handOver);
    // Its owner replays it and knows nothing of barriers, such as the frees of
    // the blocks that it got.
    scheduler.finishBarriers();
    if (!scope.problem.empty())
      refuse("the capture is incomplete, since a call in it failed: ",
             scope.problem);
    handOver();
  });
}

void Graphs::collect() {
  for (;;) {
    std::unique_lock lock(mutex);
    auto gone = std::ranges::find_if(
        foreign, [](auto &entry) { return entry->isGone.load(); });
    if (gone == foreign.end())
      return;
    std::shared_ptr<Entry> entry = *gone;
    foreign.erase(gone);
    lock.unlock();
    insist([&] { release(entry->holdings); });
  }
}

} // namespace mgpu
