#include "Backend/Cpu/Check/StreamOrder.h"

#include "Support/Error.h"

#include <algorithm>
#include <utility>

namespace mgpu::backend::cpu {

static uint64_t knownOf(const StreamClock &clock, uint64_t chain) {
  auto found = clock.find(chain);
  return found == clock.end() ? 0 : found->second;
}

bool precedes(const QueuedWork &earlier, const QueuedWork &later) {
  return earlier.isAwaited || earlier.precedesLaterWork ||
         earlier.number <= knownOf(later.clock, earlier.chain);
}

void StreamOrder::dropAwaited(StreamClock &clock) {
  for (auto entry = clock.begin(); entry != clock.end();) {
    auto chain = chains.find(entry->first);
    const bool isAwaited =
        chain == chains.end() || entry->second < chain->second.front()->number;
    entry = isAwaited ? clock.erase(entry) : std::next(entry);
  }
}

std::shared_ptr<QueuedWork> StreamOrder::add(const TaskQueue &stream,
                                             const Work &work) {
  std::shared_ptr<QueuedWork> queued(new QueuedWork{work});
  Lock lock(mutex);
  StreamClock &clock = clocks[&stream];
  dropAwaited(clock);
  queued->device = &stream.fault;
  queued->chain = queued->number = ++workCount;
  queued->floor = queued->orderedBelow = nextStamp;
  bool followsKernel = false;
  for (const auto &[name, chain] : chains) {
    auto unknown = std::ranges::upper_bound(chain, knownOf(clock, name), {},
                                            &QueuedWork::number);
    if (unknown != chain.begin())
      followsKernel |= unknown[-1]->lastKernel >= chain.front()->number;
    if (unknown != chain.end()) {
      queued->orderedBelow = std::min(queued->orderedBelow, (*unknown)->floor);
    } else {
      queued->chain = name;
      queued->lastKernel = chain.back()->lastKernel;
    }
  }
  if (work.isKernel())
    queued->lastKernel = queued->number;
  // As docs/ordering.md promises of uploads.
  queued->precedesLaterWork = work.isUpload && !followsKernel;
  queued->clock = clock;
  clock[queued->chain] = queued->number;
  return chains[queued->chain].emplace_back(queued);
}

StreamClock StreamOrder::clockOf(const TaskQueue &stream) {
  Lock lock(mutex);
  return clocks[&stream];
}

void StreamOrder::wait(const TaskQueue &stream, const StreamClock &clock) {
  Lock lock(mutex);
  StreamClock &own = clocks[&stream];
  for (auto [chain, number] : clock)
    own[chain] = std::max(own[chain], number);
  dropAwaited(own);
}

void StreamOrder::forget(const TaskQueue &stream) {
  Lock lock(mutex);
  clocks.erase(&stream);
}

bool StreamOrder::await(const StreamClock &clock) {
  Lock lock(mutex);
  for (auto [name, number] : clock) {
    auto found = chains.find(name);
    if (found == chains.end())
      continue;
    Chain &chain = found->second;
    for (; !chain.empty() && chain.front()->number <= number; chain.pop_front())
      chain.front()->isAwaited = true;
    if (chain.empty())
      chains.erase(found);
  }
  while (!segments.empty() && segments.front().work->isAwaited)
    segments.pop_front();
  awaitedBelow = segments.empty() ? nextStamp : segments.front().begin;
  while (!runs.empty() && runs.front().begin < awaitedBelow)
    runs.pop_front();
  return chains.empty();
}

StreamClock StreamOrder::clockOf(const Fault &device) {
  Lock lock(mutex);
  StreamClock all;
  for (const auto &[name, chain] : chains)
    for (const auto &work : chain)
      if (work->device == &device)
        all[name] = work->number;
  return all;
}

Stamp StreamOrder::takeStamps(const std::shared_ptr<QueuedWork> &work,
                              Stamp block, uint64_t index, uint32_t count,
                              const char *instruction) {
  Lock lock(mutex);
  if (count > UINT32_MAX - nextStamp)
    fail(Failure::KernelFault, "MGPU_CHECK cannot follow more than 2^32 blocks "
                               "and barriers in one process");
  const Stamp first = std::exchange(nextStamp, nextStamp + count);
  if (segments.empty() || segments.back().work != work)
    segments.push_back({first, first, work});
  segments.back().end = nextStamp;
  runs.push_back({first, block ? block : first, index, instruction});
  return first;
}

StreamOrder::Segment StreamOrder::segmentOf(Stamp stamp) {
  Lock lock(mutex);
  auto after = std::ranges::upper_bound(segments, stamp, {}, &Segment::begin);
  return after == segments.begin() ? Segment{0, awaitedBelow} : after[-1];
}

StreamOrder::Run StreamOrder::runOf(Stamp stamp) {
  Lock lock(mutex);
  auto after = std::ranges::upper_bound(runs, stamp, {}, &Run::begin);
  return after == runs.begin() ? Run{} : after[-1];
}

} // namespace mgpu::backend::cpu
