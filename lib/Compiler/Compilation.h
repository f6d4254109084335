// One source, on its way to an object file. The result is taken from the cache
// if it is there. Each step throws after pointing at what is wrong.

#ifndef MGPU_COMPILER_COMPILATION_H
#define MGPU_COMPILER_COMPILATION_H

#include "Compiler/Options.h"
#include "Compiler/Target.h"
#include "Support/CodeCache.h"
#include "Support/Progress.h"

#include <llvm/Support/SourceMgr.h>
#include <mlir/IR/BuiltinOps.h>
#include <mlir/IR/Diagnostics.h>

namespace mgpu::compiler {

class Passes;

class Compilation {
public:
  /// Goes as far as the user's own passes. `device` is the one at hand, and
  /// null if the options name chips.
  Compilation(const Options &options, const MgpuDeviceInfo *device);
  ~Compilation();

  /// Null unless the product has an entry function. It lasts as long as this.
  mlir::FunctionType entryType() const { return entry; }
  /// True if the program is sure to want the thread's device, and no other.
  bool usesDefaultDevice() const { return staysOnDevice; }
  /// True if the sparsifier has the program, which keeps tensors on the host.
  bool hasHostTensors() const { return isSparsified; }

  /// Does the rest.
  void finish();
  llvm::StringRef object() const { return objectBytes; }
  /// For a library; for a hosted program, its Interface as JSON.
  const std::string &header() const { return headerText; }

  /// These are for verbose options, and hold after a failure too.
  std::string pipeline() const;
  std::vector<Target> targets;
  std::vector<std::string> remarks;
  /// The CUDA toolkit, unless the user has named one.
  const std::string toolkit = findToolkit();

private:
  cache::Key makeKey() const;
  bool takeFromCache();
  void parse();
  void findTargets();

  const Options &options;
  const MgpuDeviceInfo *const device;
  llvm::SourceMgr sources;
  mlir::MLIRContext context;
  mlir::SourceMgrDiagnosticHandler diagnostics{sources, &context};
  std::optional<Progress> progress;
  mlir::OwningOpRef<mlir::ModuleOp> program;
  std::unique_ptr<Passes> passes;
  /// None if the result must not be cached.
  std::optional<cache::Key> key;

  mlir::FunctionType entry;
  bool staysOnDevice = false, isSparsified = false;
  std::string headerText;
  std::unique_ptr<llvm::MemoryBuffer> objectOwner;
  llvm::StringRef objectBytes;
};

} // namespace mgpu::compiler

#endif
