// From the gpu dialect to the llvm dialect.

#ifndef MGPU_COMPILER_PIPELINE_H
#define MGPU_COMPILER_PIPELINE_H

#include "Compiler/Passes.h"
#include "Compiler/Target.h"

namespace mgpu::compiler {

/// What they would silently get wrong is mended first.
void runUsersPasses(Passes &passes, const std::string &text);

/// Lowers the shard and mpi dialects.
void distribute(Passes &passes);

/// Moves TOSA and linalg to the device. `sharedArguments` names a function
/// whose memrefs will be host_shared, if there is one.
void offload(Passes &passes, bool mayUseTf32,
             const std::string &sharedArguments);

/// `mode` is as --batch takes it. Gives a line for each thing that ends a
/// batch.
std::vector<std::string> batch(Passes &passes, const std::string &mode);

/// Drops the kernels that nothing launches. Unless it is to keep the other
/// public functions, it first drops those that the entry cannot reach.
void dropUnused(Passes &passes, const std::string &entry, bool keepsOthers);

/// What is lowered already stays. Throws after pointing at what cannot be. The
/// pipeline that `passes` keeps is the first target's.
/// The flag is for a program that had sparse tensors when it was offloaded.
void lower(Passes &passes, llvm::ArrayRef<Target> targets, bool isSparsified);

} // namespace mgpu::compiler

#endif
