// The unfinished copies and products of one cluster, and its mbarriers. A copy
// takes effect only when a wait needs it to, so a missing wait shows.
//
// Kernels call the members that take a thread, which they number through the
// cluster.

#ifndef MGPU_BACKEND_CPU_ASYNC_ASYNC_H
#define MGPU_BACKEND_CPU_ASYNC_ASYNC_H

#include "Backend/Cpu/Async/Copy.h"
#include "Backend/Cpu/Matrix/Products.h"
#include "Support/Error.h"

#include <unordered_set>

namespace mgpu::backend::cpu {

/// "block (0, 0, 0), thread (1, 0, 0)".
std::string describeThread(const Block &block, uint32_t thread);

class Async {
public:
  /// The cluster's blocks.
  Async(Worker &worker, std::span<const Block> blocks)
      : worker(worker), blocks(blocks) {}

  /// Runs the copies that are left, and forgets the cluster.
  void finish();
  /// Runs those to global memory, for which another block may be polling.
  void runStores();

  // cp.async, and bulk copies with `isBulk`. One with no barrier joins the
  // thread's next group. Bit r of `multicast` sends it to the block of rank r.
  void copy(uint32_t thread, Site site, Address to, Address from,
            uint32_t bytes, uint32_t sourceBytes);
  void copyBulk(uint32_t thread, Site site, Address to, Address from,
                uint32_t bytes, Address barrier, uint32_t multicast);
  void copyTensor(uint32_t thread, Site site, Address shared, Address map,
                  Address barrier, uint32_t multicast, Reduction reduction,
                  uint32_t rank, int32_t x, int32_t y, int32_t z, int32_t v,
                  int32_t w);
  void commit(uint32_t thread, Site site, uint32_t isBulk);
  void wait(uint32_t thread, Site site, uint32_t isBulk, uint32_t groupsLeft);
  /// Only until bulk copies have read their sources.
  void awaitReads(uint32_t thread, Site site, uint32_t groupsLeft);

  void initBarrier(uint32_t thread, Site site, Address barrier, uint32_t count);
  void invalidate(uint32_t thread, Site site, Address barrier);
  /// Adds to the bytes that are expected, and then arrives. Gives the state
  /// from before: the phase, and in the high half the pending count.
  uint64_t arrive(uint32_t thread, Site site, Address barrier, int32_t bytes,
                  uint32_t count, uint32_t drops);
  void arriveAfterCopies(uint32_t thread, Site site, Address barrier,
                         uint32_t addsArrival);
  /// Whether the phase of that parity has ended.
  uint32_t test(uint32_t thread, Site site, Address barrier, uint32_t parity);

  void arriveAtCluster(uint32_t thread, Site site);
  uint32_t testCluster(uint32_t thread, Site site);
  /// Ends the cluster's barrier if all live lanes have arrived.
  void settleCluster(absl::FunctionRef<uint32_t(uint32_t warp)> liveLanes);

  /// For a warpgroup's 128 threads at an instruction of wgmma. A product gives
  /// each the number of its group.
  void runInWarpgroup(uint32_t first, Thread *threads);
  void requireProduct(uint32_t thread, Site site, uint32_t group);

  /// Whether a test of the thread has failed, and not passed since.
  bool isWaiting(uint32_t thread) const { return failedTests.contains(thread); }
  std::string describeWait(uint32_t thread) const;
  /// Counts what may let such a thread go on.
  uint64_t changes = 0;

private:
  /// Copies of one thread, which end in order.
  struct Queue {
    std::deque<AsyncCopy> copies;
    uint64_t finished = 0;
    std::deque<uint64_t> groupEnds;
    Clock read, done;
  };

  /// What a barrier will be told: of a copy, or of a thread's first so many.
  struct Deferred {
    AsyncCopy copy;
    Queue *queue = nullptr;
    uint64_t upTo = 0;
  };

  struct Barrier {
    int64_t expected, pending = expected, bytes = 0;
    uint32_t phase = 0;
    std::deque<Deferred> deferred;
    int64_t deferredArrivals = 0;
    Clock released, completed;
    /// The last of each.
    Site expectedAt{}, copiedAt{};
  };

  struct Product {
    uint32_t group;
    std::vector<SharedMatrix> operands;
    uint64_t digest;
    Site site;
    Clock done;
  };

  struct Warpgroup {
    std::deque<Product> products;
    uint32_t committed = 0, finished = 0;
  };

  struct FailedTest {
    Site site;
    /// 0 for the cluster's.
    Address barrier;
  };

  const Block &blockOf(uint32_t thread) const;
  /// Of an address in workgroup memory.
  size_t offsetOf(Address address) const;
  ThreadOrder *order() const;
  std::string at(Site site) const;
  template <typename... Parts>
  [[noreturn]] void failAt(uint32_t thread, Site site,
                           const Parts &...parts) const {
    fail(Failure::KernelFault, parts..., at(site), ", in ",
         describeThread(blockOf(thread), thread));
  }

  void check(uint32_t thread, AsyncCopy &copy);
  void begin(uint32_t thread, AsyncCopy copy, Address barrier,
             uint32_t multicast);
  static void runUpTo(Queue &queue, uint64_t count);

  Barrier &barrierAt(uint32_t thread, Site site, Address address);
  void settle(uint32_t thread, Barrier &barrier);
  void runDeferred(uint32_t thread, Barrier &barrier);
  uint64_t digestOf(uint32_t thread, Site site,
                    std::span<const SharedMatrix> operands) const;

  Worker &worker;
  const std::span<const Block> blocks;
  /// By thread, and whether they are bulk copies.
  std::map<std::pair<uint32_t, bool>, Queue> queues;
  std::map<Address, Barrier> barriers;
  /// By their first thread.
  std::map<uint32_t, Warpgroup> warpgroups;
  std::unordered_map<uint32_t, FailedTest> failedTests;

  /// For each warp, the lanes that have arrived at the cluster's barrier.
  std::vector<uint32_t> arrivedLanes;
  /// The threads that have arrived there, and not yet waited.
  std::unordered_set<uint32_t> owingWait;
  Clock clusterReleased, clusterCompleted;
};

} // namespace mgpu::backend::cpu

#endif
