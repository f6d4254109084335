// The targets of a program's modules, and the images that they become.

#ifndef MGPU_COMPILER_BINARIES_H
#define MGPU_COMPILER_BINARIES_H

#include "Compiler/Passes.h"
#include "Compiler/Target.h"

namespace mgpu::compiler {

/// The chips that the source or the user's passes attached to its modules.
struct AttachedChips {
  std::vector<std::string> names;
  bool hasModuleWithSeveral = false;
};
AttachedChips attachedChips(mlir::ModuleOp program);

/// Turns each gpu.module into a gpu.binary for that target, on all cores. A
/// target that the user attached for the same chip keeps its options.
void serialize(Passes &passes, const Target &target);

/// Leaves each gpu.binary of `program` with one image, which holds its own and
/// those of the same name in `others`. All are serialized.
void bundle(mlir::ModuleOp program, llvm::ArrayRef<mlir::ModuleOp> others,
            llvm::ArrayRef<Target> targets, Progress &progress);

} // namespace mgpu::compiler

#endif
