#include "Pipeline.h"

#include "Transforms/Legalize.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/StringSaver.h>
#include <mlir/Dialect/GPU/IR/GPUDialect.h>
#include <mlir/Dialect/SparseTensor/IR/SparseTensor.h>
#include <mlir/Pass/Pass.h>
#include <mlir/Pass/PassManager.h>
#include <mlir/Pass/PassRegistry.h>
#include <mlir/Target/LLVMIR/LLVMTranslationInterface.h>

#include <stdexcept>

using namespace mlir;

namespace mgpu::run {

[[noreturn]] static void refusePasses(const Twine &why) {
  throw std::runtime_error("cannot use the passes: " +
                           StringRef(why.str()).trim().str());
}

static void addPipeline(PassManager &manager, StringRef text) {
  if (text.starts_with("builtin.module(") && text.ends_with(")"))
    text = text.split('(').second.drop_back();
  std::string problem;
  llvm::raw_string_ostream stream(problem);
  if (failed(parsePassPipeline(text, manager, stream)))
    refusePasses(problem);
}

/// Unlike a textual pipeline, a flag nests its pass where that belongs.
static void addFlag(PassManager &manager, StringRef flag) {
  auto [name, options] = flag.ltrim('-').split('=');
  if (name == "pass-pipeline")
    return addPipeline(manager, options);
  const PassRegistryEntry *entry = PassPipelineInfo::lookup(name);
  if (!entry)
    entry = PassInfo::lookup(name);
  if (!entry)
    refusePasses("'" + name + "' does not refer to a registered pass");
  if (failed(entry->addToPipeline(manager, options,
                                  [](const Twine &) { return failure(); })))
    refusePasses("'" + name + "' does not take the options '" + options + "'");
}

static void addPasses(PassManager &manager, StringRef passes) {
  if (!passes.starts_with("-"))
    return addPipeline(manager, passes);
  llvm::BumpPtrAllocator allocator;
  llvm::StringSaver saver(allocator);
  SmallVector<const char *> flags;
  llvm::cl::TokenizeGNUCommandLine(passes, saver, flags);
  for (StringRef flag : flags)
    addFlag(manager, flag);
}

static bool usesDialect(ModuleOp module, StringRef name) {
  return module
      .walk([&](Operation *op) {
        return op->getName().getDialectNamespace() == name
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

/// The sparsifier asks the libraries for products of any type.
static bool suitsSparseLibraries(ModuleOp module, const Target &target) {
  auto suits = [&](Type type) {
    auto encoding = sparse_tensor::getSparseTensorEncoding(type);
    if (!encoding)
      return true;
    Type element = cast<TensorType>(type).getElementType();
    bool isWide = element.isF32() || element.isF64();
    if (target.sparseProducts != SparseProducts::AsCusparse)
      return isWide && target.sparseProducts == SparseProducts::AnyIndices;
    auto bits = [](unsigned width) { return width == 0 ? 64 : width; };
    bool isStructured =
        llvm::any_of(encoding.getLvlTypes(), sparse_tensor::isNOutOfMLT);
    return isStructured ||
           (isWide && bits(encoding.getPosWidth()) >= 32 &&
            bits(encoding.getPosWidth()) == bits(encoding.getCrdWidth()));
  };
  return !module
              .walk([&](Operation *op) {
                return llvm::all_of(op->getOperandTypes(), suits)
                           ? WalkResult::advance()
                           : WalkResult::interrupt();
              })
              .wasInterrupted();
}

static std::string kernelPasses(const Target &target,
                                const std::string &redux) {
  std::string attach =
      "convert-nvvm-to-llvm,nvvm-attach-target{chip=" + target.chip +
      " features=" + target.features + "}";
  std::string convert = "convert-gpu-to-nvvm" + redux;
  if (target.usesRocdl) {
    // From gfx1010 on, a wave has 32 lanes. Every ROCm 6 loads this ABI.
    bool isWide = StringRef(target.chip).starts_with("gfx9");
    attach = "rocdl-attach-target{chip=" + target.chip +
             " abi=500 wave64=" + (isWide ? "true" : "false") + "}";
    convert = "convert-gpu-to-rocdl{chipset=" + target.chip + " runtime=HIP}";
  }
  return attach + ",gpu.module(convert-scf-to-cf,canonicalize,cse," + convert +
         ",convert-math-to-llvm,canonicalize,cse,reconcile-unrealized-casts)";
}

/// These are the steps of gpu-lower-to-nvvm-pipeline, which has no way to ask
/// for redux or to fit the async dialect in, and their ROCDL counterparts.
Lowering loweringPasses(ModuleOp module, const Target &target) {
  std::string redux = target.hasRedux ? "{has-redux=true}" : "";
  std::string passes;
  if (usesDialect(module, "sparse_tensor")) {
    // Without a triple, the sparsifier ignores enable-gpu-libgen.
    std::string libraries =
        " enable-gpu-libgen gpu-triple=nvptx64-nvidia-cuda gpu-chip=" +
        target.chip + " gpu-features=" + target.features +
        " gpu-format=" + target.format;
    // It lowers the program's own gpu operations too.
    if (transforms::needsLegalizing(module, /*hasRedux=*/false))
      passes = "gpu-kernel-outlining,convert-vector-to-scf,mgpu-legalize" +
               std::string(target.usesRocdl ? "{rocdl=true}," : ",");
    passes += "sparsifier{enable-runtime-library=false" +
              (suitsSparseLibraries(module, target) ? libraries : "") + "},";
  }
  // This one refuses a loop that carries a token.
  if (usesDialect(module, "nvgpu"))
    passes += "convert-nvgpu-to-nvvm,";
  passes += "gpu-kernel-outlining,convert-vector-to-scf,";
  if (target.usesRocdl || transforms::needsLegalizing(module, target.hasRedux))
    passes +=
        "mgpu-legalize" + (target.usesRocdl ? "{rocdl=true}" : redux) + ",";
  passes +=
      "expand-strided-metadata,lower-affine," + kernelPasses(target, redux);
  // Tokens must be pointers before async.execute becomes a coroutine, and that
  // must happen before its loops become branches.
  std::string host;
  if (usesDialect(module, "async"))
    host = "gpu-to-llvm,async-func-to-async-runtime,async-to-async-runtime,"
           "async-runtime-ref-counting,"
           "async-runtime-ref-counting-opt,convert-async-to-llvm,";
  host +=
      "convert-scf-to-cf,convert-vector-to-llvm,canonicalize,cse,gpu-to-llvm,"
      "gpu-module-to-binary{format=" +
      target.format +
      (target.usesRocdl ? " toolkit=\"" + target.rocm + "\"" : "") +
      "},"
      "convert-math-to-llvm,convert-math-to-libm,convert-to-llvm,"
      "canonicalize,cse,reconcile-unrealized-casts";
  return {.kernels = passes, .host = host};
}

static std::string runPasses(ModuleOp module, const std::string &passes) {
  PassManager manager(module->getName(), PassManager::Nesting::Implicit);
  addPasses(manager, StringRef(passes).trim());
  std::string text;
  llvm::raw_string_ostream stream(text);
  llvm::interleave(
      manager.getPasses(), stream,
      [&](Pass &pass) { pass.printAsTextualPipeline(stream); }, ",");
  if (failed(manager.run(module)))
    throw std::runtime_error("the program does not lower");
  return text;
}

std::string runUsersPasses(ModuleOp module, const std::string &passes) {
  if (StringRef(passes).trim().empty() ||
      !transforms::needsEarlyLegalizing(module))
    return runPasses(module, passes);
  std::string early = runPasses(module, "mgpu-legalize{early=true}");
  std::string theirs = runPasses(module, passes);
  return theirs.empty() ? early : early + "," + theirs;
}

/// The casts around what is left are only a symptom, so they pass.
static bool isLowered(Operation *op) {
  if (isa_and_present<gpu::GPUDialect>(op->getDialect()))
    return isa<gpu::BinaryOp, gpu::GPUModuleOp, gpu::LaunchFuncOp>(op);
  return isa_and_present<LLVMTranslationDialectInterface>(op->getDialect());
}

static void requireLowered(Operation *root) {
  WalkResult result = root->walk<WalkOrder::PreOrder>([](Operation *op) {
    return isLowered(op) ? WalkResult::advance()
                         : op->emitOpError("is left after lowering");
  });
  if (result.wasInterrupted())
    throw std::runtime_error(
        "the program does not lower; give further passes with --pipeline");
}

void lower(ModuleOp module, const Lowering &passes) {
  runPasses(module, passes.kernels);
  for (auto kernels : module.getOps<gpu::GPUModuleOp>())
    requireLowered(kernels);
  runPasses(module, passes.host);
  requireLowered(module);
}

} // namespace mgpu::run
