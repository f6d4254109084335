// From the gpu dialect to the llvm dialect.

#ifndef MGPU_RUN_PIPELINE_H
#define MGPU_RUN_PIPELINE_H

#include "Passes.h"
#include "Target.h"

namespace mgpu::run {

/// What they would silently get wrong is mended first.
void runUsersPasses(Passes &passes, const std::string &text);

/// Moves TOSA and linalg to the device. `sharedArguments` names a function
/// whose memrefs will be host_shared, if there is one.
void offload(Passes &passes, bool mayUseTf32,
             const std::string &sharedArguments);

/// `mode` is as --batch takes it. Gives a line for each thing that ends a
/// batch.
std::vector<std::string> batch(Passes &passes, const std::string &mode);

/// What is lowered already stays. Throws after pointing at what cannot be.
void lower(Passes &passes, const Target &target);

} // namespace mgpu::run

#endif
