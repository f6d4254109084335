// The CPU device's compiler: a library of its own, since it needs LLVM.

#include "Backend/Cpu/Jit/Retarget.h"
#include "Backend/Cpu/Jit/Rounding.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/ExecutionEngine/Orc/AbsoluteSymbols.h>
#include <llvm/ExecutionEngine/Orc/ExecutionUtils.h>
#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/TargetSelect.h>

#include <gnu/lib-names.h>

using namespace llvm;

namespace mgpu::backend::cpu::jit {
namespace {

/// No LLVM frame is on the stack when this throws.
void check(llvm::Error error) {
  if (error)
    throw std::runtime_error(toString(std::move(error)));
}

template <typename Result>
Result take(Expected<Result> result) {
  check(result.takeError());
  return std::move(*result);
}

std::unique_ptr<Module> readModule(std::string_view bitcode,
                                   LLVMContext &context) {
  auto parsed = parseBitcodeFile(MemoryBufferRef(bitcode, "image"), context);
  // LLVM's own words for a cut file blame its signature, or name a bit.
  if (!parsed)
    throw std::runtime_error(
        "it is truncated or corrupt, or from an LLVM after " +
        std::to_string(LLVM_VERSION_MAJOR) + " (" +
        toString(parsed.takeError()) + ")");
  std::unique_ptr<Module> module = std::move(*parsed);
  if (module->getTargetTriple().getArch() != Triple::nvptx64)
    throw std::runtime_error("it is for '" + module->getTargetTriple().str() +
                             "', not for nvptx64");
  std::string problems;
  raw_string_ostream stream(problems);
  if (verifyModule(*module, &stream))
    throw std::runtime_error(problems);
  return module;
}

class JitProgram final : public Program {
public:
  JitProgram(std::string_view bitcode, const DeviceLibrary &library) {
    auto context = std::make_unique<LLVMContext>();
    std::unique_ptr<Module> module = readModule(bitcode, *context);
    auto machine = take(orc::JITTargetMachineBuilder::detectHost());
    auto entries = take(retarget(*module, *take(machine.createTargetMachine()),
                                 library, *this));

    jit = take(orc::LLJITBuilder()
                   .setJITTargetMachineBuilder(std::move(machine))
                   .setPlatformSetUp(orc::setUpInactivePlatform)
                   .setLinkProcessSymbolsByDefault(false)
                   .create());
    jit->getExecutionSession().setErrorReporter([this](llvm::Error error) {
      linkErrors += toString(std::move(error));
    });
    addLibraries();
    check(jit->addIRModule({std::move(module), std::move(context)}));
    for (auto [code, entry] : zip(kernels, entries))
      if (!entry.symbol.empty())
        bind(code, entry);
    for (auto [index, global] : enumerate(globals))
      global.address = lookUp(symbolOfGlobal(index)).toPtr<void *>();
  }

private:
  /// What the code generator and lowerCalls may call.
  void addLibraries() {
    orc::JITDylib &dylib = jit->getMainJITDylib();
    orc::SymbolMap own;
    own[jit->mangleAndIntern("__truncsfbf2")] =
        orc::ExecutorSymbolDef::fromPtr(floatToBfloat);
    own[jit->mangleAndIntern("__truncdfbf2")] =
        orc::ExecutorSymbolDef::fromPtr(doubleToBfloat);
    check(dylib.define(orc::absoluteSymbols(std::move(own))));
    for (const char *name : {LIBM_SO, LIBC_SO, LIBGCC_S_SO})
      dylib.addGenerator(take(
          orc::DynamicLibrarySearchGenerator::Load(name, /*GlobalPrefix=*/0)));
  }

  orc::ExecutorAddr lookUp(const std::string &symbol) {
    Expected<orc::ExecutorAddr> address = jit->lookup(symbol);
    if (!address)
      throw std::runtime_error(linkErrors + "; " +
                               toString(address.takeError()));
    return *address;
  }

  void bind(CompiledKernel &code, const Entry &entry) {
    orc::ExecutorAddr address = lookUp(entry.symbol);
    if (!entry.isCoroutine) {
      code.runBlock = address.toPtr<decltype(code.runBlock)>();
      return;
    }
    code.startThread = address.toPtr<decltype(code.startThread)>();
    Block none{};
    Thread measured{};
    code.startThread(&none, 0, 0, 0, &measured);
    code.frameAlignment = measured.result;
    code.frameBytes = alignTo(measured.value, measured.result);
  }

  std::string linkErrors;
  std::unique_ptr<orc::LLJIT> jit;
};

std::unique_ptr<Program> compile(std::string_view bitcode,
                                 const DeviceLibrary &library) {
  [[maybe_unused]] static bool failed = InitializeNativeTarget() ||
                                        InitializeNativeTargetAsmPrinter() ||
                                        InitializeNativeTargetAsmParser();
  try {
    return std::make_unique<JitProgram>(bitcode, library);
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
