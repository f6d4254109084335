// Does a checked memref operation: with the driver or a kernel where the device
// can reach the operands, and through temporaries where they are pageable.
// Thread safe.

#ifndef MGPU_RUNTIME_OPS_MEMREFS_EXECUTOR_H
#define MGPU_RUNTIME_OPS_MEMREFS_EXECUTOR_H

#include "Runtime/Ops/MemRefs/Operands.h"
#include "Runtime/Ops/MemRefs/Planner.h"

namespace mgpu::memrefs {

struct Job {
  /// A copy between two kinds of host memory.
  bool isOnHost() const;
  bool anyPageable() const;
  /// As in an Operation, for the one that writes the destination.
  Range uploaded() const;

  Action action;
  /// Simplified.
  Layout layout;
  PerRole<Residence> residences;
};

/// Makes a role of the layout dense, from address 0 and in the order of its own
/// strides. Gives the view that fills or empties that memory.
HostView densify(Layout &layout, Role role, size_t runBytes);

class Executor {
public:
  Executor(Resources &resources, Transfers &transfers)
      : resources(resources), transfers(transfers) {}

  /// Fails if the target cannot do the job. Queues nothing.
  static void check(const Job &job, const Target &target);
  /// The caller is using the pins, as a Locator is.
  void run(const Job &job, const Target &target);
  Pins::Use usePins() { return resources.pins.use(); }

private:
  void runOnHost(const Layout &layout, const Target &target);
  void runOnDevice(const Job &job, Range uploaded, const Target &target);
  bool gatherInstead(const Job &job, Range uploaded, const Target &target);
  void runStaged(Job job, const Target &target);
  std::vector<int64_t> renumberRows(Job &job, std::vector<int64_t> &indices,
                                    const Target &target);
  void moveView(backend::Copy copy, const HostView &view,
                const Residence &residence, Range uploaded,
                const Target &target);

  Resources &resources;
  Transfers &transfers;
  /// An atomic reduction into pageable memory works on a copy, so no other into
  /// host memory may start meanwhile.
  Mutex hostAtomics;
};

} // namespace mgpu::memrefs

#endif
