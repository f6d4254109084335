// Pointers that a kernel or the host should not have been given.

#ifndef MGPU_RUNTIME_OPS_STRAYPOINTERS_H
#define MGPU_RUNTIME_OPS_STRAYPOINTERS_H

#include "Runtime/Ops/Resources.h"

namespace mgpu {

/// Tells the launch which of the kernel's `pointerParams` are stray.
void markStrayPointers(Resources &resources, const backend::Kernel &kernel,
                       backend::Launch &launch);

/// For a device that cannot be told: keeps the arguments that may be addresses.
void keepArguments(const Function &function, const backend::Kernel &kernel,
                   const backend::Launch &launch);
/// After a fault, names the stray ones among those. Empty if there are none.
std::string describeStrayArguments(Resources &resources,
                                   const Function::Arguments &arguments);

/// Names the mistake, if host code has crashed on device memory. Else empty.
std::string explainHostAccess(Resources &resources, Address address);

} // namespace mgpu

#endif
