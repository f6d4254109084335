// Where gathers and scatters note an index that is out of range, for the next
// wait to report. It is pinned memory, so a wait reads it with no driver call.
// Thread safe.

#ifndef MGPU_RUNTIME_OPS_BADINDICES_H
#define MGPU_RUNTIME_OPS_BADINDICES_H

#include "Kernels/Arguments.h"
#include "Runtime/Core/Devices.h"

namespace mgpu {

class BadIndices {
public:
  enum Slot { Gather, Scatter, SlotCount };

  /// The address that a kernel writes to.
  Address slot(Slot which, Device &device);
  /// What a kernel would do, for an index that the host has read.
  static void note(Address slot, int64_t index, int64_t rowCount);

  /// Fails, once, if an index was noted.
  void report() {
    if (kernels::BadIndex *all = slots)
      report(all);
  }

private:
  static void report(kernels::BadIndex *all);

  Mutex mutex;
  std::atomic<kernels::BadIndex *> slots = nullptr;
};

} // namespace mgpu

#endif
