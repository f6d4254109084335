// Launches the runtime's own kernels. Thread safe.

#ifndef MGPU_RUNTIME_OPS_MEMREFS_LAUNCH_H
#define MGPU_RUNTIME_OPS_MEMREFS_LAUNCH_H

#include "Runtime/Ops/MemRefs/Planner.h"
#include "Runtime/Ops/Resources.h"

namespace mgpu::memrefs {

/// The last two are as in an Operation.
void launch(Resources &resources, const Target &target, kernels::Family family,
            uint32_t variant, uint32_t blocks, void *arguments,
            std::span<const Address> operands, Range uploaded);
void launch(Resources &resources, const Target &target, Plan plan,
            std::span<const Address> operands, Range uploaded);

/// The layout is simplified, and of any size.
void launch(Resources &resources, const Target &target, const Action &action,
            const Layout &layout, Range uploaded = {});

} // namespace mgpu::memrefs

#endif
