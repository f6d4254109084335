#include "Link.h"

#include "mgpu/Device.h"

#include <llvm/ExecutionEngine/Orc/CompileUtils.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/ToolOutputFile.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>
#include <mlir/ExecutionEngine/ExecutionEngine.h>
#include <mlir/ExecutionEngine/OptUtils.h>
#include <mlir/InitAllPasses.h>
#include <mlir/Target/LLVMIR/Export.h>

#include <dlfcn.h>
#include <filesystem>
#include <link.h>

namespace fs = std::filesystem;

namespace mgpu::run {

std::string libraryOf(void (*function)()) {
  Dl_info library{};
  dladdr(reinterpret_cast<void *>(function), &library);
  return fs::canonical(library.dli_fname);
}

/// Gives the library's path, since neither the JIT nor cc would search for it.
/// The JIT would also go on without one that does not load.
static std::string loadLibrary(const std::string &name) {
  std::string file = fs::exists(name) ? fs::absolute(name).string() : name;
  void *handle = dlopen(file.c_str(), RTLD_LAZY | RTLD_GLOBAL);
  link_map *library = nullptr;
  if (!handle ||
      dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void *>(&library)) != 0)
    throw std::runtime_error("cannot load the library '" + name +
                             "': " + dlerror());
  return fs::absolute(library->l_name);
}

std::vector<std::string> runtimeLibraries(const Options &options) {
  std::vector<std::string> paths = {libraryOf(mgpuDeviceSynchronize)};
  // With libMLIR's version, since only a development package has plain names.
  fs::path mlir = libraryOf(mlir::registerAllPasses);
  std::string suffix = mlir.filename();
  suffix.erase(0, suffix.find(".so"));
  for (std::string name :
       {"runner_utils", "c_runner_utils", "float16_utils", "async_runtime"}) {
    paths.push_back(mlir.parent_path() / ("libmlir_" + name + suffix));
    if (!fs::exists(paths.back()))
      throw std::runtime_error(paths.back() +
                               " is missing (Debian: libmlir-22)");
  }
  for (const std::string &name : options.sharedLibs)
    paths.push_back(loadLibrary(name));
  return paths;
}

static llvm::IRBuilder<>
startFunction(llvm::Module &module, llvm::StringRef name, llvm::Type *result) {
  llvm::Function *function = llvm::Function::Create(
      llvm::FunctionType::get(result, /*isVarArg=*/false),
      llvm::GlobalValue::ExternalLinkage, name, module);
  return llvm::IRBuilder<>(
      llvm::BasicBlock::Create(module.getContext(), "", function));
}

std::unique_ptr<llvm::Module> translate(mlir::ModuleOp program,
                                        llvm::LLVMContext &context) {
  std::unique_ptr<llvm::Module> module =
      mlir::translateModuleToLLVMIR(program, context);
  if (!module)
    throw std::runtime_error("the program does not translate to LLVM IR");
  return module;
}

/// As C has it. It calls the entry function.
static void addMain(llvm::Module &module, const std::string &entryName) {
  llvm::Function *entry = module.getFunction(entryName);
  if (!entry)
    throw std::runtime_error("the passes have removed the entry function");
  if (llvm::GlobalValue *taken = module.getNamedValue("main"))
    taken->setName("main.of.program");
  llvm::IRBuilder<> builder = startFunction(
      module, "main", llvm::Type::getInt32Ty(module.getContext()));
  llvm::Value *result = builder.CreateCall(entry);
  builder.CreateRet(
      result->getType()->isVoidTy()
          ? builder.getInt32(0)
          : builder.CreateZExtOrTrunc(result, builder.getInt32Ty()));
}

/// Before the constructors that load modules, which is when mgpu reads it.
static void setDefault(llvm::Module &module, llvm::StringRef setting,
                       llvm::StringRef value) {
  llvm::IRBuilder<> builder =
      startFunction(module, ("mgpu.default." + setting).str(),
                    llvm::Type::getVoidTy(module.getContext()));
  llvm::FunctionCallee setenv = module.getOrInsertFunction(
      "setenv", builder.getInt32Ty(), builder.getPtrTy(), builder.getPtrTy(),
      builder.getInt32Ty());
  builder.CreateCall(setenv, {builder.CreateGlobalString(setting),
                              builder.CreateGlobalString(value),
                              /*overwrite=*/builder.getInt32(0)});
  appendToGlobalCtors(module, builder.CreateRetVoid()->getFunction(),
                      /*Priority=*/101);
}

std::vector<std::string> linkCommand(const std::string &object,
                                     const Options &options) {
  std::vector<std::string> command = {
      "cc", object, "-o", options.output, "-Wl,--as-needed", "-lm"};
  // Otherwise the linker spends a second on the symbols of libLLVM.
  command.emplace_back("-Wl,--allow-shlib-undefined");
  std::string folder;
  std::vector<std::string> libraries = runtimeLibraries(options);
  for (auto [index, library] : llvm::enumerate(libraries)) {
    // As in the JIT, the user's load even if the program calls nothing of them.
    if (index == libraries.size() - options.sharedLibs.size())
      command.emplace_back("-Wl,--no-as-needed");
    command.push_back(library);
    if (std::exchange(folder, fs::path(library).parent_path()) != folder)
      command.insert(command.end(), {"-Xlinker", "-rpath=" + folder});
  }
  return command;
}

static std::unique_ptr<llvm::MemoryBuffer> compile(llvm::Module &module) {
  // For any processor of this kind, since the code may travel.
  llvm::orc::JITTargetMachineBuilder generic{
      llvm::Triple(llvm::sys::getProcessTriple())};
  generic.setRelocationModel(llvm::Reloc::PIC_)
      .setCodeModel(llvm::CodeModel::Small);
  auto machine = take(generic.createTargetMachine());
  mlir::ExecutionEngine::setupTargetTripleAndDataLayout(&module, machine.get());
  check(mlir::makeOptimizingTransformer(/*optLevel=*/3, /*sizeLevel=*/0,
                                        machine.get())(&module));
  return take(llvm::orc::SimpleCompiler(*machine)(module));
}

void writeObject(mlir::ModuleOp program, const std::string &path) {
  llvm::LLVMContext context;
  std::unique_ptr<llvm::MemoryBuffer> object =
      compile(*translate(program, context));
  check(llvm::writeToOutput(path, [&](llvm::raw_ostream &stream) {
    stream << object->getBuffer();
    return llvm::Error::success();
  }));
}

void linkExecutable(mlir::ModuleOp program, const Options &options,
                    const std::string &backend) {
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> module = translate(program, context);
  addMain(*module, options.entry);
  setDefault(*module, "MGPU_BACKEND", backend);
  if (!options.sync.empty())
    setDefault(*module, "MGPU_SYNC", options.sync);

  llvm::SmallString<128> path;
  int descriptor = -1;
  check(llvm::errorCodeToError(
      llvm::sys::fs::createTemporaryFile("mgpu-run", "o", descriptor, path)));
  llvm::ToolOutputFile object(path, descriptor);
  object.os() << compile(*module)->getBuffer();
  object.os().close();

  llvm::ErrorOr<std::string> linker = llvm::sys::findProgramByName("cc");
  if (!linker)
    throw std::runtime_error("-o needs a C compiler called cc, to link with");
  std::vector<std::string> command = linkCommand(std::string(path), options);
  if (llvm::sys::ExecuteAndWait(*linker, llvm::SmallVector<llvm::StringRef>(
                                             command.begin(), command.end())) !=
      0)
    throw std::runtime_error("cannot link '" + options.output + "'");
}

} // namespace mgpu::run
