// Not MLIR's ExecutionEngine, which needs the large code model. With that, the
// register allocator takes quadratic time over a long run of calls.

#include "Jit.h"

#include "Crashes.h"
#include "Link.h"
#include "mgpu/Device.h"

#include <llvm/ExecutionEngine/Orc/AbsoluteSymbols.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Support/DynamicLibrary.h>
#include <mlir/ExecutionEngine/ExecutionEngine.h>
#include <mlir/ExecutionEngine/OptUtils.h>

#include <cstdio>

namespace mgpu::run {

using mlir::ExecutionEngine;

static constexpr const char *callerName = "mgpu.call";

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

/// Adds a function that takes and gives words. Gives the count of the latter.
static size_t addCaller(llvm::Module &module, const std::string &name) {
  llvm::Function *entry = module.getFunction(name);
  if (!entry)
    throw std::runtime_error("the passes have removed the entry function");
  llvm::IRBuilder<> builder(module.getContext());
  llvm::Function *caller = llvm::Function::Create(
      llvm::FunctionType::get(builder.getVoidTy(),
                              {builder.getPtrTy(), builder.getPtrTy()},
                              /*isVarArg=*/false),
      llvm::GlobalValue::ExternalLinkage, callerName, module);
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
  return counts[1];
}

/// One may hand over its symbols as it would to mlir-runner.
void Jit::loadLibraries(const Options &options) {
  llvm::StringMap<void *> exported;
  for (const std::string &path : runtimeLibraries(options)) {
    auto library = llvm::sys::DynamicLibrary::getPermanentLibrary(path.c_str());
    void *start =
             library.getAddressOfSymbol(ExecutionEngine::kLibraryInitFnName),
         *end =
             library.getAddressOfSymbol(ExecutionEngine::kLibraryDestroyFnName);
    if (!start || !end)
      continue;
    reinterpret_cast<ExecutionEngine::LibraryInitFn>(start)(exported);
    libraryDestructors.push_back(
        reinterpret_cast<ExecutionEngine::LibraryDestroyFn>(end));
  }
  llvm::orc::SymbolMap symbols;
  for (const auto &symbol : exported)
    symbols[jit->mangleAndIntern(symbol.getKey())] = {
        llvm::orc::ExecutorAddr::fromPtr(symbol.getValue()),
        llvm::JITSymbolFlags::Exported};
  check(jit->getProcessSymbolsJITDylib()->define(
      llvm::orc::absoluteSymbols(symbols)));
}

Jit::Jit(mlir::ModuleOp program, const Options &options)
    : jit(take(llvm::orc::LLJITBuilder().create())) {
  loadLibraries(options);
  auto context = std::make_unique<llvm::LLVMContext>();
  std::unique_ptr<llvm::Module> module = translate(program, *context);
  resultWords = addCaller(*module, options.entry);
  auto machine = take(take(llvm::orc::JITTargetMachineBuilder::detectHost())
                          .createTargetMachine());
  ExecutionEngine::setupTargetTripleAndDataLayout(module.get(), machine.get());
  check(mlir::makeOptimizingTransformer(/*optLevel=*/3, /*sizeLevel=*/0,
                                        machine.get())(module.get()));
  check(jit->addIRModule({std::move(module), std::move(context)}));
  // The lookup links the program.
  llvm::Expected<llvm::orc::ExecutorAddr> address = jit->lookup(callerName);
  if (!address) {
    // The JIT has named what is missing; this error lists all that is not.
    consumeError(address.takeError());
    throw std::runtime_error("cannot link the program");
  }
  entry = address->toPtr<decltype(entry)>();
  stopCatchingSignals();
  // What a program has printed then outlives its crash.
  std::setvbuf(stdout, nullptr, _IOLBF, /*size=*/0);
  check(jit->initialize(jit->getMainJITDylib()));
}

Jit::~Jit() {
  // A callback may still be running the program's code.
  mgpuDeviceSynchronizeAll();
  consumeError(jit->deinitialize(jit->getMainJITDylib()));
  for (void (*destroy)() : libraryDestructors)
    destroy();
}

Words Jit::call(const Words &arguments) const {
  Words results(resultWords);
  entry(arguments.data(), results.data());
  return results;
}

} // namespace mgpu::run
