#include "Runtime/Scheduler.h"

#include "Runtime/Trace/Tracer.h"

#include <algorithm>

namespace mgpu {

/// A fence recorded late also waits for newer work, which costs overlap. After
/// one of those, this many are recorded early in case the pattern repeats.
static constexpr int earlyFencesAfterLateOne = 16;
/// A stream that has had no work after this many is not about to get any.
static constexpr int earlyFencesForFreshLane = 16;

/// A deferred wait orders every thread's later work, and those fences cost busy
/// threads more than the wait. So after another thread has queued work or
/// waited, this many waits are real.
static constexpr int realWaitsAfterOtherThread = 16;

static bool hasOpenMark(const Lane &lane) { return lane.mark > lane.completed; }

void Scheduler::summarizeList() {
  onlyListed.store(listed.size() == 1 ? listed.front() : nullptr,
                   std::memory_order_release);
  anyListed.store(!listed.empty(), std::memory_order_release);
}

void Scheduler::enlist(Lane &lane) {
  if (lane.listed)
    return;
  std::lock_guard lock(mutex);
  if (!lane.listed) {
    listed.push_back(&lane);
    summarizeList();
    lane.listed = true;
  }
}

void Scheduler::expectWork(Lane &lane) {
  lane.fresh.store(earlyFencesForFreshLane, std::memory_order_release);
  enlist(lane);
}

MGPU_ASIDE void Scheduler::prune() {
  auto isQuiet = [](Lane *lane) { return !lane->fresh && lane->isKnownIdle(); };
  std::erase_if(listed, [&](Lane *lane) {
    if (lane->markEpoch <= finishedEpoch)
      raiseTo(lane->completed, lane->mark);
    if (!isQuiet(lane))
      return false;
    // Work that arrives now either shows in the second look, or finds the lane
    // unlisted and lists it again.
    lane->listed = false;
    if (isQuiet(lane))
      return true;
    lane->listed = true;
    return false;
  });
  summarizeList();
}

MGPU_ASIDE std::vector<Lane *> Scheduler::busyLanes() {
  std::lock_guard lock(mutex);
  prune();
  std::vector<Lane *> busy;
  std::ranges::remove_copy_if(listed, std::back_inserter(busy),
                              &Lane::isKnownIdle);
  return busy;
}

MGPU_ASIDE void Scheduler::submitWatched(Target target, Work work,
                                         absl::FunctionRef<void()> issue) {
  trace::Tracer *tracer = trace::activeTracer;
  trace::EventClock *clock = tracer ? tracer->eventClock() : nullptr;
  bool waits = checks && work.bytes == 0;
  if (!(clock || waits) || !isRunning(target))
    return enqueue(target, work, issue);
  // A launch that is held back could have no events around it.
  work.code = nullptr;
  enqueue(target, work,
          [&] { clock ? clock->time(target, work, issue) : issue(); });
  if (waits)
    withoutRetry([&] { synchronize(target); });
}

void Scheduler::account(Lane &lane, const Work &work) {
  Ticket ticket = ++lane.queued;
  lane.fresh.store(0, std::memory_order_release);
  if (work.kernel)
    lane.recentKernels.note(work.kernel, ticket);
  enlist(lane);
  if (work.hostVisible) {
    raiseTo(lane.hostVisible, ticket);
    ++hostWorkQueued;
  }
  if (defers && work.isObservable()) {
    raiseTo(lane.observable, ticket);
    ++observableQueued;
  }
  if (work.upload) {
    std::lock_guard lock(mutex);
    lane.mark = std::max(lane.mark, ticket);
    lane.markEpoch = ++epoch;
    lane.markIsUpload = true;
  }
}

MGPU_ASIDE void Scheduler::follow(const Target &foreign, const Work &work) {
  backend::Queues &queues = foreign.device.queues();
  Follower &follower =
      (work.upload ? uploadFollowers : followers).of(foreign.device);
  try {
    std::lock_guard lock(follower.mutex);
    if (!follower.event)
      follower.event = queues.createEvent();
    if (!follower.lane)
      follower.lane = std::make_unique<Lane>(foreign.device);
    Lane &lane = *follower.lane;
    {
      std::lock_guard marksLock(mutex);
      if (!work.upload && hasOpenMark(lane))
        fenceBehindMark(lane);
    }
    queues.record(follower.event, foreign.handle);
    queues.wait(lane.handle, follower.event);
    // The stream may hold anybody's work.
    Work followed = work;
    followed.inDoubt = true;
    account(lane, followed);
  } catch (const Error &error) {
    // No barrier will know of this work, so it must not outlive the call. It is
    // queued, so the call must not be tried again for lack of memory.
    if (!attempt([&] { waitFor(foreign.device, foreign.handle); }))
      fail(error.failure == Failure::OutOfMemory ? Failure::Driver
                                                 : error.failure,
           error.what());
  }
}

MGPU_ASIDE bool Scheduler::holdBack(Lane &lane, const Work &work) {
  noteThread();
  // Behind a kernel that polls, issuing held launches could block for ever, and
  // keep out the launch that it waits for.
  if (!work.isObservable() && work.code &&
      observableQueued == observableFinished && realWaitsDue <= 0 &&
      !replayer.skipsLaunch())
    return replayer.holdBack(lane, work.kernel, {work.code, *work.launch});
  replayer.flush(lane);
  // It may wait for later work, which must then not be fenced behind it.
  if (work.inDoubt && lane.deferred > lane.completed) {
    std::lock_guard lock(mutex);
    fenceBehindMark(lane);
  }
  return false;
}

MGPU_ASIDE bool Scheduler::anyObservable() {
  uint64_t queued = observableQueued;
  if (queued == observableFinished)
    return false;
  // A program that has such work before each wait would pay for asking the
  // driver each time, and gain nothing.
  bool isNew = observableAtLastWait.exchange(queued) != queued;
  for (Lane *lane : busyLanes())
    if (lane->observable > lane->completed && (isNew || !isIdle(*lane)))
      return true;
  raiseTo(observableFinished, queued);
  return false;
}

void Scheduler::noteThread() {
  std::thread::id own = std::this_thread::get_id();
  if (lastThread != own && lastThread.exchange(own) != std::thread::id() &&
      realWaitsDue < realWaitsAfterOtherThread)
    realWaitsDue = realWaitsAfterOtherThread;
}

/// Counts a wait.
bool Scheduler::isSoleThread() {
  noteThread();
  return realWaitsDue <= 0 || realWaitsDue.fetch_sub(1) <= 0;
}

MGPU_ASIDE bool Scheduler::tryDeferring(Lane &lane) {
  Ticket last = lane.queued, completed = lane.completed;
  if (!isSoleThread() || lane.observable > completed ||
      last > completed + deferredWorkLimit || anyObservable())
    return false;
  // With nothing of ours outstanding, the wait is for the work of others.
  if (last <= completed)
    return isIdle(lane);
  std::lock_guard lock(mutex);
  if (last > lane.mark) {
    lane.markIsUpload &= hasOpenMark(lane) && lane.fenced < lane.mark;
    lane.mark = last;
    lane.markEpoch = ++epoch;
  }
  raiseTo(lane.deferred, last);
  return true;
}

void Scheduler::barrier() {
  if (Capture *capture = scopes.capture())
    capture->barrier();
  if (uint64_t queued = hostWorkQueued; queued != hostWorkAwaited) {
    for (Lane *lane : busyLanes())
      if (lane->hostVisible > lane->completed)
        synchronize(*lane);
    raiseTo(hostWorkAwaited, queued);
  }
  if (Lane *only = onlyListed; only ? only->isKnownIdle() : !anyListed)
    return;
  std::lock_guard lock(mutex);
  prune();
  uint64_t next = epoch + 1;
  bool marked = false;
  for (Lane *lane : listed) {
    Ticket last = lane->queued;
    if (last <= lane->mark || last <= lane->completed)
      continue;
    // An upload that is still unfenced keeps its claim to an early fence.
    lane->markIsUpload &= hasOpenMark(*lane) && lane->fenced < lane->mark;
    lane->mark = last;
    lane->markEpoch = next;
    marked = true;
  }
  if (marked)
    epoch = next;
}

MGPU_ASIDE backend::Event Scheduler::fenceBehindMark(Lane &lane) {
  if (lane.fenced < lane.mark) {
    backend::Queues &queues = lane.device.queues();
    if (!lane.fence)
      lane.fence = queues.createEvent();
    Ticket last = lane.queued;
    queues.record(lane.fence, flushed(lane));
    lane.fenced = last;
    if (last > lane.mark)
      earlyFencesDue = earlyFencesAfterLateOne;
  }
  return lane.fence;
}

MGPU_ASIDE void Scheduler::joinLocked(Lane &lane) {
  prune();
  for (Lane *other : listed)
    if (other != &lane && other->markEpoch > lane.joinedEpoch &&
        hasOpenMark(*other))
      lane.device.queues().wait(flushed(lane), fenceBehindMark(*other));
  lane.joinedEpoch = epoch.load();
}

void Scheduler::join(const Target &target) {
  if (target.lane ? target.lane->joinedEpoch == epoch : !anyListed)
    return;
  std::lock_guard lock(mutex);
  if (target.lane)
    return joinLocked(*target.lane);
  // Nothing is remembered of a foreign stream, so it joins every time.
  prune();
  for (Lane *lane : listed) {
    if (!hasOpenMark(*lane))
      continue;
    backend::Event fence = fenceBehindMark(*lane);
    if (lane->device.queues().isDone(fence))
      raiseTo(lane->completed, lane->fenced);
    else
      target.device.queues().wait(target.handle, fence);
  }
}

/// Whether another lane is likely to need the lane's fence.
bool Scheduler::hasCompany(const Lane &lane) {
  if (!defers)
    return listed.size() > 1;
  // Without real waits, a lane stays listed long after its last use.
  return std::ranges::any_of(listed, [&](Lane *other) {
    return other != &lane &&
           (other->fresh || (other->queued > other->mark && !isIdle(*other)));
  });
}

bool Scheduler::needsEarlyFence(const Lane &lane) {
  if (!hasOpenMark(lane) || lane.fenced >= lane.mark)
    return false;
  for (Lane *other : listed)
    if (int fresh = other->fresh; fresh != 0)
      other->fresh = fresh - 1;
  // Pipelines upload and launch on one new stream after another; a late fence
  // would run their kernels one at a time.
  if (lane.markIsUpload || hasCompany(lane))
    return true;
  if (earlyFencesDue == 0)
    return false;
  --earlyFencesDue;
  return true;
}

MGPU_ASIDE void Scheduler::prepare(Lane &lane, const Work &work) {
  std::lock_guard lock(mutex);
  joinLocked(lane);
  // An upload moves the mark anyway.
  if (work.upload)
    return;
  if (needsEarlyFence(lane))
    fenceBehindMark(lane);
  lane.readyEpoch = epoch.load();
}

void Scheduler::finishBarriers() {
  if (finishedEpoch == epoch)
    return;
  std::unique_lock lock(mutex);
  prune();
  uint64_t covered = epoch;
  std::vector<std::pair<Device *, backend::Event>> fences;
  for (Lane *lane : listed)
    if (hasOpenMark(*lane))
      fences.emplace_back(&lane->device, fenceBehindMark(*lane));
  lock.unlock();
  for (auto [device, fence] : fences)
    waitFor(*device, fence);
  raiseTo(finishedEpoch, covered);
}

void Scheduler::synchronize(Lane &lane) {
  uint64_t joined = lane.joinedEpoch;
  Ticket last = lane.queued;
  waitFor(lane.device, flushed(lane));
  raiseTo(lane.completed, last);
  raiseTo(finishedEpoch, joined);
}

void Scheduler::synchronize(const Target &target) {
  if (target.capture)
    requireRunning(target, "a call whose result the host needs");
  // A program that waits after a free expects the work before it to be done.
  join(target);
  if (target.lane)
    return synchronize(*target.lane);
  waitFor(target.device, target.handle);
}

void Scheduler::synchronize(Device &device) {
  std::shared_lock noNewCapture(scopes.captureStart);
  // The driver would spoil the capture.
  if (scopes.anyCapture())
    return drain();
  std::vector<std::pair<Lane *, Ticket>> covered;
  for (Lane *lane : busyLanes())
    if (&lane->device == &device)
      covered.emplace_back(lane, lane->queued);
  for (auto [lane, last] : covered)
    flushed(*lane);
  trace::Waiting waiting;
  device.queues().synchronizeDevice();
  for (auto [lane, last] : covered)
    raiseTo(lane->completed, last);
}

void Scheduler::drain() {
  for (Lane *lane : busyLanes())
    synchronize(*lane);
}

bool Scheduler::isIdle(Lane &lane) {
  Ticket last = lane.queued;
  if (!lane.device.queues().isIdle(flushed(lane)))
    return false;
  raiseTo(lane.completed, last);
  return true;
}

std::vector<const void *> Scheduler::unfinishedKernels() {
  std::vector<const void *> kernels;
  for (Lane *lane : busyLanes())
    lane->recentKernels.collectAfter(lane->completed, kernels);
  return kernels;
}

} // namespace mgpu
