#include "Compiler/Host.h"

#include "Compiler/Jit.h"
#include "Support/LlvmErrors.h"
#include "Support/Unwinding.h"

#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm/ExecutionEngine/Orc/CompileUtils.h>
#include <llvm/ExecutionEngine/Orc/ExecutionUtils.h>
#include <llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>
#include <mlir/Target/LLVMIR/Export.h>

#include <map>

namespace mgpu::compiler {

static llvm::IRBuilder<>
startFunction(llvm::Module &module, llvm::StringRef name, llvm::Type *result) {
  llvm::Function *function = llvm::Function::Create(
      llvm::FunctionType::get(result, /*isVarArg=*/false),
      llvm::GlobalValue::ExternalLinkage, name, module);
  return llvm::IRBuilder<>(
      llvm::BasicBlock::Create(module.getContext(), "", function));
}

static llvm::Function *findEntry(llvm::Module &module,
                                 const std::string &name) {
  llvm::Function *entry = module.getFunction(name);
  if (!entry)
    throw std::runtime_error("the passes have removed the entry function");
  return entry;
}

using Path = llvm::SmallVector<unsigned>;

/// Visits the way to each number and pointer in a value of that type.
static void
forEachLeaf(llvm::Type *type, const Path &path,
            llvm::function_ref<void(llvm::Type *, const Path &)> visit) {
  if (!type->isAggregateType())
    return type->isVoidTy() ? void() : visit(type, path);
  const uint64_t count = type->isArrayTy() ? type->getArrayNumElements()
                                           : type->getStructNumElements();
  for (unsigned i = 0; i < count; ++i) {
    Path longer = path;
    longer.push_back(i);
    forEachLeaf(type->getContainedType(type->isArrayTy() ? 0 : i), longer,
                visit);
  }
}

/// Adds a function that takes and gives words.
static void addCaller(llvm::Module &module, const std::string &name,
                      size_t number) {
  llvm::Function *entry = findEntry(module, name);
  llvm::IRBuilder<> builder(module.getContext());
  llvm::Function *caller = llvm::Function::Create(
      llvm::FunctionType::get(builder.getVoidTy(),
                              {builder.getPtrTy(), builder.getPtrTy()},
                              /*isVarArg=*/false),
      llvm::GlobalValue::ExternalLinkage, callerName(number), module);
  builder.SetInsertPoint(
      llvm::BasicBlock::Create(module.getContext(), "", caller));
  std::array<size_t, 2> counts{};
  auto nextWord = [&](unsigned array) {
    return builder.CreateConstGEP1_64(builder.getInt64Ty(),
                                      caller->getArg(array), counts[array]++);
  };
  llvm::SmallVector<llvm::Value *> arguments;
  for (llvm::Type *type : entry->getFunctionType()->params()) {
    llvm::Value *&whole = arguments.emplace_back(llvm::PoisonValue::get(type));
    forEachLeaf(type, {}, [&](llvm::Type *leaf, const Path &path) {
      llvm::Value *part = builder.CreateLoad(leaf, nextWord(0));
      whole =
          path.empty() ? part : builder.CreateInsertValue(whole, part, path);
    });
  }
  llvm::CallInst *result = builder.CreateCall(entry, arguments);
  result->setCallingConv(entry->getCallingConv());
  // Or else all of it would be compiled twice.
  result->setIsNoInline();
  forEachLeaf(result->getType(), {}, [&](llvm::Type *, const Path &path) {
    builder.CreateStore(path.empty() ? result
                                     : builder.CreateExtractValue(result, path),
                        nextWord(1));
  });
  builder.CreateRetVoid();
  llvm::cast<llvm::GlobalVariable>(
      module.getOrInsertGlobal(resultWordsName(number), builder.getInt64Ty()))
      ->setInitializer(builder.getInt64(counts[1]));
}

/// Lets the host stop the program at its first failure.
static void addChecks(llvm::Module &module) {
  llvm::Type *nothing = llvm::Type::getVoidTy(module.getContext());
  llvm::FunctionCallee checker = module.getOrInsertFunction(checkName, nothing),
                       trap = module.getOrInsertFunction(trapName, nothing);
  for (llvm::Function &callee : module) {
    if (callee.getIntrinsicID() == llvm::Intrinsic::trap)
      callee.replaceAllUsesWith(trap.getCallee());
    if (!callee.isDeclaration() || callee.getName().contains('.') ||
        !callee.getName().ltrim('\1').starts_with("mgpu"))
      continue;
    for (llvm::User *user : callee.users())
      if (auto *call = llvm::dyn_cast<llvm::CallInst>(user))
        llvm::IRBuilder<>(call->getNextNode()).CreateCall(checker);
  }
}

/// LLJIT runs those of a module, but not those of an object file.
static void gatherConstructors(llvm::Module &module, bool areDestructors) {
  std::multimap<unsigned, llvm::Function *> byPriority;
  for (const auto &one : areDestructors ? llvm::orc::getDestructors(module)
                                        : llvm::orc::getConstructors(module))
    byPriority.emplace(one.Priority, one.Func);
  const auto all = llvm::to_vector(llvm::make_second_range(byPriority));
  llvm::IRBuilder<> builder =
      startFunction(module, areDestructors ? destructorName : constructorName,
                    llvm::Type::getVoidTy(module.getContext()));
  for (llvm::Function *one : llvm::reverse_conditionally(all, areDestructors))
    builder.CreateCall(one)->setIsNoInline();
  builder.CreateRetVoid();
  if (auto *list = module.getNamedGlobal(areDestructors ? "llvm.global_dtors"
                                                        : "llvm.global_ctors"))
    list->eraseFromParent();
}

/// As C has it. It calls the entry function.
static void addMain(llvm::Module &module, const std::string &entryName) {
  llvm::Function *entry = findEntry(module, entryName);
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

/// MLIR 22 calls Open MPI's ompi_mpi_op_sum ompi_mpi_sum, and so on.
static void renameMpiOperations(llvm::Module &module) {
  for (const std::string name :
       {"max", "min", "sum", "prod", "land", "band", "lor", "bor", "lxor",
        "bxor", "minloc", "maxloc", "replace"})
    if (llvm::GlobalVariable *wrong = module.getNamedGlobal("ompi_mpi_" + name);
        wrong && wrong->isDeclaration())
      wrong->replaceAllUsesWith(module.getOrInsertGlobal(
          "ompi_mpi_op_" + name, wrong->getValueType()));
}

/// Any other name would be shared with other libraries, the C library too.
static void exportOnly(llvm::Module &module,
                       llvm::ArrayRef<std::string> exports) {
  for (llvm::GlobalObject &object : module.global_objects())
    if (!object.isDeclaration() && !object.hasAppendingLinkage() &&
        !llvm::is_contained(exports, object.getName()))
      object.setLinkage(llvm::GlobalValue::InternalLinkage);
  for (llvm::Function &function : module) {
    if (function.isDeclaration())
      continue;
    // As C's bool.
    if (function.getReturnType()->isIntegerTy(1))
      function.addRetAttr(llvm::Attribute::ZExt);
  }
}

static void optimize(llvm::Module &module, llvm::TargetMachine &machine) {
  // That vectorizer takes quadratic time over a long run of launches.
  constexpr unsigned mostForSlp = 10'000;
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  LLVMPassBuilderOptionsSetSLPVectorization(
      options, llvm::all_of(module, [](const llvm::Function &function) {
        return function.getInstructionCount() <= mostForSlp;
      }));
  LLVMErrorRef error =
      LLVMRunPasses(llvm::wrap(&module), "default<O3>",
                    reinterpret_cast<LLVMTargetMachineRef>(&machine), options);
  LLVMDisposePassBuilderOptions(options);
  check(llvm::unwrap(error));
}

/// In the small code model, the JIT's linker would fail with a relocation's
/// name.
static void checkSizeOfGlobals(const llvm::Module &module) {
  uint64_t bytes = 0;
  for (const llvm::GlobalVariable &global : module.globals())
    if (!global.isDeclaration())
      bytes += module.getDataLayout().getTypeAllocSize(global.getValueType());
  if (bytes >= uint64_t{2} << 30)
    throw std::runtime_error("the program's constants and globals take " +
                             std::to_string(bytes) +
                             " bytes, and the limit is 2 GiB; pass the large "
                             "ones as arguments, or allocate them");
}

std::unique_ptr<llvm::MemoryBuffer>
compileHost(mlir::ModuleOp program, const Options &options,
            const std::string &backend, llvm::ArrayRef<std::string> exports) {
  using llvm::orc::JITTargetMachineBuilder;
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> module =
      mlir::translateModuleToLLVMIR(program, context);
  if (!module)
    throw std::runtime_error("the program does not translate to LLVM IR");
  // A file may travel, so it is for any processor of this kind. With the large
  // code model, the register allocator takes quadratic time over a run of
  // calls.
  auto machine =
      take((!options.isFile() ? take(JITTargetMachineBuilder::detectHost())
                              : JITTargetMachineBuilder(llvm::Triple(
                                    llvm::sys::getProcessTriple())))
               .setRelocationModel(llvm::Reloc::PIC_)
               .setCodeModel(llvm::CodeModel::Small)
               .createTargetMachine());
  module->setTargetTriple(machine->getTargetTriple());
  module->setDataLayout(machine->createDataLayout());
  renameMpiOperations(*module);
  if (options.product == Product::Hosted)
    addChecks(*module);
  if (!options.isFile()) {
    for (auto [number, name] : llvm::enumerate(exports))
      addCaller(*module, name, number);
    gatherConstructors(*module, /*areDestructors=*/false);
    gatherConstructors(*module, /*areDestructors=*/true);
  } else if (options.product == Product::Executable) {
    addMain(*module, options.entry);
    if (!backend.empty())
      setDefault(*module, "MGPU_BACKEND", backend);
    if (module->getFunction("mgpuCommWorld"))
      setDefault(*module, "MGPU_DEVICE", "auto");
    if (!options.sync.empty())
      setDefault(*module, "MGPU_SYNC", options.sync);
  } else if (options.product == Product::Library) {
    exportOnly(*module, exports);
  }
  optimize(*module, *machine);
  if (!options.isFile())
    checkSizeOfGlobals(*module);
  if (!options.isFile() &&
      llvm::none_of(*module, [](const llvm::Function &function) {
        return function.hasPersonalityFn();
      }))
    dropUnwindTables(*module);
  return take(llvm::orc::SimpleCompiler(*machine)(*module));
}

} // namespace mgpu::compiler
