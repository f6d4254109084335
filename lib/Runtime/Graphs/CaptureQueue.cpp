#include "Runtime/Graphs/CaptureQueue.h"

#include "Support/Undo.h"

namespace mgpu {

using backend::MemoryKind;

CaptureQueue::CaptureQueue(Queue &outer, const Context &context, Graph &graph,
                           Stream &origin, bool mayBranch)
    : ForwardingQueue(outer), context(context), graph(graph),
      mayBranch(mayBranch), branches{{&origin}} {
  watch.noteMadeInside(origin.handle);
}

CaptureQueue::~CaptureQueue() {
  for (backend::Event event : events)
    cleanUp([&] { graph.device.queues().destroy(event); });
  for (const Branch &branch : branches)
    if (mayBranch && branch.holders == 0)
      context.streams.pool.release(*branch.stream);
}

CaptureQueue::Branch *CaptureQueue::find(const void *handle) {
  auto found = std::ranges::find(branches, handle,
                                 [](const Branch &branch) -> const void * {
                                   return branch.stream->handle;
                                 });
  return found == branches.end() ? nullptr : &*found;
}

void CaptureQueue::requireDevice(const Device &device) const {
  if (&device != &graph.device)
    refuse("the graph that is being captured is for ", describe(graph.device),
           ", and cannot hold work for ", describe(device));
}

void CaptureQueue::requireRunning(const char *what) {
  refuse("a graph is being captured, which cannot hold ", what);
}

Stream &CaptureQueue::resolve(void *handle, Device *home) {
  if (Branch *branch = find(handle))
    return *branch->stream;
  watch.refuseWorkersHandle(handle);
  Stream &outsider = outer.resolve(handle, home);
  requireDevice(outsider.device);
  // Inside another's capture, null stands for the pushed stream.
  if (handle || mayBranch)
    outsiders.insert(&outsider);
  return *branches[0].stream;
}

Stream &CaptureQueue::createStream(int) {
  requireDevice(context.streams.devices.current());
  // Work that was waited for comes before the new stream's anyway, so a run of
  // synchronous launches becomes one chain.
  auto cost = [](const Branch &branch) {
    return std::pair(branch.holders, branch.count - branch.awaited.count);
  };
  Branch *best = &*std::ranges::min_element(branches, {}, cost);
  if (cost(*best) != std::pair<size_t, uint64_t>() && mayBranch &&
      branches.size() < branchLimit) {
    Stream &stream = context.streams.pool.acquire(graph.device);
    Undo giveBack([&] { context.streams.pool.release(stream); });
    stream.queues().wait(stream.handle,
                         start ? start : mark(branches[0]).event);
    best = &branches.emplace_back(Branch{&stream, {.branch = branches.size()}});
    watch.noteMadeInside(stream.handle);
  }
  ++best->holders;
  return *best->stream;
}

void CaptureQueue::destroy(Stream &stream) {
  Branch *branch = find(stream.handle);
  if (!branch)
    outer.destroy(stream);
  else if (branch->holders != 0 && stream.pushCount == 0)
    --branch->holders;
}

CaptureQueue::Point CaptureQueue::mark(Branch &branch) {
  if (!branch.latest.event || branch.latest.count != branch.count) {
    backend::Event event =
        events.emplace_back(graph.device.queues().createEvent());
    graph.device.queues().record(event, branch.stream->handle);
    branch.latest = {branch.latest.branch, branch.count, event};
  }
  return branch.latest;
}

void CaptureQueue::follow(Branch &branch, const Point &point) {
  uint64_t &behind = branch.behind[point.branch];
  if (point.branch == branch.latest.branch || point.count <= behind)
    return;
  graph.device.queues().wait(branch.stream->handle, point.event);
  behind = point.count;
  ++branch.count;
}

/// All later work, on any branch, will follow the point.
void CaptureQueue::await(const Point &point) {
  Point &awaited = branches[point.branch].awaited;
  if (point.count > awaited.count)
    awaited = point;
}

/// Work from before the capture is no part of it, so it is waited for now.
CaptureQueue::Point CaptureQueue::pointOf(Stream &stream) {
  if (&stream == branches[0].stream)
    for (Stream *outsider : std::exchange(outsiders, {}))
      if (!outsider->timeline.isFinished())
        outsider->isOwn ? outer.synchronize(*outsider)
                        : outer.finish(bitOf(graph.device));
  return mark(*find(stream.handle));
}

/// The same for an event, which then has no point.
std::optional<CaptureQueue::Point> CaptureQueue::pointOf(const Event &event) {
  if (auto found = recorded.find(event.handle); found != recorded.end())
    return found->second;
  watch.refuseWorkersHandle(event.handle);
  if (!event.isOwn)
    refuse("a graph is being captured, which cannot wait for ", event.handle,
           ", a handle that mgpu did not make");
  outer.synchronize(event);
  return std::nullopt;
}

void CaptureQueue::keep(const Operation &operation) {
  operation.forEachAddress([&](Address address) { noteUse(address); });
  graph.isObservable |=
      context.visibility && context.visibility->isObservable(operation);
  if (const auto *call = operation.as<Operation::Call>(); call && call->owner)
    graph.owners.insert(call->owner);
  const auto *launch = operation.as<Operation::Launch>();
  if (launch && std::ranges::count(graph.functions, launch->function) == 0) {
    graph.modules.push_back(context.modules.retain(launch->function));
    graph.functions.push_back(launch->function);
  }
}

void CaptureQueue::submit(Stream &stream, const Operation &operation) {
  Branch &branch = *find(stream.handle);
  if (operation.as<Operation::Prefetch>())
    return;
  if (const auto *wait = operation.as<Operation::WaitForStream>())
    return follow(branch, pointOf(wait->stream));
  if (const auto *wait = operation.as<Operation::WaitForEvent>()) {
    if (std::optional<Point> point = pointOf(wait->event))
      follow(branch, *point);
    return;
  }
  if (const auto *record = operation.as<Operation::Record>()) {
    if (record->event.isTimed)
      stream.requireRunning("a timed event");
    recorded[record->event.handle] = pointOf(stream);
    return watch.noteMadeInside(record->event.handle);
  }
  if (const auto *copy = operation.as<Operation::Copy>();
      copy && (copy->sourceKind == MemoryKind::Pageable ||
               copy->destinationKind == MemoryKind::Pageable ||
               (isOnHost(copy->sourceKind) && isOnHost(copy->destinationKind))))
    stream.requireRunning("a copy from or to pageable memory, or from host to "
                          "host; use mgpuMemAllocHost or register the memory");

  keep(operation);
  if (mayBranch && !start)
    start = mark(branches[0]).event;
  for (const Branch &other : branches)
    follow(branch, other.awaited);
  ++branch.count;
  operation.issue(stream);
}

Fence CaptureQueue::fence(Stream &) {
  refuse("the stream is capturing a graph, whose work has no end to wait for");
}

void CaptureQueue::finish(Stream &stream) {
  stream.requireRunning("a call whose result the host needs");
}

void CaptureQueue::synchronize(Stream &stream) { await(pointOf(stream)); }

void CaptureQueue::synchronize(const Event &event) {
  if (std::optional<Point> point = pointOf(event))
    await(*point);
}

bool CaptureQueue::synchronize(DeviceSet) {
  barrier({bitOf(graph.device)});
  return false;
}

Fences CaptureQueue::barrier(const Barrier &barrier) {
  if (!hasAwaitedDevice && !context.streams.table.unfinished().empty())
    outer.barrier({bitOf(graph.device)});
  hasAwaitedDevice = true;
  for (Branch &branch : branches)
    branch.awaited = mark(branch);
  if (barrier.block == 0)
    return {};
  noteUse(barrier.block);
  // In every replay its next use is behind this barrier.
  if (auto block = context.allocator.find(barrier.block);
      block && !barrier.isForHost &&
      watch.isMadeInside(pointerTo(barrier.block)))
    spareBlocks.emplace(block->allocation.size(), barrier.block);
  return {};
}

Address CaptureQueue::takeSpareBlock(const Device &, size_t bytes) {
  auto spare = spareBlocks.extract(bytes);
  return spare && context.allocator.revive(spare.mapped()) ? spare.mapped() : 0;
}

void CaptureQueue::noteNewBlock(Address block) {
  noteUse(block);
  watch.noteMadeInside(pointerTo(block));
}

void CaptureQueue::join() {
  // The driver wants to see each joined, even one that has had no work.
  for (size_t i = 1; i < branches.size(); ++i)
    graph.device.queues().wait(branches[0].stream->handle,
                               mark(branches[i]).event);
}

} // namespace mgpu
