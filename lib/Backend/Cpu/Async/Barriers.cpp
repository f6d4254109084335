// mbarriers, and the barrier of a cluster.

#include "Backend/Cpu/Worker.h"

namespace mgpu::backend::cpu {

static constexpr int64_t mostArrivals = (1 << 20) - 1;
/// All that an mbarrier's own bytes hold.
static constexpr uint64_t barrierMark = 0x726569727261626d;

static int64_t bytesOf(const AsyncCopy &copy) {
  int64_t bytes = 0;
  for (const AsyncCopy::Piece &piece : copy.pieces)
    bytes += piece.bytes;
  return bytes;
}

void Async::initBarrier(uint32_t thread, Site site, Address address,
                        uint32_t count) {
  if (address % sizeof(uint64_t) != 0 || count - 1 >= mostArrivals)
    failAt(thread, site,
           "an mbarrier must be aligned to 8 bytes, and count from 1 to ",
           mostArrivals, " arrivals");
  if (worker.accesses)
    worker.accesses->write(thread, address, address, sizeof(uint64_t), site,
                           /*value=*/nullptr, /*unwritten=*/nullptr);
  if (auto old = barriers.find(address);
      old != barriers.end() && !old->second.deferred.empty())
    failAt(thread, site,
           "an mbarrier is initialised again before a wait for its copy",
           at(old->second.deferred.front().copy.site), ",");
  barriers.insert_or_assign(address, Barrier{count});
  *elementsAt<uint64_t>(address) = barrierMark;
  ++changes;
}

void Async::invalidate(uint32_t thread, Site site, Address address) {
  barrierAt(thread, site, address);
  barriers.erase(address);
}

Async::Barrier &Async::barrierAt(uint32_t thread, Site site, Address address) {
  auto found = barriers.find(address);
  if (found == barriers.end())
    failAt(thread, site, "an mbarrier is used before its mbarrier.init");
  if (worker.accesses)
    worker.accesses->read(thread, address, address, sizeof(uint64_t), site);
  if (*elementsAt<uint64_t>(address) != barrierMark)
    failAt(thread, site, "an mbarrier is used after something overwrote it");
  return found->second;
}

/// Ends the phase if it is complete.
void Async::settle(uint32_t thread, Barrier &barrier) {
  ++changes;
  if (barrier.pending != 0 || barrier.bytes != 0)
    return;
  for (const Deferred &left : barrier.deferred)
    if (worker.accesses && !left.queue)
      failAt(thread, left.copy.site, findingPrefix,
             "a wrong transaction count: the phase of an mbarrier ends with "
             "what was expected",
             at(barrier.expectedAt), ", but without the ", bytesOf(left.copy),
             " bytes of the copy");
  ++barrier.phase;
  barrier.pending = barrier.expected;
  barrier.completed = barrier.released;
}

/// Runs what the phase still lacks, if no thread's arrival is among that.
void Async::runDeferred(uint32_t thread, Barrier &barrier) {
  for (const uint32_t phase = barrier.phase;
       barrier.phase == phase && !barrier.deferred.empty() &&
       barrier.pending <= barrier.deferredArrivals;) {
    const Deferred first = std::move(barrier.deferred.front());
    barrier.deferred.pop_front();
    if (first.queue) {
      runUpTo(*first.queue, first.upTo);
      --barrier.deferredArrivals;
      --barrier.pending;
    } else {
      first.copy.run();
      barrier.bytes -= bytesOf(first.copy);
      barrier.copiedAt = first.copy.site;
    }
    barrier.released = unite(barrier.released,
                             first.queue ? first.queue->done : first.copy.done);
    settle(thread, barrier);
  }
}

uint64_t Async::arrive(uint32_t thread, Site site, Address address,
                       int32_t bytes, uint32_t count, uint32_t drops) {
  Barrier &barrier = barrierAt(thread, site, address);
  // This one belongs to the next phase.
  if (barrier.pending <= barrier.deferredArrivals && count != 0)
    runDeferred(thread, barrier);
  if (count > barrier.pending)
    failAt(thread, site, "an mbarrier gets more arrivals than its count of ",
           barrier.expected,
           barrier.bytes == 0
               ? ""
               : concat(", while its transaction count is off by ",
                        barrier.bytes, " bytes"));
  const uint64_t state = barrier.phase | uint64_t(barrier.pending) << 32;
  barrier.bytes += bytes;
  barrier.pending -= count;
  barrier.expected -= drops ? count : 0;
  if (bytes > 0)
    barrier.expectedAt = site;
  if (order())
    barrier.released = unite(order()->snapshot(thread), barrier.released);
  settle(thread, barrier);
  return state;
}

void Async::arriveAfterCopies(uint32_t thread, Site site, Address address,
                              uint32_t addsArrival) {
  Barrier &barrier = barrierAt(thread, site, address);
  Queue &queue = queues[{thread, /*isBulk=*/false}];
  barrier.deferred.push_back(
      {.queue = &queue, .upTo = queue.finished + queue.copies.size()});
  barrier.pending += addsArrival;
  ++barrier.deferredArrivals;
  // On a GPU it follows the thread's earlier accesses too.
  if (order())
    barrier.released = unite(order()->snapshot(thread), barrier.released);
  ++changes;
}

uint32_t Async::test(uint32_t thread, Site site, Address address,
                     uint32_t parity) {
  Barrier &barrier = barrierAt(thread, site, address);
  if (address - offsetOf(address) != addressOf(blockOf(thread).shared))
    failAt(thread, site, "a thread waits at an mbarrier of another block");
  if (barrier.phase % 2 == parity % 2)
    runDeferred(thread, barrier);
  if (barrier.phase % 2 == parity % 2) {
    failedTests[thread] = {site, address};
    return 0;
  }
  if (barrier.completed)
    order()->acquire(thread, barrier.completed);
  if (auto failed = failedTests.find(thread);
      failed != failedTests.end() && failed->second.barrier == address)
    failedTests.erase(failed);
  return 1;
}

void Async::arriveAtCluster(uint32_t thread, Site site) {
  if (!owingWait.insert(thread).second)
    failAt(
        thread, site,
        "a thread arrives twice at its cluster's barrier with no wait between");
  const Block &last = blocks.back();
  arrivedLanes.resize((last.firstThread + threadsOf(last) + warpSize - 1) /
                      warpSize);
  arrivedLanes[thread / warpSize] |= 1U << thread % warpSize;
  if (order())
    clusterReleased = unite(order()->snapshot(thread), clusterReleased);
  ++changes;
}

void Async::settleCluster(absl::FunctionRef<uint32_t(uint32_t)> liveLanes) {
  for (uint32_t warp = 0; warp < arrivedLanes.size(); ++warp)
    if ((liveLanes(warp) & ~arrivedLanes[warp]) != 0)
      return;
  changes += !arrivedLanes.empty();
  arrivedLanes.clear();
  clusterCompleted = clusterReleased;
}

uint32_t Async::testCluster(uint32_t thread, Site site) {
  if (!owingWait.contains(thread))
    failAt(
        thread, site,
        "a thread waits at its cluster's barrier, but has not arrived there");
  if (!arrivedLanes.empty() &&
      (arrivedLanes[thread / warpSize] >> thread % warpSize & 1)) {
    failedTests[thread] = {site, /*barrier=*/0};
    return 0;
  }
  owingWait.erase(thread);
  failedTests.erase(thread);
  if (clusterCompleted)
    order()->acquire(thread, clusterCompleted);
  return 1;
}

std::string Async::describeWait(uint32_t thread) const {
  const auto [site, address] = failedTests.at(thread);
  auto found = barriers.find(address);
  if (found == barriers.end())
    return "the barrier of its cluster" + at(site);
  const Barrier &barrier = found->second;
  const std::string start =
      concat("an mbarrier", at(site), ", whose phase ", barrier.phase);
  if (barrier.pending > barrier.deferredArrivals)
    return concat(start, " lacks ", barrier.pending - barrier.deferredArrivals,
                  " of its ", barrier.expected, " arrivals");
  return concat(
      start, " has a wrong transaction count: ", std::abs(barrier.bytes),
      " bytes ", barrier.bytes > 0 ? "more" : "fewer", " are expected",
      at(barrier.expectedAt), " than are copied", at(barrier.copiedAt));
}

} // namespace mgpu::backend::cpu
