// Checks on a launch, made before any size is narrowed for the driver.

#ifndef MGPU_RUNTIME_OPS_LAUNCHLIMITS_H
#define MGPU_RUNTIME_OPS_LAUNCHLIMITS_H

#include "Backend/Backend.h"

namespace mgpu {

/// Fails, naming the limit, unless the launch can run or is empty. `paramCount`
/// is 0 if the caller did not say.
void checkLaunch(const backend::Launch &launch, size_t paramCount,
                 const backend::Kernel &kernel,
                 const backend::DeviceInfo &device);

bool isEmpty(const backend::Launch &launch);

/// "grid 2 x 1 x 1, block 32 x 1 x 1, 0 bytes of dynamic shared memory".
std::string describe(const backend::Launch &launch);

} // namespace mgpu

#endif
