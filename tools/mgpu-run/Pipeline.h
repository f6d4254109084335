// From the gpu dialect to the llvm dialect.

#ifndef MGPU_RUN_PIPELINE_H
#define MGPU_RUN_PIPELINE_H

#include "Passes.h"
#include "Target.h"

namespace mgpu::run {

/// What they would silently get wrong is mended first.
void runUsersPasses(Passes &passes, const std::string &text);

/// What is lowered already stays. Throws after pointing at what cannot be.
void lower(Passes &passes, const Target &target);

} // namespace mgpu::run

#endif
