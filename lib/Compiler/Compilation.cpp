#include "Compiler/Compilation.h"

#include "Compiler/Binaries.h"
#include "Compiler/Checks.h"
#include "Compiler/Cubins.h"
#include "Compiler/Header.h"
#include "Compiler/Host.h"
#include "Compiler/Interface.h"
#include "Compiler/Pipeline.h"
#include "Compiler/Source.h"
#include "Transforms/KernelCode.h"
#include "Transforms/Passes.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/Config/Targets.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/Regex.h>
#include <llvm/Support/TargetSelect.h>
#include <mlir/AsmParser/AsmParser.h>
#include <mlir/Dialect/LLVMIR/NVVMDialect.h>
#include <mlir/Dialect/LLVMIR/ROCDLDialect.h>
#include <mlir/InitAllDialects.h>
#include <mlir/InitAllExtensions.h>
#include <mlir/InitAllPasses.h>
#include <mlir/Parser/Parser.h>
#include <mlir/Target/LLVM/NVVM/Utils.h>
#include <mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h>
#include <mlir/Target/LLVMIR/Dialect/GPU/GPUToLLVMIRTranslation.h>
#include <mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h>
#include <mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h>
#include <mlir/Target/LLVMIR/Dialect/ROCDL/ROCDLToLLVMIRTranslation.h>

#include <set>
#include <stdexcept>

using namespace mlir;

namespace mgpu::compiler {

static DialectRegistry allDialects() {
  DialectRegistry registry;
  registerAllDialects(registry);
  registerAllExtensions(registry);
  registerBuiltinDialectTranslation(registry);
  registerGPUDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
  registerNVVMDialectTranslation(registry);
  registerROCDLDialectTranslation(registry);
  gpu::registerOffloadingLLVMTranslationInterfaceExternalModels(registry);
  return registry;
}

static void registerTargetsAndPasses() {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  llvm::InitializeNativeTargetAsmParser();
#if LLVM_HAS_NVPTX_TARGET
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTargetMC();
#endif
#if LLVM_HAS_AMDGPU_TARGET
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTargetMC();
#endif
  registerAllPasses();
  mgpu::transforms::registerPasses();
}

/// A pass may read a file that its options name, or be there to print.
static bool mayReachOutside(StringRef pipeline) {
  SmallVector<StringRef> words;
  // A name in quotes may have spaces.
  for (const char *separators : {" \t\n=,{}()'\"", "=,{}'\""})
    llvm::SplitString(pipeline, words, separators);
  static const llvm::Regex hint("/|file|path|print|view-op");
  return llvm::any_of(words, [](StringRef word) {
    return hint.match(word) || llvm::sys::fs::exists(word);
  });
}

/// The key knows nothing of the files that a target links in.
static bool linksFiles(ModuleOp program) {
  auto links = [](Attribute target) {
    auto nvidia = dyn_cast<NVVM::NVVMTargetAttr>(target);
    auto amd = dyn_cast<ROCDL::ROCDLTargetAttr>(target);
    return (nvidia && nvidia.getLink()) || (amd && amd.getLink());
  };
  return transforms::holds(program, [&](Operation *op) {
    auto module = dyn_cast<gpu::GPUModuleOp>(op);
    return module && module.getTargetsAttr() &&
           llvm::any_of(module.getTargetsAttr(), links);
  });
}

static FunctionType typeOfEntry(ModuleOp program, const std::string &name) {
  std::vector<std::string> others;
  for (auto function : program.getOps<FunctionOpInterface>()) {
    if (function.isExternal())
      continue;
    if (function.getName() == name)
      return signatureOf(function);
    others.push_back("@" + function.getName().str());
  }
  throw std::runtime_error(
      "the program has no entry function @" + name +
      (others.empty()
           ? ", nor any other function"
           : "; choose one of " + llvm::join(others, ", ") + " with --entry"));
}

/// The callers that mgpu provides pass dense tensors, and keep them.
static void dropTensorPromises(ModuleOp program) {
  for (auto function : program.getOps<FunctionOpInterface>())
    for (unsigned i = 0; function.isPublic() && i < function.getNumArguments();
         ++i)
      for (const char *name :
           {"bufferization.buffer_layout", "bufferization.writable"})
        function.removeArgAttr(i, name);
}

Compilation::Compilation(const Options &options, const MgpuDeviceInfo *device)
    : options(options), device(device), context(allDialects()) {
  static std::once_flag once;
  std::call_once(once, registerTargetsAndPasses);
  sources.AddNewSourceBuffer(readSource(options.file), llvm::SMLoc());
  context.printOpOnDiagnostic(false);
  if (!options.verbose && !mayReachOutside(options.pipeline))
    key = makeKey();
  if (takeFromCache())
    return;
  // A second start must say the same, so it compiles again.
  context.getDiagEngine().registerHandler([this](Diagnostic &) {
    key.reset();
    if (progress)
      progress->erase();
    return failure();
  });
  parse();
  findTargets();
}

Compilation::~Compilation() = default;

cache::Key Compilation::makeKey() const {
  const llvm::MemoryBuffer &source = *sources.getMemoryBuffer(1);
  cache::Key made = cache::Key::ofThisBuild();
  made.addBuildOf(registerAllPasses).addBuildOf(transforms::registerPasses);
  // Messages in the program name its file.
  made.add(source.getBufferIdentifier()).add(source.getBuffer());
  for (const std::string &option :
       {std::to_string(int(options.product)), llvm::join(options.chips, ","),
        options.batch,
        options.product == Product::Executable ? options.sync : "",
        options.entry, std::to_string(options.mayUseTf32),
        std::to_string(options.hasLines), std::to_string(options.isChecked),
        options.pipeline})
    made.add(option);
  bool mayBeForAmd = options.isFile();
  if (device) {
    const Target target = chooseTarget(*device, /*mayUseOthers=*/true);
    made.add(target.name())
        .add(target.commonChip)
        .add(target.specificChip)
        .add(std::to_string(target.ptxVersion));
    mayBeForAmd |= target.usesRocdl;
  }
  made.addFile(NVVM::getCUDAToolkitPath() + "/nvvm/libdevice/libdevice.10.bc");
  if (options.isFile() || !options.pipeline.empty())
    made.addFile(findCudaTool("ptxas")).addFile(findCudaTool("fatbinary"));
  std::set<std::filesystem::path> ofAmd;
  std::error_code ignored;
  if (mayBeForAmd)
    for (const std::filesystem::path &folder : rocmFolders()) {
      ofAmd.insert(folder / "llvm/bin/ld.lld");
      for (const auto &file : std::filesystem::directory_iterator(
               folder / "amdgcn/bitcode", ignored))
        ofAmd.insert(file);
    }
  for (const std::filesystem::path &file : ofAmd)
    made.addFile(file.string());
  return made;
}

bool Compilation::takeFromCache() {
  std::optional<cache::Entry> found = key ? cache::read(*key) : std::nullopt;
  if (!found)
    return false;
  objectOwner = std::move(found->file);
  objectBytes = found->parts[0];
  headerText = found->parts[1];
  staysOnDevice = !found->parts[2].empty();
  isSparsified = !found->parts[3].empty();
  if (options.hasEntry())
    entry = cast<FunctionType>(parseType(found->parts[4], &context));
  return true;
}

void Compilation::parse() {
  progress.emplace("reading");
  program = parseSourceFile<ModuleOp>(sources, &context);
  if (!program &&
      sources.getMemoryBuffer(1)->getBuffer().contains(" tm_tensor."))
    throw std::runtime_error(
        "tm_tensor is torch-mlir's own dialect; lower it there "
        "with tm-tensor-bufferize and tm-tensor-to-loops");
  if (!program)
    throw std::runtime_error("the file is not valid in MLIR 22's syntax, which "
                             "is the one that mgpu reads");
  passes = std::make_unique<Passes>(*program, options.verbose, *progress);
  if (linksFiles(*program))
    key.reset();
  progress->begin("lowering");
  runUsersPasses(*passes, options.pipeline);
  distribute(*passes);
  if (options.hasEntry())
    entry = typeOfEntry(*program, options.entry);
  // One unused function must not send all the others to the sparsifier.
  if (options.hasEntry() && transforms::needsSparsifier(*program))
    dropUnused(*passes, options.entry, options.product != Product::Jit);
  isSparsified = transforms::needsSparsifier(*program);
  staysOnDevice = !transforms::mayChangeDevice(*program) &&
                  (transforms::usesDialect(*program, "gpu") ||
                   transforms::holds(*program, transforms::hasTensors));
}

/// A file gets every chip that is asked for, by name or as an attached target.
void Compilation::findTargets() {
  const AttachedChips attached = attachedChips(*program);
  const bool isFile = options.isFile();
  std::vector<std::string> chips = options.chips;
  if (device) {
    targets = {
        chooseTarget(*device, isFile || transforms::mayChangeDevice(*program))};
    if (!isFile || !attached.hasModuleWithSeveral)
      return;
    if (targets[0].backend == Backend::Cpu)
      chips.emplace_back("cpu");
  }
  // The CPU device takes code for any NVIDIA chip.
  if (options.chips != std::vector<std::string>{"cpu"} ||
      attached.hasModuleWithSeveral)
    llvm::append_range(chips, attached.names);
  targets = chooseTargets(chips);
}

void Compilation::finish() {
  if (objectOwner)
    return;
  llvm::scope_exit endProgress([&] { progress.reset(); });
  if (options.product != Product::Object)
    dropTensorPromises(*program);
  std::optional<Header> exports;
  if (options.product == Product::Library)
    exports.emplace(*program);
  std::optional<Interface> interface;
  if (options.product == Product::Hosted)
    interface.emplace(*program);
  const bool sharesArguments =
      entry && llvm::any_of(entry.getInputs(), llvm::IsaPred<MemRefType>);
  offload(*passes, options.mayUseTf32, sharesArguments ? options.entry : "");
  for (Target &target : targets) {
    checkProgram(*program, target);
    // The images of several targets are matched by their modules' names.
    target.mergesModules =
        targets.size() == 1 && target.backend == Backend::Cuda;
    target.hasLines = options.hasLines || options.isChecked;
    target.isChecked = options.isChecked;
  }
  if (interface)
    interface->notePlaces(*program);
  remarks = batch(*passes, options.batch);
  if (options.hasEntry())
    dropUnused(*passes, options.entry, options.product != Product::Jit);
  lower(*passes, targets, isSparsified);

  passes->progress.begin("compiling host code");
  // With several chips, the runtime chooses the back end by what they fit.
  objectOwner = compileHost(
      *program, options, targets.size() == 1 ? nameOf(targets[0].backend) : "",
      exports     ? exports->symbols()
      : interface ? interface->symbols()
                  : std::vector{options.entry});
  objectBytes = objectOwner->getBuffer();
  headerText = exports     ? exports->text(*program)
               : interface ? interface->json()
                           : "";
  if (key)
    cache::write(*key, {objectBytes, headerText, staysOnDevice ? "stays" : "",
                        isSparsified ? "sparsified" : "",
                        entry ? llvm::formatv("{0}", entry).str() : ""});
  program = nullptr;
}

std::string Compilation::pipeline() const { return passes->pipeline(); }

} // namespace mgpu::compiler
