#include "Compiler/Jit.h"

#include "Compiler/Host.h"
#include "Compiler/Link.h"
#include "Support/LlvmErrors.h"

#include <llvm/ExecutionEngine/Orc/AbsoluteSymbols.h>
#include <llvm/ExecutionEngine/Orc/ExecutionUtils.h>
#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/ExecutionEngine/Orc/MapperJITLinkMemoryManager.h>
#include <llvm/ExecutionEngine/Orc/SelfExecutorProcessControl.h>
#include <llvm/Support/TargetSelect.h>
#include <mlir/ExecutionEngine/ExecutionEngine.h>

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

namespace mgpu::compiler {

using mlir::ExecutionEngine;

namespace {

/// A model's weights are copied in, and a fault for each small page would take
/// longer than that.
class HugePageMapper final : public llvm::orc::InProcessMemoryMapper {
public:
  HugePageMapper() : InProcessMemoryMapper(getpagesize()) {}

  void reserve(size_t bytes, OnReservedFunction onReserved) override {
    InProcessMemoryMapper::reserve(
        bytes, [&](llvm::Expected<llvm::orc::ExecutorAddrRange> range) {
          if (range)
            madvise(range->Start.toPtr<void *>(), range->size(), MADV_HUGEPAGE);
          onReserved(std::move(range));
        });
  }
};

} // namespace

template <typename Map>
static void defineAll(llvm::orc::LLJIT &jit, llvm::orc::JITDylib &dylib,
                      const Map &addresses) {
  llvm::orc::SymbolMap symbols;
  for (const auto &[name, address] : addresses)
    symbols[jit.mangleAndIntern(name)] = {
        llvm::orc::ExecutorAddr::fromPtr(address),
        llvm::JITSymbolFlags::Exported};
  check(dylib.define(llvm::orc::absoluteSymbols(symbols)));
}

/// One may hand over its symbols as it would to mlir-runner. A host's programs
/// share the libraries, so there none is ever ended.
void Jit::loadLibraries(const std::vector<std::string> &libraries,
                        bool isHosted) {
  llvm::orc::JITDylib &process = *jit->getProcessSymbolsJITDylib();
  llvm::StringMap<void *> exported;
  for (const std::string &path :
       runtimeLibraries(libraries, /*isForJit=*/true)) {
    void *library =
        dlopen(path.c_str(), RTLD_LAZY | (isHosted ? RTLD_LOCAL : RTLD_GLOBAL));
    if (!library)
      throw std::runtime_error(dlerror());
    process.addGenerator(
        std::make_unique<llvm::orc::DynamicLibrarySearchGenerator>(
            llvm::sys::DynamicLibrary(library), /*GlobalPrefix=*/0));
    void *start = dlsym(library, ExecutionEngine::kLibraryInitFnName),
         *end = dlsym(library, ExecutionEngine::kLibraryDestroyFnName);
    if (!start || !end)
      continue;
    reinterpret_cast<ExecutionEngine::LibraryInitFn>(start)(exported);
    if (!isHosted)
      libraryDestructors.push_back(
          reinterpret_cast<ExecutionEngine::LibraryDestroyFn>(end));
  }
  defineAll(*jit, process, exported);
}

Jit::Jit(std::string_view object, size_t functionCount,
         const std::vector<std::string> &libraries,
         const std::map<std::string, void *> &definitions) {
  [[maybe_unused]] static const bool hasFailed = llvm::InitializeNativeTarget();
  jit =
      take(llvm::orc::LLJITBuilder()
               .setExecutorProcessControl(
                   take(llvm::orc::SelfExecutorProcessControl::Create(
                       /*SSP=*/nullptr, /*D=*/nullptr,
                       std::make_unique<llvm::orc::MapperJITLinkMemoryManager>(
                           getpagesize(), std::make_unique<HugePageMapper>()))))
               .create());
  auto problems = std::make_shared<std::string>();
  jit->getExecutionSession().setErrorReporter([problems](llvm::Error error) {
    *problems += ": " + toString(std::move(error));
  });
  loadLibraries(withMpi(libraries, object),
                /*isHosted=*/definitions.contains(checkName));
  // The program's own come first.
  llvm::orc::JITDylib &host =
      jit->getExecutionSession().createBareJITDylib("host");
  defineAll(*jit, host, definitions);
  jit->getMainJITDylib().setLinkOrder(
      llvm::orc::makeJITDylibSearchOrder(&host));
  jit->getMainJITDylib().addToLinkOrder(jit->defaultLinkOrder());
  check(jit->addObjectFile(llvm::MemoryBuffer::getMemBuffer(
      object, "program", /*RequiresNullTerminator=*/false)));
  // The lookup links the program.
  llvm::Expected<llvm::orc::ExecutorAddr> address =
      jit->lookup(constructorName);
  if (!address) {
    // This error lists all that is not missing.
    consumeError(address.takeError());
    throw std::runtime_error("cannot link the program" + *problems);
  }
  construct = address->toPtr<void()>();
  destructors = take(jit->lookup(destructorName)).toPtr<void()>();
  for (size_t i = 0; i < functionCount; ++i)
    functions.push_back(
        {take(jit->lookup(callerName(i))).toPtr<decltype(Function::call)>(),
         *take(jit->lookup(resultWordsName(i))).toPtr<const uint64_t *>()});
}

void Jit::destroy() {
  // This runs what the program gave to atexit.
  consumeError(jit->deinitialize(jit->getMainJITDylib()));
  destructors();
}

Jit::~Jit() {
  for (void (*destroyLibrary)() : libraryDestructors)
    destroyLibrary();
}

} // namespace mgpu::compiler
