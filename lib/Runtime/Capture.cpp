#include "Runtime/Capture.h"

#include <algorithm>

namespace mgpu {

Capture::Capture(Device &device, backend::Stream origin, Holdings &holdings,
                 std::function<backend::Stream()> newBranch)
    : device(device), holdings(holdings), newBranch(std::move(newBranch)),
      branches{{origin}} {}

Capture::~Capture() {
  for (backend::Event event : events)
    insist([&] { device.queues().destroy(event); });
}

Capture::Branch *Capture::find(const void *handle) {
  auto found = std::ranges::find(branches, handle, &Branch::handle);
  return found == branches.end() ? nullptr : &*found;
}

backend::Stream Capture::createStream() {
  // Work that was waited for comes before the new stream's anyway, so a run of
  // synchronous launches becomes one chain.
  auto cost = [](const Branch &branch) {
    return std::pair(branch.holders, branch.queued - branch.awaited.ticket);
  };
  Branch *best = &*std::ranges::min_element(branches, {}, cost);
  if (cost(*best) != std::pair<size_t, Ticket>() && newBranch &&
      branches.size() < branchLimit) {
    backend::Stream handle = newBranch();
    device.queues().wait(handle, start ? start : mark(branches[0]).event);
    best = &branches.emplace_back(Branch{handle, {.branch = branches.size()}});
  }
  ++best->holders;
  return best->handle;
}

void Capture::destroy(const void *handle) {
  if (Branch *branch = find(handle); branch && branch->holders != 0)
    --branch->holders;
}

Capture::Point Capture::mark(Branch &branch) {
  if (!branch.latest.event || branch.latest.ticket != branch.queued) {
    backend::Event event = events.emplace_back(device.queues().createEvent());
    device.queues().record(event, branch.handle);
    branch.latest = {branch.latest.branch, branch.queued, event};
  }
  return branch.latest;
}

void Capture::follow(Branch &branch, const Point &point) {
  Ticket &behind = branch.behind[point.branch];
  if (point.branch == branch.latest.branch || point.ticket <= behind)
    return;
  device.queues().wait(branch.handle, point.event);
  behind = point.ticket;
  ++branch.queued;
}

void Capture::catchUp(Branch &branch) {
  if (newBranch && !start)
    start = mark(branches[0]).event;
  for (const Branch &other : branches)
    follow(branch, other.awaited);
}

MGPU_ASIDE void Capture::add(backend::Stream stream, const Work &work) {
  if (work.kernel && !holdings.modules.contains(work.kernel))
    holdings.modules.emplace(work.kernel, holdings.holdModule(work.kernel));
  holdings.work.hostVisible |= work.hostVisible;
  holdings.work.inDoubt |= work.inDoubt;
  Branch &branch = *find(stream);
  catchUp(branch);
  ++branch.queued;
}

void Capture::record(const void *event, backend::Stream stream) {
  recorded[event] = mark(*find(stream));
}

std::optional<Capture::Point> Capture::pointOf(const void *handle) {
  if (Branch *branch = find(handle))
    return mark(*branch);
  auto found = recorded.find(handle);
  return found == recorded.end() ? std::nullopt : std::optional(found->second);
}

bool Capture::wait(backend::Stream stream, const void *handle) {
  std::optional<Point> point = pointOf(handle);
  if (point)
    follow(*find(stream), *point);
  return point.has_value();
}

MGPU_ASIDE bool Capture::synchronize(const void *handle) {
  std::optional<Point> point = pointOf(handle);
  if (point && point->ticket > branches[point->branch].awaited.ticket)
    branches[point->branch].awaited = *point;
  return point.has_value();
}

MGPU_ASIDE void Capture::barrier() {
  for (Branch &branch : branches)
    branch.awaited = mark(branch);
}

void Capture::join() {
  // The driver wants to see each joined, even one that has had no work.
  for (size_t i = 1; i < branches.size(); ++i)
    device.queues().wait(branches[0].handle, mark(branches[i]).event);
}

} // namespace mgpu
