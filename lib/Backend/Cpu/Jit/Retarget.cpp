#include "Backend/Cpu/Jit/Retarget.h"

#include "Backend/Cpu/Jit/Accesses.h"
#include "Backend/Cpu/Jit/Calls.h"
#include "Backend/Cpu/Jit/Entries.h"
#include "Backend/Cpu/Jit/Functions.h"
#include "Backend/Cpu/Jit/Lines.h"
#include "Backend/Cpu/Jit/Shared.h"

#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Verifier.h>

using namespace llvm;

namespace mgpu::backend::cpu::jit {
namespace {

/// The functions and variables that `root` uses, however indirectly, and
/// itself.
SetVector<Constant *> reachedFrom(Function &root) {
  SetVector<Constant *> reached;
  reached.insert(&root);
  auto addOperands = [&](User &user) {
    for (Value *operand : user.operands())
      if (auto *constant = dyn_cast<Constant>(operand);
          constant && !isa<ConstantData>(constant))
        reached.insert(constant);
  };
  for (size_t i = 0; i < reached.size(); ++i) {
    addOperands(*reached[i]);
    if (auto *function = dyn_cast<Function>(reached[i]))
      for_each(instructions(*function), addOperands);
  }
  return reached;
}

bool isStop(const Constant *used) { return used->getName() == stopName; }
bool isStopOrSpin(const Constant *used) {
  return isStop(used) || used->getName() == spinName;
}

/// A function's arguments count as direct, since its callers are checked too.
bool isAccessDirect(const Instruction &instruction) {
  auto isDirect = [](const Value *pointer) {
    if (!pointer->getType()->isPtrOrPtrVectorTy() ||
        isInSharedSpace(pointer->getType()))
      return true;
    SmallVector<const Value *> bases;
    getUnderlyingObjects(pointer, bases);
    return all_of(bases, IsaPred<Argument, GlobalVariable, AllocaInst>);
  };
  if (!instruction.mayReadOrWriteMemory())
    return true;
  const auto *call = dyn_cast<CallBase>(&instruction);
  if (!call)
    return all_of(instruction.operand_values(), isDirect);
  const Function *callee = call->getCalledFunction();
  // A tensor map holds an address.
  return callee && !callee->getName().contains(".bulk.tensor.") &&
         (!callee->isDeclaration() || callee->isIntrinsic() ||
          callee->getName().starts_with("__nv_")) &&
         all_of(call->args(), isDirect);
}

bool hasDirectAddresses(Function &kernel) {
  return all_of(reachedFrom(kernel), [](Constant *used) {
    auto *function = dyn_cast<Function>(used);
    return !function || all_of(instructions(*function), isAccessDirect);
  });
}

/// All 0 if the kernel lacks that attribute.
std::array<uint32_t, 3> sizeIn(const Function &kernel, StringRef attribute) {
  std::array<uint32_t, 3> size{};
  if (!kernel.hasFnAttribute(attribute))
    return size;
  size.fill(1);
  SmallVector<StringRef> texts;
  kernel.getFnAttribute(attribute).getValueAsString().split(texts, ',');
  for (auto [one, text] : zip(size, texts))
    if (uint16_t number = 0; to_integer(text.trim(), number) && number != 0)
      one = number;
  return size;
}

CompiledKernel describeKernel(Function &kernel) {
  CompiledKernel code{.name = kernel.getName().str(),
                      .place = placeOf(kernel),
                      .isDirect = hasDirectAddresses(kernel)};
  const DataLayout &layout = kernel.getDataLayout();
  uint64_t end = 0;
  for (const Argument &parameter : kernel.args()) {
    bool byValue = parameter.hasByValAttr();
    Type *type = byValue ? parameter.getParamByValType() : parameter.getType();
    Align alignment =
        std::max(layout.getABITypeAlign(type),
                 byValue ? parameter.getParamAlign().valueOrOne() : Align());
    code.parameters.push_back(
        {alignTo(end, alignment), layout.getTypeAllocSize(type),
         !byValue && type->isPointerTy() && !parameter.use_empty()});
    end = code.parameters.back().offset + code.parameters.back().size;
  }
  for (StringRef bound : {"nvvm.maxntid", "nvvm.reqntid"})
    if (const auto [x, y, z] = sizeIn(kernel, bound); x != 0)
      code.maxThreads = std::min<int64_t>(code.maxThreads, int64_t{x} * y * z);
  code.clusterSize = sizeIn(kernel, "nvvm.cluster_dim");
  return code;
}

class Retargeter {
public:
  Retargeter(Module &module, TargetMachine &host, Checks checks,
             Program &program)
      : module(module), host(host), checks(checks), program(program) {}

  Expected<std::vector<Entry>> run() {
    describeModule();
    // With no target, no masked access is legal.
    if (checks != Checks::Indirect)
      if (llvm::Error error = runPasses("function(scalarize-masked-mem-intrin)",
                                        /*target=*/nullptr))
        return error;
    // Unwritten bytes are followed only within a function.
    if (checks == Checks::All) {
      for (Function &function : module)
        if (!function.isDeclaration() &&
            function.getInstructionCount() <= 100 &&
            !function.getName().starts_with("__") &&
            !function.hasFnAttribute(Attribute::NoInline) &&
            function.getCallingConv() != CallingConv::PTX_Kernel)
          function.addFnAttr(Attribute::AlwaysInline);
      if (llvm::Error error = runPasses("always-inline", /*target=*/nullptr))
        return error;
    }
    addThreadParameters(module);
    lowerFunctions();
    for (CompiledKernel &code : program.kernels)
      examine(code);
    placeSharedVariables(module, sharedUsers, checks);
    module.setTargetTriple(host.getTargetTriple());
    module.setDataLayout(host.createDataLayout());

    SmallVector<Function *> functions;
    for (const CompiledKernel &code : program.kernels)
      functions.push_back(code.refusal.empty() ? buildEntry(code) : nullptr);
    if (llvm::Error error = runPasses(
            "globaldce,always-inline,function(sroa),globaldce", &host))
      return error;
    std::vector<Entry> entries;
    for (auto [code, function] : zip(program.kernels, functions))
      entries.push_back(function ? finishEntry(*function, code) : Entry());
    if (Function *spin = module.getFunction(spinName))
      for (User *call : make_early_inc_range(spin->users()))
        cast<Instruction>(call)->eraseFromParent();
    if (llvm::Error error = runPasses("globaldce,default<O3>", &host))
      return error;
    return entries;
  }

private:
  void describeModule() {
    stripNonLineTableDebugInfo(module);
    module.setModuleInlineAsm("");
    for (StringRef name : {"llvm.used", "llvm.compiler.used",
                           "llvm.global_ctors", "llvm.global_dtors"})
      if (GlobalVariable *list = module.getNamedGlobal(name))
        list->eraseFromParent();
    for (Function &function : module) {
      if (function.getCallingConv() != CallingConv::PTX_Kernel ||
          function.isDeclaration())
        continue;
      program.kernels.push_back(describeKernel(function));
      program.isBuiltIn =
          function.hasFnAttribute(Attribute::DisableSanitizerInstrumentation);
    }
    program.prints = module.getFunction("vprintf") != nullptr;
    for (GlobalVariable &variable : module.globals()) {
      if (variable.isDeclaration() || variable.getAddressSpace() == sharedSpace)
        continue;
      bool isWritable = !variable.isConstant() || !variable.hasLocalLinkage();
      variable.setComdat(nullptr);
      variable.setConstant(!isWritable);
      variable.setLinkage(GlobalValue::ExternalLinkage);
      variable.setVisibility(GlobalValue::DefaultVisibility);
      variable.setUnnamedAddr(GlobalValue::UnnamedAddr::None);
      if (checks == Checks::Reach) {
        variable.setLinkage(GlobalValue::AvailableExternallyLinkage);
        variable.setExternallyInitialized(isWritable);
        variable.setDSOLocal(false);
      }
      program.globals.push_back(
          {variable.getName().str(), staticBytes(variable), isWritable});
      variable.setName(symbolOfGlobal(program.globals.size() - 1));
    }
  }

  void lowerFunctions() {
    Sites sites(program);
    for (Function &function : module) {
      if (function.isDeclaration())
        continue;
      refusals[&function] = lowerCalls(function, sites);
      markSpinLoops(function);
      instrumentAccesses(function, checks, sites, program);
      hoistAllocas(function);
      widenFences(function);
    }
  }

  void examine(CompiledKernel &code) {
    for (Constant *used : reachedFrom(*module.getFunction(code.name))) {
      auto *variable = dyn_cast<GlobalVariable>(used);
      if (variable && variable->getAddressSpace() == sharedSpace)
        sharedUsers[variable].push_back(&code);
      else if (variable && variable->isDeclaration())
        code.refusal = "a use of '" + used->getName().str() +
                       "', which the module does not define";
      code.isAsync |= used->getName().starts_with("mgpu.async.");
      code.polls |= used->getName() == spinName;
      if (code.refusal.empty())
        code.refusal = refusals.lookup(used);
    }
  }

  /// Whatever may stop must end up inside the coroutine itself.
  Function *buildEntry(const CompiledKernel &code) {
    Function &kernel = *module.getFunction(code.name);
    kernel.addFnAttr(Attribute::AlwaysInline);
    SetVector<Constant *> reached = reachedFrom(kernel);
    if (none_of(reached, isStopOrSpin))
      return buildBlockLoop(kernel, code);
    for (Constant *used : reached)
      if (auto *function = dyn_cast<Function>(used);
          function && !function->isDeclaration() &&
          any_of(reachedFrom(*function), isStopOrSpin))
        function->addFnAttr(Attribute::AlwaysInline);
    return buildCoroutine(kernel, code);
  }

  Entry finishEntry(Function &entry, CompiledKernel &code) {
    if (!entry.isPresplitCoroutine())
      return {entry.getName().str()};
    finishCoroutine(entry);
    if (any_of(reachedFrom(entry), isStop))
      code.refusal = "a barrier or warp operation in a function that is "
                     "recursive or called through a pointer";
    for (Instruction &instruction : instructions(entry))
      if (auto *variable = dyn_cast<AllocaInst>(&instruction);
          variable && !variable->isStaticAlloca())
        code.refusal = "an alloca of a dynamic size in a kernel whose threads "
                       "wait for each other";
    if (code.refusal.empty())
      return {entry.getName().str(), /*isCoroutine=*/true};
    entry.eraseFromParent();
    return {};
  }

  llvm::Error runPasses(const char *passes, TargetMachine *target) {
    std::string problems;
    raw_string_ostream stream(problems);
    if (verifyModule(module, &stream))
      return createStringError(problems);
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMPassBuilderOptionsSetSLPVectorization(options, true);
    LLVMErrorRef error =
        LLVMRunPasses(wrap(&module), passes,
                      reinterpret_cast<LLVMTargetMachineRef>(target), options);
    LLVMDisposePassBuilderOptions(options);
    return unwrap(error);
  }

  Module &module;
  TargetMachine &host;
  const Checks checks;
  Program &program;
  DenseMap<const Constant *, std::string> refusals;
  SharedUsers sharedUsers;
};

} // namespace

Expected<std::vector<Entry>> retarget(Module &module, TargetMachine &host,
                                      Checks checks, Program &program) {
  return Retargeter(module, host, checks, program).run();
}

} // namespace mgpu::backend::cpu::jit
