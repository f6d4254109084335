// MPI's all-reduce, for host and device memory. Thread safe.

#ifndef MGPU_RUNTIME_OPS_COMM_MPIREDUCE_H
#define MGPU_RUNTIME_OPS_COMM_MPIREDUCE_H

#include "Runtime/Ops/Comm/Messages.h"

namespace mgpu::comm {

/// All ranks go through the carrier if any has device memory.
void allReduceAsMpi(Collectives &collectives, Messages &messages,
                    const Call &call, const CommunicatorPointer &comm,
                    const Target &target);

} // namespace mgpu::comm

#endif
