#include "Runtime/Ops/BadIndices.h"

namespace mgpu {

using kernels::BadIndex;

Address BadIndices::slot(Slot which, Device &device) {
  Lock lock(mutex);
  if (!slots) {
    auto *all = static_cast<BadIndex *>(pointerTo(device.memory().allocate(
        SlotCount * sizeof(BadIndex), backend::MemoryKind::Pinned)));
    std::fill_n(all, SlotCount, BadIndex{});
    slots = all;
  }
  return addressOf(slots + which);
}

void BadIndices::note(Address slot, int64_t index, int64_t rowCount) {
  auto &noted = *static_cast<BadIndex *>(pointerTo(slot));
  std::atomic_ref(noted.index) = index;
  std::atomic_ref(noted.rowCountPlusOne) = rowCount + 1;
}

void BadIndices::report(BadIndex *all) {
  for (Slot which : {Gather, Scatter}) {
    std::atomic_ref flag(all[which].rowCountPlusOne);
    if (int64_t taken = flag == 0 ? 0 : flag.exchange(0))
      refuse("an earlier ", which == Gather ? "gather" : "scatter",
             " had the index ", std::atomic_ref(all[which].index).load(),
             ", but its ", which == Gather ? "source" : "destination", " has ",
             taken - 1, " rows; each index out of range was skipped");
  }
}

} // namespace mgpu
