#include "Runtime/Graphs/Backlog.h"

#include "Support/Error.h"
#include "Support/Undo.h"

#include <absl/cleanup/cleanup.h>

namespace mgpu {

/// Enough to hide a graph's launch, and a multiple of each short period, so
/// that buffers which take turns need no update.
static constexpr size_t shortestRun = 48;
/// From here on any step that repeats ends a run, whose first may be from
/// before a loop.
static constexpr size_t longRun = 96;
static constexpr size_t longestRun = 256;
/// In nanoseconds: a delay is long if issuing the steps one by one would be
/// sooner.
static constexpr int64_t shortDelay = 20'000, delayPerStep = 4000;

bool Backlog::propose(Stream &stream, const Operation &operation) {
  Step &next = steps[size];
  next.isOpaque = outerJudge && outerJudge->isObservable(operation);
  return !trace::timesEachOperation() &&
         next.assign(operation, stream.device, streams.devices.platform()) &&
         replayer.mayHold(next);
}

bool Backlog::endsRun(const Stream &stream) const {
  const Step &next = steps[size];
  return &stream != target || size == longestRun ||
         (size >= shortestRun && next.hash == anchor) ||
         (size >= longRun && std::ranges::count(std::span(steps).first(size),
                                                next.hash, &Step::hash) != 0);
}

bool Backlog::take(Stream &stream) {
  if (size == 0) {
    // A held step could miss the end of a capture that others began.
    if (stream.isCapturing() || !streams.holders.wind())
      return false;
    target = &stream;
    stream.timeline.isHeldBack = true;
    if (!std::exchange(keepsAnchor, false))
      anchor = steps[0].hash;
  }
  if (!hasUnawaited())
    unawaitedSince =
        replayer.wantsDelayOf(steps[size]) ? steadyNanoseconds() : 0;
  if (++size == steps.size())
    steps.emplace_back();
  return true;
}

void Backlog::noteDelay() {
  if (hasUnawaited() && unawaitedSince != 0)
    replayer.noteDelay(steps[awaitedCount],
                       steadyNanoseconds() - unawaitedSince >
                           shortDelay +
                               delayPerStep * int64_t(size - awaitedCount));
}

void Backlog::markAwaited() {
  noteDelay();
  awaitedCount = size;
}

void Backlog::issueEach(std::span<const Step> run) const {
  std::vector<void *> params;
  for (const Step &step : run) {
    try {
      backend::issue(step.node(params), target->device.memory(),
                     target->handle);
    } catch (const Error &error) {
      if (error.failure == Failure::KernelFault ||
          error.failure == Failure::DriverGone)
        throw;
      // Not as out of memory, which would pass for the present call's own.
      fail(error.failure == Failure::OutOfMemory ? Failure::Driver
                                                 : error.failure,
           "'", step.name, "' was held back, and then failed: ", error.what());
    }
  }
}

std::shared_ptr<Replay> Backlog::issue(size_t count, bool endsInReadback) {
  if (count == 0)
    return nullptr;
  if (count > awaitedCount)
    noteDelay();
  std::span<Step> run = std::span(steps).first(count);
  absl::Cleanup drop = [&] {
    std::move(steps.begin() + count, steps.begin() + size + 1, steps.begin());
    size -= count;
    awaitedCount = 0;
    wasSeen = false;
    target->timeline.isHeldBack = size != 0;
  };
  functions.clear();
  bool mayBlock = false, isOpaque = false;
  for (const Step &step : run) {
    mayBlock |= step.mayBlock;
    isOpaque |= step.isOpaque;
    if (step.key.function)
      functions.push_back(step.key.function);
  }
  // The kernels that ran before a failure are suspects too.
  Undo countAnyway([&] {
    target->timeline.noteKernels(functions, target->timeline.advance(mayBlock));
    count = size;
  });

  std::shared_ptr<Replay> replay = replayer.find(run, *target);
  auto issueRun = [&] {
    if (replay && attempt([&] { replay->graph->launch(target->handle); }))
      return;
    replay = nullptr;
    issueEach(run.first(count - endsInReadback));
  };
  outer.submit(*target,
               {.command = Operation::Call{issueRun, functions, mayBlock},
                .isOpaque = isOpaque});
  if (replay) {
    replay->stream = target;
    replay->position = Timeline::now();
  }
  return replay;
}

std::shared_ptr<void> Backlog::issueWith(const Operation &download) {
  bool isTaken = steps[size].assign(download, target->device,
                                    streams.devices.platform()) &&
                 take(*target);
  markAwaited();
  std::shared_ptr<Replay> replay = issue(size, isTaken);
  return replay && isTaken ? replay->readback : nullptr;
}

} // namespace mgpu
