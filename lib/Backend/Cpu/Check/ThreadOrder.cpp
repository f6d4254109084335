#include "Backend/Cpu/Check/ThreadOrder.h"

#include "Backend/Cpu/Warp.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

namespace mgpu::backend::cpu {

struct Knowledge {
  static constexpr uint32_t allWarps = UINT32_MAX;

  /// Long chains would overflow the stack.
  ~Knowledge() {
    std::vector<Clock> dying;
    auto takeParts = [&](const Knowledge &from) {
      for (Clock &part : from.parts)
        if (part.use_count() == 1)
          dying.push_back(std::move(part));
    };
    for (takeParts(*this); !dying.empty();) {
      const Clock next = std::move(dying.back());
      dying.pop_back();
      takeParts(*next);
    }
  }

  bool covers(Stamp itsBlock, Stamp stamp, uint32_t thread) const {
    return itsBlock == block && stamp < below &&
           (warp == allWarps ||
            (warp == thread / warpSize && (lanes >> thread % warpSize & 1)));
  }

  /// Besides its parts, it has the accesses of those lanes below that stamp.
  Stamp block = 0, below = 0;
  uint32_t warp = 0, lanes = 0;
  /// No part has a higher `below`.
  Stamp highest = below;
  mutable std::array<Clock, 2> parts;
};

static Clock make(const Knowledge &own, Clock one = nullptr,
                  Clock other = nullptr) {
  auto made = std::make_shared<Knowledge>(own);
  made->parts = {std::move(one), std::move(other)};
  for (const Clock &part : made->parts)
    made->highest = std::max(made->highest, part ? part->highest : 0);
  return made;
}

Clock unite(const Clock &one, const Clock &other) {
  if (!one || !other || one == other)
    return one ? one : other;
  if (one->parts[0] == other || one->parts[1] == other)
    return one;
  if (other->parts[0] == one || other->parts[1] == one)
    return other;
  return make({}, one, other);
}

/// Rebuilds a clock from the last part for each set of lanes, and counts those.
static size_t compact(Clock &clock) {
  std::map<std::tuple<Stamp, uint32_t, uint32_t>, Stamp> lasts;
  std::unordered_set<const Knowledge *> seen;
  for (std::vector<const Knowledge *> left = {clock.get()}; !left.empty();) {
    const Knowledge *part = left.back();
    left.pop_back();
    if (!part || !seen.insert(part).second)
      continue;
    left.insert(left.end(), {part->parts[0].get(), part->parts[1].get()});
    if (part->block != 0) {
      Stamp &below = lasts[{part->block, part->warp, part->lanes}];
      below = std::max(below, part->below);
    }
  }
  Clock rebuilt;
  for (const auto &[whose, below] : lasts) {
    const auto [block, warp, lanes] = whose;
    rebuilt = make({block, below, warp, lanes}, std::move(rebuilt));
  }
  clock = std::move(rebuilt);
  return lasts.size();
}

void Releases::add(Address address, Stamp block, const Clock &inBlock,
                   const Clock &onDevice) {
  Lock lock(mutex);
  isEmpty = false;
  Released &released = all[address];
  if (released.block != block)
    released.inBlock = nullptr;
  const bool areSame =
      inBlock == onDevice && released.inBlock == released.onDevice;
  released.onDevice = unite(released.onDevice, onDevice);
  released.inBlock =
      areSame ? released.onDevice : unite(released.inBlock, inBlock);
  released.block = block;
  if (--released.addsLeft != 0)
    return;
  released.addsLeft = 256 + 4 * compact(released.onDevice);
  if (areSame)
    released.inBlock = released.onDevice;
  else
    released.addsLeft += 4 * compact(released.inBlock);
}

std::pair<Clock, Clock> Releases::find(Address address, Stamp block) {
  if (isEmpty)
    return {};
  Lock lock(mutex);
  auto found = all.find(address);
  if (found == all.end())
    return {};
  const Released &released = found->second;
  return {released.block == block ? released.inBlock : nullptr,
          released.onDevice};
}

void Releases::clear() {
  if (isEmpty)
    return;
  Lock lock(mutex);
  all = {};
  isEmpty = true;
}

ThreadOrder::ThreadOrder(StreamOrder &streams, std::shared_ptr<QueuedWork> work,
                         uint32_t threadCount)
    : streams(streams), work(std::move(work)), threadCount(threadCount) {}

void ThreadOrder::beginBlock(uint64_t number) {
  blockIndex = number;
  first = now = barrier = settled = chunkBegin =
      streams.takeStamps(work, /*block=*/0, blockIndex, /*count=*/1);
  chunkEnd = first + 1;
  earlierChunks.clear();
  threads.clear();
  knowsOthers = hasAsync = false;
}

bool ThreadOrder::wasOwn(Stamp stamp) const {
  auto after =
      std::ranges::upper_bound(earlierChunks, std::pair(stamp, UINT32_MAX));
  return after != earlierChunks.begin() && stamp < after[-1].second;
}

/// Gives a stamp above all that the block has used.
Stamp ThreadOrder::tick() {
  return ++now != chunkEnd ? now : beginChunk(2 * (chunkEnd - chunkBegin));
}

Stamp ThreadOrder::beginChunk(uint32_t count) {
  earlierChunks.emplace_back(chunkBegin, chunkEnd);
  chunkBegin = streams.takeStamps(work, first, blockIndex, count);
  chunkEnd = chunkBegin + count;
  return now = chunkBegin;
}

ThreadOrder::ThreadState &ThreadOrder::stateOf(uint32_t thread) {
  threads.resize(threadCount);
  return threads[thread];
}

bool ThreadOrder::isKnown(Stamp stamp, uint32_t earlier, uint32_t thread) {
  if (threads.empty() || !threads[thread].known)
    return false;
  const auto question = std::tie(threads[thread].known, stamp, earlier);
  if (question != lastKnown && !search(threads[thread].known, stamp, earlier))
    return false;
  lastKnown = question;
  return true;
}

bool ThreadOrder::search(const Clock &clock, Stamp stamp, uint32_t earlier) {
  constexpr size_t longestSearch = 64;
  const Stamp block = isOwn(stamp) ? first : streams.runOf(stamp).block;
  if (clock->covers(block, stamp, earlier))
    return true;
  // The newest parts first, which most often have the answer.
  std::vector<const Knowledge *> queue = {clock.get()};
  auto expand = [&](const Knowledge &one, Stamp above, auto isNew) {
    for (const Clock &part : one.parts)
      if (part && part->highest > above && isNew(part.get()))
        queue.push_back(part.get());
  };
  size_t next = 0;
  for (; clock != indexed && next < std::min(queue.size(), longestSearch);
       ++next) {
    if (queue[next]->covers(block, stamp, earlier))
      return true;
    expand(*queue[next], stamp, [&](const Knowledge *part) {
      return std::ranges::count(queue, part) == 0;
    });
  }
  if (next == queue.size())
    return false;
  // A thread's clock mostly grows, so only its new parts are added.
  if (clock != indexed) {
    queue = {clock.get()};
    std::unordered_set<const Knowledge *> seen;
    bool extends = false;
    for (next = 0; next < queue.size(); ++next)
      expand(*queue[next], /*above=*/0, [&](const Knowledge *part) {
        extends |= part == indexed.get();
        return part != indexed.get() && seen.insert(part).second;
      });
    if (!extends)
      index.clear();
    for (const Knowledge *part : queue)
      if (part->block != 0)
        index[part->block].push_back(part);
    indexed = clock;
  }
  return std::any_of(index[block].rbegin(), index[block].rend(),
                     [&](const Knowledge *part) {
                       return part->covers(block, stamp, earlier);
                     });
}

void ThreadOrder::synchronizeBlock() {
  barrier = tick();
  settled = hasAsync ? settled : barrier;
  // Then all that the threads know is of this block.
  if (!knowsOthers)
    return threads.clear();
  // A fence on one side of the barrier serves an atomic on the other.
  ThreadState all;
  for (ThreadState &thread : threads) {
    all.known = unite(all.known, thread.known);
    for (size_t scope : {0, 1}) {
      all.fenced[scope] = unite(all.fenced[scope], thread.fenced[scope]);
      all.inherited[scope] = unite(all.inherited[scope], thread.pending(scope));
    }
  }
  std::ranges::fill(threads, all);
}

Clock ThreadOrder::release(uint32_t warp, uint32_t lanes, const Clock &others) {
  Clock known;
  forEachBit(lanes, [&](uint32_t lane) {
    known = unite(known, stateOf(warp * warpSize + lane).known);
  });
  // The new one has all of such a one's own accesses.
  if (known && known->block == first && known->warp == warp &&
      (known->lanes & ~lanes) == 0)
    known = unite(known->parts[0], known->parts[1]);
  return make({first, tick(), warp, lanes}, known, others);
}

void ThreadOrder::acquire(uint32_t warp, uint32_t lanes, const Clock &clock) {
  Clock before, after = clock;
  forEachBit(lanes, [&](uint32_t lane) {
    Clock &known = stateOf(warp * warpSize + lane).known;
    if (known != before)
      after = unite(before = known, clock);
    known = after;
  });
}

void ThreadOrder::acquire(uint32_t thread, const Clock &clock) {
  acquire(thread / warpSize, 1U << thread % warpSize, clock);
}

std::pair<Stamp, Clock> ThreadOrder::beginAsync(const char *instruction) {
  knowsOthers = hasAsync = true;
  const Stamp stamp = streams.takeStamps(work, /*block=*/0, blockIndex,
                                         /*count=*/1, instruction);
  return {stamp, make({stamp, stamp + 1, Knowledge::allWarps})};
}

void ThreadOrder::synchronizeLanes(uint32_t warp, uint32_t lanes) {
  const Clock all = release(warp, lanes, /*others=*/nullptr);
  forEachBit(lanes, [&](uint32_t lane) {
    stateOf(warp * warpSize + lane).known = all;
  });
}

void ThreadOrder::meet(uint32_t warp, uint32_t lanes) {
  metAt.resize(threadCount);
  tick();
  forEachBit(lanes,
             [&](uint32_t lane) { metAt[warp * warpSize + lane] = now; });
}

Clock ThreadOrder::ThreadState::pending(size_t scope) const {
  Clock all = inherited[scope];
  for (const auto &[address, clocks] : observed)
    all = unite(all, clocks[scope]);
  return all;
}

Clock ThreadOrder::snapshot(uint32_t thread) {
  return release(thread / warpSize, 1U << thread % warpSize,
                 make({first, barrier, Knowledge::allWarps}));
}

void ThreadOrder::fence(uint32_t thread, Site site) {
  knowsOthers = true;
  ThreadState &state = stateOf(thread);
  const size_t scopes = site.scope == Scope::Device ? 2 : 1;
  const bool isForDevice = site.scope == Scope::Device;
  // All that comes back now, and to keep both would keep every old part alive.
  if (site.acquires && isForDevice && state.known == state.knownAtFence &&
      state.observed.contains(state.updated))
    state.known = nullptr;
  for (size_t scope = 0; site.acquires && scope < scopes; ++scope)
    state.known = unite(state.known, state.pending(scope));
  if (site.acquires && isForDevice) {
    state.observed.clear();
    state.inherited = {};
  }
  if (site.releases)
    std::fill_n(state.fenced.begin(), scopes, snapshot(thread));
  state.knownAtFence = site.releases && isForDevice ? state.known : nullptr;
  state.updated = 0;
}

void ThreadOrder::publish(uint32_t thread, Releases &releases, Address address,
                          Site site) {
  std::array<Clock, 2> released;
  if (!threads.empty())
    released = threads[thread].fenced;
  if (site.releases)
    released.fill(snapshot(thread));
  if (released[1] && site.updates && site.scope == Scope::Device)
    stateOf(thread).updated = address;
  if (released[0])
    releases.add(address, first, released[0],
                 site.scope == Scope::Device ? released[1] : nullptr);
}

void ThreadOrder::signalHost(uint32_t thread, Site site) {
  if (site.releases || (!threads.empty() && threads[thread].fenced[1]))
    work->signalledBelow = beginChunk(/*count=*/1);
}

void ThreadOrder::observe(uint32_t thread, Releases &releases, Address address,
                          Site site) {
  auto [inBlock, onDevice] = releases.find(address, first);
  if (site.scope != Scope::Device)
    onDevice = nullptr;
  if (!inBlock && !onDevice)
    return;
  knowsOthers = true;
  ThreadState &state = stateOf(thread);
  const std::array seen = {inBlock, onDevice};
  if (!site.acquires)
    state.observed[address] = seen;
  else if (std::exchange(state.lastAcquired, seen) != seen)
    state.known = unite(unite(state.known, inBlock), onDevice);
}

} // namespace mgpu::backend::cpu
