#include "Pipeline.h"

#include "Transforms/Legalize.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/StringSaver.h>
#include <mlir/Pass/Pass.h>
#include <mlir/Pass/PassManager.h>
#include <mlir/Pass/PassRegistry.h>

#include <stdexcept>

using namespace mlir;

namespace mgpu::run {

std::string userPasses(StringRef given) {
  given = given.trim();
  if (given.starts_with("builtin.module(") && given.ends_with(")"))
    return given.split('(').second.drop_back().str();
  if (!given.starts_with("-"))
    return given.str();

  llvm::BumpPtrAllocator allocator;
  llvm::StringSaver saver(allocator);
  SmallVector<const char *> flags;
  llvm::cl::TokenizeGNUCommandLine(given, saver, flags);
  SmallVector<std::string> passes;
  for (StringRef flag : flags) {
    auto [name, options] = flag.ltrim('-').split('=');
    passes.push_back(name == "pass-pipeline" ? userPasses(options)
                     : options.empty() ? name.str()
                                       : (name + "{" + options + "}").str());
  }
  return llvm::join(passes, ",");
}

static bool usesAsync(ModuleOp module) {
  return module
      .walk([](Operation *op) {
        return op->getName().getDialectNamespace() == "async"
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

/// These are the steps of gpu-lower-to-nvvm-pipeline, which has no way to ask
/// for redux or to fit the async dialect in.
std::string loweringPasses(ModuleOp module, const Target &target) {
  std::string redux = target.hasRedux ? "{has-redux=true}" : "";
  std::string passes = "convert-nvgpu-to-nvvm,gpu-kernel-outlining,";
  if (transforms::needsLegalizing(module, target.hasRedux))
    passes += "mgpu-legalize" + redux + ",";
  passes +=
      "convert-vector-to-scf,expand-strided-metadata,lower-affine,"
      "convert-nvvm-to-llvm,nvvm-attach-target{chip=" +
      target.chip + " features=" + target.features +
      "},"
      "gpu.module(convert-scf-to-cf,canonicalize,cse,convert-gpu-to-nvvm" +
      redux + ",canonicalize,cse,reconcile-unrealized-casts),";
  // Tokens must be pointers before async.execute becomes a coroutine, and that
  // must happen before its loops become branches.
  if (usesAsync(module))
    passes += "gpu-to-llvm,async-to-async-runtime,async-runtime-ref-counting,"
              "async-runtime-ref-counting-opt,convert-async-to-llvm,";
  return passes +
         "convert-scf-to-cf,canonicalize,cse,gpu-to-llvm,gpu-module-to-binary{"
         "format=" +
         target.format +
         "},"
         "convert-math-to-llvm,canonicalize,cse,reconcile-unrealized-casts";
}

std::string runPasses(ModuleOp module, const std::string &passes) {
  PassManager manager(module->getName(), PassManager::Nesting::Implicit);
  std::string text;
  llvm::raw_string_ostream stream(text);
  if (failed(parsePassPipeline(passes, manager, stream)))
    throw std::runtime_error("cannot use the passes: " +
                             StringRef(text).trim().str());
  llvm::interleave(
      manager.getPasses(), stream,
      [&](Pass &pass) { pass.printAsTextualPipeline(stream); }, ",");
  if (failed(manager.run(module)))
    throw std::runtime_error("the program does not lower");
  return text;
}

} // namespace mgpu::run
