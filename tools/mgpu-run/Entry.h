// The function that is run, with its arguments and results.

#ifndef MGPU_RUN_ENTRY_H
#define MGPU_RUN_ENTRY_H

#include "Array.h"
#include "Compiler/Jit.h"
#include "Options.h"

namespace mgpu::run {

using compiler::Jit;

class Entry {
public:
  /// Reads the arguments. Throws unless they and the outputs suit the function.
  Entry(mlir::FunctionType signature, const Options &options);

  /// For a function with no arguments whose result, if any, is an exit status:
  /// that result's type as mlir-runner has it. Else empty.
  std::string statusType() const;

  /// Gives the exit status.
  int run(const Jit &jit, bool hasHostTensors) const;

private:
  bool takesMemRefs() const;
  void checkOutputs() const;
  void report(llvm::ArrayRef<Array> values) const;

  const Options &options;
  llvm::SmallVector<mlir::Type> parameters, results;
  std::vector<Array> arguments;
};

} // namespace mgpu::run

#endif
