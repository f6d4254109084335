#include "Compiler/Jit.h"

#include "Compiler/Host.h"
#include "Compiler/Link.h"
#include "Support/LlvmErrors.h"
#include "mgpu/Device.h"

#include <llvm/ExecutionEngine/Orc/AbsoluteSymbols.h>
#include <llvm/Support/DynamicLibrary.h>
#include <mlir/ExecutionEngine/ExecutionEngine.h>

namespace mgpu::compiler {

using mlir::ExecutionEngine;

/// One may hand over its symbols as it would to mlir-runner.
void Jit::loadLibraries(llvm::ArrayRef<std::string> libraries) {
  llvm::StringMap<void *> exported;
  for (const std::string &path :
       runtimeLibraries(libraries, /*isForJit=*/true)) {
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

Jit::Jit(llvm::StringRef object, llvm::ArrayRef<std::string> libraries)
    : jit(take(llvm::orc::LLJITBuilder().create())) {
  loadLibraries(libraries);
  check(jit->addObjectFile(llvm::MemoryBuffer::getMemBuffer(
      object, "program", /*RequiresNullTerminator=*/false)));
  // The lookup links the program.
  llvm::Expected<llvm::orc::ExecutorAddr> address = jit->lookup(callerName);
  if (!address) {
    // The JIT has named what is missing; this error lists all that is not.
    consumeError(address.takeError());
    throw std::runtime_error("cannot link the program");
  }
  entry = address->toPtr<decltype(entry)>();
  resultWords = *take(jit->lookup(resultWordsName)).toPtr<const uint64_t *>();
}

void Jit::start() {
  take(jit->lookup(constructorName)).toPtr<void()>()();
  destroy = take(jit->lookup(destructorName)).toPtr<void()>();
}

Jit::~Jit() {
  // A callback may still be running the program's code.
  mgpuDeviceSynchronizeAll();
  // This runs what the program gave to atexit.
  consumeError(jit->deinitialize(jit->getMainJITDylib()));
  if (destroy)
    destroy();
  for (void (*destroyLibrary)() : libraryDestructors)
    destroyLibrary();
}

Words Jit::call(const Words &arguments) const {
  Words results(resultWords);
  entry(arguments.data(), results.data());
  return results;
}

} // namespace mgpu::compiler
