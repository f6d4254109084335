// Many small copies in one launch, which reads them from a table. Thread safe.

#ifndef MGPU_RUNTIME_MEMREFS_BATCHES_H
#define MGPU_RUNTIME_MEMREFS_BATCHES_H

#include "Runtime/MemRefs/Executor.h"

namespace mgpu::memrefs {

class Batches {
public:
  Batches(Locator::Parts parts, Scheduler &scheduler, Streams &streams,
          Temporaries &temporaries, OwnKernels &ownKernels, Executor &executor)
      : parts(parts), scheduler(scheduler), streams(streams),
        temporaries(temporaries), ownKernels(ownKernels), executor(executor) {}

  void copy(int64_t count, int64_t rank, const MgpuMemRef *destinations,
            const MgpuMemRef *sources, int64_t elementBytes, void *stream);

private:
  struct Item;

  void launch(std::span<const Item> items, const Target &target);

  Locator::Parts parts;
  Scheduler &scheduler;
  Streams &streams;
  Temporaries &temporaries;
  OwnKernels &ownKernels;
  Executor &executor;
};

} // namespace mgpu::memrefs

#endif
