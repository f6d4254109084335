// The CPU device's compiler: a library of its own, since it needs LLVM. This
// file links a module's object into the process.

#include "Backend/Cpu/Jit/Calls.h"
#include "Backend/Cpu/Jit/Lines.h"
#include "Backend/Cpu/Jit/Object.h"
#include "Backend/Cpu/Jit/Rounding.h"
#include "Support/LlvmErrors.h"

#include <llvm/ExecutionEngine/Orc/AbsoluteSymbols.h>
#include <llvm/ExecutionEngine/Orc/EHFrameRegistrationPlugin.h>
#include <llvm/ExecutionEngine/Orc/ExecutionUtils.h>
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>
#include <llvm/ExecutionEngine/Orc/SelfExecutorProcessControl.h>

#include <dlfcn.h>
#include <gnu/lib-names.h>

using namespace llvm;

namespace mgpu::backend::cpu::jit {
namespace {

/// Not LLJIT, which takes longer to set up than a cached module takes to link.
class Linker {
public:
  Linker(DeviceLibrary library, const Program *ownerOfVariables) {
    session.setErrorReporter(
        [this](llvm::Error error) { errors += toString(std::move(error)); });
    orc::SymbolMap own;
    auto define = [&](StringRef name, auto *function) {
      own[session.intern(name)] = orc::ExecutorSymbolDef::fromPtr(function);
    };
    for (auto [name, function] : library)
      define(name, function);
    if (ownerOfVariables)
      for (auto [index, global] : enumerate(ownerOfVariables->globals))
        define(symbolOfGlobal(index), global.address);
    define(roundedName, computeRounded);
    define("__truncsfbf2", floatToBfloat);
    define("__truncdfbf2", doubleToBfloat);
    cantFail(dylib.define(orc::absoluteSymbols(std::move(own))));
  }
  Linker(const Linker &) = delete;
  ~Linker() { consumeError(session.endSession()); }

  void add(std::unique_ptr<MemoryBuffer> object, bool hasLines) {
    if (hasLines)
      publishLines(layer);
    layer.addPlugin(take(orc::EHFrameRegistrationPlugin::Create(session)));
    // The program's own copies, even if this plugin has been loaded apart.
    for (const char *name : {LIBM_SO, LIBC_SO, LIBGCC_S_SO})
      dylib.addGenerator(std::make_unique<orc::DynamicLibrarySearchGenerator>(
          sys::DynamicLibrary(dlmopen(LM_ID_BASE, name, RTLD_LAZY)),
          /*GlobalPrefix=*/0));
    check(layer.add(dylib, std::move(object)));
  }

  orc::ExecutorAddr lookUp(StringRef symbol) {
    auto found =
        session.lookup(orc::makeJITDylibSearchOrder(
                           &dylib, orc::JITDylibLookupFlags::MatchAllSymbols),
                       session.intern(symbol));
    if (!found)
      throw std::runtime_error(errors + "; " + toString(found.takeError()));
    return found->getAddress();
  }

private:
  std::string errors;
  orc::ExecutionSession session{
      take(orc::SelfExecutorProcessControl::Create())};
  orc::ObjectLinkingLayer layer{session};
  orc::JITDylib &dylib = session.createBareJITDylib("module");
};

class JitProgram final : public Program {
public:
  JitProgram(std::string_view bitcode, DeviceLibrary library, Checks checks,
             const Program *ownerOfVariables)
      : linker(library, ownerOfVariables) {
    Object object = objectFor(bitcode, checks, *this);
    linker.add(std::move(object.file), hasLines());
    for (auto [code, entry] : zip(kernels, object.entries))
      if (!entry.symbol.empty())
        bind(code, entry);
    for (auto [index, global] : enumerate(globals))
      global.address = linker.lookUp(symbolOfGlobal(index)).toPtr<void *>();
  }

private:
  void bind(CompiledKernel &code, const Entry &entry) {
    orc::ExecutorAddr address = linker.lookUp(entry.symbol);
    if (!entry.isCoroutine) {
      code.runBlock = address.toPtr<decltype(code.runBlock)>();
      return;
    }
    code.startThread = address.toPtr<decltype(code.startThread)>();
    Block none{};
    Thread measured{};
    code.startThread(&none, 0, 0, 0, &measured);
    code.frameBytes = alignTo(measured.value, measured.result);
  }

  Linker linker;
};

std::unique_ptr<Program> compile(std::string_view bitcode,
                                 DeviceLibrary library, Checks checks,
                                 const Program *ownerOfVariables) {
  try {
    return std::make_unique<JitProgram>(bitcode, library, checks,
                                        ownerOfVariables);
  } catch (const std::runtime_error &error) {
    auto program = std::make_unique<Program>();
    program->problem =
        std::string("the bitcode does not compile: ") + error.what();
    return program;
  }
}

} // namespace
} // namespace mgpu::backend::cpu::jit

extern "C" [[gnu::visibility(
    "default")]] const mgpu::backend::cpu::Compiler mgpuCpuCompiler = {
    mgpu::backend::cpu::jit::compile};
