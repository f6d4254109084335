// Runs clusters of a launch, one after another, on the calling thread. Without
// clusters, each block is one.

#ifndef MGPU_BACKEND_CPU_CLUSTERRUNNER_H
#define MGPU_BACKEND_CPU_CLUSTERRUNNER_H

#include "Backend/Cpu/BlockRunner.h"

namespace mgpu::backend::cpu {

class ClusterRunner {
public:
  /// `shape` has what all blocks share. `onStall` is called once for a cluster
  /// that has long been polling, maybe for one that has not started.
  ClusterRunner(const Block &shape, const Fault &fault,
                std::function<void()> onStall);

  /// Fails if the threads wait for something that can never happen.
  void run(uint64_t begin, uint64_t end);

  /// The cluster's first block.
  const Block &current() const { return blocks.front(); }

private:
  void runCoroutines();
  [[noreturn]] void failStuck() const;

  Worker &worker;
  const Fault &fault;
  const std::function<void()> onStall;
  std::vector<Block> blocks;
  Scratch shared, frames;
  std::vector<BlockRunner> runners;
};

} // namespace mgpu::backend::cpu

#endif
