// mgpu-run: reads a program, lowers it for the device at hand, and runs it.

#include "Checks.h"
#include "Crashes.h"
#include "Entry.h"
#include "Link.h"
#include "Pipeline.h"
#include "Source.h"
#include "Transforms/KernelCode.h"
#include "Transforms/Passes.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/TargetSelect.h>
#include <mlir/IR/Diagnostics.h>
#include <mlir/InitAllDialects.h>
#include <mlir/InitAllExtensions.h>
#include <mlir/InitAllPasses.h>
#include <mlir/Parser/Parser.h>
#include <mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h>
#include <mlir/Target/LLVMIR/Dialect/GPU/GPUToLLVMIRTranslation.h>
#include <mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h>
#include <mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h>
#include <mlir/Target/LLVMIR/Dialect/ROCDL/ROCDLToLLVMIRTranslation.h>

#include <stdexcept>

using namespace mlir;
using namespace mgpu::run;

static Target findTarget(bool mayUseOthers) {
  const MgpuDeviceInfo *device = mgpuGetDeviceInfo(MGPU_THREAD_DEVICE);
  if (!device)
    throw std::runtime_error("there is no device to compile for");
  // The library has itself said so if there is a driver that it cannot use.
  if (device->whyNoGpu &&
      !StringRef(device->whyNoGpu).contains("driver is installed"))
    llvm::errs() << "mgpu-run: using the CPU device, since " << device->whyNoGpu
                 << "\n";
  return chooseTarget(*device, mayUseOthers);
}

/// As a shell reads it back.
static std::string quote(const std::vector<std::string> &words) {
  std::string line;
  for (StringRef word : words) {
    auto isPlain = [](char c) {
      return llvm::isAlnum(c) || StringRef("-_=+/.,").contains(c);
    };
    line += line.empty() ? "" : " ";
    line += !word.empty() && llvm::all_of(word, isPlain)
                ? word.str()
                : "'" + llvm::join(llvm::split(word, '\''), "'\\''") + "'";
  }
  return line;
}

/// Unless the entry function is a `main` as C has it, one is linked in.
static std::string linkLine(const Options &options, const std::string &object,
                            const std::string &resultType) {
  std::string link = quote(linkCommand(object, options));
  bool isMain = options.entry == "main", isVoid = resultType == "void";
  if (isMain && !isVoid)
    return link;
  std::string start = "int entry(void) __asm__(\"" +
                      (isMain ? "__real_main" : options.entry) +
                      "\"); int __wrap_main(void) { return entry()" +
                      (isVoid ? ", 0; }" : "; }");
  return quote({"echo", start}) + " |\n  " + link + " -Wl,--wrap=main -x c -";
}

static void printCommands(const Options &options, const Target &target,
                          const std::string &toolkit, const std::string &passes,
                          const std::string &resultType) {
  // First, so that a missing one does not leave half a command.
  std::vector<std::string> libraries = runtimeLibraries(options);
  std::vector<std::string> opt = {"mlir-opt-22", options.file,
                                  "--pass-pipeline=builtin.module(" + passes +
                                      ")"};
  if (StringRef(passes).contains("mgpu-"))
    opt.insert(opt.begin() + 1,
               "--load-pass-plugin=" +
                   libraryOf(mgpu::transforms::registerPasses));
  llvm::errs() << (toolkit.empty() ? "" : "CUDA_ROOT=" + toolkit + " ")
               << quote(opt);
  // mlir-runner passes no arguments.
  if (resultType.empty() && !options.objectOnly) {
    llvm::errs() << "\n";
    return;
  }
  llvm::errs() << " |\n  ";
  if (!options.output.empty()) {
    std::string object = options.output + (options.objectOnly ? "" : ".o");
    llvm::errs() << "mlir-translate-22 --mlir-to-llvmir | opt-22 -O3 | "
                 << quote({"llc-22", "--relocation-model=pic", "--filetype=obj",
                           "-o", object})
                 << "\n";
    if (!options.objectOnly)
      llvm::errs() << linkLine(options, object, resultType) << "\n";
    return;
  }
  std::string backend = std::string("MGPU_BACKEND=") + nameOf(target.backend);
  std::vector<std::string> run = {
      backend, "mlir-runner-22", "-O3",
      "-e",    options.entry,    "--entry-point-result=" + resultType};
  if (!options.sync.empty())
    run.insert(run.begin(), "MGPU_SYNC=" + options.sync);
  for (const std::string &library : libraries)
    run.push_back("--shared-libs=" + library);
  llvm::errs() << quote(run) << "\n";
}

static int runProgram(const Options &options) {
  if (!options.output.empty() &&
      llvm::sys::fs::equivalent(options.file, options.output))
    throw std::runtime_error("-o would overwrite the program itself");
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(readSource(options.file), llvm::SMLoc());

  llvm::InitializeAllTargets();
  llvm::InitializeAllTargetMCs();
  llvm::InitializeAllAsmPrinters();
  llvm::InitializeAllAsmParsers();
  registerAllPasses();
  mgpu::transforms::registerPasses();
  DialectRegistry registry;
  registerAllDialects(registry);
  registerAllExtensions(registry);
  registerBuiltinDialectTranslation(registry);
  registerGPUDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
  registerNVVMDialectTranslation(registry);
  registerROCDLDialectTranslation(registry);
  gpu::registerOffloadingLLVMTranslationInterfaceExternalModels(registry);
  MLIRContext context(registry);
  context.printOpOnDiagnostic(false);
  SourceMgrDiagnosticHandler diagnostics(sources, &context);

  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(sources, &context);
  if (!module &&
      sources.getMemoryBuffer(1)->getBuffer().contains(" tm_tensor."))
    throw std::runtime_error(
        "tm_tensor is torch-mlir's own dialect; lower it there "
        "with tm-tensor-bufferize and tm-tensor-to-loops");
  if (!module)
    throw std::runtime_error("the file is not valid in MLIR 22's syntax, which "
                             "is the one that mgpu-run reads");
  std::string toolkit = findToolkit();
  Passes passes(*module, options.verbose);
  runUsersPasses(passes, options.pipeline);
  std::optional<Entry> entry;
  if (!options.objectOnly)
    entry.emplace(*module, options);
  Target target = options.chip.empty()
                      ? findTarget(!options.output.empty() ||
                                   mgpu::transforms::mayChangeDevice(*module))
                      : chooseTarget(options.chip);
  std::exception_ptr failure;
  std::vector<std::string> remarks;
  try {
    mgpu::run::offload(passes, options.mayUseTf32,
                       entry && entry->takesMemRefs() ? options.entry : "");
    checkProgram(*module, target);
    remarks = batch(passes, options.batch);
    lower(passes, target);
  } catch (const std::runtime_error &) {
    failure = std::current_exception();
  }
  if (options.verbose) {
    printCommands(options, target, toolkit, passes.pipeline(),
                  entry ? entry->statusType() : "");
    // As comments, so that a shell can still run all that is printed.
    for (StringRef remark : remarks)
      llvm::errs() << "# " << llvm::join(llvm::split(remark, '\n'), "\n# ")
                   << "\n";
  }
  if (failure)
    std::rethrow_exception(failure);
  if (entry && options.output.empty())
    return entry->run(Jit(*module, options));
  if (options.objectOnly)
    writeObject(*module, options.output);
  else
    linkExecutable(*module, options, nameOf(target.backend));
  return 0;
}

int main(int argc, char **argv) try {
  Options options = parseOptions(argc, argv);
  if (!options.backend.empty())
    setenv("MGPU_BACKEND", options.backend.c_str(), /*overwrite=*/1);
  if (!options.sync.empty())
    setenv("MGPU_SYNC", options.sync.c_str(), /*overwrite=*/1);
  // No program runs, and an empty trace would replace the user's last one.
  if (!options.output.empty())
    unsetenv("MGPU_TRACE");
  reportCrashes();
  return runProgram(options);
} catch (const std::exception &error) {
  llvm::errs() << "mgpu-run: " << error.what() << "\n";
  return 1;
}
