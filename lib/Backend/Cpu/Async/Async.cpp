// The copies.

#include "Backend/Cpu/Async/TensorMap.h"
#include "Backend/Cpu/Warp.h"
#include "Backend/Cpu/Worker.h"

#include <utility>

namespace mgpu::backend::cpu {

const Block &Async::blockOf(uint32_t thread) const {
  return blocks[blocks.size() == 1 ? 0 : thread / blocks[1].firstThread];
}

size_t Async::offsetOf(Address address) const {
  return (address - addressOf(blocks[0].shared)) % clusterStride;
}

ThreadOrder *Async::order() const {
  return worker.accesses ? &worker.accesses->races.threads : nullptr;
}

std::string Async::at(Site site) const {
  const std::string &place = worker.program.places[site.place];
  return place.empty() ? "" : " at " + place;
}

void Async::runStores() {
  for (auto &[owner, queue] : queues)
    if (owner.second)
      runUpTo(queue, UINT64_MAX);
}

void Async::finish() {
  // Nothing can read what is left for workgroup memory.
  runStores();
  queues.clear();
  barriers.clear();
  warpgroups.clear();
  failedTests.clear();
  arrivedLanes.clear();
  owingWait.clear();
  clusterReleased = clusterCompleted = nullptr;
}

void Async::check(uint32_t thread, AsyncCopy &copy) {
  if (worker.accesses) {
    worker.accesses->addCopy(thread, copy);
    return;
  }
  const Address shared = addressOf(blocks[0].shared);
  for (const auto &[to, from, bytes] : copy.pieces) {
    for (auto [address, root] :
         {std::pair(to, copy.toRoot), {from, copy.fromRoot}}) {
      if (address == 0 ||
          (Arena::get().isAlias(address) && worker.freed.empty()))
        continue;
      if (root - shared <
          (blocks.size() - 1) * clusterStride + worker.sharedBytes) {
        if (offsetOf(root) + (address - root) + bytes > worker.sharedBytes)
          failAt(thread, copy.site, "a copy runs past the block's ",
                 worker.sharedBytes, " bytes of workgroup memory");
      } else if (!worker.canReach({address, address + bytes})) {
        failAt(thread, copy.site, "an illegal memory access at ",
               worker.describeStray(address), ", by the copy");
      }
    }
  }
}

void Async::begin(uint32_t thread, AsyncCopy copy, Address barrier,
                  uint32_t multicast) {
  if (!barrier) {
    check(thread, copy);
    return queues[{thread, /*isBulk=*/true}].copies.push_back(std::move(copy));
  }
  const Address shared = addressOf(blocks[0].shared);
  const size_t own = (copy.toRoot - shared) / clusterStride;
  if (own >= blocks.size() || multicast >> blocks.size() != 0)
    failAt(thread, copy.site, "a copy goes to no block of the cluster");
  forEachBit(multicast ? multicast : 1U << own, [&](size_t rank) {
    const Address shift = (rank - own) * clusterStride;
    AsyncCopy sent = copy;
    sent.toRoot += shift;
    for (AsyncCopy::Piece &piece : sent.pieces)
      piece.to += shift;
    check(thread, sent);
    barrierAt(thread, copy.site,
              shared + rank * clusterStride + offsetOf(barrier))
        .deferred.push_back({std::move(sent)});
  });
  ++changes;
}

void Async::copy(uint32_t thread, Site site, Address to, Address from,
                 uint32_t bytes, uint32_t sourceBytes) {
  if (to % bytes != 0 || (sourceBytes != 0 && from % bytes != 0))
    failAt(thread, site, "a copy of ", bytes, " bytes is misaligned");
  sourceBytes = std::min(sourceBytes, bytes);
  AsyncCopy made{.toRoot = to, .fromRoot = from, .site = site};
  if (sourceBytes != 0)
    made.pieces.push_back({to, from, sourceBytes});
  if (sourceBytes != bytes)
    made.pieces.push_back({to + sourceBytes, /*from=*/0, bytes - sourceBytes});
  check(thread, made);
  queues[{thread, /*isBulk=*/false}].copies.push_back(std::move(made));
}

void Async::copyBulk(uint32_t thread, Site site, Address to, Address from,
                     uint32_t bytes, Address barrier, uint32_t multicast) {
  if ((to | from | bytes) % 16 != 0)
    failAt(thread, site, "a bulk copy's addresses and its ", bytes,
           " bytes must be multiples of 16");
  begin(thread,
        {.toRoot = to,
         .fromRoot = from,
         .pieces = {{to, from, bytes}},
         .site = site},
        barrier, multicast);
}

void Async::copyTensor(uint32_t thread, Site site, Address shared, Address map,
                       Address barrier, uint32_t multicast, Reduction reduction,
                       uint32_t rank, int32_t x, int32_t y, int32_t z,
                       int32_t v, int32_t w) {
  const std::array coordinates{x, y, z, v, w};
  AsyncCopy made;
  try {
    made = copyOfBox(map, std::span(coordinates).first(rank), shared,
                     offsetOf(shared), /*isStore=*/!barrier, reduction);
  } catch (const Error &error) {
    failAt(thread, site, error.what(), at(site).empty() ? "" : ",");
  }
  made.site = site;
  begin(thread, std::move(made), barrier, multicast);
}

void Async::runUpTo(Queue &queue, uint64_t count) {
  for (; queue.finished < count && !queue.copies.empty(); ++queue.finished) {
    queue.copies.front().run();
    queue.read = unite(queue.read, queue.copies.front().read);
    queue.done = unite(queue.done, queue.copies.front().done);
    queue.copies.pop_front();
  }
}

void Async::commit(uint32_t thread, Site, uint32_t isBulk) {
  Queue &queue = queues[{thread, isBulk}];
  queue.groupEnds.push_back(queue.finished + queue.copies.size());
}

void Async::wait(uint32_t thread, Site, uint32_t isBulk, uint32_t groupsLeft) {
  Queue &queue = queues[{thread, isBulk}];
  for (; queue.groupEnds.size() > groupsLeft; queue.groupEnds.pop_front())
    runUpTo(queue, queue.groupEnds.front());
  if (queue.done)
    order()->acquire(thread, queue.done);
}

void Async::awaitReads(uint32_t thread, Site, uint32_t groupsLeft) {
  // Each of them holds a copy of its source.
  constexpr size_t mostUnwrittenGroups = 8;
  Queue &queue = queues[{thread, /*isBulk=*/true}];
  for (; queue.groupEnds.size() > groupsLeft + mostUnwrittenGroups;
       queue.groupEnds.pop_front())
    runUpTo(queue, queue.groupEnds.front());
  if (queue.groupEnds.size() > groupsLeft)
    for (uint64_t i = queue.finished; i < queue.groupEnds.rbegin()[groupsLeft];
         ++i) {
      AsyncCopy &copy = queue.copies[i - queue.finished];
      copy.keepSource();
      queue.read = unite(queue.read, std::exchange(copy.read, nullptr));
    }
  if (queue.read)
    order()->acquire(thread, queue.read);
}

} // namespace mgpu::backend::cpu
