// How processes find each other, before they have a communicator.

#ifndef MGPU_RUNTIME_OPS_COMM_JOINING_H
#define MGPU_RUNTIME_OPS_COMM_JOINING_H

#include "Runtime/Ops/Comm/Communicator.h"

namespace mgpu::comm {

/// NCCL's if the device has that, or else one that leads to this rank of MPI's.
backend::NcclId makeId(backend::Device &device);
/// None unless it is of the second kind.
std::optional<mpi::Comm> joinByMpi(const backend::NcclId &id, int rank,
                                   int size, const backend::Patience &patience);

/// Random, and the same on all ranks.
std::array<uint64_t, 2> agreeOnSecret(const mpi::Comm &ranks,
                                      const backend::Patience &patience);

/// Null on all ranks, and says why, unless all can use it.
std::unique_ptr<backend::Carrier> tryNccl(const mpi::Comm &ranks,
                                          backend::Carrier::Setup setup,
                                          std::string &whyNot);

} // namespace mgpu::comm

#endif
