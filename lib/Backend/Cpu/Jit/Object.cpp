#include "Backend/Cpu/Jit/Object.h"

#include "Support/CodeCache.h"
#include "Support/LlvmErrors.h"
#include "Support/Unwinding.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/ExecutionEngine/Orc/CompileUtils.h>
#include <llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/TargetSelect.h>

using namespace llvm;

namespace mgpu::backend::cpu::jit {
namespace {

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

Object compileObject(std::string_view bitcode, Checks checks,
                     Program &program) {
  [[maybe_unused]] static bool failed = InitializeNativeTarget() ||
                                        InitializeNativeTargetAsmPrinter() ||
                                        InitializeNativeTargetAsmParser();
  LLVMContext context;
  std::unique_ptr<Module> module = readModule(bitcode, context);
  auto machine = take(take(orc::JITTargetMachineBuilder::detectHost())
                          .setRelocationModel(Reloc::PIC_)
                          .setCodeModel(CodeModel::Small)
                          .createTargetMachine());
  std::vector<Entry> entries =
      take(retarget(*module, *machine, checks, program));
  // The linker forgets local names, which a profiler needs.
  for (Function &function : *module)
    if (function.getSubprogram() && function.hasName())
      function.setLinkage(GlobalValue::ExternalLinkage);
  // Printing throws if the host runs out of memory. Debuggers unwind too.
  if (!program.prints && !program.hasLines())
    dropUnwindTables(*module);
  return {take(orc::SimpleCompiler(*machine)(*module)), std::move(entries)};
}

/// Visits all that is cached beside the file, in one order for reading and for
/// writing. `visit` may change any of it.
template <typename Visit>
void forEachField(Program &program, std::vector<Entry> &entries, Visit visit) {
  auto fields = [&](auto &...each) { (visit(each), ...); };
  auto sized = [&](auto &list) -> auto & {
    size_t size = list.size();
    visit(size);
    list.resize(size);
    return list;
  };
  fields(program.prints, program.isBuiltIn);
  for (std::string &place : sized(program.places))
    fields(place);
  for (Program::Global &global : sized(program.globals))
    fields(global.name, global.bytes, global.isWritable);
  for (Entry &entry : sized(entries))
    fields(entry.symbol, entry.isCoroutine);
  for (CompiledKernel &code : sized(program.kernels)) {
    fields(code.name, code.place, code.refusal, code.maxThreads,
           code.staticSharedBytes, code.dynamicSharedOffset, code.polls,
           code.isDirect, code.isAsync);
    std::ranges::for_each(code.clusterSize, visit);
    for (CompiledKernel::Shared &shared : sized(code.sharedVariables))
      fields(shared.name, shared.offset, shared.bytes);
    for (CompiledKernel::Parameter &parameter : sized(code.parameters))
      fields(parameter.offset, parameter.size, parameter.isPointer);
  }
}

template <typename Field>
constexpr bool isText = std::is_same_v<Field, std::string>;

} // namespace

Object objectFor(std::string_view bitcode, Checks checks, Program &program) {
  static const auto *build = new cache::Key(cache::Key::ofThisBuild());
  const cache::Key key =
      cache::Key(*build).add(bitcode).add(std::to_string(int(checks)));
  if (std::optional<cache::Entry> entry = cache::read(key)) {
    auto part = entry->parts.begin();
    Object object{MemoryBuffer::getMemBufferCopy(*part++)};
    forEachField(program, object.entries, [&]<typename Field>(Field &field) {
      if constexpr (isText<Field>)
        field = part++->str();
      else
        field = Field(std::stoll(part++->str()));
    });
    program.isFromCache = true;
    return object;
  }
  Object object = compileObject(bitcode, checks, program);
  std::vector<std::string> parts{object.file->getBuffer().str()};
  forEachField(program, object.entries, [&]<typename Field>(Field &field) {
    if constexpr (isText<Field>)
      parts.push_back(field);
    else
      parts.push_back(std::to_string(field));
  });
  cache::write(key, std::vector<StringRef>(parts.begin(), parts.end()));
  return object;
}

} // namespace mgpu::backend::cpu::jit
