#include "Runtime/Graphs/DeferredQueue.h"

#include "Runtime/Order/Uploads.h"

namespace mgpu {

/// Past this many operations since the last real wait, the next is real.
static constexpr size_t operationLimit = 16384;
/// A fence recorded late also covers newer work, which costs overlap. After one
/// of those, this many are recorded early in case the pattern repeats.
static constexpr int earlyFencesAfterLateOne = 16;
/// Joining the frontier costs busy threads more than a wait does. So once
/// another thread has queued work or waited, this many waits are real.
static constexpr int64_t realWaitsAfterOtherThread = 16;

void DeferredQueue::noteThread() {
  std::thread::id own = std::this_thread::get_id(),
                  last = std::exchange(lastThread, own);
  if (last != own && last != std::thread::id())
    realWaitsDue = std::max(realWaitsDue, realWaitsAfterOtherThread);
}

void DeferredQueue::noteRealWait() {
  operationCount = 0;
  covered = 0;
  std::erase_if(unawaited, [](const Unawaited &one) {
    return one.stream->timeline.isFinished();
  });
}

DeferredQueue::Unawaited *DeferredQueue::findUnawaited(const Stream &stream) {
  auto found = std::ranges::find(unawaited.rbegin(), unawaited.rend(), &stream,
                                 &Unawaited::stream);
  return found == unawaited.rend() ? nullptr : &*found;
}

bool DeferredQueue::hasFrontier() {
  if (frontier && (frontierFence ? frontierFence->isKnownFinished()
                                 : frontier->timeline.isFinished()))
    frontier = nullptr;
  return frontier;
}

const Fence &DeferredQueue::fenceFrontier() {
  if (frontierFence)
    return *frontierFence;
  if (findUnawaited(*frontier))
    earlyFencesDue = earlyFencesAfterLateOne;
  replayer.flush(*frontier);
  return frontierFence.emplace(Fence::record(*frontier));
}

void DeferredQueue::join(Stream &stream) {
  if (frontier == &stream || !hasFrontier() ||
      (stream.isOwn && joined[&stream] == moveCount) || stream.isCapturing())
    return;
  replayer.flush(stream);
  fenceFrontier().precede(stream);
  stream.timeline.advance(/*isKernel=*/false);
  if (stream.isOwn)
    joined[&stream] = moveCount;
}

void DeferredQueue::moveFrontierTo(Stream &stream) {
  join(stream);
  frontier = &stream;
  frontierFence.reset();
  ++moveCount;
  std::erase_if(unawaited,
                [&](const Unawaited &one) { return one.stream == &stream; });
}

bool DeferredQueue::mayDropWait(const Stream *awaited) {
  noteThread();
  // Other code's managed memory is unknown, and the host may touch it next.
  bool isManagedExclusive = false;
  streams.devices.forEach(allDevices, [&](Device &device) {
    isManagedExclusive |= !device.info.hasConcurrentManagedAccess;
  });
  if (isManagedExclusive)
    return false;
  if (realWaitsDue > 0) {
    --realWaitsDue;
    return false;
  }
  while (!observables.empty()) {
    auto &[stream, position, fence] = observables.back();
    // Asking is of no use if the program is waiting for that very work.
    bool isFinished =
        fence ? fence->isFinished()
              : stream->timeline.isFinished(position) ||
                    (stream != awaited && stream->isOwn && stream->isIdle());
    if (!isFinished)
      return false;
    observables.pop_back();
  }
  return operationCount < operationLimit;
}

/// Work that follows a dropped wait would have to join that stream anyway, and
/// can be replayed only if it stays on one.
Stream &DeferredQueue::createStream(int priority) {
  Device &device = streams.devices.current();
  Lock lock(mutex);
  if (hasFrontier() && &frontier->device == &device &&
      frontier->priority == priority && !findUnawaited(*frontier) &&
      streams.pool.takeBack(*frontier))
    return *frontier;
  lock.unlock();
  return DirectQueue::createStream(priority);
}

void DeferredQueue::submit(Stream &stream, const Operation &operation) {
  const bool isObservable = !stream.isOwn || visibility.isObservable(operation);
  Operation plain = operation;

  Lock lock(mutex);
  noteThread();
  join(stream);
  // Behind a kernel that polls, issuing held launches could block for ever.
  const bool isQuiet = !isObservable && observables.empty();
  const bool mayHoldBack = isQuiet && realWaitsDue == 0;
  // The work that joins later must not end up behind such a kernel either.
  if (frontier == &stream && !frontierFence &&
      (!isQuiet || earlyFencesDue != 0) && hasFrontier()) {
    earlyFencesDue -= earlyFencesDue != 0;
    fenceFrontier();
  }
  // The program has waited for the kernels ahead of such an upload, so it must
  // precede later work, however long they take.
  const Unawaited *earlier = findUnawaited(stream);
  const bool movesFrontier = !operation.uploaded.empty() && hasFrontier() &&
                             !(earlier && earlier->hasKernel);
  lock.unlock();
  if (movesFrontier && stream.isOwn)
    plain.uploaded = {};
  else if (movesFrontier && !stream.isCapturing())
    settle();

  if (const auto *wait = operation.as<Operation::WaitForStream>())
    replayer.flush(wait->stream);
  const auto *launch = operation.as<Operation::Launch>();
  bool isHeldBack = false;
  if (launch && mayHoldBack && Replayer::suits(*launch)) {
    uploads::prepare(stream, operation);
    isHeldBack = replayer.holdBack(stream, *launch);
  } else {
    replayer.flush(stream);
  }
  if (!isHeldBack)
    DirectQueue::submit(stream, plain);

  std::optional<Fence> fence;
  if (!stream.isOwn)
    attempt(
        [&] { fence = stream.isCapturing() ? fence : Fence::record(stream); });
  lock.lock();
  ++operationCount;
  // Such a copy has waited for its stream.
  if (const auto *copy = operation.as<Operation::Copy>();
      copy && copy->destinationKind == backend::MemoryKind::Pageable)
    noteRealWait();
  if (isObservable) {
    std::erase_if(observables,
                  [&](const Observable &one) { return one.stream == &stream; });
    observables.push_back({&stream, Timeline::now(), std::move(fence)});
  }
  if (movesFrontier && stream.isOwn)
    return moveFrontierTo(stream);
  if (Unawaited *known = findUnawaited(stream))
    known->hasKernel |= operation.mayBlock();
  else
    unawaited.push_back({&stream, operation.mayBlock()});
}

Fence DeferredQueue::fence(Stream &stream) {
  Lock lock(mutex);
  join(stream);
  lock.unlock();
  replayer.flush(stream);
  return Fence::record(stream);
}

void DeferredQueue::synchronize(Stream &stream) {
  Lock lock(mutex);
  if (stream.isOwn && mayDropWait(&stream)) {
    if (!stream.timeline.isFinished())
      return moveFrontierTo(stream);
    // With nothing of ours outstanding, the wait is for the work of others.
    if (hasFrontier() && stream.isIdle())
      return;
  }
  lock.unlock();
  finish(stream);
}

void DeferredQueue::synchronize(const Event &event) {
  Lock lock(mutex);
  if (Stream *stream = event.stream;
      stream && stream->isOwn && !stream->timeline.isFinished(event.position) &&
      mayDropWait(stream))
    return moveFrontierTo(*stream);
  lock.unlock();
  DirectQueue::synchronize(event);
}

bool DeferredQueue::tryDropping(const Barrier &barrier) {
  std::erase_if(unawaited, [](const Unawaited &one) {
    return one.stream->timeline.isFinished();
  });
  if (barrier.isForHost || (!hasFrontier() && unawaited.empty()) ||
      !mayDropWait(/*awaited=*/nullptr))
    return false;
  // Other code may be using the block, with work that it queued since the last
  // real wait.
  std::vector<std::optional<Fence>> outside;
  if (barrier.block != 0 && streams.devices.platform().isOpenToOthers())
    for (DeviceSet missing =
             barrier.devices & ~covered & streams.devices.opened();
         missing != 0; missing &= missing - 1)
      if (!outside.emplace_back(
              fenceDevice(streams.devices.get(std::countr_zero(missing)))))
        return false;

  // Work on streams made elsewhere is observable, and so has finished.
  std::erase_if(unawaited,
                [](const Unawaited &one) { return !one.stream->isOwn; });
  while (!unawaited.empty())
    moveFrontierTo(*unawaited.front().stream);
  if (!hasFrontier())
    return false;
  for (const std::optional<Fence> &fence : outside) {
    replayer.flush(*frontier);
    fence->precede(*frontier); // NOLINT(bugprone-unchecked-optional-access)
    frontier->timeline.advance(/*isKernel=*/false);
    moveFrontierTo(*frontier);
  }
  covered |= outside.empty() ? 0 : barrier.devices;
  return true;
}

Fences DeferredQueue::barrier(const Barrier &barrier) {
  Lock lock(mutex);
  if (tryDropping(barrier))
    return {};
  lock.unlock();
  replayer.flush();
  DirectQueue::barrier(barrier);
  lock.lock();
  noteRealWait();
  return {};
}

void DeferredQueue::finish(Stream &stream) {
  Lock lock(mutex);
  join(stream);
  uint64_t passedMove = moveCount;
  lock.unlock();
  replayer.flush(stream);
  DirectQueue::finish(stream);
  lock.lock();
  if (moveCount == passedMove)
    frontier = nullptr;
  std::erase_if(observables, [&](const Observable &one) {
    return one.stream == &stream && stream.timeline.isFinished(one.position);
  });
  noteRealWait();
}

void DeferredQueue::finish(DeviceSet devices) {
  replayer.flush();
  DirectQueue::finish(devices);
  Lock lock(mutex);
  std::erase_if(observables, [](const Observable &one) {
    return one.position <= Timeline::finishedOn(one.stream->device);
  });
  noteRealWait();
}

void DeferredQueue::settle() {
  Lock lock(mutex);
  std::optional<Fence> fence =
      hasFrontier() ? std::optional(fenceFrontier()) : std::nullopt;
  lock.unlock();
  if (fence)
    fence->finish();
  DirectQueue::settle();
}

void DeferredQueue::prepareForExit() {
  Lock lock(mutex);
  realWaitsDue = INT64_MAX;
  lock.unlock();
  replayer.flush();
  settle();
}

} // namespace mgpu
