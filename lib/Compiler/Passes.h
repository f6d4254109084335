// Runs passes that are given as text, and keeps the pipeline with which
// mlir-opt would do the same.

#ifndef MGPU_COMPILER_PASSES_H
#define MGPU_COMPILER_PASSES_H

#include "Support/Progress.h"

#include <llvm/ADT/StringExtras.h>
#include <mlir/IR/BuiltinOps.h>

namespace mgpu::compiler {

class Passes {
public:
  /// A pipeline that is not shown may keep passes that changed nothing.
  Passes(mlir::ModuleOp program, bool isShown, Progress &progress)
      : program(program), progress(progress), isShown(isShown) {}

  /// Takes mlir-opt's flags or a textual pipeline. Throws if they do not parse,
  /// or fail.
  void runUsers(const std::string &passes);
  /// Takes a textual pipeline that is fully nested.
  void run(const std::string &passes);
  /// Keeps them, or what is to be shown for them, only if they changed the
  /// program.
  void runIfNeeded(const std::string &passes, const std::string &shown = "");

  /// Runs passes of a builtin.module that replace each of those operations by
  /// one other, on all cores.
  void runOnEach(llvm::ArrayRef<mlir::Operation *> operations,
                 const std::string &passes);
  /// For passes that only save time.
  void runUnshown(const std::string &passes) {
    run(passes);
    steps.pop_back();
  }

  /// What has run so far, including any that failed.
  std::string pipeline() const { return llvm::join(steps, ","); }

  const mlir::ModuleOp program;
  Progress &progress;

private:
  const bool isShown;
  std::vector<std::string> steps;
};

} // namespace mgpu::compiler

#endif
