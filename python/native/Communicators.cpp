#include "Communicators.h"

#include "Errors.h"
#include "ExecutionEngine/Hosting.h"
#include "mgpu/Device.h"
#include "mgpu/Stream.h"

#include <array>
#include <bit>

namespace mgpu::python {

/// Makes a call that may wait for other ranks, as a thread of that device.
static int64_t callOn(int ordinal, const std::function<int64_t()> &call) {
  const CallInProgress inProgress;
  const WithoutGil withoutGil;
  const ErrorScope errors;
  const MgpuDeviceInfo *usual = mgpuGetDeviceInfo(MGPU_THREAD_DEVICE);
  errors.check();
  mgpuSetDefaultDevice(ordinal);
  const int64_t result = call();
  mgpuSetDefaultDevice(usual->ordinal);
  errors.check();
  return result;
}

void bindCommunicators(nb::module_ &module) {
  module.def("comm_world",
             [](int ordinal) { return callOn(ordinal, mgpuCommWorld); });
  module.def("set_world", hosting::setWorld);
  module.def("comm_from_mpi", [](int ordinal, uintptr_t address) {
    return callOn(ordinal, [&] {
      return mgpuCommFromMpi(std::bit_cast<void *>(address));
    });
  });
  module.def("new_comm_id", [](int ordinal) {
    std::array<char, MGPU_COMM_ID_BYTES> id{};
    callOn(ordinal, [&] { return mgpuCommNewId(id.data()), 0; });
    return nb::bytes(id.data(), id.size());
  });
  module.def("comm_from_id", [](int ordinal, const nb::bytes &id, int rank,
                                int size) {
    const void *bytes = id.data();
    return callOn(ordinal, [&] { return mgpuCommFromId(bytes, rank, size); });
  });
  module.def("comm_split", [](int ordinal, MgpuComm comm, int color, int key) {
    return callOn(ordinal, [&] { return mgpuCommSplit(comm, color, key); });
  });
  module.def("comm_destroy", [](int ordinal, MgpuComm comm) {
    callOn(ordinal, [&] { return mgpuCommDestroy(comm), 0; });
  });
  module.def("comm_rank", mgpuCommRank);
  module.def("comm_size", mgpuCommSize);
}

} // namespace mgpu::python
