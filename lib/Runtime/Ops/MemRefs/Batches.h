// Many small copies in one launch, which reads them from a table. Thread safe.

#ifndef MGPU_RUNTIME_OPS_MEMREFS_BATCHES_H
#define MGPU_RUNTIME_OPS_MEMREFS_BATCHES_H

#include "Runtime/Ops/MemRefs/Executor.h"

namespace mgpu::memrefs {

class Batches {
public:
  Batches(Resources &resources, Transfers &transfers, Executor &executor)
      : resources(resources), transfers(transfers), executor(executor) {}

  void copy(int64_t count, int64_t rank, const MgpuMemRef *destinations,
            const MgpuMemRef *sources, int64_t elementBytes, void *stream);

private:
  struct Item;

  void launch(std::span<const Item> items, const Target &target);

  Resources &resources;
  Transfers &transfers;
  Executor &executor;
};

} // namespace mgpu::memrefs

#endif
