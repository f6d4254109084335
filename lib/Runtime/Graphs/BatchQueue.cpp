#include "Runtime/Graphs/BatchQueue.h"

#include "Runtime/Order/Uploads.h"
#include "Support/Error.h"
#include "Support/Undo.h"

#include <absl/cleanup/cleanup.h>
#include <cstring>

namespace mgpu {

using backend::MemoryKind;

/// Past this many operations since the last real wait, the next is real.
static constexpr size_t operationLimit = 16384;
/// So it is past this many busy streams, or a host that runs ahead would make
/// ever more.
static constexpr size_t streamLimit = 64;
/// Joining the frontier costs busy threads more than a wait does. So once
/// another thread has queued work or waited, this many waits are real.
static constexpr int64_t realWaitsAfterOtherThread = 16;

bool BatchQueue::hasFrontier() {
  if (frontier && (frontierFence ? frontierFence->isKnownFinished()
                                 : frontier->timeline.isFinished()))
    passFrontier();
  return frontier;
}

/// It has finished, and with it all that it had joined.
void BatchQueue::passFrontier() {
  for (const auto &[stream, part] : parts)
    if (part.passed)
      part.passed->noteFinished();
  parts.clear();
  frontier = nullptr;
  frontierFence.reset();
}

const Fence &BatchQueue::fenceFrontier() {
  if (frontierFence)
    return *frontierFence;
  if (backlog.stream() == frontier)
    backlog.issueAwaited();
  return frontierFence.emplace(outer.fence(*frontier));
}

void BatchQueue::join(Stream &stream) {
  if (!hasFrontier() || frontier == &stream ||
      (isLasting(stream) && parts[&stream].joinedMove == moveCount) ||
      stream.isCapturing())
    return;
  if (backlog.stream() == &stream)
    issueHeld();
  fenceFrontier().precede(stream);
  stream.timeline.advance(/*isKernel=*/false);
  if (isLasting(stream))
    parts[&stream].joinedMove = moveCount;
}

void BatchQueue::moveFrontierTo(Stream &stream) {
  join(stream);
  if (frontier && frontier != &stream)
    parts[frontier].passed = frontierFence;
  if (kept != &stream)
    releaseKept();
  if (backlog.stream() == &stream)
    backlog.markAwaited();
  frontier = &stream;
  frontierFence.reset();
  ++moveCount;
  std::erase(unawaited, &stream);
}

void BatchQueue::finishFrontier() {
  Lock lock(mutex);
  if (!hasFrontier())
    return;
  Fence fence = fenceFrontier();
  issueHeld();
  lock.unlock();
  fence.finish();
  lock.lock();
  hasFrontier();
}

void BatchQueue::issueHeld() {
  if (backlog.hasUnawaited() && backlog.stream() == frontier)
    fenceFrontier();
  backlog.issueAll();
}

void BatchQueue::issueHeldForOthers() try {
  if (backlog.stream())
    backlog.keepAnchor();
  issueHeld();
} catch (const Error &) {
  failure = failure ? failure : std::current_exception();
}

void BatchQueue::reportFailure() {
  if (failure)
    std::rethrow_exception(std::exchange(failure, nullptr));
}

void BatchQueue::flush() {
  Lock lock(mutex);
  issueHeldForOthers();
}

bool BatchQueue::tick() {
  if (!mutex.tryLock())
    return true;
  if (backlog.isStale())
    issueHeldForOthers();
  bool holdsAny = backlog.stream();
  mutex.unlock();
  return holdsAny;
}

void BatchQueue::noteThread() {
  reportFailure();
  std::thread::id own = std::this_thread::get_id(),
                  last = std::exchange(lastThread, own);
  if (last != own && last != std::thread::id())
    realWaitsDue = std::max(realWaitsDue, realWaitsAfterOtherThread);
}

void BatchQueue::noteRealWait() {
  operationCount = 0;
  covered = 0;
  std::erase_if(unawaited, [](const Stream *stream) {
    return stream->timeline.isFinished();
  });
  std::erase_if(observables, [](const Observable &one) {
    return one.fence ? one.fence->isKnownFinished()
                     : one.stream->timeline.isFinished(one.position);
  });
}

bool BatchQueue::mayDropWait(const Stream *awaited) {
  noteThread();
  // With no promise, the host may go on to touch other code's managed memory.
  bool isManagedExclusive = false;
  streams.devices.forEach(judge ? allDevices : 0, [&](Device &device) {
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
  return operationCount < operationLimit && unawaited.size() <= streamLimit;
}

/// Work that follows a dropped wait would have to join that stream anyway, and
/// can be replayed only if it stays on one.
Stream &BatchQueue::createStream(int priority) {
  Device &device = streams.devices.current();
  Lock lock(mutex);
  if (kept && &kept->device == &device && kept->priority == priority &&
      std::ranges::count(unawaited, kept) == 0)
    return *(newest = std::exchange(kept, nullptr));
  lock.unlock();
  Stream &stream = outer.createStream(priority);
  lock.lock();
  return *(newest = &stream);
}

void BatchQueue::destroy(Stream &stream) {
  Lock lock(mutex);
  if (&stream == kept)
    return;
  // In the pool, another thread could put work of its own ahead of the
  // frontier.
  if (&stream == frontier && stream.isOwn && stream.pushCount == 0) {
    releaseKept();
    kept = &stream;
    return;
  }
  lock.unlock();
  outer.destroy(stream);
}

void BatchQueue::releaseKept() {
  if (kept)
    outer.destroy(*std::exchange(kept, nullptr));
}

bool BatchQueue::tryHolding(Stream &stream, const Operation &operation) {
  // Behind a kernel that polls, issuing held work could block all threads for
  // ever.
  if (!observables.empty() || realWaitsDue != 0 ||
      !backlog.propose(stream, operation))
    return false;
  if (backlog.endsRun(stream))
    issueHeld();
  return backlog.take(stream);
}

void BatchQueue::submit(Stream &stream, const Operation &operation) {
  const auto *copy = operation.as<Operation::Copy>();
  // The host reads the source now, and some devices' kernels can write to it.
  if (!operation.uploaded.empty() ||
      (copy && copy->sourceKind == MemoryKind::Pageable))
    finishFrontier();
  else
    uploads::prepare(stream, operation);
  if (copy && copy->destinationKind == MemoryKind::Pageable)
    return waitThrough(stream, &operation);

  const bool isObservable =
      !isLasting(stream) ||
      (judge ? judge->isObservable(operation) : operation.mayPrint);
  Lock lock(mutex);
  noteThread();
  join(stream);
  if (isObservable || !operation.uploaded.empty() ||
      !tryHolding(stream, operation)) {
    issueHeld();
    if (frontier == &stream)
      fenceFrontier();
    lock.unlock();
    outer.submit(stream, operation);
    std::optional<Fence> fence;
    if (!isLasting(stream))
      attempt(
          [&] { fence = stream.isCapturing() ? fence : outer.fence(stream); });
    lock.lock();
    if (isObservable) {
      std::erase_if(observables, [&](const Observable &one) {
        return one.stream == &stream;
      });
      observables.push_back({&stream, Timeline::now(), std::move(fence)});
    }
  }
  ++operationCount;
  if (isLasting(stream) && std::find(unawaited.rbegin(), unawaited.rend(),
                                     &stream) == unawaited.rend())
    unawaited.push_back(&stream);
}

Fence BatchQueue::fence(Stream &stream) {
  Lock lock(mutex);
  join(stream);
  issueHeld();
  lock.unlock();
  return outer.fence(stream);
}

void BatchQueue::synchronize(Stream &stream) {
  Lock lock(mutex);
  if (isLasting(stream) && mayDropWait(&stream)) {
    if (!stream.timeline.isFinished())
      return moveFrontierTo(stream);
    // With nothing of ours outstanding, the wait is for the work of others. In
    // a batch, that is from before it.
    if (judge ? hasFrontier() && stream.isIdle()
              : &stream == newest && &stream != pushed)
      return;
    if (!judge) {
      stream.timeline.advance(/*isKernel=*/false);
      return moveFrontierTo(stream);
    }
  }
  lock.unlock();
  finish(stream);
}

void BatchQueue::synchronize(const Event &event) {
  Lock lock(mutex);
  // This passes the stream's later work too, which only a judge knows to end.
  if (Stream *stream = event.stream;
      judge && stream && stream->isOwn &&
      !stream->timeline.isFinished(event.position) && mayDropWait(stream))
    return moveFrontierTo(*stream);
  issueHeld();
  lock.unlock();
  outer.synchronize(event);
}

bool BatchQueue::tryDropping(const Barrier &barrier) {
  std::erase_if(unawaited, [](const Stream *stream) {
    return stream->timeline.isFinished();
  });
  // In a scope, a stream that the call names may be one of the host's.
  const Stream *named = streams.table.find(barrier.stream);
  if (barrier.isForHost ||
      (pushed && barrier.stream && !(named && isLasting(*named))) ||
      (!hasFrontier() && unawaited.empty()) ||
      !mayDropWait(/*awaited=*/nullptr))
    return false;

  // A judge's queue is everybody's, so only other libraries' work is outside
  // it.
  DeviceSet missing = barrier.devices & ~covered;
  if (judge &&
      (barrier.block == 0 || !streams.devices.platform().isOpenToOthers()))
    missing = 0;
  std::optional<Fences> outside =
      missing ? outer.fenceBarrier(missing) : Fences();
  if (!outside)
    return false;
  while (!unawaited.empty())
    moveFrontierTo(*unawaited.front());
  if (!hasFrontier())
    return false;
  for (const Fence &fence : *outside) {
    if (fence.stream() == frontier || fence.isFinished())
      continue;
    Stream &stream = *frontier;
    issueHeld();
    fence.precede(stream);
    stream.timeline.advance(/*isKernel=*/false);
    moveFrontierTo(stream);
  }
  covered |= missing;
  return judge || barrier.block == 0 ||
         spares.add(barrier.block, streams.devices);
}

Fences BatchQueue::barrier(const Barrier &barrier) {
  Lock lock(mutex);
  // A scope orders nothing at a load or an unload.
  if ((pushed && barrier.block == 0) || tryDropping(barrier))
    return {};
  issueHeld();
  bool isFrontierCovered =
      !frontier || (barrier.devices & bitOf(frontier->device));
  lock.unlock();
  if (!isFrontierCovered)
    finishFrontier();
  Fences fences = outer.barrier(barrier);
  lock.lock();
  noteRealWait();
  return fences;
}

std::optional<Fences> BatchQueue::fenceBarrier(DeviceSet devices) {
  flush();
  return outer.fenceBarrier(devices);
}

Address BatchQueue::takeSpareBlock(const Device &device, size_t bytes) {
  Lock lock(mutex);
  return spares.take(device, bytes);
}

/// A real wait for the stream, or a download to pageable memory, which is one
/// too.
void BatchQueue::waitThrough(Stream &stream, const Operation *download) {
  Lock lock(mutex);
  reportFailure();
  join(stream);
  const uint64_t passedMove = moveCount;
  std::shared_ptr<void> readback;
  if (backlog.stream() == &stream && download)
    readback = backlog.issueWith(*download);
  else if (backlog.stream() == &stream)
    backlog.markAwaited();
  issueHeld();
  lock.unlock();

  if (download && !readback)
    outer.submit(stream, *download);
  else
    outer.finish(stream);
  if (const auto *copy = readback ? download->as<Operation::Copy>() : nullptr)
    std::memcpy(pointerTo(copy->destination), readback.get(), copy->bytes);

  lock.lock();
  if (moveCount == passedMove)
    passFrontier();
  // A fence on a stream made elsewhere does not learn of this wait by itself.
  std::erase_if(observables, [&](const Observable &one) {
    return one.stream == &stream && stream.timeline.isFinished(one.position);
  });
  noteRealWait();
}

void BatchQueue::finish(Stream &stream) {
  waitThrough(stream, /*download=*/nullptr);
}

void BatchQueue::finish(DeviceSet devices) {
  outer.finish(devices);
  Lock lock(mutex);
  reportFailure();
  noteRealWait();
}

bool BatchQueue::synchronize(DeviceSet devices) {
  finish(devices);
  return true;
}

void BatchQueue::settle() {
  finishFrontier();
  outer.settle();
}

void BatchQueue::trim() {
  Lock lock(mutex);
  if (spares.empty())
    return;
  std::optional<Fence> fence =
      hasFrontier() ? std::optional(fenceFrontier()) : std::nullopt;
  SpareBlocks taken = spares.takeAll();
  lock.unlock();
  absl::Cleanup giveBack = [&] {
    cleanUp([&] { taken.giveBack(fence ? Fences{*fence} : Fences()); });
  };
  if (fence)
    fence->finish();
}

void BatchQueue::giveBack(const Fences &fences) {
  Lock lock(mutex);
  releaseKept();
  SpareBlocks taken = spares.takeAll();
  lock.unlock();
  taken.giveBack(fences);
}

void BatchQueue::end(bool mayLeaveToScope) {
  Undo finishAnyway([&] {
    cleanUp([&] { outer.finish(allDevices); });
    cleanUp([&] { giveBack({}); });
  });
  Fences fences;
  Lock lock(mutex);
  issueHeld();
  reportFailure();
  if (hasFrontier() && mayLeaveToScope && pushed) {
    join(*pushed);
    if (!spares.empty())
      fences.push_back(outer.fence(*pushed));
  } else if (frontier && !frontierFence && outerJudge) {
    // Without the batch, these waits would have been deferred too.
    Stream &stream = *frontier;
    lock.unlock();
    outer.synchronize(stream);
    lock.lock();
  } else if (frontier) {
    Stream &stream = *frontier;
    std::optional<Fence> fence = frontierFence;
    lock.unlock();
    fence ? fence->finish() : outer.finish(stream);
    lock.lock();
    passFrontier();
  }
  lock.unlock();
  giveBack(fences);
}

void BatchQueue::prepareForExit() {
  Lock lock(mutex);
  realWaitsDue = INT64_MAX;
  issueHeld();
  reportFailure();
  lock.unlock();
  settle();
}

} // namespace mgpu
