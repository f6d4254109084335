// Does a checked memref operation: with the driver or a kernel where the device
// can reach the operands, and through temporaries where they are pageable.
// Thread safe.

#ifndef MGPU_RUNTIME_MEMREFS_EXECUTOR_H
#define MGPU_RUNTIME_MEMREFS_EXECUTOR_H

#include "Runtime/BadIndices.h"
#include "Runtime/MemRefs/Operands.h"
#include "Runtime/MemRefs/OwnKernels.h"
#include "Runtime/Temporaries.h"

namespace mgpu::memrefs {

struct Job {
  /// A copy between two kinds of host memory.
  bool isOnHost() const;
  bool anyPageable() const;
  /// Of the work that writes the destination.
  Work work() const;

  Operation operation;
  /// Simplified.
  Layout layout;
  PerRole<Residence> residences;
};

/// Makes a role of the layout dense, from address 0 and in the order of its own
/// strides. Gives the view that fills or empties that memory.
HostView densify(Layout &layout, Role role, size_t runBytes);

class Executor {
public:
  Executor(Scheduler &scheduler, Allocator &allocator, Transfers &transfers,
           Temporaries &temporaries, OwnKernels &ownKernels)
      : scheduler(scheduler), allocator(allocator), transfers(transfers),
        temporaries(temporaries), ownKernels(ownKernels) {}

  /// Fails if the target cannot do the job. Queues nothing.
  static void check(const Job &job, const Target &target);
  void run(const Job &job, const Target &target);

private:
  void runOnHost(const Layout &layout, const Target &target);
  void runOnDevice(const Job &job, const Work &work, const Target &target);
  bool gatherInstead(const Job &job, const Work &work, const Target &target);
  void runStaged(Job job, const Target &target);
  std::vector<int64_t> renumberRows(Job &job, std::vector<int64_t> &indices,
                                    const Target &target);
  void moveView(backend::Copy copy, const HostView &view,
                const Residence &residence, const Work &work,
                const Target &target);

  Scheduler &scheduler;
  Allocator &allocator;
  Transfers &transfers;
  Temporaries &temporaries;
  OwnKernels &ownKernels;
  /// An atomic reduction into pageable memory works on a copy, so no other into
  /// host memory may start meanwhile.
  std::mutex hostAtomics;
};

} // namespace mgpu::memrefs

#endif
