#include "Compiler/Pipeline.h"

#include "Compiler/Binaries.h"
#include "Compiler/Chips.h"
#include "Compiler/Merge.h"
#include "Transforms/KernelCode.h"

#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/Regex.h>
#include <mlir/Dialect/Linalg/IR/Linalg.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/Dialect/SparseTensor/IR/SparseTensor.h>
#include <mlir/Dialect/Vector/IR/VectorOps.h>
#include <mlir/Target/LLVMIR/LLVMTranslationInterface.h>

#include <map>
#include <stdexcept>

using namespace mlir;

namespace mgpu::compiler {

using transforms::holds;
using transforms::usesDialect;

/// The sparsifier asks the libraries for products of any type.
static bool suitsSparseLibraries(Type type, const Target &target) {
  auto encoding = sparse_tensor::getSparseTensorEncoding(type);
  Type element = cast<TensorType>(type).getElementType();
  bool isWide = element.isF32() || element.isF64();
  if (target.sparseProducts == SparseProducts::None)
    return false;
  auto bits = [](unsigned width) { return width == 0 ? 64 : width; };
  return llvm::any_of(encoding.getLvlTypes(), sparse_tensor::isNOutOfMLT) ||
         (isWide &&
          (target.sparseProducts == SparseProducts::AnyIndices ||
           (bits(encoding.getPosWidth()) >= 32 &&
            bits(encoding.getPosWidth()) == bits(encoding.getCrdWidth()))));
}

static void sparsify(Passes &passes, const Target &target) {
  auto suitsNone = [&](Type type) {
    return transforms::isSparse(type) && !suitsSparseLibraries(type, target);
  };
  const bool usesLibrary = !holds(passes.program, [&](Operation *op) {
    return transforms::hasType(op, suitsNone);
  });
  passes.run(usesLibrary ? "mgpu-sparsify{enable-gpu-libgen=true}"
                         : "mgpu-sparsify");
}

static void refuseFirst(Operation *root,
                        function_ref<bool(Operation *)> isLeft) {
  WalkResult result = root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!isLeft(op))
      return WalkResult::advance();
    InFlightDiagnostic error = op->emitOpError("is left after lowering");
    if (op->getNumOperands() + op->getNumResults() != 0)
      error << ": no pass takes it with the types "
            << FunctionType::get(op->getContext(), op->getOperandTypes(),
                                 op->getResultTypes());
    return WalkResult::interrupt();
  });
  if (result.wasInterrupted())
    throw std::runtime_error(
        "the program does not lower; give further passes with --pipeline");
}

/// The casts around what is left are only a symptom, so they pass.
static bool isUnlowered(Operation *op) {
  if (isa_and_present<gpu::GPUDialect>(op->getDialect()))
    return !isa<gpu::BinaryOp, gpu::GPUModuleOp, gpu::LaunchFuncOp>(op);
  return !isa_and_present<LLVMTranslationDialectInterface>(op->getDialect());
}

/// Leaves only what the conversions to the llvm dialect take.
static void legalize(Passes &passes, const Target &target) {
  ModuleOp program = passes.program;
  if (usesDialect(program, "linalg"))
    passes.run("convert-linalg-to-loops");
  if (usesDialect(program, "complex"))
    passes.run("convert-complex-to-standard");
  if (holds(program, llvm::IsaPred<memref::ReallocOp>))
    passes.run("expand-realloc");
  if (holds(program, llvm::IsaPred<memref::ReshapeOp>))
    passes.run("memref-expand");
  passes.runIfNeeded(target.usesRocdl  ? "mgpu-legalize{rocdl=true}"
                     : target.hasRedux ? "mgpu-legalize{has-redux=true}"
                                       : "mgpu-legalize");
}

static std::string attachNvidiaTargets(ModuleOp program, const Target &target) {
  std::map<std::string, std::vector<std::string>> modulesByChip;
  program.walk([&](gpu::GPUModuleOp module) {
    modulesByChip[chipFor(module, target)].push_back(
        llvm::Regex::escape(module.getName()));
  });
  std::string passes = "convert-nvvm-to-llvm",
              features = featuresFor(program, target);
  // The optimiser would take away some of what is to be found.
  const char *level =
      target.isChecked && target.backend == Backend::Cpu ? " O=0" : "";
  for (const auto &[chip, names] : modulesByChip)
    passes += ",nvvm-attach-target{chip=" + chip + " features=" + features +
              level +
              (modulesByChip.size() == 1
                   ? "}"
                   : " module=\"^(" + llvm::join(names, "|") + ")$\"}");
  return passes;
}

static void lowerKernels(Passes &passes, const Target &target) {
  ModuleOp program = passes.program;
  const bool usesNvgpu = usesDialect(program, "nvgpu");
  if (usesNvgpu ||
      holds(program,
            llvm::IsaPred<vector::MaskedLoadOp, vector::MaskedStoreOp,
                          vector::GatherOp, vector::ScatterOp,
                          vector::ExpandLoadOp, vector::CompressStoreOp>))
    passes.runIfNeeded("mgpu-legalize{early=true}");
  // This one refuses a loop that carries a token.
  if (usesNvgpu)
    passes.run("convert-nvgpu-to-nvvm");
  // Not after legalizing, since it would put back some of what that takes out.
  passes.run("gpu-kernel-outlining,gpu.module(canonicalize)");
  // Only the memref dialect can assert on its indices.
  if (target.isChecked)
    passes.run("gpu.module(lower-affine)");
  if (target.hasLines)
    passes.runIfNeeded(!target.isChecked ? "mgpu-check"
                       : target.backend == Backend::Cpu
                           ? "mgpu-check{indices=after}"
                           : "mgpu-check{indices=before}");
  if (target.mergesModules)
    mergeModules(program);
  // Every ROCm 6 loads this ABI.
  std::string attach =
      target.usesRocdl
          ? "rocdl-attach-target{chip=" + target.chip + " abi=500 wave64=" +
                (target.subgroupSize == 64 ? "true}" : "false}")
          : attachNvidiaTargets(program, target);
  legalize(passes, target);
  // A conversion would take only its body, and the verifier blame that.
  refuseFirst(program, [](Operation *op) {
    return isa<linalg::LinalgOp>(op) && !isOpTriviallyDead(op);
  });
  // Given the math dialect too, it prefers intrinsics that AMD has no code for.
  std::string convert =
      target.usesRocdl
          ? "convert-gpu-to-rocdl{chipset=" + target.chip +
                " runtime=HIP "
                "allowed-dialects=arith,cf,complex,func,index,memref,ub,vector}"
      : target.hasRedux ? "convert-gpu-to-nvvm{has-redux=true}"
                        : "convert-gpu-to-nvvm";
  // Before the conversion, cse would take a masked reduction for a whole one.
  passes.run("convert-vector-to-scf,expand-strided-metadata,lower-affine," +
             attach + ",gpu.module(convert-scf-to-cf," + convert +
             ",convert-math-to-llvm,canonicalize,cse,"
             "reconcile-unrealized-casts)");
  for (auto kernels : program.getOps<gpu::GPUModuleOp>())
    refuseFirst(kernels, isUnlowered);
}

static void lowerHost(Passes &passes, const Target &target) {
  // Tokens must be pointers before async.execute becomes a coroutine, and that
  // must happen before its loops become branches.
  if (usesDialect(passes.program, "async"))
    passes.run("gpu-to-llvm,async-func-to-async-runtime,async-to-async-runtime,"
               "async-runtime-ref-counting,async-runtime-ref-counting-opt,"
               "convert-async-to-llvm");
  passes.run(
      "convert-scf-to-cf,convert-vector-to-llvm,canonicalize,cse,gpu-to-llvm");
  serialize(passes, target);
  passes.progress.begin("lowering");
  passes.run("convert-math-to-llvm,convert-math-to-libm,convert-to-llvm,"
             "canonicalize,cse,reconcile-unrealized-casts");
  refuseFirst(passes.program, isUnlowered);
}

void runUsersPasses(Passes &passes, const std::string &text) {
  if (StringRef(text).trim().empty())
    return;
  passes.runIfNeeded("mgpu-legalize{early=true}");
  passes.runUsers(text);
}

void distribute(Passes &passes) {
  if (holds(passes.program, transforms::isDistributed))
    passes.run("mgpu-distribute");
}

void offload(Passes &passes, bool mayUseTf32,
             const std::string &sharedArguments) {
  if (!usesDialect(passes.program, "linalg") &&
      !holds(passes.program, transforms::hasTensors) &&
      !holds(passes.program, llvm::IsaPred<memref::CopyOp>))
    return;
  std::vector<std::string> options;
  if (mayUseTf32)
    options.emplace_back("tf32=true");
  if (!sharedArguments.empty())
    options.push_back("shared-arguments=\"" + sharedArguments + "\"");
  passes.runIfNeeded(options.empty()
                         ? "mgpu-offload"
                         : "mgpu-offload{" + llvm::join(options, " ") + "}");
}

std::vector<std::string> batch(Passes &passes, const std::string &mode) {
  std::vector<std::string> remarks;
  if (mode == "off")
    return remarks;
  ScopedDiagnosticHandler handler(
      passes.program->getContext(), [&](Diagnostic &remark) {
        if (remark.getSeverity() != DiagnosticSeverity::Remark)
          return failure();
        auto place = remark.getLocation()->findInstanceOf<FileLineColLoc>();
        remarks.push_back(
            (place ? llvm::formatv(
                         "{0}:{1}:{2}: ", place.getFilename().getValue(),
                         place.getLine(), place.getColumn())
                         .str()
                   : "") +
            "remark: " + remark.str());
        return success();
      });
  std::string async = mode == "async" ? "async=true" : "";
  passes.runIfNeeded("mgpu-batch{" + async + " remarks=true}",
                     async.empty() ? "mgpu-batch"
                                   : "mgpu-batch{" + async + "}");
  return remarks;
}

void dropUnused(Passes &passes, const std::string &entry, bool keepsOthers) {
  constexpr llvm::StringLiteral mark = "mgpu.public";
  passes.program->walk([&](FunctionOpInterface function) {
    auto kernel = dyn_cast<gpu::GPUFuncOp>(*function);
    const bool isOfHost = function->getParentOp() == passes.program;
    if (isOfHost && function.getName() == entry) {
      function.setPublic();
    } else if (function.isPublic() &&
               (kernel ? kernel.isKernel() : isOfHost && !keepsOthers)) {
      function.setPrivate();
      function->setAttr(mark, UnitAttr::get(function.getContext()));
    }
  });
  passes.program->walk([](gpu::GPUModuleOp module) { module.setPrivate(); });
  passes.runUnshown("symbol-dce");
  passes.program->walk([&](FunctionOpInterface function) {
    if (function->removeAttr(mark))
      function.setPublic();
  });
}

/// These are the steps of gpu-lower-to-nvvm-pipeline, which has no way to ask
/// for redux or to fit the async dialect in, and their ROCDL counterparts.
static void lowerForDevice(Passes &passes, const Target &target,
                           bool isSparsified) {
  passes.progress.begin("lowering");
  if (isSparsified)
    sparsify(passes, target);
  lowerKernels(passes, target);
}

void lower(Passes &passes, ArrayRef<Target> targets, bool isSparsified) {
  std::vector<OwningOpRef<ModuleOp>> owners;
  std::vector<ModuleOp> copies;
  for (const Target &target : targets.drop_front()) {
    copies.push_back(*owners.emplace_back(ModuleOp(passes.program).clone()));
    Passes ofCopy(copies.back(), /*isShown=*/false, passes.progress);
    lowerForDevice(ofCopy, target, isSparsified);
    serialize(ofCopy, target);
  }
  lowerForDevice(passes, targets[0], isSparsified);
  lowerHost(passes, targets[0]);
  bundle(passes.program, copies, targets, passes.progress);
}

} // namespace mgpu::compiler
